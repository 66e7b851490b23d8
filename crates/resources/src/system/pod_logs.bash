# pod_logs POD LINES. The kubelet may have just started it again, and then only the container before
# the newest says why it ended.
pod_logs() {
    # shellcheck disable=SC2207 # Paths of logs hold no spaces.
    local logs=($(logs_of "$1"))
    if ((${#logs[@]} > 1)); then
        read_log "${logs[1]}" "$2" || true
        echo "(started again)"
    fi
    ((${#logs[@]} == 0)) || read_log "${logs[0]}" "$2"
}
