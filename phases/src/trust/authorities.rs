//! CAs and shared secrets: taken from whichever master has them, and made only for a new cluster.

use std::collections::BTreeMap;

use cluster::{Cluster, Finding, Host};
use engine::journal::Renewal;
use jiff::Timestamp;
use pki::{Authority, Certificate, Key, KeyKind, Pair};
use resources::system::File;

use super::{Ca, Result, Root, Secret, in_parallel, pair_paths};
use crate::{Intent, Stored, plane::Plane};

pub(super) fn ensure(
    cluster: &Cluster,
    plane: &dyn Plane,
    stored: &Stored,
    intent: &Intent,
    now: Timestamp,
) -> Result<(BTreeMap<Ca, Authority>, Vec<File>)> {
    let hosts = Hosts { cluster, plane, stored };
    let (mut roots, extends) =
        (plane.roots(cluster, now), intent.renewal == Some(Renewal::Authorities));
    let mut new_keys = KeyKind::Rsa2048;
    if intent.is_preview {
        new_keys = KeyKind::EcdsaP256;
        roots.iter_mut().for_each(|root| root.spec.key = new_keys);
    }
    let authorities = in_parallel(&roots, |root| hosts.authority(root, extends, now))?;
    let mut files = Vec::new();
    for (root, authority) in roots.iter().zip(&authorities) {
        let [certificate, key] = pair_paths(&root.stem);
        files.extend([
            File::secret(key, authority.pair().key.pem()),
            File::opaque(certificate, authority.pair().certificate.pem()),
        ]);
    }
    for secret in plane.secrets() {
        files.extend(hosts.secret(&secret, new_keys)?);
    }
    Ok((roots.iter().map(|root| root.ca).zip(authorities).collect(), files))
}

struct Hosts<'a> {
    cluster: &'a Cluster,
    plane: &'a dyn Plane,
    stored: &'a Stored,
}

impl Hosts<'_> {
    /// The file as the masters have it. Those that have it must agree, but that a run which was cut
    /// short may have extended a CA on some.
    fn on_masters(&self, path: &str) -> Result<Option<&[u8]>> {
        let copies: Vec<_> = self
            .cluster
            .masters()
            .filter_map(|master| Some((master, self.stored.get(master, path)?)))
            .collect();
        let Some(&(first, content)) = copies.first() else { return Ok(None) };
        if let Some((master, _)) = copies.iter().find(|(_, other)| !is_edition(other, content)) {
            let finding = Finding::error(
                super::UNUSABLE,
                format!("has a {path} that differs from {}'s", first.name),
            );
            return Err(finding
                .help("remove the wrong copy; it is then restored from the right one")
                .on(&master.name)
                .into());
        }
        let end = |pem: &&[u8]| Certificate::parse(pem).ok().map(|it| it.not_after());
        Ok(copies.into_iter().map(|(_, content)| content).max_by_key(end))
    }

    fn held(&self, root: &Root) -> Result<pki::Stored<'_>> {
        let [certificate, key] = pair_paths(&root.stem);
        let held = pki::Stored {
            certificate: self.on_masters(&certificate)?,
            key: self.on_masters(&key)?,
        };
        // openshift-ansible keeps etcd's CA on its first member alone.
        let on_member = |host| {
            Some(pki::Stored {
                certificate: Some(self.stored.get(host, &certificate)?),
                key: Some(self.stored.get(host, &key)?),
            })
        };
        Ok(if held.certificate.is_some() {
            held
        } else {
            self.cluster.etcd_members().find_map(on_member).unwrap_or(held)
        })
    }

    fn authority(&self, root: &Root, extends: bool, now: Timestamp) -> Result<Authority> {
        let ([certificate, _], held) = (pair_paths(&root.stem), self.held(root)?);
        if held.certificate.is_none()
            && let Some((host, path)) = self
                .cluster
                .hosts
                .iter()
                .find_map(|host| Some((host, self.relies_on(host, root.ca)?)))
        {
            return Err(lost(&certificate, host, &path));
        }
        let pair = || {
            Some(Pair {
                certificate: Certificate::parse(held.certificate?).ok()?,
                key: Key::parse(held.key?).ok()?,
            })
        };
        // Only its own issuer can extend an intermediate CA, which is used while it lasts.
        let authority = match pair()
            .filter(|_| extends)
            .map(|it| Authority::extend(it, root.spec.days, now))
        {
            None | Some(Err(pki::Error::NotSelfSigned)) => Authority::ensure(&root.spec, held, now),
            Some(extended) => extended,
        };
        let authority = authority.map_err(|error| {
            let finding = Finding::error(
                super::UNUSABLE,
                format!("cannot use the masters' {certificate}: {error}"),
            );
            match error {
                pki::Error::AuthorityExpired(_) if extends => finding.help(
                    "another CA signed it; have that one extend it, and put it on every master",
                ),
                pki::Error::AuthorityExpired(_) => finding
                    .help("`install certs renew --ca` extends it, and renews all that it signed"),
                _ => finding,
            }
        })?;
        Ok(authority)
    }

    /// A file on `host` that came from this CA.
    fn relies_on(&self, host: &Host, ca: Ca) -> Option<String> {
        // What this one signed is in the API.
        if ca == Ca::ServiceSigner {
            return self.stored.installed_settings(self.cluster, host).map(str::to_owned);
        }
        let anchors = self
            .plane
            .anchors(host)
            .into_iter()
            .filter(|anchor| anchor.ca == ca)
            .map(|anchor| anchor.path);
        let identities = self
            .plane
            .identities(self.cluster, host)
            .into_iter()
            .filter(|identity| identity.ca == ca);
        anchors
            .chain(identities.flat_map(|identity| identity.home.paths()))
            .find(|path| self.stored.get(host, path).is_some())
    }

    fn secret(&self, secret: &Secret, new_key: KeyKind) -> Result<Vec<File>> {
        let path = secret.path();
        let held = self.on_masters(path)?;
        let installed = |it| Some((it, self.stored.installed_settings(self.cluster, it)?));
        if held.is_none()
            && let Some((master, settings)) = self.cluster.masters().find_map(installed)
        {
            return Err(lost(path, master, settings));
        }
        let unusable = |error: String| {
            Finding::error(super::UNUSABLE, format!("cannot use the masters' {path}: {error}"))
        };
        Ok(match secret {
            Secret::KeyPair { public, .. } => {
                let key = held
                    .map_or_else(|| Key::generate(new_key), Key::parse)
                    .map_err(|error| unusable(error.to_string()))?;
                vec![
                    File::secret(path, key.pem()),
                    File::opaque(*public, key.public_pem()).mode(0o600),
                ]
            }
            Secret::Text { make, .. } => {
                let text =
                    held.map_or_else(make, |text| Ok(String::from_utf8_lossy(text).into_owned()));
                vec![File::secret(path, text.map_err(unusable)?)]
            }
        })
    }
}

/// The same bytes, or certificates for one subject and key.
pub(crate) fn is_edition(one: &[u8], other: &[u8]) -> bool {
    one == other
        || matches!([one, other].map(Certificate::parse), [Ok(one), Ok(other)] if one.is_edition_of(&other))
}

fn lost(path: &str, host: &Host, evidence: &str) -> Box<Finding> {
    Finding::error(
        super::UNUSABLE,
        format!("has {evidence}, but no master has {path}, and a new one would break the cluster"),
    )
    .help("restore it on a master from a backup; for a new cluster, start from bare hosts")
    .on(&host.name)
    .into()
}
