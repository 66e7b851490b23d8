#!/bin/bash
# Written by install. Keeps the routes to other nodes' pods, and the rules that let pods' traffic
# through: a link that bounces takes the first with it, and a firewall's restart the second.
# With `check`, it changes nothing and names the first route that is missing.
set -euo pipefail

table=/etc/sysconfig/install-routes
# Nodes' addresses other than those in the table, if they have any.
aliases=$table-aliases
chain=CNI-INSTALL-PODS
# Marks the routes as ours.
protocol=113

# The table's lines whose range is of the IP version $family. Only the vxlan network has any of 6.
lines() { if [ "$family" = 6 ]; then sed -n /:/p "$table"; else sed /:/d "$table"; fi; }
families=4
! grep -q '^pods .*:' "$table" || families='4 6'
tables() { if [ "$family" = 6 ]; then ip6tables -w "$@"; else iptables -w "$@"; fi; }
restore() { if [ "$family" = 6 ]; then ip6tables-restore -w --noflush; else iptables-restore -w --noflush; fi; }

# Each other node, as "RANGE via ADDRESS". That address is always IPv4.
nodes() { lines | awk '$2 == "via"' | sort; }
addresses() {
    # Through a tunnel, a node sends from within its pods' range.
    [ "$family" = 4 ] || return 0
    nodes | cut -d' ' -f3
    [ ! -e $aliases ] || sed '/^#/d' $aliases
}

# rule TABLE -I|-A CHAIN MATCH...
rule() { tables -t "$1" -C "${@:3}" 2>/dev/null || tables -t "$1" "${@:2}"; }

# What the vxlan network does in another way.
wanted() { nodes; }
prepare() { :; }
way=
if grep -q '^vxlan ' "$table"; then
    # shellcheck source=install-vxlan.sh
    . /usr/local/lib/install-vxlan
fi

present() { ip "-$family" route show proto $protocol | awk '{ print $1, $2, $3 }' | sort; }
missing() { comm -23 <(wanted) <(present); }

if [ "${1-}" = check ]; then
    first=$(for family in $families; do missing; done | sed -n 1p)
    [ -z "$first" ] || { echo "there is no route to $first"; exit 1; }
    exit 0
fi

# forward MATCH...: first, but for kube-router's rule, which enforces the network policies.
forward() {
    tables -C FORWARD "$@" 2>/dev/null ||
        tables -I FORWARD "$(tables -S FORWARD | awk '/-j KUBE-ROUTER-/ { at = NR } END { print at ? at : 1 }')" "$@"
}

# What may be forwarded to pods. The rest is left to the host's firewall.
admitted() {
    printf '%s\n' '*filter' ":$chain - [0:0]" "-A $chain -m conntrack --ctstate RELATED,ESTABLISHED,DNAT -j ACCEPT"
    addresses | sed "s/.*/-A $chain -s & -j ACCEPT/"
    echo COMMIT
}

# kube-router accepts whatever no policy forbids, before the rules above. So strangers are dropped in an earlier table.
fence() {
    local hook=(FORWARD ! -s "$pods" -d "$pods" -j "$chain") rules
    if ! grep -qx policies "$table"; then
        tables -t mangle -D "${hook[@]}" 2>/dev/null || true
        return
    fi
    rules=$(admitted | sed "s/^\*filter/*mangle/; s/-j ACCEPT/-j RETURN/; s/^COMMIT/-A $chain -j DROP\n&/")
    if [ "$rules" != "${fenced[family]-}" ] || ! tables -t mangle -C $chain -j DROP 2>/dev/null; then
        restore <<<"$rules"
        fenced[family]=$rules
    fi
    rule mangle -A "${hook[@]}"
}

keep() {
    local pods rules
    pods=$(lines | awk '$1 == "pods" { print $2 }')
    prepare
    fence
    forward -s "$pods" -j ACCEPT
    rules=$(admitted)
    if [ "$rules" != "${loaded[family]-}" ] || ! tables -C FORWARD -d "$pods" -j $chain 2>/dev/null; then
        restore <<<"$rules"
        loaded[family]=$rules
        forward -d "$pods" -j $chain
        # The first release's rule, which admitted anyone.
        tables -D FORWARD -d "$pods" -j ACCEPT 2>/dev/null || true
    fi
    rule nat -A POSTROUTING -s "$pods" ! -d "$pods" -j MASQUERADE
    {
        comm -13 <(wanted) <(present) | sed 's/^/route del /'
        missing | sed "s/.*/route replace & $way proto $protocol/"
    } | ip -force -batch -
}

loaded=()
fenced=()
while true; do
    for family in $families; do keep; done
    sleep 10
done
