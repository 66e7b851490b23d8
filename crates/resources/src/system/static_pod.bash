# stop_pod MANIFEST POD. The kubelet would start a changed pod while the old one still holds
# its ports, so the old one is taken away first.
stop_pod() {
    local tries=300
    if [ -e "$1" ]; then
        (umask 077 && mkdir -p "$state/replaced" && cat "$1" >"$state/replaced/${1//\//%}")
        rm "$1"
    fi
    while pod_is_running "$2" && ((tries--)); do sleep 0.2; done
    forget_pod "$2"
}
