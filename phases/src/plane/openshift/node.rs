//! A node's kubelet, and the token with which it first asks for a certificate.

use cluster::Host;
use engine::Step;
use pki::Credential;
use resources::{
    Result,
    system::{Directory, File, Link, Service},
};

use super::{LAYOUT, MASTER, NODE, PODS, node_groups};
use crate::{
    Install, formats,
    plane::common::{kubeconfig, use_kubelet_seeds},
    trust::Ca,
};

pub(super) const CONFIG: &str = "/etc/origin/node/node-config.yaml";
pub(super) const KUBECONFIG: &str = "/etc/origin/node/node.kubeconfig";
pub(super) const BOOTSTRAP_KUBECONFIG: &str = "/etc/origin/node/bootstrap.kubeconfig";
/// The upstream name servers, kept by `install-dns`.
pub(super) const RESOLV_CONF: &str = "/etc/origin/node/resolv.conf";
const SETTINGS: &str = "/etc/sysconfig/origin-node";
const UNIT: &str = "/etc/systemd/system/origin-node.service";
const LAUNCHER: &str = "/usr/local/bin/openshift-node";

pub(super) fn bootstrap(install: &Install, host: &Host, step: Step) -> Step {
    let on_master = host.roles.master.then(|| format!("{MASTER}/bootstrap.kubeconfig"));
    [BOOTSTRAP_KUBECONFIG.to_owned()].into_iter().chain(on_master).fold(step, |step, path| {
        let (server, authority) =
            (install.cluster.api_url(), install.trust.authority(Ca::Cluster).to_owned());
        step.with_late_file(&path, &install.bootstrap_token, move |path, token| {
            kubeconfig(
                path,
                &server,
                &authority,
                "node-bootstrapper",
                Credential::Token(token.clone()),
            )
        })
    })
}

pub(super) fn kubelet(install: &Install, host: &Host, step: Step) -> Result<Step> {
    let cluster = install.cluster;
    let Some(node) = &host.config.node else { return Ok(step) };
    let config = node_groups::node_config(cluster, &node.group)?;
    let settings = [
        ("BOOTSTRAP_CONFIG_NAME", node.group.name.clone()),
        ("NODE_NAME", host.node_name.clone()),
        ("NODE_IP", host.ip.to_string()),
        ("DEBUG_LOGLEVEL", cluster.config.log_level.to_string()),
    ];
    let step = step
        .with(Directory::new(PODS, 0o755))
        .with(Directory::new("/var/lib/origin", 0o755))
        .with(Link::new(
            "/etc/docker/certs.d/docker-registry.default.svc:5000/node-client-ca.crt",
            LAYOUT.node_ca,
        ))
        .with(File::new(format!("{NODE}/bootstrap-node-config.yaml"), &config).mode(0o600).seed())
        .with(File::new(CONFIG, config).mode(0o600))
        .with(
            File::new(
                SETTINGS,
                formats::environment(settings.into_iter().chain(cluster.proxy_environment(host))),
            )
            .mode(0o600),
        )
        .with(File::new(LAUNCHER, include_str!("assets/openshift-node.sh")).mode(0o500))
        .with(File::new(UNIT, include_str!("assets/origin-node.service")));
    let service = Service::running(LAYOUT.kubelet_unit)
        .restart_on([CONFIG, SETTINGS, LAUNCHER, UNIT, LAYOUT.node_ca])
        .disruptive();
    Ok(use_kubelet_seeds(install, host, step)?.with(service))
}
