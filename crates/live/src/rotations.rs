//! The record that the masters keep of the cluster's rotations. While one is unfinished, every run
//! takes the keys from it, so any instant is a safe place for a rotation to stop.

use std::collections::{BTreeMap, BTreeSet};

use cluster::{Cluster, Finding};
use jiff::Timestamp;
use resources::system::File;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Live, marks};

const FORMAT: u32 = 1;

/// What a rotation replaces.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Rotated {
    Ca,
    ServiceAccounts,
    Encryption,
    Passwords,
}

/// Each begins only once the whole cluster is through the one before.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Round {
    /// The old key is used, and the new one accepted too.
    Trust,
    /// The new key is used, and the old one accepted too.
    Use,
    Drop,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Rotation {
    pub of: Rotated,
    pub round: Round,
    /// What each of the masters' files holds in each round.
    pub files: BTreeMap<String, [String; 3]>,
}

impl Rotation {
    pub fn file(&self, path: &str) -> Option<&str> {
        self.file_in(self.round, path)
    }

    pub fn file_in(&self, round: Round, path: &str) -> Option<&str> {
        Some(self.files.get(path)?.get(round as usize)?)
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Rotations {
    /// Rises with each change, so that the masters that a killed run did not reach are known.
    serial: u64,
    /// When the command that last changed this was given.
    pub asked: Option<Timestamp>,
    pub unfinished: Option<Rotation>,
    /// Fingerprints of the keys that were replaced, by which an older backup is known as ours.
    pub retired: BTreeSet<String>,
    /// Since when the present key encrypts every Secret, if it has had a predecessor.
    pub encrypted_since: Option<Timestamp>,
    /// Goes into the passwords that follow from the CA's key.
    pub salt: String,
}

#[derive(Deserialize)]
struct Stored {
    format: u32,
    #[serde(flatten)]
    rotations: Rotations,
}

impl Rotations {
    /// The latest of the masters' records. The default is a cluster that has had no rotation.
    pub fn read(cluster: &Cluster, live: &Live) -> Result<Self, Box<Finding>> {
        let (path, mut latest) = (marks::ROTATIONS.path(), Self::default());
        for master in cluster.masters() {
            match live.file(master, &path).map(serde_json::from_slice) {
                Some(Ok(Stored { format: FORMAT, rotations })) => {
                    latest = std::cmp::max_by_key(latest, rotations, |it| it.serial);
                }
                Some(_) => {
                    let message =
                        format!("has a {path} that is damaged, or that a newer install wrote");
                    let help =
                        "if it is damaged, copy another master's there, or the latest backup's";
                    return Err(Finding::error("rotate", message)
                        .help(help)
                        .on(&master.name)
                        .into());
                }
                None => {}
            }
        }
        Ok(latest)
    }

    /// `None` unless there has been a rotation.
    pub fn text(&self) -> Option<String> {
        let mut stored = json!(self);
        stored["format"] = FORMAT.into();
        (self.serial > 0).then(|| format!("{stored:#}\n"))
    }

    /// The record as each master has it.
    pub fn on_disk(&self) -> Option<File> {
        self.text().map(|it| File::secret(marks::ROTATIONS.path(), it))
    }

    pub fn with(&self, unfinished: Option<Rotation>) -> Self {
        Self { serial: self.serial.saturating_add(1), unfinished, ..self.clone() }
    }

    pub fn next_round(&self) -> Self {
        self.with(self.unfinished.clone().and_then(|it| match it.round {
            Round::Trust => Some(Rotation { round: Round::Use, ..it }),
            Round::Use => Some(Rotation { round: Round::Drop, ..it }),
            Round::Drop => None,
        }))
    }

    /// The round of an unfinished rotation of this kind.
    pub fn round_of(&self, of: Rotated) -> Option<Round> {
        self.unfinished.as_ref().filter(|it| it.of == of).map(|it| it.round)
    }

    /// Whether each CA's file holds both the old and the new.
    pub fn has_two_cas(&self) -> bool {
        self.round_of(Rotated::Ca).is_some_and(|it| it != Round::Drop)
    }

    /// What the unfinished rotation has in a file, if that is one of its own.
    pub fn file(&self, path: &str) -> Option<&str> {
        self.unfinished.as_ref()?.file(path)
    }

    /// `live` as it is once the masters have this record.
    pub fn stored_in(&self, cluster: &Cluster, live: &Live) -> Live {
        let mut live = live.clone();
        if let Some((master, text)) = cluster.masters().next().zip(self.text()) {
            let files = &mut live.hosts.entry(master.name.clone()).or_default().files;
            files.insert(marks::ROTATIONS.path(), text.into());
        }
        live
    }
}
