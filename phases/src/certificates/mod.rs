//! Stores the CAs and shared secrets on every master, and only then what they signed.

mod renewal;

use cluster::Host;
use engine::{Step, StepName};
pub use renewal::{certificate_places, secret_collections};
use resources::{Result, system::File};

use crate::{Install, Phase, prerequisites};

pub(crate) const PHASE: Phase =
    Phase { name: "certificates", about: "CAs, certificates, keys and kubeconfigs", steps };

const AUTHORITIES: StepName = StepName::new(PHASE.name, "authorities");
pub(crate) const ISSUE: StepName = StepName::new(PHASE.name, "issue");

const PUBLISH: StepName = StepName::new(PHASE.name, "publish");
pub(crate) const IN_CLUSTER: StepName = StepName::new(PHASE.name, "in the cluster");

fn steps(install: &Install) -> Result<Vec<Step>> {
    let cluster = install.cluster;
    let mut steps = Vec::from_iter(cluster.masters().map(|host| authorities(install, host)));
    steps.extend(cluster.hosts.iter().map(|host| issue(install, host)));
    steps.extend(install.renewal.into_iter().flat_map(|it| renewal::in_cluster(install, it)));
    Ok(steps)
}

fn authorities(install: &Install, master: &Host) -> Step {
    Step::on(&master.name, AUTHORITIES)
        .with_all(install.trust.shared.clone())
        .with_all(install.adopted.as_ref().map(|it| it.file()))
}

fn issue(install: &Install, host: &Host) -> Step {
    let Install { cluster, plane, trust, .. } = install;
    let files = trust.by_host.get(&host.name).cloned().unwrap_or_default();
    let mut step = Step::on(&host.name, ISSUE).needs_all(AUTHORITIES).with_all(files);
    for named in cluster.config.api.named_certificates.iter().filter(|_| host.roles.master) {
        let [certificate, key] = plane.layout().named_paths(named);
        step = step
            .with(File::secret(key, named.pair.key.pem()))
            .with(File::opaque(certificate, named.pair.certificate.pem()));
    }
    if let Some(kubelet) = trust.kubelets.get(&host.name) {
        step = step.with_all(kubelet.files.clone()).with_all(kubelet.links.clone());
    }
    // The user who owns etcd's keys comes with its package.
    if host.roles.etcd && plane.etcd_is_packaged(host) {
        step = step.needs(prerequisites::PACKAGES);
    }
    let others = renewal::other_files(install, host, &step);
    step.with(others).with_all(crate::ownership::record(host, trust))
}
