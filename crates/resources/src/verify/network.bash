# The host's own curl and bash send from a pod's network namespace, since the images that every
# cluster has hold no client.

# enter CONTAINER_ID: has `in_pod` run commands on that container's network, and sets `resolver`.
enter() {
    local file process own
    own=$(readlink /proc/self/ns/net)
    # The runtime's own helpers have the id in their cgroup's name too.
    for file in $(grep -lsF "$1" /proc/[0-9]*/cgroup); do
        process=${file%/cgroup}
        [ "$(readlink "$process/ns/net")" != "$own" ] || continue
        resolver=$(awk '$1 == "nameserver" { print $2; exit }' "$process/root/etc/resolv.conf") || continue
        exec 7<"$process/ns/net" && return
    done 2>/dev/null
    echo "its container has no process" >&2
    return 1
}

in_pod() { nsenter --net=/proc/self/fd/7 "$@"; }

get() { in_pod curl -fgsS -m 3 --noproxy '*' -o /dev/null "$@" 2>&1; }

# fetch URL: prints nothing if it answers a request that fills several packets.
fetch() {
    local said
    get -H "Padding: $padding" "$1" >/dev/null && return
    said=$(get "$1") && said=large
    echo "$1 ${said%%$'\n'*}"
}

fetch_all() {
    local url padding count=0
    printf -v padding %06000d 0
    for url; do
        fetch "$url" &
        ((++count % 50)) || wait
    done
    wait
}

# look_up QUERY: sends a DNS message, given in base64. Prints the name server, and then its answer.
look_up() {
    echo "$resolver"
    in_pod bash -c 'exec 3<>"/dev/udp/$0/53"; base64 -d <<<"$1" >&3; timeout 3 dd bs=512 count=1 status=none <&3' "$resolver" "$1" || true
}
