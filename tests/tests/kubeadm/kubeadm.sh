# What an operator does to hosts that kubeadm.sh has prepared: a cluster with settings of their own,
# and a pod network of a bridge on each node with routes between them.

found_cluster() {
    mkdir -p /srv/keys /var/log/own
    cat >/srv/keys/secrets.yaml <<END
apiVersion: apiserver.config.k8s.io/v1
kind: EncryptionConfiguration
resources:
- resources: [secrets]
  providers:
  - aescbc: {keys: [{name: own, secret: $(head -c 32 /dev/urandom | base64)}]}
  - identity: {}
END
    printf '%s\n' 'apiVersion: audit.k8s.io/v1' 'kind: Policy' 'rules: [{level: Metadata, verbs: [delete]}]' >/srv/keys/audit.yaml
    cat >/root/kubeadm.yaml <<END
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: $(kubeadm version -o short)
imageRepository: $registry/kubernetes
etcd: {local: {imageTag: 3.4.16, extraArgs: [{name: max-request-bytes, value: "2000000"}]}}
dns: {imageRepository: $registry/kubernetes/coredns, imageTag: v1.8.4}
networking: {podSubnet: 10.244.0.0/16}
apiServer:
  certSANs: [api.example.com]
  extraArgs:
  - {name: event-ttl, value: 3h}
  - {name: encryption-provider-config, value: /keys/secrets.yaml}
  - {name: audit-policy-file, value: /keys/audit.yaml}
  - {name: audit-log-path, value: /var/log/own/audit.log}
  extraVolumes:
  - {name: keys, hostPath: /srv/keys, mountPath: /keys, readOnly: true}
  - {name: log, hostPath: /var/log/own, mountPath: /var/log/own}
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
maxPods: 77
failSwapOn: false
---
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
conntrack: {maxPerCore: 0}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
patches: {directory: /root/patches}
END
    # The lab's etcd and CoreDNS are older than kubeadm expects.
    mkdir /root/patches
    for probe in liveness readiness startup; do
        echo "- {op: replace, path: /spec/containers/0/${probe}Probe/httpGet/path, value: /health}"
    done >/root/patches/etcd+json.yaml
    kubeadm init --config /root/kubeadm.yaml --ignore-preflight-errors=all >&2
    mkdir -p /root/.kube
    cp /etc/kubernetes/admin.conf /root/.kube/config
    kubectl -n kube-system get configmap coredns -o yaml | sed '/ disable /d' | kubectl replace -f - >&2
    kubeadm token create --print-join-command
}

# bridge RANGE
bridge() {
    mkdir -p /etc/cni/net.d
    cat >/etc/cni/net.d/20-own.conflist <<END
{"cniVersion": "0.4.0", "name": "own", "plugins": [{"type": "bridge", "bridge": "own0", "isDefaultGateway": true,
  "hairpinMode": true, "ipam": {"type": "host-local", "subnet": "$1"}}]}
END
    iptables -t nat -A POSTROUTING -s "$1" ! -d 10.244.0.0/16 -j MASQUERADE
    [ ! -e /proc/sys/net/bridge ] || sysctl -w net.bridge.bridge-nf-call-iptables=1
}
