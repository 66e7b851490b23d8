//! When what the hosts carry rules a run out.

use cluster::{
    Cluster, Finding, Host, Sdn,
    variables::{
        API_PORT, CLUSTER_HOSTNAME, CLUSTER_PUBLIC_HOSTNAME, HOST_SUBNET_LENGTH, NETWORK_PLUGIN,
        NODE_NAME, POD_CIDR, POD_NETWORK, SERVICE_CIDR, USE_CRIO, VXLAN_PORT,
    },
};
use pki::Certificate;
use resources::yaml;

use crate::{
    Intent, Stored, adoption, etcd,
    plane::{self, Edition, Plane, Purpose},
    versions,
};

pub(crate) fn conflicts(cluster: &Cluster, stored: &Stored, intent: &Intent) -> Vec<Finding> {
    let (plane, mut findings) = (plane::of(cluster), shadowed_names(cluster));
    for host in &cluster.hosts {
        if let Some(finding) = other_cluster(cluster, plane, host, stored) {
            findings.push(finding.on(&host.name));
        } else {
            findings.extend(changed_api_address(cluster, plane, host, stored));
            findings.extend(changed_name(cluster, plane, host, stored));
            findings.extend(changed_runtime(plane, host, stored));
            findings.extend(changed_networks(cluster, plane, host, stored));
            findings.extend(changed_sdn(cluster, plane, host, stored));
            findings.extend(adoption::obstacles(cluster, host, stored));
        }
    }
    if findings.is_empty() && !intent.reshapes_etcd {
        findings.extend(versions::conflicts(cluster, stored));
        findings.extend(etcd::conflicts(cluster, stored));
    }
    findings.extend(crate::hosted::local::conflicts(cluster, stored, intent.leaver.as_ref()));
    findings
}

/// Whether the host carries another release or edition than the inventory's.
pub(crate) fn other_cluster(
    cluster: &Cluster,
    plane: &dyn Plane,
    host: &Host,
    stored: &Stored,
) -> Option<Finding> {
    let (layout, packaged) = (plane.layout(), plane.service_settings());
    let tells = |(path, content): (&String, &Vec<u8>)| {
        if path == layout.etcd_settings {
            etcd::installed_settings(content).contains_key("initial-cluster")
        } else {
            !packaged.contains(path)
        }
    };
    let has_files = stored.files.get(&host.name).is_some_and(|files| files.iter().any(tells));
    // An upgrade leaves the older release's file behind.
    let other = plane::other_layouts(plane)
        .filter(|_| stored.get(host, layout.node_ca).is_none())
        .find(|other| stored.get(host, other.node_ca).is_some());
    let refusal = |message: String, help| Some(Finding::error(adoption::CHECK, message).help(help));
    if let Some(other) = other {
        let release = cluster.config.release;
        refusal(
            format!("carries {}, and the inventory asks for {release}", other.releases),
            "name the installed release, or use a bare host",
        )
    } else if has_files && !host.survey.managed && !(layout.adopts && host.survey.has_cluster) {
        refusal(
            "carries a cluster that install did not build".into(),
            "install takes over only what openshift-ansible has installed; use a bare host",
        )
    } else {
        plane.other_install(cluster, host, stored)
    }
}

fn changed_networks(
    cluster: &Cluster,
    plane: &dyn Plane,
    host: &Host,
    stored: &Stored,
) -> Vec<Finding> {
    let (installed, wanted) = (plane.installed_networks(host, stored), &cluster.config.network);
    let ranges = [
        (POD_CIDR.about, installed.pods, wanted.pods.to_string()),
        (SERVICE_CIDR.about, installed.services, wanted.services.to_string()),
        (HOST_SUBNET_LENGTH.about, installed.host_bits, (32 - wanted.node_prefix).to_string()),
    ];
    let changed = ranges.into_iter().filter_map(|(variable, installed, wanted)| {
        let (name, installed) =
            (variable.name(), installed.filter(|installed| *installed != wanted)?);
        let finding = Finding::error(
            "installed_network",
            format!("was installed with {name}={installed}, and the inventory has {wanted}"),
        );
        Some(
            finding
                .help(format!("it cannot be changed on a live cluster; set {name}={installed}"))
                .on(&host.name),
        )
    });
    changed.collect()
}

/// Every pod would lose its network. Between `routed` and `none`, the plugin is the operator's to swap.
fn changed_sdn(
    cluster: &Cluster,
    plane: &dyn Plane,
    host: &Host,
    stored: &Stored,
) -> Option<Finding> {
    let installed = plane.installed_sdn(host, stored)?;
    let port = installed.port.unwrap_or(Sdn::DEFAULT_PORT);
    let name = |plugin| format!("{NETWORK_PLUGIN}={}", <&str>::from(plugin));
    let (message, setting) = match (installed.plugin, cluster.config.network.sdn) {
        (None, Some(_)) => (
            "without OpenShift SDN, and the inventory asks for it".to_owned(),
            format!("{POD_NETWORK} to routed or none"),
        ),
        (Some(plugin), None) => (
            "with OpenShift SDN, and the inventory asks for another pod network".to_owned(),
            format!("{POD_NETWORK}=sdn and {}", name(plugin)),
        ),
        (Some(plugin), Some(wanted)) if plugin != wanted.plugin => (
            format!("with {}, and the inventory has {}", name(plugin), <&str>::from(wanted.plugin)),
            name(plugin),
        ),
        (Some(_), Some(wanted)) if port != wanted.port => (
            format!("with {VXLAN_PORT}={port}, and the inventory has {}", wanted.port),
            format!("{VXLAN_PORT}={port}"),
        ),
        _ => return None,
    };
    let finding = Finding::error("installed_network", format!("was installed {message}"));
    Some(
        finding
            .help(format!("it cannot be changed on a live cluster; set {setting}"))
            .on(&host.name),
    )
}

/// Under another name it would be another node, and lose its pods.
fn changed_name(
    cluster: &Cluster,
    plane: &dyn Plane,
    host: &Host,
    stored: &Stored,
) -> Option<Finding> {
    let layout = plane.layout();
    let certified = || {
        let pem = stored.get(host, &layout.kubelet_pem(Purpose::Client, Edition::Current))?;
        Some(
            Certificate::parse(pem)
                .ok()?
                .subject()
                .common_name
                .strip_prefix("system:node:")?
                .to_owned(),
        )
    };
    let configured = || {
        let config = yaml::read(stored.get(host, layout.kubelet_config)?).ok()?;
        config["nodeName"].as_str().filter(|it| !it.is_empty()).map(str::to_owned)
    };
    // There it is in the name of the member's pod.
    let of_member = || {
        let is_named =
            !host.roles.node && !plane.etcd_is_packaged(host) && !host.survey.is_inherited();
        let settings =
            stored.get(host, layout.etcd_settings).filter(|_| is_named && layout.static_pods)?;
        etcd::installed_settings(settings).remove("name")
    };
    let name =
        certified().or_else(configured).or_else(of_member).filter(|it| *it != host.node_name)?;
    let message =
        format!("was installed as the node {name}, and the inventory makes it {}", host.node_name);
    let help = format!(
        "set {NODE_NAME}={name} for it; to rename it, then `install remove` it and add it again"
    );
    stored
        .is_live(cluster)
        .then(|| Finding::error("installed_name", message).help(help).on(&host.name))
}

/// The masters' certificates would lose the name by which this host's kubelet, or on a master the
/// cluster's other parts, know them.
fn changed_api_address(
    cluster: &Cluster,
    plane: &dyn Plane,
    host: &Host,
    stored: &Stored,
) -> Option<Finding> {
    let of_cluster = || {
        let installed = host.survey.api_url.clone().filter(|it| *it != cluster.api_url())?;
        stored.is_live(cluster).then(|| (installed, cluster.api_url()))
    };
    let of_kubelet = || {
        let kubeconfig = yaml::read(stored.get(host, &plane.kubelet_kubeconfig(host))?).ok()?;
        let installed = kubeconfig["clusters"][0]["cluster"]["server"].as_str()?;
        let wanted = plane::kubelet_server(cluster, host);
        // openshift-ansible gives a master's kubelet one of these.
        let usual = [cluster.api_url(), cluster.url_at(&host.node_name)];
        let is_usual = host.survey.is_inherited()
            && usual
                .iter()
                .any(|url| url.trim_end_matches(":443") == installed.trim_end_matches(":443"));
        (installed != wanted && !is_usual).then(|| (installed.to_owned(), wanted))
    };
    of_cluster().or_else(of_kubelet).map(|(installed, wanted)| { let finding = Finding::error("installed_api", format!("reaches the API at {installed}, and the inventory makes that {wanted}"));
        finding.help(format!("it cannot be changed on a live cluster; restore {CLUSTER_HOSTNAME}, [lb] and {API_PORT}")).on(&host.name)
    })
}

fn changed_runtime(plane: &dyn Plane, host: &Host, stored: &Stored) -> Option<Finding> {
    let installed = plane.installed_runtime(stored.get(host, plane.layout().kubelet_config)?)?;
    (Some(installed) != plane.runtime(host)).then(|| {
        let finding = Finding::error(
            "installed_runtime",
            "runs its pods with another container runtime than the inventory's",
        );
        finding
            .help(format!("it cannot be changed under running pods; restore {USE_CRIO}"))
            .on(&host.name)
    })
}

/// The cluster's own parts trust only its CA, so their name for the API must keep its certificate.
fn shadowed_names(cluster: &Cluster) -> Vec<Finding> {
    let internal = cluster.api_hostname.as_str();
    let covers = |(name, _): &(&String, _)| {
        *name == internal
            || name.strip_prefix("*.").is_some_and(|domain| {
                internal.split_once('.').is_some_and(|(_, rest)| rest == domain)
            })
    };
    let named = cluster.config.api.named_certificates.iter();
    let names = named.flat_map(|it| it.names.iter().map(|name| (name, it.location.as_ref())));
    let finding = |(name, location)| {
        Finding::error("named_certificate", format!("a named certificate for {name} would also be served to the nodes, which reach the API as {internal}"))
            .help(format!("make {CLUSTER_HOSTNAME} differ from {CLUSTER_PUBLIC_HOSTNAME}, and list only public `names`"))
            .at(location)
    };
    names.filter(covers).map(finding).collect()
}
