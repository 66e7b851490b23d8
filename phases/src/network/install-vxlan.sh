# Written by install. The part of install-routes that carries pods' packets in UDP between the nodes.
# A node's end of the tunnel has the first address of its pods' range, and a MAC address made from
# its own address, so the table says all and nothing has to be learnt.
# shellcheck shell=bash disable=SC2154,SC2034
device=install-vxlan
way="dev $device onlink"
read -r _ own_range own_address port mtu < <(grep '^vxlan ' "$table")

wanted() { nodes | awk '{ split($1, range, "/"); print $1, "via", range[1] }' | sort; }

# Turns "RANGE via ADDRESS" into "GATEWAY MAC ADDRESS".
ends() {
    awk '{ split($1, range, "/"); split($3, octet, ".")
        printf "%s 0e:00:%02x:%02x:%02x:%02x %s\n", range[1], octet[1], octet[2], octet[3], octet[4], $3 }'
}

make_device() {
    local gateway mac
    read -r gateway mac _ < <(ends <<<"$own_range via $own_address")
    if [[ $(ip -d link show $device 2>/dev/null) != *"local $own_address "*"dstport $port "* ||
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
prepare() {
    local rules hook is_first=${guarded:-yes}
    rules=$(guards)
    if [ "$rules" != "$guarded" ] || ! iptables -w -t mangle -C CNI-INSTALL-INPUT -j DROP 2>/dev/null; then
        iptables-restore -w --noflush <<<"$rules"
        guarded=$rules
    fi
    for hook in INPUT FORWARD; do rule mangle -I $hook -p udp --dport "$port" -j CNI-INSTALL-$hook; done
    # A device that goes down loses its neighbours with its routes.
    if [ "$is_first" = yes ] || [ -n "$(missing)" ]; then make_device; fi
}
