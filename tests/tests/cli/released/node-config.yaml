apiVersion: v1
kind: NodeConfig
authConfig:
  authenticationCacheSize: 1000
  authenticationCacheTTL: 5m
  authorizationCacheSize: 1000
  authorizationCacheTTL: 5m
dnsBindAddress: 127.0.0.1:53
dnsDomain: cluster.local
dnsIP: "0.0.0.0"
dnsRecursiveResolvConf: /etc/origin/node/resolv.conf
enableUnidling: true
imageConfig:
  format: quay.io/openshift/origin-${component}:v3.11
  latest: false
iptablesSyncPeriod: 30s
kubeletArguments:
  bootstrap-kubeconfig:
  - /etc/origin/node/bootstrap.kubeconfig
  cert-dir:
  - /etc/origin/node/certificates
  feature-gates:
  - RotateKubeletClientCertificate=true,RotateKubeletServerCertificate=true
  file-check-frequency:
  - 2s
  node-labels:
  - node-role.kubernetes.io/compute=true,node-role.kubernetes.io/infra=true,node-role.kubernetes.io/master=true
  pod-manifest-path:
  - /etc/origin/node/pods
  rotate-certificates:
  - "true"
  cni-bin-dir:
  - /usr/libexec/cni
masterClientConnectionOverrides:
  acceptContentTypes: application/vnd.kubernetes.protobuf,application/json
  contentType: application/vnd.kubernetes.protobuf
  burst: 40
  qps: 20
masterKubeConfig: /etc/origin/node/node.kubeconfig
networkConfig:
  mtu: 1450
  networkPluginName: cni
proxyArguments:
  cluster-cidr:
  - 10.128.0.0/14
servingInfo:
  bindAddress: 0.0.0.0:10250
  bindNetwork: tcp4
  clientCA: /etc/origin/node/client-ca.crt
volumeDirectory: /var/lib/origin/openshift.local.volumes
