//! New keys in the place of the cluster's own, and what the masters' files hold on the way.

mod kubeconfigs;

use std::collections::BTreeMap;

use aws_lc_rs::digest::{SHA256, digest};
use cluster::{Cluster, Finding, pair_paths};
use jiff::Timestamp;
use live::{Live, Rotated, Rotation, Rotations, Round};
use pki::{Authority, AuthoritySpec, Certificate, Key, KeyKind};

use crate::{CaSpec, Keys, Result, Secret, bundle};

pub const ROTATE: &str = "rotate";

type Forms = (String, [String; 3]);

/// The record with which a rotation begins.
pub fn begin(
    of: Rotated,
    cluster: &Cluster,
    keys: &Keys,
    live: &Live,
    now: Timestamp,
) -> Result<Rotations> {
    let mut record = Rotations::read(cluster, live)?;
    // A run that adds a master leaves it without keys for a while.
    let held = |path: &str| match live.on_a_master(cluster, path) {
        Some(content) => Ok(String::from_utf8_lossy(content).into_owned()),
        None => Err(cannot(path, "no master has it")),
    };
    let mut files = BTreeMap::new();
    for root in keys.cas.iter().filter(|_| of == Rotated::Ca) {
        let [certificate, key] = pair_paths(&root.stem);
        files.extend(authority(root, held(&certificate)?, held(&key)?, now)?);
    }
    for secret in &keys.secrets {
        match (of, secret) {
            (Rotated::ServiceAccounts, &Secret::KeyPair { private, public }) => {
                files.extend(key_pair(private, public, held(private)?)?);
            }
            (Rotated::Encryption, &Secret::KeyRing { path, make, merge }) => {
                let (old, failed) = (held(path)?, |why| cannot(path, why));
                let new = make().map_err(failed)?;
                let both = [merge(&old, &new).map_err(failed)?, merge(&new, &old).map_err(failed)?];
                let [trusting, using] = both;
                files.insert(path.to_owned(), [trusting, using, new]);
            }
            (Rotated::Passwords, &Secret::Text { path, make }) => {
                let new = make().map_err(|why| cannot(path, why))?;
                files.insert(path.to_owned(), [(); 3].map(|()| new.clone()));
            }
            _ => {}
        }
    }
    let in_backups = keys.shared_paths();
    for (path, [trusting, using, _]) in files.iter().filter(|(path, _)| in_backups.contains(path)) {
        let forms = [&held(path)?, trusting, using];
        record.retired.extend(forms.map(|it| fingerprint(it.as_bytes())));
    }
    let mut round = Round::Trust;
    // A password is in one place, so there is no time at which both are accepted.
    if of == Rotated::Passwords {
        (record.salt, round) =
            (pki::random_token(32).map_err(|why| cannot("passwords", why))?, Round::Drop);
    }
    Ok(record.with(Some(Rotation { of, round, files })))
}

fn authority(
    root: &CaSpec,
    certificate: String,
    key: String,
    now: Timestamp,
) -> Result<[Forms; 2]> {
    let [certificate_path, key_path] = pair_paths(&root.stem);
    let failed = |why: pki::Error| cannot(&certificate_path, why);
    let old = Certificate::parse(certificate.as_bytes()).map_err(failed)?;
    if !old.is_signed_by(&old) {
        return Err(cannot(
            &certificate_path,
            "another CA signed it, and would have to sign the next",
        ));
    }
    // Some clients try only the first CA of a name.
    let common_name = format!("{}@{}", root.spec.common_name, now.as_second());
    let spec = AuthoritySpec { common_name, ..root.spec.clone() };
    let new = Authority::ensure(&spec, pki::Stored::default(), now).map_err(failed)?;
    let (old, new, new_key) = (&*certificate, new.pair().certificate.pem(), new.pair().key.pem());
    // The first of a bundle is the one that signs.
    let [trusting, using] = [[old, new], [new, old]].map(|it| bundle(it.into_iter()));
    Ok([
        (certificate_path, [trusting, using, new.into()]),
        (key_path, [key, new_key.into(), new_key.into()]),
    ])
}

fn key_pair(private: &str, public: &str, held: String) -> Result<[Forms; 2]> {
    let old = Key::parse(held.as_bytes()).map_err(|why| cannot(private, why))?;
    let new = Key::generate(KeyKind::Rsa2048).map_err(|why| cannot(private, why))?;
    let both = old.public_pem() + &new.public_pem();
    Ok([
        (private.into(), [held, new.pem().into(), new.pem().into()]),
        (public.into(), [both.clone(), both, new.public_pem()]),
    ])
}

/// The record with which a cluster reads the Secrets of a backup from before `rotate encryption`,
/// and goes on writing with its present key. `None` if that key is the backup's.
pub fn reopen(
    cluster: &Cluster,
    keys: &Keys,
    live: &Live,
    (backup, made): (&live::Files, Timestamp),
) -> Result<Option<Rotations>> {
    let record = Rotations::read(cluster, live)?;
    for secret in &keys.secrets {
        let &Secret::KeyRing { path, merge, .. } = secret else { continue };
        let is_older = record.encrypted_since.is_some_and(|it| made < it)
            || record.round_of(Rotated::Encryption) == Some(Round::Drop);
        if is_older && !backup.contains_key(path) {
            let message = format!(
                "the backup is from before `rotate encryption` and lacks {path}, so its Secrets cannot be read"
            );
            return Err(Finding::error("backup", message)
                .help("give a later backup, or one that a master or `install etcd backup` made")
                .into());
        }
        let planned = record.unfinished.as_ref().and_then(|it| it.file_in(Round::Drop, path));
        let present = planned.map(str::as_bytes).or(live.on_a_master(cluster, path));
        let Some((present, old)) = present.zip(backup.get(path)).filter(|(it, old)| it != old)
        else {
            continue;
        };
        if let Some(other) = record.unfinished.as_ref().filter(|it| it.of != Rotated::Encryption) {
            return Err(unfinished(other.of).into());
        }
        let present = String::from_utf8_lossy(present).into_owned();
        // Until the data has been swapped, it still needs the keys of an unfinished rotation.
        let both = merge(&present, record.file(path).unwrap_or(&present))
            .and_then(|it| merge(&it, &String::from_utf8_lossy(old)))
            .map_err(|why| cannot(path, why))?;
        let mut record = record.clone();
        record.retired.insert(fingerprint(both.as_bytes()));
        let files = [(path.to_owned(), [both.clone(), both, present])].into();
        return Ok(Some(record.with(Some(Rotation {
            of: Rotated::Encryption,
            round: Round::Use,
            files,
        }))));
    }
    Ok(None)
}

/// Whether a key file is one that this cluster has had.
pub fn is_retired(record: &Rotations, content: &[u8]) -> bool {
    record.retired.contains(&fingerprint(content))
}

/// A CA's is the same after it has been extended.
fn fingerprint(content: &[u8]) -> String {
    let certificate = Certificate::parse(content).ok();
    hex::encode(digest(&SHA256, certificate.as_ref().map_or(content, Certificate::public_key)))
}

pub fn unfinished(of: Rotated) -> Finding {
    Finding::error(ROTATE, format!("`rotate {of}` is unfinished"))
        .help(format!("finish it with `install rotate {of}`"))
}

fn cannot(what: &str, why: impl std::fmt::Display) -> Box<Finding> {
    Finding::error(ROTATE, format!("cannot replace {what}: {why}")).into()
}
