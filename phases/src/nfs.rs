//! Makes the host in `[nfs]` a server, and lets nodes and their pods mount from it.

use cluster::{Cluster, Export, Host};
use engine::{Step, StepName};
use resources::{
    Result,
    system::{Directory, File, Package, Service},
};

use crate::{Install, Phase, formats, prerequisites, selinux};

pub(crate) const PHASE: Phase =
    Phase { name: "nfs", about: "The NFS server and its exports", steps };

pub(crate) const SERVER: StepName = StepName::new(PHASE.name, "server");
pub(crate) const CLIENT: StepName = StepName::new(PHASE.name, "client");

/// Version 4 needs no other.
pub(crate) const PORT: u16 = 2049;
const EXPORTS: &str = "/etc/exports.d/openshift-ansible.exports";

fn steps(install: &Install) -> Result<Vec<Step>> {
    let cluster = install.cluster;
    let servers =
        cluster.hosts.iter().filter(|host| host.roles.nfs).map(|host| server(cluster, host));
    Ok(servers.chain(cluster.nodes().filter(|_| is_used(cluster)).map(client)).collect())
}

fn exports(cluster: &Cluster) -> Vec<&Export> {
    cluster.config.hosted.claims().filter_map(|claim| claim.export.as_ref()).collect()
}

fn is_used(cluster: &Cluster) -> bool {
    !exports(cluster).is_empty() || cluster.config.hosts.iter().any(|host| host.roles.nfs)
}

pub(crate) fn package(cluster: &Cluster, host: &Host) -> Option<Package> {
    (host.roles.nfs || (host.roles.node && is_used(cluster))).then(|| Package::any("nfs-utils"))
}

fn server(cluster: &Cluster, host: &Host) -> Step {
    let (step, service) = (
        Step::on(&host.name, SERVER).needs(prerequisites::FIREWALL),
        Service::running("nfs-server"),
    );
    let exports = exports(cluster);
    if exports.is_empty() {
        return step.with(service);
    }
    let lines = exports.iter().map(|Export { path, clients }| format!("\"{path}\" {clients}"));
    // Pods write as whichever user their project gives them.
    step.with_all(exports.iter().map(|export| Directory::new(&export.path, 0o777).seed()))
        .with(File::new(EXPORTS, formats::lines(lines)))
        .with(service.restart_on([EXPORTS]).reloads())
}

fn client(host: &Host) -> Step {
    let allowed = selinux::booleans(host, &["virt_use_nfs"]);
    Step::on(&host.name, CLIENT).needs(prerequisites::SYSTEM).with_all(allowed)
}
