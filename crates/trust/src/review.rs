//! What an operator should know of the certificates that hosts have, before a run.

use cluster::{Cluster, Finding, Host, PemFile, Purpose};
use jiff::{SignedDuration, Timestamp};
use live::Live;
use pki::{Authority, Certificate, Leaf, Reason};

use crate::{Identity, KeyPlace};

pub const CHECK: &str = "certificate_validity";

/// How long before a CA expires to warn, unless a third of its lifetime is shorter.
const NOTICE: SignedDuration = SignedDuration::from_hours(90 * 24);

fn lifetime(certificate: &Certificate) -> SignedDuration {
    certificate.not_after().duration_since(certificate.not_before())
}

pub(crate) fn authority(authority: &Authority, master: &Host, now: Timestamp) -> Option<Finding> {
    let certificate = &authority.pair().certificate;
    let (name, end) = (&certificate.subject().common_name, certificate.not_after());
    (end.duration_since(now) < NOTICE.min(lifetime(certificate) / 3)).then(|| {
        let message =
            format!("has the CA {name}, which expires at {end}, and with it all that it signed");
        let help = "`install certs renew --ca` extends it";
        Finding::warning(CHECK, message).help(help).on(&master.name)
    })
}

/// Warns of a reissue, unless only a name, subject or usage changed: the plan shows those.
pub(crate) fn leaf(identity: &Identity, leaf: &Leaf, host: &Host) -> Option<Finding> {
    let reason = leaf.reissued.as_ref().filter(|reason| {
        !matches!(reason, Reason::MissingName(_) | Reason::OtherSubject(_) | Reason::OtherUsage)
    })?;
    let place = match &identity.home {
        KeyPlace::Pair(stem) => &format!("{stem}.crt"),
        KeyPlace::Kubeconfig { path, .. } | KeyPlace::Seed(path) => path,
    };
    let finding = Finding::warning(CHECK, format!("needs a new certificate in {place}: {reason}"));
    Some(finding.help("`install apply` reissues it, and restarts what uses it").on(&host.name))
}

/// Warns of overdue certificates. A kubelet normally rotates one by 90% of its lifetime.
pub(crate) fn kubelet(cluster: &Cluster, host: &Host, live: &Live, now: Timestamp) -> Vec<Finding> {
    let overdue = |path: String| {
        let certificate = Certificate::parse(live.file(host, &path)?).ok()?;
        let end = certificate.not_after();
        (end.duration_since(now) < lifetime(&certificate) / 10).then(|| {
            let verb = if end <= now { "expired" } else { "expires" };
            let message = format!(
                "has not had {path} renewed, which {verb} at {end}; its request may be pending"
            );
            let help = "`install apply` renews what has expired; `journalctl -u install-approver` on a master says why a request is not approved";
            Finding::warning(CHECK, message).help(help).on(&host.name)
        })
    };
    Purpose::BOTH
        .map(|purpose| cluster.layout().kubelet_pem(purpose, PemFile::Current))
        .into_iter()
        .filter_map(overdue)
        .collect()
}

#[cfg(test)]
mod tests {
    use pki::{AuthoritySpec, KeyKind};

    use super::*;

    #[test]
    fn a_ca_draws_a_warning_in_its_last_ninety_days() {
        let cluster = fixtures::cluster("[masters]\nm\n[nodes]\nm", "deployment_type=kubernetes");
        let spec = AuthoritySpec { common_name: "ca".into(), key: KeyKind::EcdsaP256, days: 1825 };
        let made = Timestamp::from_second(1_700_000_000).unwrap();
        let ca = Authority::ensure(&spec, pki::Stored::default(), made).unwrap();
        let warns = |days: i64| {
            authority(&ca, &cluster.hosts[0], made + SignedDuration::from_hours(days * 24))
                .is_some()
        };
        assert_eq!([0, 1734, 1736].map(warns), [false, false, true]);
    }
}
