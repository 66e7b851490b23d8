//! Those that are honoured. `config/from_kubespray` turns each into settings of ours.

use std::{
    net::{Ipv4Addr, Ipv6Addr},
    num::NonZeroU16,
};

use inventory::Value;
use ipnet::{Ipv4Net, Ipv6Net};

use crate::{PortRange, Selector, Version, variables::*};

crate::variables! {
    /// The Kubernetes release. Default: the installed one, else the newest.
    KUBE_VERSION: Version = "kube_version", only Kubernetes;
    /// The log level of masters and nodes. Default: 2.
    LOG_LEVEL: u8 = "kube_log_level", only Kubernetes;
    /// The host's address in the cluster. Default: that of the interface with the default route.
    ADDRESS: Ipv4Addr = "ip", only Kubernetes;
    /// Its IPv6 address in a dual-stack cluster.
    ADDRESS_6: Ipv6Addr = "ip6", only Kubernetes;
    /// Another address for its certificates. Hosts reach each other by `ip`.
    ACCESS_ADDRESS: Ipv4Addr = "access_ip", only Kubernetes;
    /// The node's name. If empty, the host's own. Default: its name in the inventory.
    HOSTNAME: String = "kube_override_hostname", only Kubernetes;
    /// Whether to run chrony on a host that runs no time service. Default: false.
    NTP: bool = "ntp_enabled", only Kubernetes;

    /// `calico`, `flannel`, `canal`, `weave` and `kube-router` give install's own `vxlan`. With `cni`, `custom_cni` or `none` you bring a network. Default: calico.
    PLUGIN: Word = "kube_network_plugin", only Kubernetes;
    /// Whether NetworkPolicy objects are enforced. Default: true, but with flannel.
    POLICIES: bool = "enable_network_policy", only Kubernetes;
    /// The pods' addresses. Default: 10.233.64.0/18.
    PODS: Ipv4Net = "kube_pods_subnet", only Kubernetes;
    /// The services' addresses. Default: 10.233.0.0/18.
    SERVICES: Ipv4Net = "kube_service_addresses", only Kubernetes;
    /// The prefix length of each node's share of the pods' addresses. Default: 24.
    NODE_PREFIX: u8 = "kube_network_node_prefix", only Kubernetes;
    /// Whether a new cluster is dual-stack. Default: false.
    DUAL_STACK: bool = "ipv6_stack" | "enable_dual_stack_networks", only Kubernetes;
    /// The pods' IPv6 addresses. Default: fd85:ee78:d8a6:8607::1:0/112.
    PODS_6: Ipv6Net = "kube_pods_subnet_ipv6", only Kubernetes;
    /// The services' IPv6 addresses. Default: fd85:ee78:d8a6:8607::1000/116.
    SERVICES_6: Ipv6Net = "kube_service_addresses_ipv6", only Kubernetes;
    /// The ports of NodePort services, which are opened. Default: 30000-32767.
    PORT_RANGE: PortRange = "kube_apiserver_node_port_range", only Kubernetes;
    /// The cluster's DNS domain. Default: `cluster_name`.
    DOMAIN: DnsName = "dns_domain", only Kubernetes;
    /// The default of that. Default: cluster.local.
    CLUSTER_NAME: DnsName = "cluster_name", only Kubernetes;
    /// kube-proxy's mode: `iptables` or `nftables`. `ipvs`, which Kubernetes has deprecated, gives `iptables`.
    KUBE_PROXY_MODE: Word = "kube_proxy_mode", only Kubernetes;
    /// Where kube-proxy serves its metrics.
    PROXY_METRICS: Word = "kube_proxy_metrics_bind_address", only Kubernetes;
    /// The proxy for HTTP.
    HTTP: Word = "http_proxy", only Kubernetes;
    /// The proxy for HTTPS.
    HTTPS: Word = "https_proxy", only Kubernetes;
    /// What to reach without the proxy, beside the cluster's own names and addresses.
    BYPASS: List = "no_proxy", only Kubernetes;
    /// More of the same.
    MORE_BYPASS: List = "additional_no_proxy", only Kubernetes;

    /// `containerd` or `crio`. Default: containerd.
    RUNTIME: Word = "container_manager", only Kubernetes;
    /// A mirror of registry.k8s.io.
    KUBE_IMAGES: Word = "kube_image_repo", only Kubernetes;
    /// A mirror of docker.io.
    DOCKER_IMAGES: Word = "docker_image_repo", only Kubernetes;
    /// A mirror of quay.io.
    QUAY_IMAGES: Word = "quay_image_repo", only Kubernetes;
    /// A mirror of ghcr.io.
    GITHUB_IMAGES: Word = "github_image_repo", only Kubernetes;
    /// containerd's mirrors: a list of mappings with `prefix`, and `mirrors` with `host` and `skip_verify`.
    CONTAINERD_MIRRORS: Vec<Value> = "containerd_registries_mirrors", only Kubernetes;
    /// containerd's logins: a list of mappings with `registry`, `username` and `password`.
    CONTAINERD_LOGINS: Vec<Value> = "containerd_registry_auth", only Kubernetes;
    /// CRI-O's mirrors: a list of mappings with `prefix`, `location`, `insecure`, and `mirrors` with the last two.
    CRIO_MIRRORS: Vec<Value> = "crio_registries", only Kubernetes;
    /// Registries that CRI-O reaches by plain HTTP, or without checking their certificates.
    CRIO_INSECURE: List = "crio_insecure_registries", only Kubernetes;
    /// CRI-O's logins, in the same form as containerd's.
    CRIO_LOGINS: Vec<Value> = "crio_registry_auth", only Kubernetes;

    /// The API's port. Default: 6443.
    SECURE_PORT: NonZeroU16 = "kube_apiserver_port", only Kubernetes;
    /// A balancer of your own: a mapping with `address` and `port`.
    BALANCER: Pairs = "loadbalancer_apiserver", only Kubernetes;
    /// The name by which users reach that balancer.
    BALANCER_NAME: DnsName = "apiserver_loadbalancer_domain_name", only Kubernetes;
    /// Without one, whether each node reaches the masters through a haproxy of its own. Default: true.
    ON_LOCALHOST: bool = "loadbalancer_apiserver_localhost", only Kubernetes;
    /// With the next, whether the masters hold a virtual address. keepalived does it. Default: false.
    VIP: bool = "kube_vip_enabled", only Kubernetes;
    /// Whether that address is the API's. Default: false.
    VIP_FOR_API: bool = "kube_vip_controlplane_enabled", only Kubernetes;
    /// The virtual address.
    VIP_ADDRESS: Ipv4Addr = "kube_vip_address", only Kubernetes;
    /// More names and addresses for the API's certificate.
    MORE_NAMES: List = "supplementary_addresses_in_ssl_keys", only Kubernetes;
    /// Flags of the API server, as a mapping.
    API_FLAGS: Arguments = "kube_kubeadm_apiserver_extra_args", only Kubernetes;
    /// Flags of the controller manager.
    CONTROLLER_FLAGS: Arguments = "kube_kubeadm_controller_extra_args", only Kubernetes;
    /// Flags of the scheduler.
    SCHEDULER_FLAGS: Arguments = "kube_kubeadm_scheduler_extra_args", only Kubernetes;
    /// Feature gates of every server that has no list of its own, each as `NAME=true`.
    GATES: List = "kube_feature_gates", only Kubernetes;
    /// Those of the API server.
    API_GATES: List = "kube_apiserver_feature_gates", only Kubernetes;
    /// Those of the controller manager.
    CONTROLLER_GATES: List = "kube_controller_feature_gates", only Kubernetes;
    /// Those of the scheduler.
    SCHEDULER_GATES: List = "kube_scheduler_feature_gates", only Kubernetes;
    /// Those of kube-proxy.
    PROXY_GATES: List = "kube_proxy_feature_gates", only Kubernetes;
    /// Those of the kubelet.
    KUBELET_GATES: List = "kubelet_feature_gates", only Kubernetes;
    /// More admission plugins.
    ADMISSION_ON: List = "kube_apiserver_enable_admission_plugins", only Kubernetes;
    /// Admission plugins to turn off.
    ADMISSION_OFF: List = "kube_apiserver_disable_admission_plugins", only Kubernetes;
    /// APIs to turn on or off.
    RUNTIME_CONFIG: List = "kube_api_runtime_config", only Kubernetes;
    /// How long events are kept.
    EVENT_TTL: Word = "event_ttl_duration", only Kubernetes;
    /// The oldest TLS that the servers and the kubelets speak.
    TLS_VERSION: Word = "tls_min_version", only Kubernetes;
    /// Their cipher suites.
    TLS_CIPHERS: List = "tls_cipher_suites", only Kubernetes;
    /// Where the controller manager listens. Default: loopback.
    CONTROLLER_BIND: Word = "kube_controller_manager_bind_address", only Kubernetes;
    /// Where the scheduler listens. Default: loopback.
    SCHEDULER_BIND: Word = "kube_scheduler_bind_address", only Kubernetes;

    /// Whether the ID tokens of an OpenID Connect provider log in. Default: false.
    OIDC: bool = "kube_oidc_auth", only Kubernetes;
    /// That provider.
    OIDC_URL: Word = "kube_oidc_url", only Kubernetes;
    /// The client for which the tokens must be issued.
    OIDC_CLIENT_ID: Word = "kube_oidc_client_id", only Kubernetes;
    /// A file under `/etc/kubernetes` on the masters, with the provider's CA.
    OIDC_CA: Word = "kube_oidc_ca_file", only Kubernetes;
    /// The claim that names the user.
    OIDC_USER: Word = "kube_oidc_username_claim", only Kubernetes;
    /// What is put before that name.
    OIDC_USER_PREFIX: Word = "kube_oidc_username_prefix", only Kubernetes;
    /// The claim that lists the user's groups.
    OIDC_GROUPS: Word = "kube_oidc_groups_claim", only Kubernetes;
    /// What is put before their names.
    OIDC_GROUPS_PREFIX: Word = "kube_oidc_groups_prefix", only Kubernetes;
    /// Whether the next four count. The audit log is written in any case. Default: false.
    AUDIT: bool = "kubernetes_audit", only Kubernetes;
    /// The rules of the audit policy, as YAML.
    AUDIT_RULES: Lines = "audit_policy_custom_rules", only Kubernetes;
    /// Days for which the audit log is kept. Default: 30.
    AUDIT_DAYS: Word = "audit_log_maxage", only Kubernetes;
    /// How many of its old files are kept. Default: 10.
    AUDIT_FILES: Word = "audit_log_maxbackups", only Kubernetes;
    /// The MB at which it is rotated. Default: 100.
    AUDIT_SIZE: Word = "audit_log_maxsize", only Kubernetes;

    /// The node's labels, as a mapping.
    LABELS: Selector = "node_labels", only Kubernetes;
    /// The node's taints, each as `KEY=VALUE:EFFECT`.
    TAINTS: List = "node_taints", only Kubernetes;
    /// The most pods on the node.
    MAX_PODS: u16 = "kubelet_max_pods", only Kubernetes;
    /// When its kubelet evicts pods, as a mapping of signals to amounts.
    EVICTION: Pairs = "eviction_hard", only Kubernetes;
    /// The CPU that is set aside for the kubelet and the runtime.
    KUBE_CPU: Quantity = "kube_cpu_reserved", only Kubernetes;
    /// The memory that is.
    KUBE_MEMORY: Quantity = "kube_memory_reserved", only Kubernetes;
    /// The CPU that is set aside for the system.
    SYSTEM_CPU: Quantity = "system_cpu_reserved", only Kubernetes;
    /// The memory that is.
    SYSTEM_MEMORY: Quantity = "system_memory_reserved", only Kubernetes;
    /// Other settings of the kubelet, as a mapping in the shape of its configuration.
    KUBELET_SETTINGS: Settings = "kubelet_config_extra_args", only Kubernetes;
    /// More flags of the kubelet, each as `--NAME=VALUE`.
    KUBELET_FLAGS: List = "kubelet_custom_flags", only Kubernetes;

    /// `external` has the nodes wait for a cloud controller, which you add.
    CLOUD: Word = "cloud_provider", only Kubernetes;
    /// Whether to run metrics-server. Default: false.
    METRICS: bool = "metrics_server_enabled", only Kubernetes;
    /// Whether claims get folders of their nodes, from a default StorageClass. Default: false.
    LOCAL_PATH: bool = "local_path_provisioner_enabled", only Kubernetes;
    /// Whether to run a registry. Default: false.
    OWN_REGISTRY: bool = "registry_enabled", only Kubernetes;
    /// Whether to run an ingress controller, which is Traefik. Default: false.
    INGRESS: bool = "ingress_nginx_enabled", only Kubernetes;
}
