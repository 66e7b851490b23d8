# reads_all NAME PORT KUBECONFIG_FLAG NODES, with curl's login as input: each Prometheus has read the
# kubelet and the exporter of as many nodes.
reads_all() {
    local login pods address said job
    login=$(cat)
    pods=$(kubectl "$3" --namespace=kube-system get pods --selector="app=$1" -o 'jsonpath={.items[*].status.podIP}')
    [ -n "$pods" ] || { echo "it has no pod"; return 1; }
    for address in $pods; do
        for job in kubelet node; do
            said=$(curl -K - -fsS -m 5 --noproxy '*' -G --data-urlencode "query=sum(up{job=\"$job\"}) >= $4" \
                "http://$address:$2/api/v1/query" <<<"$login")
            [[ $said == *'"value"'* ]] || { echo "the one at $address misses a target of its job $job; see its page /targets"; return 1; }
        done
    done
}
