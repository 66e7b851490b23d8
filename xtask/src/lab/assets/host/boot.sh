#!/bin/sh
# A host's first process: does what firmware and cloud-init would, then becomes systemd.
set -eu

# Podman mounts this file, and a mount point cannot be replaced.
umount /etc/hostname

# With cgroup v1, Podman lays the machine's whole hierarchy over the host's own. Each kubelet would
# see the others' pods there, and never stop trying to delete them.
if grep -q ' /\.\.[^ ]* /sys/fs/cgroup/systemd ' /proc/self/mountinfo; then
    umount -l /sys/fs/cgroup/systemd
fi

if [ ! -e /etc/os-release ]; then
    cp -r /.lab/files/. /
    chown -R operator: /home/operator
    tr -d - </proc/sys/kernel/random/uuid >/etc/machine-id
fi

ip route replace default via "$LAB_GATEWAY"
mount --make-rshared /
exec /sbin/init
