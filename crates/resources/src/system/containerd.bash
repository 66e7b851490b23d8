# The functions that runtime.rs asks of a container runtime, for containerd. They use ctr, which
# comes with it.

running() { systemctl -q is-active containerd; }
k8s() { ctr -n k8s.io "$@"; }

held_images() {
    running || return 0
    local image filters=()
    for image; do filters+=("name==\"$image\""); done
    k8s images ls -q "${filters[@]}" || true
}

# ctr downloads by itself, so it needs the daemon's proxy and registry settings.
pull_image() {
    # ctr takes a password only as an argument, which anyone can read. The daemon has the logins,
    # and on an adopted host all the settings.
    if [ -n "${2-}" ] || [ ! -e /etc/systemd/system/containerd.service.d/20-install.conf ]; then
        crictl --runtime-endpoint unix:///run/containerd/containerd.sock pull "$1" >/dev/null
        return
    fi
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

# The files are there with containerd stopped too. A pod that was replaced has another folder.
logs_of() {
    local newest
    newest=$(ls -t /var/log/pods/*_"$1"_*/*/*.log | sed -n 1p)
    [ -z "$newest" ] || ls -t "${newest%/*}"/*.log
}

read_log() { tail -n "$2" "$1" | cut -d ' ' -f 4-; }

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

quit_pod() {
    local id began=$SECONDS
    for id in $(containers_of . "^$1\$" container); do k8s tasks kill "$id" &>/dev/null || true; done
    while [[ $(pod_containers "$1") == *running* ]] && ((SECONDS - began < 30)); do sleep 0.2; done
}

containers_of() {
    running || return 0
    k8s containers ls -q "labels.\"io.kubernetes.pod.namespace\"~=\"$1\",labels.\"io.kubernetes.pod.name\"~=\"$2\"${3:+,labels.\"io.cri-containerd.kind\"==$3}"
}

end_containers() {
    local id tries=100
    for id; do
        k8s tasks kill --all --signal KILL "$id" || true
        # --all goes by the devices cgroup, out of which systemd may have moved the first process.
        k8s tasks kill --signal KILL "$id" || true
    done &>/dev/null
    while k8s tasks ls | grep RUNNING | grep -F "${@/#/-e}" >/dev/null; do
        ((tries--)) || { echo "containerd does not stop its containers" >&2; return 1; }
        sleep 0.2
    done
}

remove_containers() {
    end_containers "$@"
    # The CRI plugin deletes the tasks too, and may be first.
    k8s tasks rm --force "$@" &>/dev/null || true
    k8s containers rm "$@" 2>/dev/null || { sleep 1; k8s containers rm "$@" 2>/dev/null; } ||
        ! k8s containers ls -q | grep -F "${@/#/-e}"
}

remove_image() {
    local digest
    digest=$(k8s images ls "name==\"$1\"" | awk 'NR == 2 { print $3 }')
    # shellcheck disable=SC2046 # One argument for each name.
    k8s images rm $(k8s images ls -q "target.digest==$digest") >/dev/null
}

run_once() {
    local folder mounts=()
    for folder in $2; do mounts+=(--mount "type=bind,src=$folder,dst=$folder,options=rbind:rw"); done
    k8s run --rm --net-host --env ETCDCTL_API=3 "${mounts[@]}" "$1" "install-$BASHPID-$RANDOM" "${@:3}" </dev/null
}
