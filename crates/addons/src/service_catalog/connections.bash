# The local ports of this host's connections to a Service's port 443 that were sent to again and
# again with no answer. $1 is the Services' range.
unanswered() {
    ss -4tno state established dst "$1" |
        awk '$4 ~ /:443$/ && /timer:\(on,[^,]*,([2-9]|[0-9][0-9]+)\)/ { sub(/.*:/, "", $3); print $3 }'
}

# Without its conntrack entry, a connection's next packet goes to the Service's present pod, which
# resets it. That packet can be two minutes off.
reset_unanswered() {
    local port ports
    for _ in $(seq 75); do
        ports=$(unanswered "$1")
        [ -n "$ports" ] || return 0
        for port in $ports; do
            conntrack -D -p tcp --orig-port-src "$port" --orig-port-dst 443 &>/dev/null || true
        done
        sleep 2
    done
}
