//! Makes the host in `[nfs]` a server, and lets nodes and their pods mount from it.

use cluster::{Cluster, Export, Host};
use engine::{Step, StepName};
use host::{Selinux, sh};
use resources::{
    Result,
    system::{Command, Directory, File, Package, Service},
};

use crate::{Install, Phase, formats, prerequisites};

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

fn export(cluster: &Cluster) -> Option<&Export> {
    cluster.config.hosted.storage.as_ref()?.claim()?.export.as_ref()
}

fn is_used(cluster: &Cluster) -> bool {
    export(cluster).is_some() || cluster.config.hosts.iter().any(|host| host.roles.nfs)
}

pub(crate) fn package(cluster: &Cluster, host: &Host) -> Option<Package> {
    (host.roles.nfs || (host.roles.node && is_used(cluster))).then(|| Package::any("nfs-utils"))
}

fn server(cluster: &Cluster, host: &Host) -> Step {
    let (step, service) = (
        Step::on(&host.name, SERVER).needs(prerequisites::FIREWALL),
        Service::running("nfs-server"),
    );
    let Some(Export { path, clients }) = export(cluster) else {
        return step.with(service);
    };
    // Pods write as whichever user their project gives them.
    step.with(Directory::new(path, 0o777).seed())
        .with(File::new(EXPORTS, formats::lines([format!("\"{path}\" {clients}")])))
        .with(service.restart_on([EXPORTS]).reloads())
}

fn client(host: &Host) -> Step {
    let allowed = (host.survey.facts.selinux != Selinux::Disabled).then(|| {
        let is_on = sh!("[[ $(getsebool virt_use_nfs) == *on ]]");
        Command::new("SELinux lets pods use NFS", is_on, sh!("setsebool -P virt_use_nfs on"))
    });
    Step::on(&host.name, CLIENT).needs(prerequisites::PACKAGES).with_all(allowed)
}
