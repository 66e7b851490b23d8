//! A plan that was saved for review, and whether it still holds.

mod recorder;

use std::{collections::BTreeSet, num::NonZeroU32, path::Path};

use aws_lc_rs::pbkdf2;
use cluster::{Cluster, Finding};
use engine::Outcome;
use jiff::Timestamp;
use operations::Selection;
use serde::{Deserialize, Serialize};

use self::recorder::{Planned, Shown};
use crate::{Input, Prepared, Report, plural};

const ID: &str = "saved_plan";
const FORMAT: u32 = 1;
const VERSION: &str = env!("CARGO_PKG_VERSION");
const MAX_MIB: usize = 256;

/// The inventory's digest follows from its passwords, so each guess at one must be slow.
const ROUNDS: NonZeroU32 = NonZeroU32::MIN.saturating_add(599_999);

/// How many differences an error lists.
const LISTED: usize = 10;

#[derive(Serialize, Deserialize)]
pub struct SavedPlan {
    format: u32,
    version: String,
    saved: Timestamp,
    pub selection: Selection,
    /// The release, and each host with its address and roles.
    cluster: BTreeSet<String>,
    salt: String,
    inventory: String,
    changes: Vec<Planned>,
}

impl SavedPlan {
    /// Shows the plan. One that is incomplete is not to be saved.
    pub async fn make(
        input: &Input,
        selection: Selection,
        prepared: &Prepared,
        report: &dyn Report,
    ) -> Result<Self, Outcome> {
        let changes = recorder::record(prepared, report, Shown::Everything).await;
        report.outcome().into_result()?;
        let salt = pki::random_token(32)
            .map_err(|error| report.fail(Finding::error(ID, error.to_string())))?;
        Ok(Self {
            format: FORMAT,
            version: VERSION.into(),
            saved: Timestamp::now(),
            selection,
            cluster: outline(&prepared.spec),
            inventory: fingerprint(input, &salt),
            salt,
            changes,
        })
    }

    pub fn read(path: &Path) -> Result<Self, Box<Finding>> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let fault = |why: String| {
            Finding::error(ID, format!("{} {why}", path.display()))
                .help("`install plan --save FILE` makes one")
        };
        // The parser's own words may quote the file, which may be anything.
        let malformed = |error: serde_json::Error| {
            fault(format!("is no saved plan, or is damaged at line {}", error.line()))
        };
        let text = inventory::read_named(path, MAX_MIB).map_err(fault)?;
        let text = text.trim_start_matches('\u{feff}');
        match serde_json::from_str(text).map_err(malformed)? {
            Header { format: FORMAT } => Ok(serde_json::from_str(text).map_err(malformed)?),
            _ => Err(fault("was saved by a newer install".into()).into()),
        }
    }

    /// Plans again, and fails unless the result is this plan.
    pub(crate) async fn verify(
        &self,
        input: &Input,
        prepared: &Prepared,
        report: &dyn Report,
    ) -> Result<(), Outcome> {
        let stale = |what: &str, differences: Vec<String>| {
            let mut message = format!("{what} since the plan was saved at {:.0}", self.saved);
            message.extend(differences.iter().take(LISTED).map(|line| format!("\n  {line}")));
            let more = differences.len().saturating_sub(LISTED);
            message.extend((more > 0).then(|| format!("\n  and {}", plural(more, "other"))));
            report.finding(Finding::error(ID, message).help("save a new plan, and review it"));
            Err(Outcome::Stale)
        };
        if self.version != VERSION {
            return stale(&format!("install has changed from {}", self.version), Vec::new());
        }
        if fingerprint(input, &self.salt) != self.inventory {
            return stale("the inventory, or something that it reads, has changed", Vec::new());
        }
        let cluster = outline(&prepared.spec);
        if cluster != self.cluster {
            let was = self.cluster.difference(&cluster).map(|line| format!("was: {line}"));
            let is = cluster.difference(&self.cluster).map(|line| format!("is now: {line}"));
            return stale("the hosts have changed", was.chain(is).collect());
        }
        let changes = recorder::record(prepared, report, Shown::Failures).await;
        report.outcome().into_result()?;
        match differences(&self.changes, &changes) {
            differences if differences.is_empty() => Ok(()),
            differences => stale("the hosts have changed", differences),
        }
    }
}

fn outline(cluster: &Cluster) -> BTreeSet<String> {
    let hosts = cluster.hosts.iter().map(|it| format!("{} at {}: {}", it.name, it.ip, it.roles));
    hosts.chain([cluster.config.release.to_string()]).collect()
}

fn fingerprint(input: &Input, salt: &str) -> String {
    let (digest, mut key) = (input.inventory.digest(), [0; 32]);
    pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, ROUNDS, salt.as_bytes(), &digest, &mut key);
    hex::encode(key)
}

fn differences(reviewed: &[Planned], now: &[Planned]) -> Vec<String> {
    let [reviewed, now] = [reviewed, now].map(BTreeSet::from_iter);
    let name = |it: &&Planned| format!("{}: {}", it.step, it.resource);
    let gone = BTreeSet::from_iter(reviewed.difference(&now).map(name));
    let new = BTreeSet::from_iter(now.difference(&reviewed).map(name));
    let line = |name: &String| match (gone.contains(name), new.contains(name)) {
        (true, true) => format!("{name} would change in another way"),
        (true, false) => format!("{name} would no longer change"),
        (false, _) => format!("{name} would change too"),
    };
    gone.union(&new).map(line).collect()
}
