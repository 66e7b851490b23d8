# What an operator would write in place of an installer. It sets up no pod network.
set -e

# prepare [VERSION]
prepare() {
    printf '[lab]\nname=lab\nbaseurl=http://%s/\ngpgcheck=0\n' $repository >/etc/yum.repos.d/lab.repo
    dnf -y install containerd.io {kubelet,kubeadm,kubectl}${1:+-$1} iptables kubernetes-cni
    sysctl -w net.ipv4.ip_forward=1
    cat >/etc/containerd/config.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$registry/kubernetes/pause:3.10.1"
registry.mirrors."$registry".endpoint = ["http://$registry"]
containerd.runtimes.runc = { runtime_type = "io.containerd.runc.v2", options = { SystemdCgroup = true } }
END
    # Upstream's kubeadm package brings this.
    mkdir -p /etc/systemd/system/kubelet.service.d
    cat >/etc/systemd/system/kubelet.service.d/10-kubeadm.conf <<END
[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
EnvironmentFile=-/etc/sysconfig/kubelet
ExecStart=
ExecStart=/usr/bin/kubelet --config=/var/lib/kubelet/config.yaml --kubeconfig=/etc/kubernetes/kubelet.conf \\
    --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf \$KUBELET_KUBEADM_ARGS \$KUBELET_EXTRA_ARGS
END
    systemctl daemon-reload
    systemctl enable --now containerd
} >&2

# Prints the command that joins.
init() {
    cat >/root/kubeadm.yaml <<END
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: $(kubeadm version -o short)
imageRepository: $registry/kubernetes
etcd: {local: {imageTag: 3.4.16}}
dns: {imageRepository: $registry/kubernetes/coredns, imageTag: v1.8.4}
---
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
conntrack: {maxPerCore: 0}
END
    kubeadm init --config /root/kubeadm.yaml --ignore-preflight-errors=all >&2
    kubeadm token create --print-join-command
}
