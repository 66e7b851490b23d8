//! The changes of a preview, in a form that two runs can compare.

use std::{
    mem,
    sync::{Arc, LazyLock, Mutex, PoisonError},
};

use aws_lc_rs::digest::{SHA256, digest};
use cluster::{Cluster, Finding};
use engine::{Event, Events, Status, StepId, Summary};
use regex::Regex;
use resources::{Action, Change, Name};
use serde::{Deserialize, Serialize};

use crate::{Prepared, Report};

/// One line of a plan.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Planned {
    pub step: String,
    pub resource: String,
    pub action: Action,
    pub detail: String,
    pub disruptive: bool,
    /// Of the diff as it is shown, which has no secrets.
    pub diff_sha256: Option<String>,
}

impl Planned {
    fn new(step: &StepId, resource: &Name, change: &Change) -> Self {
        // For an unknown change, the detail is the text of a passing error.
        let detail = if change.action == Action::Unknown { "" } else { &change.detail };
        let diff = change.diff.as_ref().map(|diff| without_fresh_keys(&diff.to_string()));
        Self {
            step: step.to_string(),
            resource: resource.to_string(),
            action: change.action,
            detail: secret::scrub(detail).into_owned(),
            disruptive: change.disruptive,
            diff_sha256: diff.map(|diff| hex::encode(digest(&SHA256, diff.as_bytes()))),
        }
    }
}

/// Each plan makes its own keys for what has none yet. So this drops certificates, long runs of
/// base64 or hex other than an image's digest, and the counts of lines that depend on them.
fn without_fresh_keys(diff: &str) -> String {
    static FRESH: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let pem = r"(?s:-----BEGIN .*?-----END )";
        Regex::new(&format!(r"(@sha256:\w+)|{pem}|[A-Za-z0-9+]{{32}}[A-Za-z0-9+/]{{8,}}=*|LS0tLS1CRUdJTi\S*|(?m:^@@.*)")).ok()
    });
    FRESH.as_ref().map_or(diff.into(), |fresh| fresh.replace_all(diff, "$1").into_owned())
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shown {
    Everything,
    Failures,
}

struct Recorder<'a> {
    report: &'a dyn Report,
    shown: Shown,
    changes: Arc<Mutex<Vec<(StepId, Name, Change)>>>,
}

/// Previews the operation, and returns its changes in a fixed order.
pub(super) async fn record(prepared: &Prepared, report: &dyn Report, shown: Shown) -> Vec<Planned> {
    let recorder = Recorder { report, shown, changes: Arc::default() };
    prepared.preview(&recorder).await;
    // Only now is every secret known that a diff must hide.
    let changes = mem::take(&mut *recorder.changes.lock().unwrap_or_else(PoisonError::into_inner));
    let planned = changes.iter().map(|(step, name, change)| Planned::new(step, name, change));
    let mut planned = Vec::from_iter(planned);
    planned.sort();
    planned
}

impl Report for Recorder<'_> {
    fn events(&self) -> Events {
        let (show, shown, changes) = (self.report.events(), self.shown, self.changes.clone());
        Arc::new(move |event| {
            if let Event::Change { step, resource, change } = &event {
                let mut changes = changes.lock().unwrap_or_else(PoisonError::into_inner);
                changes.push((step.clone(), resource.clone(), change.clone()));
            }
            let is_failure = matches!(
                event,
                Event::StepFinished { status: Status::Failed(_) | Status::Unreachable(_), .. }
            );
            if is_failure || shown == Shown::Everything {
                show(event);
            }
        })
    }

    fn finding(&self, finding: Finding) {
        self.report.finding(finding);
    }

    fn warn(&self, finding: Finding) {
        self.report.warn(finding);
    }

    fn describe(&self, cluster: &Cluster, steps: Vec<StepId>) {
        if self.shown == Shown::Everything {
            self.report.describe(cluster, steps);
        }
    }

    fn summary(&self) -> Summary {
        self.report.summary()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_fresh_keys_are_left_out_of_a_diff() {
        let pem = |body: &str| {
            let lines = body.len();
            format!(
                "@@ -0,0 +1,{lines} @@\n+-----BEGIN CERTIFICATE-----\n+{body}\n+-----END CERTIFICATE-----\n"
            )
        };
        let same = |one: &str, other: &str| without_fresh_keys(one) == without_fresh_keys(other);
        assert!(same(&pem("AAAA\n+BB=="), &pem("C===")));
        assert!(same("+caBundle: LS0tLS1CRUdJTi/a\n", "+caBundle: LS0tLS1CRUdJTi/bc==\n"));
        let [a, b] = ["a", "b"].map(|digit| digit.repeat(64));
        assert!(same(&format!("+sum: {a}\n"), &format!("+sum: {b}\n")));
        assert!(!same(&format!("+image: x@sha256:{a}\n"), &format!("+image: x@sha256:{b}\n")));
        assert!(!same(&(pem("A") + "+replicas: 1\n"), &(pem("A") + "+replicas: 2\n")));
        let path = "+path: /var/lib/origin/volumes/registry/storage/images/";
        assert!(!same(&format!("{path}a"), &format!("{path}b")));
    }
}
