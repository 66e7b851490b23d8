//! 3.6 to 3.9: the masters and nodes as systemd units, from packages or in containers.

pub(super) mod master;
pub(super) mod node;

use cluster::{Cluster, Host};
use live::services::{IMAGE_VERSION, RELEASE};
use manifests::{Unit, formats};
use resources::system::File;

/// Where a containerized host keeps its flex volume plugins.
pub(super) const VOLUME_PLUGINS: &str = "/etc/origin/kubelet-plugins/volume/exec";

pub(super) fn images(cluster: &Cluster, host: &Host) -> Vec<String> {
    let Some(images) = &host.config.containers else { return Vec::new() };
    let (roles, has_sdn) = (host.roles, cluster.config.network.sdn.is_some());
    [
        (roles.master, &images.master),
        (roles.node, &images.node),
        (roles.node && has_sdn, &images.switch),
    ]
    .into_iter()
    .filter(|(runs, _)| *runs)
    .map(|(_, image)| image.clone())
    .collect()
}

/// `openshift start ROLE…` as the unit `name`, with its settings where openshift-ansible has them.
fn openshift(
    cluster: &Cluster,
    host: &Host,
    name: &str,
    role: &[&str],
    config: &str,
    mut variables: Vec<(&'static str, String)>,
) -> (Unit, File) {
    let path = format!("/etc/sysconfig/{name}");
    variables.extend(cluster.proxy_environment(host));
    let flag = format!("--config={config}");
    let command = [&["/usr/bin/openshift", "start"], role, &[&flag]].concat();
    let unit = Unit::new(name, &format!("OpenShift {}", role.join(" ")), &path, command)
        .with_options()
        .passing(variables.iter().map(|(name, _)| *name));
    variables.push((RELEASE, cluster.config.release.version().to_string()));
    let tag = host.config.containers.as_ref().map(|it| it.tag.clone());
    variables.extend(tag.map(|tag| (IMAGE_VERSION, tag)));
    // A proxy's address may hold a password.
    (unit, File::new(path, formats::environment(variables)).of_variables().mode(0o600))
}
