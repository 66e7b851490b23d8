//! Which cluster a host belongs to: the one whose CA it holds.

use std::collections::BTreeMap;

use cluster::{Cluster, Finding, Host, Layout};
use pki::Certificate;
use resources::system::HEADER;

use crate::{Files, marks};

/// The id of the findings about another cluster's hosts.
pub const FOREIGN_CLUSTER: &str = "foreign_cluster";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ca {
    Cluster,
    Etcd,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Membership {
    /// It holds nothing of a cluster.
    Bare,
    Ours,
    /// It belongs to this cluster, but another installer built it.
    Adoptable,
    /// The file at this path shows it to be another cluster's.
    Foreign(String),
    /// The CA file at this path cannot be compared with this cluster's.
    Unknown(String),
}

/// Where a host of any release and role may hold a CA, a master's own first.
fn places(ca: Ca) -> Vec<String> {
    if ca == Ca::Etcd {
        return Layout::ALL
            .iter()
            .flat_map(|it| [it.etcd_ca, it.master_etcd_ca])
            .map(Into::into)
            .collect();
    }
    let own = Layout::ALL.iter().map(|it| format!("{}/ca.crt", it.keys));
    own.chain(Layout::ALL.iter().map(|it| it.node_ca.into())).collect()
}

/// The files from which [`Owner::membership`] reads.
pub(crate) fn paths() -> Vec<String> {
    let mut paths = [places(Ca::Cluster), places(Ca::Etcd)].concat();
    paths.extend([marks::CLUSTER_CA.path(), marks::HAPROXY.into()]);
    paths.sort();
    paths.dedup();
    paths
}

/// The copies of a CA among `files`, each with the certificates in it.
fn held(files: &BTreeMap<String, Vec<u8>>, ca: Ca) -> Vec<(String, Vec<Certificate>)> {
    let read = |path: String| {
        let certificates = pki::certificates_in(files.get(&path)?);
        Some((path, certificates))
    };
    let mut copies = Vec::from_iter(places(ca).into_iter().filter_map(read));
    if copies.is_empty() && ca == Ca::Cluster {
        copies.extend(read(marks::CLUSTER_CA.path()));
    }
    copies
}

/// The identity of the cluster: the CAs on its masters or, if they have none, a backup's.
pub struct Owner<'a> {
    cluster: &'a Cluster,
    /// Where the CAs came from, to complete "another cluster than …" in a message.
    witness: String,
    authorities: BTreeMap<Ca, Certificate>,
}

impl<'a> Owner<'a> {
    /// If the masters have different CAs, takes those that the most hosts match.
    pub fn of(cluster: &'a Cluster, backup: &Files) -> Self {
        let by = |witness: String, files| {
            let first = |ca| Some((ca, held(files, ca).into_iter().flat_map(|it| it.1).next()?));
            let authorities = [Ca::Cluster, Ca::Etcd].into_iter().filter_map(first).collect();
            Self { cluster, witness, authorities }
        };
        let masters = cluster.masters().map(|it| by(it.name.to_string(), &it.survey.ca_files));
        let mut candidates = Vec::from_iter(masters.filter(|it| !it.authorities.is_empty()));
        candidates.dedup_by(|one, other| one.is_same(other));
        if candidates.len() > 1 {
            candidates.sort_by_cached_key(|it| it.objections(&cluster.hosts).len());
        }
        candidates.into_iter().next().unwrap_or_else(|| by("the backup's".into(), backup))
    }

    fn is_same(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|it| it.authorities.values());
        ours.len() == theirs.len()
            && ours.zip(theirs).all(|(one, other)| one.has_same_identity(other))
    }

    pub fn membership(&self, host: &Host) -> Membership {
        let (mut is_proven, mut doubt) = (false, None);
        for ca in [Ca::Cluster, Ca::Etcd] {
            let copies = held(&host.survey.ca_files, ca);
            let Some((first, _)) = copies.first() else { continue };
            let readable = copies.iter().find(|(_, certificates)| !certificates.is_empty());
            let Some((ours, (path, _))) = self.authorities.get(&ca).zip(readable) else {
                doubt = doubt.or(Some(first.clone()));
                continue;
            };
            if !copies.iter().flat_map(|it| &it.1).any(|it| it.has_same_identity(ours)) {
                return Membership::Foreign(path.clone());
            }
            is_proven = true;
        }
        match doubt.filter(|_| !is_proven) {
            Some(path) => Membership::Unknown(path),
            None if !is_proven && self.balances_others(host) => {
                Membership::Foreign(marks::HAPROXY.into())
            }
            None if host.survey.awaits_adoption() => Membership::Adoptable,
            None if host.survey.is_bare() => Membership::Bare,
            None => Membership::Ours,
        }
    }

    /// A balancer without the CA is another cluster's if its HAProxy has none of our masters.
    fn balances_others(&self, host: &Host) -> bool {
        let config = host.survey.ca_files.get(marks::HAPROXY);
        let config = String::from_utf8_lossy(config.map_or(&[], Vec::as_slice));
        let serves = |master: &Host| config.contains(&format!(" {}:", master.ip));
        config.starts_with(HEADER) && !self.cluster.masters().any(serves)
    }

    /// An error for each of `hosts` that must not be changed for this cluster.
    pub fn objections<'h>(&self, hosts: impl IntoIterator<Item = &'h Host>) -> Vec<Finding> {
        const LEAVE: &str = "take it out of the inventory";
        let objection = |host: &Host| {
            let (message, help) = match self.membership(host) {
                Membership::Bare | Membership::Ours | Membership::Adoptable => return None,
                Membership::Foreign(path) => (
                    format!(
                        "belongs to another cluster than {}, as its {path} shows",
                        self.witness
                    ),
                    LEAVE.to_owned(),
                ),
                Membership::Unknown(path) if self.authorities.is_empty() => (
                    format!("has a cluster's {path}, and no master holds a CA to compare it with"),
                    format!(
                        "if it is another cluster's, {LEAVE}; if this one's masters are lost, run `install etcd restore FILE`"
                    ),
                ),
                Membership::Unknown(path) => (
                    format!("has a {path} that cannot be compared with {}'s", self.witness),
                    format!("if it is this cluster's, copy a master's file there; if not, {LEAVE}"),
                ),
            };
            Some(Finding::error(FOREIGN_CLUSTER, message).help(help).on(&host.name))
        };
        hosts.into_iter().filter_map(objection).collect()
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;
    use pki::{Authority, AuthoritySpec, KeyKind};

    use super::*;

    const CA: &str = "/etc/kubernetes/pki/ca.crt";
    const ETCD_CA: &str = "/etc/kubernetes/pki/etcd/ca.crt";
    const OPENSHIFT_CA: &str = "/etc/origin/node/client-ca.crt";

    /// Like every Kubernetes cluster's, they all have one subject.
    fn authority() -> String {
        let spec =
            AuthoritySpec { common_name: "kubernetes".into(), key: KeyKind::EcdsaP256, days: 9 };
        let made = Authority::ensure(&spec, pki::Stored::default(), Timestamp::now()).unwrap();
        made.pair().certificate.pem().to_owned()
    }

    /// The memberships of `m1`, `m2`, `n` and `lb`, which hold these files.
    fn memberships(files: [&[(&str, &str)]; 4], backup: &[(&str, &str)]) -> Vec<Membership> {
        let owned = |files: &[(&str, &str)]| {
            Files::from_iter(files.iter().map(|&(path, text)| (path.into(), text.into())))
        };
        let groups = "[masters]\nm[1:2]\n[nodes]\nm[1:2]\nn\n[lb]\nlb";
        let mut cluster = fixtures::cluster(groups, "deployment_type=kubernetes");
        for (host, files) in cluster.hosts.iter_mut().zip(files) {
            (host.survey.ca_files, host.survey.managed) = (owned(files), !files.is_empty());
        }
        let owner = Owner::of(&cluster, &owned(backup));
        cluster.hosts.iter().map(|host| owner.membership(host)).collect()
    }

    #[test]
    fn a_host_belongs_to_the_cluster_whose_ca_it_holds_whatever_its_role() {
        use Membership::{Bare, Foreign, Ours, Unknown};
        let ([ours, theirs], record) = ([authority(), authority()], marks::CLUSTER_CA.path());
        let master = &[(CA, &*ours), (ETCD_CA, &*ours)][..];
        for path in [CA, ETCD_CA, OPENSHIFT_CA, &record] {
            let (own, other) = (&[(path, &*ours)][..], &[(path, &*theirs)][..]);
            let foreign = Foreign(path.into());
            assert_eq!(
                memberships([master, &[], own, other], &[]),
                [Ours, Bare, Ours, foreign.clone()]
            );
            // The first line has no say.
            assert_eq!(memberships([other, master, own, &[]], &[])[..2], [foreign.clone(), Ours]);
            assert_eq!(memberships([&[], &[], own, other], master), [Bare, Bare, Ours, foreign]);
            assert_eq!(memberships([&[], &[], own, &[]], &[])[2], Unknown(path.into()));
        }
        assert_eq!(memberships([master, &[], &[(CA, "torn")], &[]], &[])[2], Unknown(CA.into()));
    }

    #[test]
    fn a_balancer_without_the_ca_is_known_by_its_masters() {
        let ours = authority();
        let of = |address: &str| {
            let config = format!("{}server a {address}:6443 check", HEADER);
            memberships([&[(CA, &ours)], &[], &[], &[(marks::HAPROXY, &config)]], &[]).remove(3)
        };
        assert_eq!(of("198.18.0.2"), Membership::Ours);
        assert_eq!(of("198.18.0.22"), Membership::Foreign(marks::HAPROXY.into()));
    }
}
