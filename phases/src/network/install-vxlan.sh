# Written by install. The part of install-routes that carries pods' packets in UDP between the nodes.
# A node's end of the tunnel has the first address of its pods' range, and a MAC address made from
# its own address, so the table says all and nothing has to be learnt.
# shellcheck shell=bash disable=SC2154,SC2034
device=install-vxlan
way="dev $device onlink"

wanted() { nodes | ends | awk '{ print $4, "via", $1 }' | sort; }

# Turns "RANGE via ADDRESS" into "GATEWAY MAC ADDRESS RANGE". An IPv6 gateway is link-local, since
# the kernel refuses any other that one of the host's own routes covers.
ends() {
    awk '{ split($1, range, "/"); split($3, octet, ".")
        gateway = $1 ~ /:/ ? sprintf("fe80::%x:%x", octet[1] * 256 + octet[2], octet[3] * 256 + octet[4]) : range[1]
        printf "%s 0e:00:%02x:%02x:%02x:%02x %s %s\n", gateway, octet[1], octet[2], octet[3], octet[4], $3, $1 }'
}

make_device() {
    local gateway mac
    read -r gateway mac _ < <(ends <<<"$own_range via $own_address")
    if [ "$family" = 6 ]; then
        ip -6 address replace "${own_range%/*}/128" dev $device nodad
    elif [[ $(ip -d link show $device 2>/dev/null) != *"local $own_address "*"dstport $port "* ||
        $(ip -4 address show dev $device) != *" $gateway/32 "* ]]; then
        ip link delete $device 2>/dev/null || true
        ip link add $device address "$mac" type vxlan id 1 local "$own_address" dstport "$port" nolearning
        ip address add "$gateway/32" dev $device
    fi
    ip link set $device mtu "$mtu" up
    nodes | ends | awk -v device=$device '{ print "neigh replace", $1, "lladdr", $2, "dev", device, "nud permanent" }' | ip -batch -
    nodes | ends | awk -v device=$device '{ print "fdb replace", $2, "dev", device, "dst", $3 }' | bridge -batch -
}

# Whoever may send to the port may pose as any pod. So only nodes may, and no pod under its node's address.
guards() {
    printf '%s\n' '*mangle' ':CNI-INSTALL-INPUT - [0:0]' ':CNI-INSTALL-FORWARD - [0:0]' \
        '-A CNI-INSTALL-INPUT -i cni0 -j DROP' "-A CNI-INSTALL-INPUT -i $device -j DROP"
    addresses | sed 's/.*/-A CNI-INSTALL-INPUT -s & -j RETURN/'
    printf '%s\n' '-A CNI-INSTALL-INPUT -j DROP' "-A CNI-INSTALL-FORWARD -i cni0 ! -d $pods -j DROP" COMMIT
}

guarded=
guard() {
    local rules hook
    rules=$(guards)
    if [ "$rules" != "$guarded" ] || ! iptables -w -t mangle -C CNI-INSTALL-INPUT -j DROP 2>/dev/null; then
        iptables-restore -w --noflush <<<"$rules"
        guarded=$rules
    fi
    for hook in INPUT FORWARD; do rule mangle -I $hook -p udp --dport "$port" -j CNI-INSTALL-$hook; done
}

made=()
prepare() {
    local own_range own_address port mtu
    read -r _ own_range own_address port mtu < <(lines | grep '^vxlan ')
    [ "$family" = 6 ] || guard
    # A device that goes down loses its neighbours with its routes.
    if [ -z "${made[family]-}" ] || [ -n "$(missing)" ]; then make_device; fi
    made[family]=yes
}
