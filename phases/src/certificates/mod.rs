//! Stores the CAs and shared secrets on every master, and only then what they signed.

mod renewal;
pub mod rotation;

use cluster::{Cluster, Host};
use distros::Context;
use engine::{Step, StepName};
use live::{Adopted, Rotated, Round, marks};
use manifests::formats;
pub use renewal::{certificate_places, secret_collections};
use resources::{Result, system::File};
use serde_json::json;
use trust::Ca;

use crate::{Phase, prerequisites};

pub const PHASE: Phase =
    Phase { name: "certificates", about: "CAs, certificates, keys and kubeconfigs", steps };

const AUTHORITIES: StepName = StepName::new(PHASE.name, "authorities");
pub const ISSUE: StepName = StepName::new(PHASE.name, "issue");

const PUBLISH: StepName = StepName::new(PHASE.name, "publish");
pub const IN_CLUSTER: StepName = StepName::new(PHASE.name, "in the cluster");

fn steps(context: &Context) -> Result<Vec<Step>> {
    let cluster = context.cluster;
    let mut steps = Vec::from_iter(cluster.masters().map(|host| authorities(context, host)));
    steps.extend(cluster.hosts.iter().map(|host| issue(context, host)));
    steps
        .extend(context.intent.renewal.into_iter().flat_map(|it| renewal::in_cluster(context, it)));
    steps.extend(rotation::after_restore(context)?);
    Ok(steps)
}

pub fn adoption_record(record: &Adopted) -> File {
    File::secret(marks::ADOPTION.path(), formats::json(&json!(record)))
}

/// It is stored before the CAs, so a cluster that has those without it began without.
fn founding_mark(cluster: &Cluster) -> Option<File> {
    let text = formats::lines(["# This cluster has had install's defaults from its start."]);
    (!cluster.config.began_without_defaults)
        .then(|| File::new(cluster.layout().founding_mark, text))
}

fn authorities(context: &Context, master: &Host) -> Step {
    // First, since it says which keys are right once they differ between masters.
    let step = Step::on(&master.name, AUTHORITIES)
        .with_all(context.trust.rotations.on_disk())
        .with_all(founding_mark(context.cluster))
        .with_all(context.trust.shared.clone());
    step.with_all(context.adopted.as_ref().map(adoption_record))
}

fn issue(context: &Context, host: &Host) -> Step {
    let Context { cluster, distro, trust, .. } = context;
    let files = trust.by_host.get(&host.name).cloned().unwrap_or_default();
    // Every step that replaces one of kubeadm's files comes after this one.
    let found = context.live.on(host).found.as_ref();
    let found = found.map(|it| File::secret(marks::FOUND.path(), formats::json(&json!(it))));
    let mut step =
        Step::on(&host.name, ISSUE).needs_all(AUTHORITIES).with_all(found).with_all(files);
    for named in cluster.config.api.named_certificates.iter().filter(|_| host.roles.master) {
        let [certificate, key] = cluster.layout().named_paths(named);
        step = step
            .with(File::secret(key, named.pair.key.pem()))
            .with(File::opaque(certificate, named.pair.certificate.pem()));
    }
    if let Some(kubelet) = trust.kubelets.get(&host.name) {
        step = step.with_all(kubelet.files.clone()).with_all(kubelet.links.clone());
    }
    // Before the servers restart, since each reads the system's CAs only once.
    let drops_ca = host.roles.node && trust.rotations.round_of(Rotated::Ca) == Some(Round::Drop);
    step = step.with_all(distro.distrust().filter(|_| drops_ca));
    // The `etcd` user, who owns the keys, is created by etcd's package.
    if host.roles.etcd && distro.etcd_is_packaged(host) {
        step = step.needs(prerequisites::PACKAGES);
    }
    let others = renewal::other_files(context, host, &step);
    // A load balancer or NFS server gets the CA so that later runs can tell which cluster owns it.
    let has_ca = host.roles.master || host.roles.node || host.roles.etcd;
    step.with(others).with_all(
        (!has_ca).then(|| File::opaque(marks::CLUSTER_CA.path(), trust.authority(Ca::Cluster))),
    )
}
