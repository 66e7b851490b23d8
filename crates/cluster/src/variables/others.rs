//! The variables that are known and not honoured, or not in this release. The first pattern that matches decides.

#[derive(Clone, Copy)]
pub(super) enum Support {
    /// Nothing here needs it. A note, with the reason.
    WithoutEffect(&'static str),
    /// Asks for something that the cluster works without. A warning, unless it is off.
    AddOn(&'static str),
    /// Would change the cluster's base. An error, unless it is off or has one of these values.
    Base(&'static str, &'static [&'static str]),
}

use Support::{AddOn, Base, WithoutEffect};

/// A pattern is a name, or a prefix followed by `*`.
pub(super) const OTHERS: &[(&[&str], Support)] = &[
    (
        &["ansible_python_interpreter", "ansible_ssh_pipelining", "ansible_pipelining"],
        WithoutEffect("no Python runs on the hosts"),
    ),
    (&["openshift_use_dnsmasq"], WithoutEffect("every OpenShift node runs dnsmasq")),
    (&["openshift_dns_ip"], WithoutEffect("pods ask their node, or the `dnsIP` of its node group")),
    (&["ansible_become_method"], Base("becoming root other than by sudo", &["sudo"])),
    (&["ansible_become_user"], Base("becoming a user other than root", &["root"])),
    (
        &[
            "ansible_password",
            "ansible_ssh_pass",
            "ansible_become_pass",
            "ansible_become_password",
            "ansible_sudo_pass",
        ],
        AddOn("logging in or using sudo with a password"),
    ),
    (
        &["openshift_master_cluster_method"],
        Base("clustering masters other than natively", &["native"]),
    ),
    (
        &["openshift_enable_unsupported_configurations", "skip_sanity_checks"],
        WithoutEffect("checks are left out by name"),
    ),
    (
        &["openshift_master_overwrite_named_certificates"],
        WithoutEffect("named certificates always follow the inventory"),
    ),
    (
        &["openshift_rolling_restart_mode", "openshift_restart_nodes_serial"],
        WithoutEffect("restarts always roll, service by service"),
    ),
    (
        &["openshift_node_labels", "openshift_node_kubelet_args"],
        AddOn("configuring a node outside its node group"),
    ),
    (
        &["containerized"],
        WithoutEffect("this release runs its control plane in pods, and its nodes from packages"),
    ),
    (&["openshift_set_node_ip"], WithoutEffect("a node is always given its address")),
    (
        &[
            "openshift_is_atomic",
            "openshift_use_system_containers",
            "openshift_use_etcd_system_container",
            "openshift_use_master_system_container",
            "openshift_use_node_system_container",
            "openshift_use_openvswitch_system_container",
            "openshift_docker_use_system_container",
        ],
        Base("system containers or Atomic Host", &[]),
    ),
    (&["openshift_cloudprovider_kind"], Base("a cloud provider", &[])),
    (
        &[
            "openshift_use_calico",
            "openshift_use_flannel",
            "openshift_use_nuage",
            "openshift_use_contiv",
            "openshift_use_kuryr",
            "openshift_use_nsx",
        ],
        Base("a vendor's network plugin", &[]),
    ),
    (&["openshift_master_ca_certificate"], Base("a CA of your own", &[])),
    (&["openshift_encryption_config"], Base("an encryption configuration of your own", &[])),
    (&["container_runtime_extra_storage"], Base("setting up more volumes than Docker's", &[])),
    (&["glusterfs_*", "openshift_storage_glusterfs_*"], AddOn("GlusterFS")),
    (&["oreg_auth_credentials_replace"], WithoutEffect("logins always follow the inventory")),
    (
        &["oreg_auth_*", "openshift_additional_registry_credentials"],
        AddOn("logging in to registries for Kubernetes"),
    ),
    (&["rhsub_server"], Base("registering hosts with Satellite", &[])),
    (&["openshift_crio_enable_docker_gc"], AddOn("collecting Docker's garbage beside CRI-O")),
    (&["openshift_metrics_*", "openshift_hosted_metrics_*"], AddOn("metrics")),
    (&["openshift_logging_*", "openshift_hosted_logging_*"], AddOn("logging")),
    (
        &[
            "openshift_cluster_monitoring_*",
            "openshift_prometheus_*",
            "openshift_hosted_prometheus_*",
            "openshift_grafana_*",
            "openshift_node_problem_*",
        ],
        AddOn("monitoring"),
    ),
    (&["openshift_enable_service_catalog"], AddOn("the preview of the service catalog in 3.6")),
    (&["openshift_enable_olm"], AddOn("the operator lifecycle manager")),
    (&["osm_use_cockpit", "osm_cockpit_*", "openshift_cockpit_*"], AddOn("Cockpit")),
    (&["openshift_project_request_template_*"], AddOn("creating the template for new projects")),
    (
        &["openshift_hosted_router_certificate_from_remote"],
        AddOn("certificate files that are not on the bastion"),
    ),
    (&["openshift_hosted_registry_storage_s3_cloudfront_*"], AddOn("CloudFront")),
    (&["ansible_service_broker_enable_dashboard_redirector"], AddOn("the dashboard redirector")),
    (
        &["openshift_hosted_etcd_storage_*"],
        WithoutEffect("this release's Ansible broker needs no storage"),
    ),
    (
        &[
            "openshift_hosted_router_wait",
            "openshift_hosted_registry_wait",
            "openshift_service_catalog_retries",
        ],
        WithoutEffect("every component is waited for"),
    ),
    (
        &["openshift_hosted_router_create_certificate"],
        WithoutEffect("a router that is given no certificate always gets one"),
    ),
    (
        &[
            "openshift_service_catalog_image_*",
            "openshift_web_console_version",
            "openshift_web_console_prefix",
        ],
        WithoutEffect("the image follows oreg_url and openshift_image_tag"),
    ),
];

/// Names that begin like this are openshift-ansible's or ours, and not an operator's own.
pub(super) const RESERVED: &[&str] = &[
    "openshift_",
    "osm_",
    "osn_",
    "oreg_",
    "os_sdn_",
    "os_firewall_",
    "ansible_service_broker_",
    "template_service_broker_",
    "install_pod_",
    "install_node_",
    "install_examples_",
    "kubernetes_",
];
