//! A node's kubelet, and the token with which it first asks for a certificate.

use cluster::Host;
use engine::Resources;
use manifests::formats;
use pki::Credential;
use resources::{
    Result,
    system::{Directory, File, Service},
};
use trust::Ca;

use super::{MANIFESTS, NODE, PODS, node_groups};
use crate::{
    Context,
    common::{kubeconfig, use_kubelet_seeds},
    openshift::{MASTER, NODE_CONFIG, cloud, cloud::User, node_config, runtime},
};

pub(super) const BOOTSTRAP_KUBECONFIG: &str = "/etc/origin/node/bootstrap.kubeconfig";
const LAUNCHER: &str = "/usr/local/bin/openshift-node";

pub fn bootstrap(context: &Context, host: &Host) -> Resources {
    let on_master = host.roles.master.then(|| format!("{MASTER}/bootstrap.kubeconfig"));
    let mut all = Resources::default();
    for path in [BOOTSTRAP_KUBECONFIG.to_owned()].into_iter().chain(on_master) {
        let (server, ca) =
            (context.cluster.api_url(), context.trust.authority(Ca::Cluster).to_owned());
        all = all.with_late_file(&path, &context.bootstrap_token, move |path, token| {
            kubeconfig(path, &server, &ca, "node-bootstrapper", Credential::Token(token.clone()))
        });
    }
    all
}

pub fn kubelet(context: &Context, host: &Host) -> Result<Resources> {
    let all = Resources::default();
    let cluster = context.cluster;
    let Some(node) = &host.config.node else { return Ok(all) };
    let config = node_groups::node_config(context, &node.group)?;
    let name = cluster.config.release.deployment.node_package();
    let mut settings = vec![
        ("BOOTSTRAP_CONFIG_NAME", node.group.name.clone()),
        ("NODE_NAME", host.node_name.clone()),
        ("NODE_IP", host.ip.to_string()),
        ("DEBUG_LOGLEVEL", cluster.config.log_level.to_string()),
    ];
    settings.extend(cluster.proxy_environment(host));
    settings.extend(cloud::environment(cluster, User::Kubelet));
    let unit = super::for_edition(cluster, include_str!("../assets/node.service"))
        .replace("RUNTIME_UNIT", runtime::of(host).unit());
    // The cgroup driver is a per-host flag, since the hosts of one group may need different ones.
    let is_own = node.kubelet_argument("cgroup-driver").is_none()
        && cluster.cgroup_driver(host) == "cgroupfs";
    let mut own_flags = String::from(if is_own { " --cgroup-driver=cgroupfs" } else { "" });
    // A kubelet that listens on all addresses requests a certificate for all of them, but only the
    // address in the inventory would be approved.
    if node.kubelet_argument("address").is_none() {
        own_flags += " --address=$NODE_IP";
    }
    let may_misjudge =
        cluster.cgroup_driver(host) == "systemd" && !host.survey.facts.can_delegate_slices();
    let guard = if may_misjudge { include_str!("../assets/delegation-guard.sh") } else { "" };
    let launcher = include_str!("../assets/openshift-node.sh")
        .replace("@OWN_FLAGS@", &own_flags)
        .replace("# @GUARD@\n", guard);
    let inputs = [
        File::new(NODE_CONFIG, &config).mode(0o600),
        File::new(format!("/etc/sysconfig/{name}"), formats::environment(settings))
            .of_variables()
            .mode(0o600),
        File::new(LAUNCHER, launcher).mode(0o500),
        File::new(format!("/etc/systemd/system/{name}.service"), unit),
    ];
    let service = Service::running(name)
        .restart_on(inputs.iter().map(File::path).chain([PODS.node_ca]))
        .restart_on(cloud::inputs(cluster, User::Kubelet))
        .restart_on(context.trust.renewed_for_kubelet(host))
        .disruptive();
    let has_our_sdn = cluster.config.network.sdn.is_some() && !context.is_as_adopted();
    let all = node_config::prepare(&PODS, all.with(Directory::new(MANIFESTS, 0o755)))
        .with(File::new(format!("{NODE}/bootstrap-node-config.yaml"), config).mode(0o600).seed())
        .with_all(has_our_sdn.then(super::sdn::cleared_at_boot))
        .with_all(inputs);
    Ok(use_kubelet_seeds(context, host, all)?.with(service))
}
