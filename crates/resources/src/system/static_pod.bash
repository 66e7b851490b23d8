# stop_pod MANIFEST POD KUBELET. The kubelet would start a changed pod while the old one still
# holds its ports, so the old one is taken away first.
stop_pod() {
    local kept=$state/replaced/${1//\//%} began=$SECONDS since
    since=$(date '+%F %T')
    if [ -e "$1" ]; then
        note_file "$1"
        (umask 077 && mkdir -p "$state/replaced" && cat "$1" >"$kept")
        rm "$1"
    fi
    while pod_is_running "$2"; do
        # A pod has 30 s to stop. A kubelet that has not reached the API since it started stops none.
        if ((SECONDS - began > 45)) ||
            journalctl -q -u "$3" --since "$since" | grep -F "sources aren't ready yet" >/dev/null; then
            stop_without_kubelet "$2" "$3" && return
            [ ! -e "$kept" ] || write_file "$1" 0600 root <"$kept"
            return 1
        fi
        sleep 0.2
    done
    forget_pod "$2"
}

# The kubelet must forget the old pod too, or it would wait for it before starting the new one.
stop_without_kubelet() {
    local ids status=0
    systemctl stop "$2" || true
    ids=$(containers_of . "^$1\$" container) && { [ -z "$ids" ] || end_containers $ids; } || status=$?
    systemctl start --no-block "$2"
    return $status
}
