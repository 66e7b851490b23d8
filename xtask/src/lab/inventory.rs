//! The openshift-ansible inventory of a lab.

use std::path::Path;

use super::supply::images::{kubernetes, origin};
use super::supply::{KUBERNETES_VERSION, ORIGIN_RELEASE};
use super::{DOMAIN, Flavour, Host, Role, Service, components};

const GROUPS: [&str; 5] = ["masters", "nodes", "etcd", "lb", "nfs"];

pub fn render(hosts: &[Host], flavour: &Flavour, images: &[&str], ssh_config: &Path) -> String {
    let members = |group| hosts.iter().filter(move |host| host.role().groups().contains(&group));
    let groups = GROUPS.into_iter().filter(|&group| members(group).next().is_some());

    let mut lines = vec!["[OSEv3:children]".to_owned()];
    lines.extend(groups.clone().map(str::to_owned));
    for group in groups {
        lines.push(format!("\n[{group}]"));
        lines.extend(members(group).map(|host| match (group, host.role().node_group()) {
            ("nodes", Some(name)) => format!("{} openshift_node_group_name={name}", host.name()),
            _ => host.name(),
        }));
    }
    lines.push("\n[OSEv3:vars]".to_owned());
    lines.extend(common_variables(ssh_config));
    lines.extend(product_variables(flavour));
    lines.extend(components::variables(flavour, images));
    if let Some(balancer) = hosts.iter().find(|host| host.role() == Role::Balancer) {
        lines.push("openshift_master_cluster_method=native".to_owned());
        lines.push(format!("openshift_master_cluster_hostname={}", balancer.name()));
    }
    lines.join("\n") + "\n"
}

fn common_variables(ssh_config: &Path) -> Vec<String> {
    vec![
        "ansible_user=root".to_owned(),
        format!("ansible_ssh_common_args='-F {}'", ssh_config.display()),
        format!(
            "openshift_additional_repos=[{{'id': 'lab', 'name': 'lab', \
             'baseurl': 'http://{}/', 'enabled': 1, 'gpgcheck': 0}}]",
            Service::Repository.authority()
        ),
        format!("openshift_docker_insecure_registries={}", Service::Registry.authority()),
        "openshift_disable_check=memory_availability,disk_availability".to_owned(),
        format!("openshift_master_default_subdomain=apps.{DOMAIN}"),
    ]
}

fn product_variables(flavour: &Flavour) -> Vec<String> {
    let registry = Service::Registry.authority();
    match flavour {
        Flavour::Origin(_) | Flavour::Base => vec![
            "openshift_deployment_type=origin".to_owned(),
            format!("openshift_release=\"{ORIGIN_RELEASE}\""),
            "openshift_use_openshift_sdn=false".to_owned(),
            "os_sdn_network_plugin_name=cni".to_owned(),
            "install_pod_network=routed".to_owned(),
            "openshift_enable_origin_repo=false".to_owned(),
            format!("oreg_url={registry}/openshift/origin-${{component}}:${{version}}"),
            format!("osm_etcd_image={registry}/{}", origin::ETCD.reference()),
            origin_node_groups(),
        ],
        Flavour::Kubernetes => vec![
            "openshift_deployment_type=kubernetes".to_owned(),
            format!("kubernetes_version=\"{KUBERNETES_VERSION}\""),
            "kubernetes_enable_upstream_repos=false".to_owned(),
            format!("kubernetes_image_repository={registry}/kubernetes"),
            format!("kubernetes_coredns_image={registry}/{}", kubernetes::COREDNS.reference()),
            format!("osm_etcd_image={registry}/{}", kubernetes::ETCD.reference()),
            // The kernel is shared, so its table of connections is not a host's to size.
            "kubernetes_proxy_settings={'conntrack': {'maxPerCore': 0}}".to_owned(),
        ],
    }
}

/// The usual groups without unidling, for which the proxy raises its limit on open files above
/// what a machine without `CAP_SYS_RESOURCE` allows.
fn origin_node_groups() -> String {
    let groups: [(&str, &[&str]); 5] = [
        ("master", &["master"]),
        ("infra", &["infra"]),
        ("compute", &["compute"]),
        ("master-infra", &["master", "infra"]),
        ("all-in-one", &["master", "infra", "compute"]),
    ];
    let groups = groups.map(|(name, roles)| {
        let labels: Vec<_> =
            roles.iter().map(|role| format!("'node-role.kubernetes.io/{role}=true'")).collect();
        let edits = "[{'key': 'enableUnidling', 'value': False}]";
        format!(
            "{{'name': 'node-config-{name}', 'labels': [{}], 'edits': {edits}}}",
            labels.join(", ")
        )
    });
    format!("openshift_node_groups=[{}]", groups.join(", "))
}
