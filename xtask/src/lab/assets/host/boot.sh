#!/bin/sh
# A host's first process: does what firmware and cloud-init would, then becomes systemd.
set -eu

# Podman mounts this file, and a mount point cannot be replaced.
umount /etc/hostname

if [ ! -e /etc/os-release ]; then
    cp -r /.lab/files/. /
    chown -R operator: /home/operator
    tr -d - </proc/sys/kernel/random/uuid >/etc/machine-id
fi

ip route replace default via "$LAB_GATEWAY"
mount --make-rshared /
exec /sbin/init
