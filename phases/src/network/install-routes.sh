#!/bin/bash
# Written by install. Keeps the routes to other nodes' pods, and the rules that let pods' traffic
# through: a link that bounces takes the first with it, and a firewall's restart the second.
# With `check`, it changes nothing and names the first route that is missing.
set -euo pipefail

table=/etc/sysconfig/install-routes
# Marks the routes as ours.
protocol=113

wanted() { awk '$2 == "via"' "$table" | sort; }
present() { ip -4 route show proto $protocol | awk '{ print $1, $2, $3 }' | sort; }
missing() { comm -23 <(wanted) <(present); }

if [ "${1-}" = check ]; then
    first=$(missing | sed -n 1p)
    [ -z "$first" ] || { echo "there is no route to $first"; exit 1; }
    exit 0
fi

# rule TABLE -I|-A CHAIN MATCH...
rule() { iptables -w -t "$1" -C "${@:3}" 2>/dev/null || iptables -w -t "$1" "${@:2}"; }

pods=$(awk '$1 == "pods" { print $2 }' "$table")
while true; do
    rule filter -I FORWARD -s "$pods" -j ACCEPT
    rule filter -I FORWARD -d "$pods" -j ACCEPT
    rule nat -A POSTROUTING -s "$pods" ! -d "$pods" -j MASQUERADE
    {
        comm -13 <(wanted) <(present) | sed 's/^/route del /'
        missing | sed "s/.*/route replace & proto $protocol/"
    } | ip -force -batch -
    sleep 10
done
