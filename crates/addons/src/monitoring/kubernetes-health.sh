#!/bin/bash
# Written by install. Twice a minute, writes the cluster's health as this master sees it, for node-exporter.
# The arguments are node-exporter's folder, this master's API, and etcd's members.
set -uo pipefail
folder=$1 server=$2 members=("${@:3}")
keys=/etc/kubernetes/pki

# answers URL PATTERN [CURL_OPTION...]: prints 1 or 0.
answers() { if [[ $(curl -sS -m 4 --noproxy '*' "${@:3}" "$1" 2>&1) =~ $2 ]]; then echo 1; else echo 0; fi; }

# list TEMPLATE ARGUMENT...: TEMPLATE is for each item. Nothing is printed of an answer that was cut short.
list() {
    local said
    said=$(kubectl --kubeconfig=/etc/kubernetes/super-admin.conf --server="$server" --request-timeout=10s \
        get "${@:2}" -o go-template="{{range .items}}$1{{end}}") && echo "$said"
}

servers() {
    local member
    echo "install_server_healthy{server=\"API server\"} $(answers "$server/readyz" '^ok$' -k)"
    echo "install_server_healthy{server=\"controller manager\"} $(answers https://127.0.0.1:10257/healthz '^ok$' -k)"
    echo "install_server_healthy{server=\"scheduler\"} $(answers https://127.0.0.1:10259/healthz '^ok$' -k)"
    echo "install_server_healthy{server=\"approver\"} $(systemctl -q is-active install-approver && echo 1 || echo 0)"
    echo "install_backup_failed $(systemctl -q is-failed install-backup.service && echo 1 || echo 0)"
    for member in "${members[@]}"; do
        echo "install_etcd_member_healthy{member=\"$member\"} $(answers "$member/health" '"health":"true"' \
            --cacert $keys/etcd/ca.crt --cert $keys/apiserver-etcd-client.crt --key $keys/apiserver-etcd-client.key)"
    done
}

nodes() {
    list '{{$node := .metadata.name}}install_node_cordoned{node="{{$node}}"} {{if .spec.unschedulable}}1{{else}}0{{end}}
{{range .status.conditions}}install_node_condition{node="{{$node}}",condition="{{urlquery .type}}"} {{if eq .status "True"}}1{{else}}0{{end}}
{{end}}' nodes
}

workloads() {
    list '{{$name := printf "{kind=%q,name=%q}" .kind .metadata.name -}}
install_pods_wanted{{$name}} {{or .spec.replicas .status.desiredNumberScheduled 0}}
install_pods_ready{{$name}} {{or .status.readyReplicas .status.numberReady 0}}
' --namespace=kube-system deployments,daemonsets
}

certificates() {
    local line='{{if not .missing}}install_certificate_seconds_left{name="{{.name}}"} {{.residualTime}}{{"\n"}}{{end}}'
    timeout 20 kubeadm certs check-expiration 2>/dev/null \
        -o go-template="{{range .certificates}}$line{{end}}{{range .certificateAuthorities}}$line{{end}}"
}

umask 022
mkdir -p "$folder"
while true; do
    { servers; nodes; workloads; certificates; } | sort >"$folder/draft" && mv "$folder/draft" "$folder/install.prom"
    sleep 30
done
