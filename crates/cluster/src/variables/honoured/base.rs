//! Connections, software, checks, hosts and container runtimes.

use std::{net::Ipv4Addr, num::NonZeroU16};

use inventory::Value;

use crate::{Product, Version, variables::*};

variables! {
    /// `ssh`, or `local` for the machine that runs the installer.
    CONNECTION: Word = "ansible_connection";
    /// The address to connect to. Default: the host's name in the inventory.
    HOST: Word = "ansible_host" | "ansible_ssh_host";
    /// The SSH port.
    PORT: NonZeroU16 = "ansible_port" | "ansible_ssh_port";
    /// The SSH user.
    USER: Word = "ansible_user" | "ansible_ssh_user";
    /// The SSH key.
    PRIVATE_KEY: String = "ansible_ssh_private_key_file" | "ansible_private_key_file";
    /// More arguments for ssh, such as `-J` or `-F`.
    SSH_COMMON_ARGS: String = "ansible_ssh_common_args";
    /// More arguments for ssh.
    SSH_EXTRA_ARGS: String = "ansible_ssh_extra_args";
    /// Whether a user other than root uses sudo. Default: true.
    BECOME: bool = "ansible_become" | "ansible_sudo";

    /// What to install: `origin` or `kubernetes`.
    DEPLOYMENT_TYPE: Product = "openshift_deployment_type" | "deployment_type";
    /// The OpenShift release. Default: that of the package version or image tag, else the newest.
    RELEASE: Version = "openshift_release" | "openshift_version", only Origin;
    /// The packages' version, such as `-3.11.0`. Default: the newest of the release.
    PKG_VERSION: Word = "openshift_pkg_version", only Origin;
    /// The images' tag. Default: `v` and the release.
    IMAGE_TAG: Word = "openshift_image_tag", only Origin;
    /// The Kubernetes release. Without a patch number, the installed one or else a recent one.
    KUBERNETES_VERSION: Version = "kubernetes_version", only Kubernetes;
    /// A mirror of registry.k8s.io.
    IMAGE_REPOSITORY: Word = "kubernetes_image_repository", only Kubernetes;
    /// The CoreDNS image. Default: the release's, from the same place as the other images.
    COREDNS_IMAGE: Word = "kubernetes_coredns_image", only Kubernetes;
    /// Whether to add the repositories of Kubernetes and of the container runtime. Default: true.
    UPSTREAM_REPOS: bool = "kubernetes_enable_upstream_repos", only Kubernetes;
    /// Where the images are, with `${component}` and `${version}`.
    IMAGE_FORMAT: Word = "oreg_url";
    /// The etcd image. Default: the release's, from the same registry as the other images.
    ETCD_IMAGE: Word = "osm_etcd_image" | "etcd_image";
    /// Whether to add the repository of OKD's packages on RHEL and CentOS. Default: true.
    ORIGIN_REPO: bool = "openshift_enable_origin_repo", only Origin;
    /// Yum repositories to add: a list of mappings with `id`, `baseurl` and any other option.
    ADDITIONAL_REPOS: Vec<Value> = "openshift_additional_repos";

    /// Checks to leave out, by name.
    DISABLE_CHECK: List = "openshift_disable_check";
    /// The GiB of memory that `memory_availability` asks for.
    MIN_MEMORY: f64 = "openshift_check_min_host_memory_gb";
    /// The GB that `disk_availability` asks for under `/var`, or a mapping of paths to GB.
    MIN_DISK: Value = "openshift_check_min_host_disk_gb";

    /// The host's address in the cluster. Default: that of the interface with the default route.
    IP: Ipv4Addr = "openshift_ip";
    /// The address on which etcd listens. Default: the host's address.
    ETCD_IP: Ipv4Addr = "etcd_ip";
    /// The node's name. Default: the host's own name.
    NODE_NAME: DnsName = "openshift_kubelet_name_override" | "openshift_hostname";
    /// Another name for a master's certificate.
    PUBLIC_HOSTNAME: DnsName = "openshift_public_hostname";
    /// Another address for a master's certificate.
    PUBLIC_IP: Ipv4Addr = "openshift_public_ip";
    /// The node's group. For Kubernetes it defaults to node-config-master or node-config-compute.
    NODE_GROUP: Word = "openshift_node_group_name";
    /// The node groups: a list of mappings with `name`, `labels` and `edits`.
    NODE_GROUPS: Vec<Value> = "openshift_node_groups";
    /// Whether pods may be scheduled on the node. Unset, a cordon is left alone.
    SCHEDULABLE: bool = "openshift_schedulable";
    /// The log level of masters and nodes. Default: 2.
    DEBUG_LEVEL: u8 = "debug_level";

    /// Days for which new CAs are valid. Default: 1825.
    CA_DAYS: NonZeroU16 = "openshift_ca_cert_expire_days";
    /// Days for which new certificates of masters are valid. Default: 730.
    MASTER_CERT_DAYS: NonZeroU16 = "openshift_master_cert_expire_days";
    /// Days for which kubelets' certificates are valid. Default: 365.
    NODE_CERT_DAYS: NonZeroU16 = "openshift_node_cert_expire_days";
    /// Days for which etcd's new CA and certificates are valid. Default: 1825.
    ETCD_CERT_DAYS: NonZeroU16 = "etcd_ca_default_days";

    /// CRI-O in place of containerd, for Kubernetes.
    USE_CRIO: bool = "openshift_use_crio" | "openshift_use_crio_only";
    /// Settings of containerd or CRI-O, as a mapping in the shape of its TOML file.
    RUNTIME_SETTINGS: Settings = "kubernetes_runtime_settings", only Kubernetes;
    /// Settings of kube-proxy, as a mapping in the shape of its configuration.
    PROXY_SETTINGS: Settings = "kubernetes_proxy_settings", only Kubernetes;
    /// More options for Docker's daemon.
    DOCKER_OPTIONS: String = "openshift_docker_options", only Origin;
    /// Registries that speak plain HTTP, or whose certificate is not to be checked.
    INSECURE_REGISTRIES: List = "openshift_docker_insecure_registries";
    /// Registries that Docker searches for short image names.
    ADDITIONAL_REGISTRIES: List = "openshift_docker_additional_registries", only Origin;
    /// Registries that Docker refuses.
    BLOCKED_REGISTRIES: List = "openshift_docker_blocked_registries", only Origin;
}
