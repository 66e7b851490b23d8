//! CAs and shared secrets: taken from whichever master has them, and made only for a new cluster.

use std::collections::BTreeMap;

use cluster::{Cluster, Finding, Host};
use jiff::Timestamp;
use pki::{Authority, Certificate, Key, KeyKind};
use resources::system::File;

use super::{Ca, Result, Root, Secret, in_parallel, pair_paths};
use crate::{Stored, plane::Plane};

pub(super) fn ensure(
    cluster: &Cluster,
    plane: &dyn Plane,
    stored: &Stored,
    now: Timestamp,
) -> Result<(BTreeMap<Ca, Authority>, Vec<File>)> {
    let hosts = Hosts { cluster, plane, stored };
    let roots = plane.roots(cluster, now);
    let authorities = in_parallel(&roots, |root| hosts.authority(root, now))?;
    let mut files = Vec::new();
    for (root, authority) in roots.iter().zip(&authorities) {
        let [certificate, key] = pair_paths(&root.stem);
        files.extend([
            File::secret(key, authority.pair().key.pem()),
            File::opaque(certificate, authority.pair().certificate.pem()),
        ]);
    }
    for secret in plane.secrets() {
        files.extend(hosts.secret(&secret)?);
    }
    Ok((roots.iter().map(|root| root.ca).zip(authorities).collect(), files))
}

struct Hosts<'a> {
    cluster: &'a Cluster,
    plane: &'a dyn Plane,
    stored: &'a Stored,
}

impl Hosts<'_> {
    /// The file as the masters have it. Those that have it must agree.
    fn on_masters(&self, path: &str) -> Result<Option<&[u8]>> {
        let mut copies = self
            .cluster
            .masters()
            .filter_map(|master| Some((master, self.stored.get(master, path)?)));
        let Some((first, content)) = copies.next() else { return Ok(None) };
        match copies.find(|(_, other)| *other != content) {
            None => Ok(Some(content)),
            Some((master, _)) => Err(Finding::error(
                "certificates",
                format!("has a {path} that differs from {}'s", first.name),
            )
            .help("remove the wrong copy; it is then restored from the right one")
            .on(&master.name)
            .into()),
        }
    }

    fn authority(&self, root: &Root, now: Timestamp) -> Result<Authority> {
        let [certificate, key] = pair_paths(&root.stem);
        let held = pki::Stored {
            certificate: self.on_masters(&certificate)?,
            key: self.on_masters(&key)?,
        };
        if held.certificate.is_none()
            && let Some((host, path)) = self
                .cluster
                .hosts
                .iter()
                .find_map(|host| Some((host, self.relies_on(host, root.ca)?)))
        {
            return Err(lost(&certificate, host, &path));
        }
        let authority = Authority::ensure(&root.spec, held, now).map_err(|error| {
            Finding::error(
                "certificates",
                format!("cannot use the masters' {certificate}: {error}"),
            )
        })?;
        for host in self.cluster.hosts.iter().filter(|host| !host.roles.master) {
            for anchor in self.plane.anchors(host).iter().filter(|anchor| anchor.ca == root.ca) {
                let trusted = self
                    .stored
                    .get(host, &anchor.path)
                    .and_then(|pem| Certificate::parse(pem).ok());
                if trusted.is_some_and(|trusted| !trusted.same_as(&authority.pair().certificate)) {
                    let finding = Finding::error(
                        "foreign_cluster",
                        format!(
                            "belongs to another cluster: {} is not the masters' CA",
                            anchor.path
                        ),
                    );
                    return Err(finding
                        .help("take it out of the inventory, or reinstall its system")
                        .on(&host.name)
                        .into());
                }
            }
        }
        Ok(authority)
    }

    /// A file on `host` that came from this CA.
    fn relies_on(&self, host: &Host, ca: Ca) -> Option<String> {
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

    fn secret(&self, secret: &Secret) -> Result<Vec<File>> {
        let path = secret.path();
        let held = self.on_masters(path)?;
        for settings in self.plane.layout().installed_settings.iter().filter(|_| held.is_none()) {
            if let Some(master) =
                self.cluster.masters().find(|master| self.stored.get(master, settings).is_some())
            {
                return Err(lost(path, master, settings));
            }
        }
        let unusable = |error: String| {
            Finding::error("certificates", format!("cannot use the masters' {path}: {error}"))
        };
        Ok(match secret {
            Secret::KeyPair { public, .. } => {
                let key = held
                    .map_or_else(|| Key::generate(KeyKind::Rsa2048), Key::parse)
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

fn lost(path: &str, host: &Host, evidence: &str) -> Box<Finding> {
    Finding::error(
        "certificates",
        format!("has {evidence}, but no master has {path}, and a new one would break the cluster"),
    )
    .help("restore it on a master from a backup; for a new cluster, start from bare hosts")
    .on(&host.name)
    .into()
}
