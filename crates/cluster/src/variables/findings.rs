//! What one reading of an inventory has found so far.

use std::{
    cell::{OnceCell, RefCell},
    collections::{HashMap, HashSet},
};

use inventory::MAX_FAULTS;

use super::{About, copies::Copies};
use crate::{Finding, Severity};

/// A group's variable is read once for each of its hosts, and reported once.
#[derive(Default)]
pub(crate) struct Findings {
    list: RefCell<List>,
    limit: OnceCell<Finding>,
    /// The variables that have been read for each host, and not only for the cluster.
    of_hosts: RefCell<HashSet<&'static str>>,
    pub(super) copies: Copies,
}

#[derive(Default)]
struct List {
    findings: Vec<Finding>,
    told: HashSet<String>,
    counts: HashMap<Severity, usize>,
}

impl Findings {
    pub(crate) fn push(&self, finding: Finding) {
        if finding.id == Finding::LIMIT {
            self.limit.get_or_init(|| finding);
            return;
        }
        let List { findings, told, counts } = &mut *self.list.borrow_mut();
        let (severity, count) = (finding.severity, counts.entry(finding.severity).or_default());
        let place = finding.location.as_ref().map(ToString::to_string).unwrap_or_default();
        if *count > MAX_FAULTS || !told.insert(format!("{place} {}", finding.message)) {
            return;
        }
        *count += 1;
        findings.push(if *count <= MAX_FAULTS {
            finding
        } else {
            let message =
                format!("there are over {MAX_FAULTS} {severity}s, and the rest are not shown");
            Finding::new(severity, "inventory", message).at(finding.location.as_ref())
        });
    }

    pub(crate) fn is_past_a_limit(&self) -> bool {
        self.limit.get().is_some()
    }

    /// Whether no more of this severity will be shown.
    pub(crate) fn is_full_of(&self, severity: Severity) -> bool {
        self.list.borrow().counts.get(&severity).is_some_and(|count| *count > MAX_FAULTS)
    }

    /// Whether reading on could not change the outcome.
    pub(crate) fn has_given_up(&self) -> bool {
        self.is_past_a_limit() || self.is_full_of(Severity::Error)
    }

    pub(crate) fn has_error(&self, id: &str) -> bool {
        self.list.borrow().findings.iter().any(|finding| finding.id == id && finding.is_error())
    }

    /// Records that the variable is read per host. Returns whether this is the first time.
    pub(super) fn note_read_for_hosts(&self, about: &About) -> bool {
        self.of_hosts.borrow_mut().insert(about.name())
    }

    pub(super) fn is_read_for_hosts(&self, about: &About) -> bool {
        self.of_hosts.borrow().contains(about.name())
    }

    pub(crate) fn into_vec(self) -> Vec<Finding> {
        self.limit.into_inner().map_or(self.list.into_inner().findings, |limit| vec![limit])
    }
}
