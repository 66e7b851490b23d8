# stop_pod MANIFEST POD. The kubelet would start a changed pod while the old one still holds
# its ports, so the old one is taken away first.
stop_pod() {
    local kept=$state/replaced/${1//\//%} deadline=$((SECONDS + 90))
    if [ -e "$1" ]; then
        note_file "$1"
        (umask 077 && mkdir -p "$state/replaced" && cat "$1" >"$kept")
        rm "$1"
    fi
    while pod_is_running "$2"; do
        if ((SECONDS > deadline)); then
            [ ! -e "$kept" ] || write_file "$1" 0600 root <"$kept"
            echo "the kubelet did not stop $2, which is left as it was" >&2
            return 1
        fi
        sleep 0.2
    done
    forget_pod "$2"
}
