//! Refuses a run whose inventory conflicts with what is installed on the hosts.

use cluster::{
    Cluster, Deployment, Export, Finding, Host, Layout, PodNetwork, Product, Sdn,
    variables::{
        API_PORT, CLUSTER_HOSTNAME, CLUSTER_PUBLIC_HOSTNAME, CONTAINERIZED, DEPLOYMENT_TYPE,
        DNS_DOMAIN, HOST_SUBNET_LENGTH, NETWORK_PLUGIN, NODE_NAME, POD_CIDR, POD_CIDR_6,
        POD_NETWORK, SERVICE_CIDR, SERVICE_CIDR_6, USE_CRIO, VIRTUAL_ADDRESS, VXLAN_PORT,
    },
};
use jiff::Timestamp;
use live::{FOREIGN_CLUSTER, Installed, Live, services};
use resources::system::HEADER;

/// What the inventory would change, and cannot be changed on a live cluster.
pub fn conflicts(cluster: &Cluster, live: &Live) -> Vec<Finding> {
    conflicts_unless(other_cluster, cluster, live)
}

/// Like [`conflicts`], for an upgrade or its undoing, where our hosts may have another release.
pub fn conflicts_at_any_release(cluster: &Cluster, live: &Live) -> Vec<Finding> {
    conflicts_unless(other_kind, cluster, live)
}

fn conflicts_unless(
    is_other: fn(&Cluster, &Host, &Live) -> Option<Finding>,
    cluster: &Cluster,
    live: &Live,
) -> Vec<Finding> {
    let mut findings = shadowed_names(cluster);
    findings.extend(crate::virtual_address::moved(cluster, live));
    for host in &cluster.hosts {
        if let Some(finding) = is_other(cluster, host, live) {
            findings.push(finding);
            continue;
        }
        findings.extend(changed_api_address(cluster, host, live));
        findings.extend(changed_name(cluster, host, live));
        findings.extend(changed_runtime(cluster, host, live));
        findings.extend(changed_networks(cluster, host, live));
        findings.extend(changed_bridged_network(cluster, host));
        findings.extend(changed_sdn(cluster, host, live));
        if live::kubeadm::built(cluster, host) {
            findings.extend(crate::kubeadm::obstacles(cluster, host, live));
        } else if host.survey.awaits_adoption() {
            findings.extend(crate::adoption::obstacles(cluster, host, live));
        }
    }
    findings
}

/// Refuses a host with another release or deployment type, or a cluster that cannot be adopted.
pub fn other_cluster(cluster: &Cluster, host: &Host, live: &Live) -> Option<Finding> {
    other_release(cluster, host, live).or_else(|| other_kind(cluster, host, live))
}

fn other_kind(cluster: &Cluster, host: &Host, live: &Live) -> Option<Finding> {
    let layout = cluster.layout();
    // A node of kubeadm's can only join in the adoption of its masters.
    let can_be_adopted = host.survey.has_cluster
        && (cluster.config.is_from_kubeadm || cluster.config.release.product == Product::OpenShift);
    let is_of_a_release = |it: &Layout| host.survey.managed && it.keys == layout.keys;
    // openshift-ansible's upgrade leaves the older release's file behind.
    let other = layout
        .others()
        .filter(|other| live.file(host, layout.node_ca).is_none() && !is_of_a_release(other))
        .find(|other| live.file(host, other.node_ca).is_some());
    let refusal = |message: String, help| {
        Some(Finding::error(FOREIGN_CLUSTER, message).help(help).on(&host.name))
    };
    if let Some(other) = other {
        let release = cluster.config.release;
        refusal(
            format!("carries {}, and the inventory asks for {release}", other.releases),
            "name the installed release, or use a bare host",
        )
    } else if !host.survey.managed && !can_be_adopted && has_cluster_files(cluster, host, live) {
        refusal(
            "carries a cluster that install did not build".into(),
            "install takes over only whole clusters of openshift-ansible or kubeadm; use a bare host",
        )
    } else {
        other_packaging(cluster, host, live)
    }
}

/// Files that only an installer writes, as against a package, or an operator who prepares a host.
fn has_cluster_files(cluster: &Cluster, host: &Host, live: &Live) -> bool {
    let installed = live.on(host);
    let is_own = |path: &String| {
        let is_packaged =
            path == cluster.layout().etcd_settings || services::settings().any(|it| it.1 == *path);
        let keys =
            || distros::of(cluster).keys(cluster, Timestamp::UNIX_EPOCH).paths(cluster, host);
        match path.as_str() {
            // An NFS server has no CA to show whose it is, so it goes with the masters.
            Export::FILE => !cluster.masters().any(|it| it.survey.is_inherited()),
            _ => {
                !is_packaged
                    && (Installed::paths(cluster, host).contains(path) || keys().contains(path))
            }
        }
    };
    !installed.etcd.settings.is_empty() || installed.files.keys().any(is_own)
}

/// Our files in `/etc/sysconfig`. One without our header is a package's, and says nothing.
fn our_settings<'a>(
    host: &'a Host,
    live: &'a Live,
) -> impl Iterator<Item = (Deployment, &'a [u8])> {
    services::settings().filter_map(|(edition, path)| {
        Some((edition, live.file(host, &path)?.strip_prefix(HEADER.as_bytes())?))
    })
}

fn runs_another(host: &Host, runs: String, help: String) -> Finding {
    let message = format!("runs {runs}, which is not what the inventory asks for");
    Finding::error("installed_release", message).help(help).on(&host.name)
}

/// Goes by the settings, since a containerized host has no package. Only 3.9 and older record it.
fn other_release(cluster: &Cluster, host: &Host, live: &Live) -> Option<Finding> {
    let wanted = cluster.config.release;
    let own = our_settings(host, live).filter(|(edition, _)| *edition == wanted.deployment);
    let of_settings = |(_, settings)| match services::recorded_release(settings) {
        None if wanted.units().is_some() => host.survey.release(),
        recorded => recorded,
    };
    let release = own.filter_map(of_settings).find(|it| it.minor != wanted.minor)?;
    let help = match release.minor < wanted.minor {
        true => "run `install upgrade`, or name that release",
        false => "name that release; the way back from an upgrade is `install etcd restore`",
    };
    Some(runs_another(host, format!("{} {release}", wanted.deployment), help.into()))
}

fn other_packaging(cluster: &Cluster, host: &Host, live: &Live) -> Option<Finding> {
    let wanted = cluster.config.release;
    our_settings(host, live).find_map(|(edition, settings)| {
        let is_containerized = services::recorded_tag(settings).is_some();
        // From 3.10 every host has packages, so an upgrade or its undoing may change this.
        let has_units = wanted.units().is_some() && services::recorded_release(settings).is_some();
        let (runs, help) = if edition != wanted.deployment {
            (edition.to_string(), format!("set {DEPLOYMENT_TYPE}={edition}"))
        } else if has_units && is_containerized != host.config.containers.is_some() {
            let way = if is_containerized { "in containers" } else { "from packages" };
            (format!("{wanted} {way}"), format!("set {CONTAINERIZED}={is_containerized} for it"))
        } else {
            return None;
        };
        Some(runs_another(host, runs, help))
    })
}

fn changed_networks(cluster: &Cluster, host: &Host, live: &Live) -> Vec<Finding> {
    let (installed, wanted) = (live.on(host).networks.clone(), &cluster.config.network);
    let ipv6 = wanted.ipv6.map(|it| (it.pods.to_string(), it.services.to_string()));
    let (ipv6_pods, ipv6_services) = ipv6.unwrap_or_default();
    let ranges = [
        (POD_CIDR_6.about, installed.ipv6_pods, ipv6_pods),
        (SERVICE_CIDR_6.about, installed.ipv6_services, ipv6_services),
        (POD_CIDR.about, installed.pods, wanted.pods.to_string()),
        (SERVICE_CIDR.about, installed.services, wanted.services.to_string()),
        (HOST_SUBNET_LENGTH.about, installed.host_bits, (32 - wanted.node_prefix).to_string()),
        (DNS_DOMAIN.about, installed.domain, wanted.domain.clone()),
    ];
    let changed = ranges.into_iter().filter_map(|(variable, installed, wanted)| {
        let (name, installed) =
            (variable.name(), installed.filter(|installed| *installed != wanted)?);
        let (was, remedy) = match &*installed {
            "" => (format!("without {name}"), format!("remove {name}")),
            _ => (format!("with {name}={installed}"), format!("set {name}={installed}")),
        };
        let wanted = if wanted.is_empty() { "none" } else { &wanted };
        let message = format!("was installed {was}, and the inventory has {wanted}");
        let finding = Finding::error("installed_network", message);
        Some(
            finding
                .help(format!("it cannot be changed on a live cluster; {remedy}"))
                .on(&host.name),
        )
    });
    changed.collect()
}

/// Nodes would lose each other in between, and running pods keep their MTU. A switch to `none` is allowed.
fn changed_bridged_network(cluster: &Cluster, host: &Host) -> Option<Finding> {
    let wanted = cluster.config.network.mode;
    let adopted = (cluster.config.is_from_kubeadm && host.roles.master).then_some(PodNetwork::None);
    let installed =
        host.survey.pod_network.or(adopted).filter(|it| wanted.has_bridge() && *it != wanted)?;
    let message = format!(
        "was installed with {POD_NETWORK}={installed}, and the cluster is to have {wanted}"
    );
    let help = format!("it cannot be changed on a live cluster; set {POD_NETWORK}={installed}");
    Some(Finding::error("installed_network", message).help(help).on(&host.name))
}

/// Changing the SDN would cut off every pod.
fn changed_sdn(cluster: &Cluster, host: &Host, live: &Live) -> Option<Finding> {
    let installed = live.on(host).sdn?;
    let port = installed.port.unwrap_or(Sdn::DEFAULT_PORT);
    let name = |plugin| format!("{NETWORK_PLUGIN}={}", <&str>::from(plugin));
    let (message, setting) = match (installed.plugin, cluster.config.network.sdn) {
        (None, Some(_)) => (
            "without OpenShift SDN, and the inventory asks for it".to_owned(),
            format!("{POD_NETWORK} to vxlan, routed or none"),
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

/// A renamed host would register as a new Node, and lose its pods.
fn changed_name(cluster: &Cluster, host: &Host, live: &Live) -> Option<Finding> {
    let installed = live.on(host);
    // An etcd host that is not a node has its name in the name of its etcd pod.
    let is_lone_pod = !host.roles.node
        && !host.survey.is_inherited()
        && cluster.layout().static_pods
        && !distros::of(cluster).etcd_is_packaged(host);
    let of_member = installed.etcd.settings.get("name").filter(|_| is_lone_pod);
    let name = installed.node_name.as_ref().or(of_member).filter(|it| **it != host.node_name)?;
    let message =
        format!("was installed as the node {name}, and the inventory makes it {}", host.node_name);
    let help = format!(
        "set {NODE_NAME}={name} for it; to rename it, then `install remove` it and add it again"
    );
    live.has_api(cluster)
        .then(|| Finding::error("installed_name", message).help(help).on(&host.name))
}

/// If the API's address changed, the masters' certificates would lose the name that this host's
/// kubelet, or on a master the other components, connect to.
fn changed_api_address(cluster: &Cluster, host: &Host, live: &Live) -> Option<Finding> {
    let of_cluster = || {
        let installed = host.survey.api_url.clone().filter(|it| *it != cluster.api_url())?;
        live.has_api(cluster).then(|| (installed, cluster.api_url()))
    };
    let of_kubelet = || {
        let installed = live.on(host).kubelet_server.as_deref()?;
        let wanted = cluster.kubelet_server(host);
        // Other installers give a master's kubelet one of these.
        let usual = [cluster.api_url(), cluster.url_at(&host.node_name)];
        let is_usual = host.survey.is_inherited()
            && usual
                .iter()
                .any(|url| url.trim_end_matches(":443") == installed.trim_end_matches(":443"));
        (installed != wanted && !is_usual).then(|| (installed.to_owned(), wanted))
    };
    of_cluster().or_else(of_kubelet).map(|(installed, wanted)| { let finding = Finding::error("installed_api", format!("reaches the API at {installed}, and the inventory makes that {wanted}"));
        finding.help(format!("it cannot be changed on a live cluster; restore {CLUSTER_HOSTNAME}, {VIRTUAL_ADDRESS}, [lb] and {API_PORT}")).on(&host.name)
    })
}

fn changed_runtime(cluster: &Cluster, host: &Host, live: &Live) -> Option<Finding> {
    (Some(live.on(host).runtime?) != distros::of(cluster).runtime(host)).then(|| {
        let finding = Finding::error(
            "installed_runtime",
            "runs its pods with another container runtime than the inventory's",
        );
        finding
            .help(format!("it cannot be changed under running pods; restore {USE_CRIO}"))
            .on(&host.name)
    })
}

/// Nodes trust only the cluster's CA, so no named certificate may cover the API's internal name.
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
