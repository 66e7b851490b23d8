//! What the API and the pods hold of keys that have been replaced.

use addons::{POD_VOLUMES, on_api};
use distros::Context;
use engine::{Resources, Step, StepName};
use manifests::pod;
use pki::Certificate;
use resources::{
    Result,
    api::{
        EndedLogins, ForgottenAuthorities, Mounted, PodTokens, ReissuedServingCertificates,
        ReissuedTokens, StalePods,
    },
};
use trust::Ca;

use super::{IN_CLUSTER, PHASE};
use crate::{masters, nodes};

pub(crate) const TOKENS: StepName = StepName::new(PHASE.name, "tokens");
const LOGINS: StepName = StepName::new(PHASE.name, "logins");

/// Replaces the pods that started before the cluster's keys were the present ones.
pub fn new_pods(Context { distro, trust, .. }: &Context, mounted: Mounted) -> Resources {
    let signs = trust.account_key().map(|it| it.public_pem()).unwrap_or_default();
    let stale = StalePods {
        trusted: trust.for_pods.clone(),
        keys: pod::checksum(&format!("{}{signs}", trust.for_pods)),
        tokens: distro.traits().pod_tokens,
        mounted,
        evictions: distro.traits().evictions,
        spared: POD_VOLUMES,
    };
    Resources::default().with(stale.clone()).warns_unless(stale)
}

/// `None` in a cluster whose controllers issue none.
pub fn serving_certificates(context: &Context) -> Option<ReissuedServingCertificates> {
    let signer = Certificate::parse(context.trust.authority(Ca::ServiceSigner).as_bytes());
    signer.ok().map(ReissuedServingCertificates)
}

/// `None` for OpenShift, whose API servers write that ConfigMap anew when they start, and only then.
pub fn forgotten_authorities(
    Context { distro, trust, .. }: &Context,
) -> Option<ForgottenAuthorities> {
    let trusted = [Ca::Cluster, Ca::FrontProxy].map(|it| trust.authority(it));
    (distro.traits().pod_tokens == PodTokens::Projected)
        .then(|| ForgottenAuthorities::all_but(trusted))
}

/// The pods that start right after a restore get the backup's CA and tokens. If those have been
/// replaced since, the pods cannot use the API.
pub(super) fn after_restore(context: &Context) -> Result<Vec<Step>> {
    let (old, mut steps) = (context.intent.restored_keys, Vec::new());
    if old.service_accounts {
        let tokens = ReissuedTokens(context.trust.account_key()?);
        steps.push(Step::on_cluster(TOKENS).needs_all(masters::CONTROLLERS).with(tokens));
    }
    steps.extend(
        old.sessions.then(|| Step::on_cluster(LOGINS).needs_all(masters::API).with(EndedLogins)),
    );
    if old.ca || old.service_accounts {
        let step = on_api(IN_CLUSTER)
            .needs_all(nodes::STRANDED)
            .with_all(forgotten_authorities(context))
            .with_all(serving_certificates(context));
        steps.push(step.and(new_pods(context, Mounted::Anything)));
    }
    Ok(steps)
}
