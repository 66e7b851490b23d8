//! Known variables that are not honoured, or not in this release. The first matching row decides.

use Support::{AddOn, Base, WithoutEffect};

#[derive(Clone, Copy)]
pub enum Support {
    /// Nothing here needs it. A note, with the reason.
    WithoutEffect(&'static str),
    /// Asks for something that the cluster works without. A warning, unless it is off.
    AddOn(&'static str),
    /// Would change the cluster's base. An error, unless it is off or has one of these values.
    Base(&'static str, &'static [&'static str]),
}

impl Support {
    /// The reason, or what is not supported.
    pub fn subject(self) -> &'static str {
        let (WithoutEffect(subject) | AddOn(subject) | Base(subject, _)) = self;
        subject
    }
}

/// Each pattern is a name, or a prefix followed by `*`.
pub struct Other {
    pub names: &'static [&'static str],
    /// Variables that only tune the feature in `names`, and so get at most a note.
    pub settings: &'static [&'static str],
    pub support: Support,
}

impl Other {
    pub fn of(name: &str) -> Option<&'static Self> {
        Self::among(OTHERS, name)
    }

    pub(super) fn among(rows: &'static [Self], name: &str) -> Option<&'static Self> {
        let by_setting = || rows.iter().find(|other| matches(other.settings, name));
        rows.iter().find(|other| other.is_switch(name)).or_else(by_setting)
    }

    pub fn is_switch(&self, name: &str) -> bool {
        matches(self.names, name)
    }
}

fn matches(patterns: &[&str], name: &str) -> bool {
    let fits = |pattern: &&str| {
        pattern.strip_suffix('*').map_or(*pattern == name, |prefix| name.starts_with(prefix))
    };
    patterns.iter().any(fits)
}

pub(super) const fn row(
    support: Support,
    names: &'static [&'static str],
    settings: &'static [&'static str],
) -> Other {
    Other { names, settings, support }
}

pub const OTHERS: &[Other] = &[
    row(
        WithoutEffect("no Python runs on the hosts"),
        &["ansible_python_interpreter", "ansible_ssh_pipelining", "ansible_pipelining"],
        &[],
    ),
    row(
        WithoutEffect("sudo is given the options that install needs"),
        &["ansible_become_flags", "ansible_sudo_flags"],
        &[],
    ),
    row(
        WithoutEffect("`install upgrade` takes --batch, --drain-timeout and --limit"),
        &["openshift_upgrade_nodes_*", "openshift_upgrade_control_plane_nodes_*"],
        &[],
    ),
    row(
        WithoutEffect("a storage migration that fails always stops an upgrade"),
        &[
            "openshift_upgrade_pre_storage_migration_fatal",
            "openshift_upgrade_post_storage_migration_fatal",
        ],
        &[],
    ),
    row(
        AddOn("running Ansible's tasks in an upgrade"),
        &["openshift_master_upgrade_*", "openshift_node_upgrade_*"],
        &[],
    ),
    row(WithoutEffect("every OpenShift node runs dnsmasq"), &["openshift_use_dnsmasq"], &[]),
    row(
        WithoutEffect("pods ask their node, or the `dnsIP` of its node group"),
        &["openshift_dns_ip"],
        &[],
    ),
    row(
        WithoutEffect("checks are left out by name"),
        &["openshift_enable_unsupported_configurations", "skip_sanity_checks"],
        &[],
    ),
    row(
        WithoutEffect("named certificates always follow the inventory"),
        &["openshift_master_overwrite_named_certificates", "openshift_named_certificates_redeploy"],
        &[],
    ),
    row(
        WithoutEffect(
            "a certificate that is near its end is renewed, and a CA that is draws a warning",
        ),
        &["openshift_certificate_expiry_*"],
        &[],
    ),
    row(
        WithoutEffect(
            "the masters always approve the renewals of the inventory's nodes, and no others",
        ),
        &["openshift_master_bootstrap_auto_approve"],
        &[],
    ),
    row(
        WithoutEffect("restarts always roll, service by service"),
        &["openshift_rolling_restart_mode", "openshift_restart_nodes_serial"],
        &[],
    ),
    row(
        WithoutEffect("this release runs its control plane in pods, and its nodes from packages"),
        &["containerized"],
        &[],
    ),
    row(
        WithoutEffect("Fluentd runs on every node"),
        &["openshift_logging_fluentd_nodeselector"],
        &[],
    ),
    row(
        WithoutEffect("AWS tells the cluster by its instances' tag"),
        &["openshift_clusterid"],
        &[],
    ),
    row(WithoutEffect("a node is always given its address"), &["openshift_set_node_ip"], &[]),
    row(
        WithoutEffect("a node's own name need not resolve"),
        &["openshift_override_hostname_check"],
        &[],
    ),
    row(
        WithoutEffect("logins always follow the inventory"),
        &["oreg_auth_credentials_replace"],
        &[],
    ),
    row(
        WithoutEffect("an uninstall removes Docker only if install added it"),
        &["openshift_uninstall_docker"],
        &[],
    ),
    row(WithoutEffect("the registry's password is oreg_auth_password"), &["oreg_password"], &[]),
    row(
        WithoutEffect("the web console is reached at the API's port"),
        &["internal_console_port"],
        &[],
    ),
    row(WithoutEffect("a node's role comes from its group or its labels"), &["node_type"], &[]),
    row(
        WithoutEffect("the cluster's domain is cluster.local, and hosts keep their name servers"),
        &["dns_domain", "dns_nameservers"],
        &[],
    ),
    row(
        WithoutEffect("this release's Ansible broker needs no storage"),
        &["openshift_hosted_etcd_storage_*"],
        &[],
    ),
    row(
        WithoutEffect("every component is waited for"),
        &[
            "openshift_hosted_router_wait",
            "openshift_hosted_registry_wait",
            "openshift_service_catalog_retries",
            "openshift_cluster_monitoring_operator_crd_*",
        ],
        &[],
    ),
    row(
        WithoutEffect("a router that is given no certificate always gets one"),
        &["openshift_hosted_router_create_certificate"],
        &[],
    ),
    row(
        WithoutEffect(
            "in this release, the image follows oreg_url or the component's own image variable",
        ),
        &[
            "openshift_service_catalog_image_*",
            "openshift_web_console_version",
            "openshift_web_console_prefix",
            "openshift_metrics_image_*",
            "openshift_logging_image_*",
        ],
        &[],
    ),
    row(
        Base("system containers or Atomic Host", &[]),
        &[
            "openshift_is_atomic",
            "openshift_use_system_containers",
            "openshift_use_etcd_system_container",
            "openshift_use_master_system_container",
            "openshift_use_node_system_container",
            "openshift_use_openvswitch_system_container",
            "openshift_docker_use_system_container",
        ],
        &[
            "system_images_registry",
            "openshift_docker_systemcontainer_*",
            "openshift_crio_systemcontainer_*",
        ],
    ),
    row(
        AddOn("making a cloud's machines, networks or buckets"),
        &[],
        &[
            "openshift_aws_*",
            "openshift_azure_*",
            "openshift_gcp_*",
            "openshift_openstack_*",
            "aws_access_key",
            "aws_secret_key",
            "aws_region",
            "aws_vpc_id",
        ],
    ),
    row(
        Base("a vendor's network plugin", &[]),
        &[
            "openshift_use_calico",
            "openshift_use_flannel",
            "openshift_use_nuage",
            "openshift_use_contiv",
            "openshift_use_kuryr",
            "openshift_use_nsx",
        ],
        &["calico_*", "flannel_*", "nuage_*", "contiv_*", "kuryr_*", "nsx_*"],
    ),
    row(Base("GlusterFS", &[]), &[], &["glusterfs_*", "openshift_storage_glusterfs_*"]),
    row(Base("a CA of your own", &[]), &["openshift_master_ca_certificate"], &[]),
    row(
        Base("an encryption configuration of your own", &[]),
        &["openshift_encryption_config"],
        &[],
    ),
    row(
        Base("setting up more volumes than Docker's", &[]),
        &["container_runtime_extra_storage"],
        &[],
    ),
    row(Base("registering hosts with Satellite", &[]), &["rhsub_server"], &[]),
    row(
        AddOn("configuring a node outside its node group"),
        &["openshift_node_labels", "openshift_node_kubelet_args"],
        &[],
    ),
    row(
        AddOn("collecting Docker's garbage beside CRI-O"),
        &["openshift_crio_enable_docker_gc"],
        &["openshift_crio_docker_gc_*"],
    ),
    row(
        AddOn("metrics in this release"),
        &[
            "openshift_metrics_install_metrics",
            "openshift_hosted_metrics_deploy",
            "openshift_metrics_server_install",
        ],
        &[],
    ),
    row(
        AddOn("logging in this release"),
        &["openshift_logging_install_logging", "openshift_hosted_logging_deploy"],
        &[],
    ),
    row(
        AddOn("monitoring in this release"),
        &[
            "openshift_cluster_monitoring_operator_install",
            "openshift_monitoring_deploy",
            "openshift_node_problem_detector_install",
        ],
        &[],
    ),
    row(
        AddOn("these settings of metrics"),
        &[
            "openshift_metrics_project",
            "openshift_metrics_server_project",
            "openshift_metrics_heapster_standalone",
            "openshift_metrics_hawkular_fips",
            "openshift_metrics_install_hawkular_agent",
            "openshift_metrics_cassandra_pvc_name",
        ],
        &["openshift_metrics_*", "openshift_hosted_metrics_*"],
    ),
    row(
        AddOn("these settings of logging"),
        &[
            "openshift_logging_namespace",
            "openshift_logging_use_ops",
            "openshift_logging_use_mux",
            "openshift_logging_install_eventrouter",
            "openshift_logging_es_allow_external",
            "openshift_logging_es5_techpreview",
            "openshift_logging_fluentd_hosts",
            "openshift_logging_fluentd_remote_syslog",
        ],
        &[
            "openshift_logging_*",
            "openshift_loggingops_*",
            "openshift_hosted_logging*",
            "logging_elasticsearch_*",
        ],
    ),
    row(
        AddOn("these settings of monitoring"),
        &[
            "openshift_cluster_monitoring_operator_etcd_enabled",
            "openshift_monitor_availability_install",
        ],
        &["openshift_cluster_monitoring_*", "openshift_node_problem_*"],
    ),
    row(
        AddOn("the Prometheus and the Grafana that came before the monitoring operator"),
        &["openshift_hosted_prometheus_deploy", "openshift_hosted_grafana_deploy"],
        &["openshift_prometheus_*", "openshift_hosted_prometheus_*", "openshift_grafana_*"],
    ),
    row(
        AddOn("the preview of the service catalog in 3.6"),
        &["openshift_enable_service_catalog"],
        &[],
    ),
    row(AddOn("the operator lifecycle manager"), &["openshift_enable_olm"], &["openshift_olm_*"]),
    row(
        AddOn("CloudForms"),
        &["openshift_management_install_management"],
        &["openshift_management_*", "openshift_cfme_*"],
    ),
    row(AddOn("metering"), &["openshift_metering_install"], &["openshift_metering_*"]),
    row(AddOn("the descheduler"), &["openshift_descheduler_install"], &["openshift_descheduler_*"]),
    row(
        AddOn("the cluster autoscaler"),
        &["openshift_cluster_autoscaler_install"],
        &["openshift_cluster_autoscaler_*"],
    ),
    row(AddOn("auto-heal"), &["openshift_autoheal_deploy"], &["openshift_autoheal_*"]),
    row(
        AddOn("external provisioners"),
        &["openshift_provisioners_install_provisioners"],
        &["openshift_provisioners_*"],
    ),
    row(
        AddOn("the provisioner of local volumes"),
        &["openshift_persistentlocalstorage_enabled"],
        &["openshift_persistentlocalstorage_*"],
    ),
    row(AddOn("rotating hosts' logs"), &["logrotate_scripts"], &[]),
    row(
        AddOn("creating the template for new projects"),
        &["openshift_project_request_template_*"],
        &[],
    ),
    row(
        AddOn("naming the registry console's image in parts"),
        &[
            "openshift_cockpit_deployer_prefix",
            "openshift_cockpit_deployer_basename",
            "openshift_cockpit_deployer_version",
        ],
        &[],
    ),
    row(
        AddOn("certificate files that are not on the bastion"),
        &["openshift_hosted_router_certificate_from_remote"],
        &[],
    ),
    row(AddOn("CloudFront"), &["openshift_hosted_registry_storage_s3_cloudfront_*"], &[]),
    row(
        AddOn("the dashboard redirector"),
        &["ansible_service_broker_enable_dashboard_redirector"],
        &[],
    ),
];
