# Prints one "name value" line per fact. A fact that cannot be had is left out.
facts() {
    set +eu +o pipefail
    echo "uid $EUID"
    local name module
    name=$(uname -n)
    echo "hostname $name"
    [[ $name == *.* ]] || name=$(timeout 2 getent ahosts "$name" | awk 'NR == 1 { print $3 }')
    echo "fqdn ${name:-$(uname -n)}"
    printf 'kernel %s\narchitecture %s\ncpus %s\n' "$(uname -r)" "$(uname -m)" "$(nproc)"
    echo "machine_id $(</etc/machine-id)"
    for module in br_netfilter overlay openvswitch vxlan; do
        # A hardened host bars a module by having modprobe run `true` or `false` in its place.
        [ -d /sys/module/$module ] || { name=$(modprobe -nv $module) && [[ $name != *bin/true* && $name != *bin/false* ]]; } ||
            echo "missing_module $module"
    done
    { iptables-save; nft list ruleset; } | grep -Eqiw 'drop|reject' && echo "filters yes"
    (. /etc/os-release && printf 'os_id %s\nos_like %s\nos_version %s\n' "$ID" "$ID_LIKE" "$VERSION_ID")
    [ -e /run/ostree-booted ] && echo "ostree yes"
    awk '$1 == "MemTotal:" { print "memory_kib", $2 }' /proc/meminfo
    awk '$1 == "nameserver" { print "nameserver", $2 }' /etc/resolv.conf
    local path folder loopback='^nameserver[[:space:]]+(127\.|::1)'
    grep -Eq "$loopback" /etc/resolv.conf && for path in /run/{systemd/resolve/,NetworkManager/no-stub-}resolv.conf; do
        [ -e "$path" ] && ! grep -Eq "$loopback" "$path" && echo "upstream_resolvers $path" && break
    done
    [ -r /sys/fs/selinux/enforce ] && echo "selinux $(</sys/fs/selinux/enforce)"
    [ -e /sys/fs/cgroup/cgroup.controllers ] && echo "cgroup2 yes"
    ip -4 -o address show scope global | awk '/ install-vip/ { print "virtual_address", $4; next } { print "address", $2, $4 }'
    ip -6 -o address show scope global | awk '!/ (temporary|dadfailed) / { print "address6", $2, $4 }'
    ip -o link show | awk '{ sub(/[@:].*/, "", $2); print "mtu", $2, $5 }'
    ip -4 route show default | awk '{ for (i = 1; i < NF; i++) if ($i == "dev") { print "default", $(i + 1); exit } }'
    systemctl -q is-active firewalld && echo "firewalld yes"
    systemctl -q is-active iptables && echo "iptables yes"
    ssh_port
    systemctl is-active ntpd systemd-timesyncd | grep -qx active && echo "other_clock yes"
    systemctl --version | awk 'NR == 1 { print "systemd", $2 }'
    for path; do
        folder=$path
        until [ -e "$folder" ]; do folder=$(dirname "$folder"); done
        echo "free $(stat -f -c '%a %S' "$folder") $path"
    done
    return 0
}

# The port at which this connection arrived. sudo keeps sshd's variable only in its own environment.
ssh_port() {
    local process=$$ found
    while ((process > 1)); do
        found=$(grep -az '^SSH_CONNECTION=' "/proc/$process/environ" | tr -d '\0')
        [ -z "$found" ] || { echo "ssh_port ${found##* }"; return; }
        process=$(awk '$1 == "PPid:" { print $2 }' "/proc/$process/status")
    done
}
