# Runs Open vSwitch until the pod is stopped or one of its two daemons dies.
set -euo pipefail
control=/usr/share/openvswitch/scripts/ovs-ctl

fail() { echo "$1" >&2; exit 1; }

! ovs-vsctl --timeout=2 show &>/dev/null || fail "Open vSwitch already runs on this host; stop and disable openvswitch.service"
[ -d /sys/module/openvswitch ] || modprobe openvswitch || fail "the kernel $(uname -r) cannot load its openvswitch module, which OpenShift SDN needs"

trap '$control stop' EXIT
trap 'exit 0' TERM
mkdir -p /var/log/openvswitch
$control start --system-id=random
# By default it takes a thread, and its memory, for every core.
if [ "$(nproc)" -gt 12 ]; then
    ovs-vsctl set Open_vSwitch . other_config:n-handler-threads=10 other_config:n-revalidator-threads=4
fi
tail -q -F /var/log/openvswitch/{ovsdb-server,ovs-vswitchd}.log &

while state=$($control status); do
    sleep 5 &
    wait $!
done
fail "$state"
