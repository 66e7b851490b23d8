#!/bin/bash
# Written by install. Traefik answers 404 from when it listens until it has read the Ingresses, and when it
# stops it drops the connections whose request it has not read. So its ports refuse other hosts while it
# starts and stops, and a client or a balancer goes on to the next router.
# install-router-gate MARKER ROUTER...: each ROUTER is its ports and its stats port, as 80,443:1936.
# MARKER is a host that all route.
set -u
marker=$1
shift
# A router that never finds the marker is let through after this many seconds.
patience=60
# By ports: when that router last was down or stopping, until its ports are open.
declare -A away

rule() { iptables -w "$1" INPUT ! -i lo -p tcp --syn --dport "$2" -j REJECT --reject-with tcp-reset; }
close() { for port in ${1//,/ }; do rule -C "$port" 2>/dev/null || rule -I "$port"; done; }
open() { for port in ${1//,/ }; do while rule -D "$port" 2>/dev/null; do :; done; done; }

listens() {
    for port in ${1//,/ }; do
        if { true <>"/dev/tcp/127.0.0.1/$port"; } 2>/dev/null; then return; fi
    done
    return 1
}

# Any other answer is from a router that has its routes, or from some other server. 28 is a timeout.
is_starting() {
    local said
    said=$(curl -s -m 3 --noproxy '*' -H "Host: $marker" "http://127.0.0.1:${1%%,*}/ping")
    [ $? = 28 ] || [ "$said" = '404 page not found' ]
}

# A router that was told to stop says so here, and serves on for a few seconds.
is_stopping() { [ "$(curl -s -m 3 --noproxy '*' "http://127.0.0.1:$1/ping")" = 'Service Unavailable' ]; }

trap 'for ports in "${!away[@]}"; do open "$ports"; done' EXIT
trap 'exit 0' TERM
for router; do away[${router%:*}]=0; done
while true; do
    for router; do
        ports=${router%:*}
        if is_stopping "${router#*:}" || ! listens "$ports"; then
            # Every time, since a firewall that starts clears the rules.
            close "$ports"
            away[$ports]=$SECONDS
        elif [ -z "${away[$ports]}" ] || ((SECONDS - ${away[$ports]} > patience)) || ! is_starting "$ports"; then
            # Every time too, since kube-router writes back rules that it read a while before.
            open "$ports"
            away[$ports]=""
        fi
    done
    sleep 1 &
    wait $!
done
