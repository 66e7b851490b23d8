//! The variables of a lab's inventory: what any cluster needs here, and what the lab chooses.

use serde_json::{Value, json};

use super::edition::{Edition, UNITS};
use super::supply::Supply;
use super::supply::images::{kubernetes, origin};
use super::{DOMAIN, Flavour, Lab, Role, Service, components};

pub type Variable = (&'static str, Value);

/// What another inventory would say for itself.
pub fn chosen(lab: &Lab, flavour: &Flavour, edition: Edition) -> Vec<Variable> {
    let (deployment, release) = match flavour {
        Flavour::Kubernetes => {
            let version = lab.options.kubernetes.unwrap_or_default().release().version;
            ("kubernetes", ("kubernetes_version", json!(version)))
        }
        Flavour::Origin(_) | Flavour::Base => (
            if edition.enterprise { "openshift-enterprise" } else { "origin" },
            ("openshift_release", json!(edition.fill("@RELEASE@"))),
        ),
    };
    let unchecked = match flavour {
        Flavour::Base => {
            "memory_availability,disk_availability,selinux,package_availability,docker_image_availability"
        }
        Flavour::Origin(_) => "memory_availability,disk_availability,selinux",
        Flavour::Kubernetes => "memory_availability,disk_availability",
    };
    let mut variables = vec![
        ("ansible_user", json!("root")),
        ("openshift_deployment_type", json!(deployment)),
        release,
        ("openshift_disable_check", json!(unchecked)),
        ("openshift_master_default_subdomain", json!(format!("apps.{DOMAIN}"))),
    ];
    if lab.hosts.iter().filter(|host| host.role().groups().contains(&"masters")).count() > 1 {
        variables.push(("openshift_master_cluster_method", json!("native")));
    }
    if let Some(balancer) = lab.hosts.iter().find(|host| host.role() == Role::Balancer) {
        variables.push(("openshift_master_cluster_hostname", json!(balancer.name())));
    }
    if lab.options.containerized && edition.is_in(&UNITS) {
        let image = |name| json!(in_registry(&edition.image(name)));
        variables.extend([
            ("containerized", json!(true)),
            ("osm_image", image(origin::MASTER.name)),
            ("osn_image", image(origin::NODE.name)),
            ("osn_ovs_image", image(origin::SWITCH.name)),
        ]);
    }
    variables
}

pub fn needed(lab: &Lab, flavour: &Flavour, supply: &Supply) -> Vec<Variable> {
    let url = format!("http://{}/", Service::Repository.authority());
    let repository =
        json!({"id": "lab", "name": "lab", "baseurl": url, "enabled": 1, "gpgcheck": 0});
    let mut variables = vec![
        ("ansible_ssh_common_args", json!(format!("-F {}", lab.ssh_config().display()))),
        ("openshift_additional_repos", json!([repository])),
        ("openshift_docker_insecure_registries", json!(Service::Registry.authority())),
        ("osm_etcd_image", json!(in_registry(&supply.etcd_image))),
    ];
    variables.extend(match flavour {
        Flavour::Origin(_) | Flavour::Base => for_openshift(supply.edition),
        Flavour::Kubernetes => for_kubernetes(lab, supply.edition),
    });
    variables.extend(components::variables(flavour, supply.edition, &supply.images));
    variables
}

/// The checks of size are eased, since turning them off would replace the inventory's own list.
pub fn overrides(needed: &[Variable]) -> Value {
    let eased = [
        ("openshift_check_min_host_memory_gb", json!(1)),
        ("openshift_check_min_host_disk_gb", json!(1)),
    ];
    needed.iter().cloned().chain(eased).collect()
}

pub fn in_registry(name: &str) -> String {
    format!("{}/{name}", Service::Registry.authority())
}

fn for_openshift(edition: Edition) -> Vec<Variable> {
    // To unidle, the proxy raises its limit on open files above what a machine without
    // `CAP_SYS_RESOURCE` allows.
    let edits = json!([{"key": "enableUnidling", "value": false}]);
    let format = edition.image("openshift/origin-${component}:${version}");
    vec![
        ("openshift_use_openshift_sdn", json!(false)),
        ("os_sdn_network_plugin_name", json!("cni")),
        ("install_pod_network", json!("routed")),
        ("openshift_enable_origin_repo", json!(false)),
        ("oreg_url", json!(in_registry(&format))),
        if edition.is_in(&UNITS) {
            ("install_node_config_edits", edits)
        } else {
            ("openshift_node_groups", node_groups(&edits))
        },
    ]
}

fn for_kubernetes(lab: &Lab, edition: Edition) -> Vec<Variable> {
    let mut variables = vec![
        ("kubernetes_enable_upstream_repos", json!(false)),
        ("kubernetes_image_repository", json!(in_registry("kubernetes"))),
        ("kubernetes_coredns_image", json!(in_registry(&kubernetes::COREDNS.reference(edition)))),
    ];
    if !lab.hosts.iter().all(|host| lab.is_vm(host)) {
        // The kernel is shared, so its table of connections is not a host's to size.
        variables.push(("kubernetes_proxy_settings", json!({"conntrack": {"maxPerCore": 0}})));
    }
    variables
}

/// The usual groups, each with `edits`.
fn node_groups(edits: &Value) -> Value {
    let groups: [(&str, &[&str]); 5] = [
        ("master", &["master"]),
        ("infra", &["infra"]),
        ("compute", &["compute"]),
        ("master-infra", &["master", "infra"]),
        ("all-in-one", &["master", "infra", "compute"]),
    ];
    let group = |(name, roles): (&str, &[&str])| {
        let labels: Vec<_> =
            roles.iter().map(|role| format!("node-role.kubernetes.io/{role}=true")).collect();
        json!({"name": format!("node-config-{name}"), "labels": labels, "edits": edits})
    };
    groups.into_iter().map(group).collect()
}
