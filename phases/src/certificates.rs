//! Stores the CAs and shared secrets on every master, and only then what they signed.

use engine::{Step, StepName};
use resources::{Result, system::File};

use crate::{Install, Phase, prerequisites};

pub(crate) const PHASE: Phase =
    Phase { name: "certificates", about: "CAs, certificates, keys and kubeconfigs", steps };

const AUTHORITIES: StepName = StepName::new(PHASE.name, "authorities");
pub(crate) const ISSUE: StepName = StepName::new(PHASE.name, "issue");

fn steps(install: &Install) -> Result<Vec<Step>> {
    let Install { cluster, trust, .. } = install;
    let mut steps: Vec<_> = cluster
        .masters()
        .map(|master| Step::on(&master.name, AUTHORITIES).with_all(trust.shared.clone()))
        .collect();
    for host in &cluster.hosts {
        let files = trust.by_host.get(&host.name).cloned().unwrap_or_default();
        let mut step = Step::on(&host.name, ISSUE).needs_all(AUTHORITIES).with_all(files);
        for named in cluster.config.api.named_certificates.iter().filter(|_| host.roles.master) {
            let [certificate, key] = install.plane.layout().named_paths(named);
            step = step
                .with(File::secret(key, named.pair.key.pem()))
                .with(File::opaque(certificate, named.pair.certificate.pem()));
        }
        // The user who owns etcd's keys comes with its package.
        steps.push(if host.roles.etcd && install.plane.etcd_is_packaged(host) {
            step.needs(prerequisites::PACKAGES)
        } else {
            step
        });
    }
    Ok(steps)
}
