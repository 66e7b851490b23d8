//! Those that are not honoured, and about which there is more to say than that.

use crate::variables::{
    Other,
    Support::{AddOn, Base, WithoutEffect},
    others::row,
};

pub const OTHERS: &[Other] = &[
    row(
        WithoutEffect("programs come from packages, and nothing is downloaded to the bastion"),
        &[
            "bin_dir",
            "local_release_dir",
            "download_*",
            "retry_stagger",
            "unsafe_show_logs",
            "ignore_assert_errors",
            "allow_unsupported_distribution_setup",
            "bootstrap_os",
        ],
        &[],
    ),
    row(
        WithoutEffect("etcd runs in static pods, and a new member is named after its node"),
        &["etcd_deployment_type", "etcd_kubeadm_enabled", "etcd_member_name"],
        &[],
    ),
    row(
        WithoutEffect("`install kubeconfig` writes a kubeconfig"),
        &["kubeconfig_localhost*", "kubectl_localhost"],
        &[],
    ),
    row(
        WithoutEffect("Secrets are always encrypted, with a key that is made on the masters"),
        &["kube_encrypt_secret_data", "kube_encryption_algorithm"],
        &[],
    ),
    row(
        WithoutEffect("kubelets always renew their certificates, and install approves them"),
        &[
            "kubelet_rotate_certificates",
            "kubelet_rotate_server_certificates",
            "kubelet_csr_approver_*",
        ],
        &[],
    ),
    row(
        WithoutEffect("the audit log is /var/log/kubernetes/audit.log"),
        &["audit_log_path", "audit_log_hostpath"],
        &[],
    ),
    row(
        WithoutEffect("kube-proxy does not use IPVS"),
        &["kube_proxy_strict_arp", "kube_proxy_scheduler"],
        &[],
    ),
    row(
        WithoutEffect("each node's balancer is haproxy, on the API's port"),
        &[
            "loadbalancer_apiserver_type",
            "loadbalancer_apiserver_port",
            "loadbalancer_apiserver_healthcheck_port",
        ],
        &[],
    ),
    row(
        WithoutEffect("keepalived finds the interface, and announces the address"),
        &["kube_vip_arp_enabled", "kube_vip_interface"],
        &[],
    ),
    row(
        WithoutEffect("hosts keep their names, name servers and swap"),
        &[
            "override_system_hostname",
            "resolvconf_mode",
            "kubelet_fail_swap_on",
            "populate_inventory_to_hosts_file",
        ],
        &[],
    ),
    row(WithoutEffect("Docker is not used"), &["docker_*"], &[]),
    row(Base("a cluster without CoreDNS", &["coredns", "coredns_dual"]), &["dns_mode"], &[]),
    row(Base("another folder for etcd's data", &[]), &["etcd_data_dir"], &[]),
    row(
        Base("a second etcd for events", &[]),
        &["etcd_events_cluster_enabled"],
        &["etcd_events_*"],
    ),
    row(Base("a cluster without kube-proxy", &[]), &["kube_proxy_remove"], &[]),
    row(Base("a CA whose key is not on the masters", &[]), &["kube_external_ca_mode"], &[]),
    row(
        Base("other rules of who may do what", &[]),
        &[
            "kube_webhook_authorization",
            "kube_apiserver_use_authorization_config_file",
            "kube_apiserver_admission_control_config_file",
            "kube_pod_security_use_default",
        ],
        &[
            "kube_webhook_authorization_*",
            "kube_pod_security_*",
            "kube_apiserver_authorization_config_*",
        ],
    ),
    row(
        AddOn("logins other than by certificate and OIDC"),
        &[
            "kube_token_auth",
            "kube_basic_auth",
            "kube_webhook_token_auth",
            "kube_apiserver_use_authentication_config_file",
        ],
        &["kube_webhook_token_auth_*", "kube_apiserver_authentication_config_*"],
    ),
    row(
        Base("writing the provider's CA to the masters, as `install_files` can", &[]),
        &["kube_oidc_ca_cert"],
        &[],
    ),
    row(
        Base(
            "a network from these variables, in place of `install_manifests` or `install_helm_charts`",
            &[],
        ),
        &["custom_cni_manifests", "custom_cni_chart_name"],
        &["custom_cni_*"],
    ),
    row(
        AddOn("these mirrors, in place of `openshift_additional_repos`"),
        &["files_repo", "yum_repo"],
        &[],
    ),
    row(AddOn("an audit webhook"), &["kubernetes_audit_webhook"], &["audit_webhook_*"]),
    row(
        AddOn("a timer that renews certificates, which is `install certs renew` in one of yours"),
        &["auto_renew_certificates"],
        &["auto_renew_certificates_*"],
    ),
    row(AddOn("a DNS cache on each node"), &["enable_nodelocaldns*"], &["nodelocaldns_*"]),
    row(AddOn("Multus"), &["kube_network_plugin_multus"], &["multus_*"]),
    row(AddOn("Calico's own settings"), &["calico_*", "typha_*", "peer_with_*"], &[]),
    row(
        AddOn("the settings of other networks"),
        &[],
        &[
            "cilium_*",
            "flannel_*",
            "weave_*",
            "kube_ovn_*",
            "kube_router_*",
            "macvlan_*",
            "canal_*",
            "contiv_*",
        ],
    ),
    row(AddOn("virtual addresses for Services"), &["kube_vip_services_enabled"], &["kube_vip_*"]),
    row(
        AddOn("other runtime classes"),
        &["kata_containers_enabled", "gvisor_enabled", "crun_enabled", "youki_enabled"],
        &["kata_*", "gvisor_*"],
    ),
    row(AddOn("putting helm on the masters"), &["helm_enabled"], &[]),
    row(AddOn("nginx's settings"), &[], &["ingress_nginx_*"]),
    row(
        AddOn("kubespray's other add-ons, whose charts `install_helm_charts` takes"),
        &[
            "argocd_enabled",
            "cert_manager_enabled",
            "dashboard_enabled",
            "deploy_netchecker",
            "gateway_api_enabled",
            "ingress_alb_enabled",
            "krew_enabled",
            "local_volume_provisioner_enabled",
            "metallb_enabled",
            "node_feature_discovery_enabled",
            "persistent_volumes_enabled",
        ],
        &[
            "argocd_*",
            "cert_manager_*",
            "dashboard_*",
            "local_volume_provisioner_*",
            "metallb_*",
            "node_feature_discovery_*",
        ],
    ),
];
