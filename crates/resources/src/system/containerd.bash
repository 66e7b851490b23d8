# The functions that runtime.rs asks of a container runtime, for containerd. They use ctr, which
# comes with it.

running() { systemctl -q is-active containerd; }
k8s() { ctr -n k8s.io "$@"; }

has_image() { running && [ -n "$(k8s images ls -q "name==\"$1\"")" ]; }

# ctr downloads by itself, so it needs the daemon's proxy and registry settings.
pull_image() {
    set -a
    . /etc/sysconfig/containerd
    k8s images pull --hosts-dir /etc/containerd/certs.d "$1" >/dev/null
}

# ids POD [FILTER]
ids() { k8s containers ls -q "labels.\"io.kubernetes.pod.name\"==\"$1\"${2:+,$2}"; }

pod_containers() {
    running || return 0
    local tasks id ended='"FinishedAt":([1-9][0-9]*),"ExitCode":(-?[0-9]+)'
    tasks=$(k8s tasks ls)
    for id in $(ids "$1" 'labels."io.cri-containerd.kind"==container'); do
        if [[ $tasks =~ $id\ +[0-9]+\ +RUNNING ]]; then
            echo "now $id running"
        elif [[ $(cat "/var/lib/containerd/io.containerd.grpc.v1.cri/containers/$id/status" 2>/dev/null) =~ $ended ]]; then
            echo "${BASH_REMATCH[1]} $id exited ${BASH_REMATCH[2]}"
        fi
    done | sort -r | cut -d ' ' -f 2-
}

pod_logs() {
    local newest
    newest=$(ls -t /var/log/pods/*_"$1"_*/*/*.log | sed -n 1p)
    tail -n 15 "$newest" | cut -d ' ' -f 4-
}

pod_is_running() {
    local id tasks
    tasks=$(k8s tasks ls -q)
    for id in $(ids "$1"); do [[ $tasks != *$id* ]] || return 0; done
    return 1
}

# The kubelet removes the containers of a pod that it no longer has.
forget_pod() {
    local tries=50
    while [ -n "$(ids "$1" 'labels."io.cri-containerd.kind"==container')" ] && ((tries--)); do sleep 0.2; done
}

# containerd starts even if the plugin that the kubelet talks to rejects its settings.
serves_kubelet() {
    ctr plugins ls | awk '$1 ~ /grpc/ && $2 == "cri" && $NF == "ok" { ok = 1 }
        END { if (!ok) { print "its CRI plugin is not loaded"; exit 1 } }'
}
