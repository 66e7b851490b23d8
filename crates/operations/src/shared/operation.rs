//! What an operation is.

use std::{path::Path, sync::Arc};

use cluster::{Cluster, Config, Finding, Host, Location, Severity};
use engine::{Graph, GraphError, Step, StepId};
use host::HostName;
use jiff::Timestamp;
use live::Live;
use resources::{Condition, api::Credentials, system::ShellCondition};

use crate::{Backup, Command, Selected, Selection};

/// A command that changes a cluster. It is implemented by the type that holds its arguments.
pub trait Runbook {
    /// The command as the operator types it.
    fn name(&self) -> String;

    fn needs(&self) -> Needs<'_> {
        Needs::default()
    }

    /// A reason to refuse the command from the inventory alone, before connecting to any host.
    fn objection(&self, _: &Config) -> Option<Finding> {
        None
    }

    /// A test on a selected host, which is left out of the run if that fails.
    fn concerns(&self, _: &Cluster, _: &Host) -> Option<ShellCondition> {
        None
    }

    fn operation(&self, given: &Given) -> Result<Operation, Refusal>;
}

/// What the runner must arrange before it can ask for the operation.
#[derive(Default)]
pub struct Needs<'a> {
    /// The operator's consent, by `--yes` or on a terminal.
    pub consent: bool,
    /// Nodes may be unreachable unless this is set.
    pub every_host: bool,
    /// Skips the host checks, for a command that installs nothing.
    pub skips_checks: bool,
    /// The command leaves the cluster as it was, so it is not recorded and there is nothing to resume.
    pub leaves_nothing: bool,
    /// Unless this is set, a cluster that openshift-ansible built is refused until it is adopted.
    pub handles_adoption: bool,
    /// The host being removed, which may be dead. It goes in [`Live::leaver`], not in `spec`.
    pub leaver: Option<&'a str>,
    /// The backup to read, and the file of identities that opens it if it is encrypted.
    pub backup: Option<(&'a Path, Option<&'a Path>)>,
    pub packages: PackageMoves,
}

/// What becomes of installed packages whose version is not the inventory's.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum PackageMoves {
    /// The checks refuse the run.
    #[default]
    Never,
    ToInventory,
    /// Also, where the inventory names no patch release, the installed one is not kept.
    ToNewestPatch,
}

/// Something that must hold before the operation begins, and that only the running cluster can tell.
pub struct Requirement {
    /// `None` asks the API.
    pub host: Option<HostName>,
    pub check: &'static str,
    pub severity: Severity,
    pub condition: Arc<dyn Condition>,
    pub help: String,
    pub location: Option<Location>,
}

impl Requirement {
    pub fn new(check: &'static str, condition: impl Condition, help: impl Into<String>) -> Self {
        Self::shared(check, Arc::new(condition), help)
    }

    pub fn shared(
        check: &'static str,
        condition: Arc<dyn Condition>,
        help: impl Into<String>,
    ) -> Self {
        Self {
            host: None,
            check,
            severity: Severity::Error,
            condition,
            help: help.into(),
            location: None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Given<'a> {
    pub spec: &'a Cluster,
    pub live: &'a Live,
    pub selection: &'a Selection,
    pub selected: &'a Selected,
    pub backup: Option<&'a Backup>,
    /// Whether this is a dry run.
    pub is_preview: bool,
    /// Whether `resume` continues an earlier run.
    pub is_resumed: bool,
    pub now: Timestamp,
}

/// Stages, each of which runs only if those before it succeeded.
#[derive(Default)]
pub struct Operation {
    pub stages: Vec<Stage>,
    /// The text of the confirmation prompt.
    pub question: String,
    /// Reported with the checks' findings. An error stops the run.
    pub findings: Vec<Finding>,
    pub requirements: Vec<Requirement>,
    /// Images that the checks look for beside the inventory's.
    pub more_images: Vec<(HostName, String)>,
    /// How many nodes may be restarted at once, if not a tenth.
    pub batch: Option<u16>,
    /// Reported once all stages have succeeded.
    pub afterwards: Vec<Finding>,
    /// For steps that use the API.
    pub credentials: Option<Credentials>,
    /// Whether the run marks bare or adopted hosts as managed by install.
    pub adds_hosts: bool,
    /// The command that follows the stages, and that `resume` continues from then on. The hosts are
    /// read again for it.
    pub then: Option<Command>,
}

/// A subset of a graph's steps.
pub struct Stage {
    /// Whether any other step that they need must be converged already.
    pub verifies_needs: bool,
    pub graph: Arc<Graph>,
    pub includes: Box<dyn Fn(&StepId) -> bool + Sync>,
}

impl Stage {
    fn of(graph: &Arc<Graph>, includes: impl Fn(&StepId) -> bool + Sync + 'static) -> Self {
        Self { verifies_needs: true, graph: graph.clone(), includes: Box::new(includes) }
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.graph.steps().filter(|step| (self.includes)(step.id()))
    }
}

impl Operation {
    pub fn converge(self, steps: impl IntoIterator<Item = Step>) -> Result<Self, Refusal> {
        Ok(self.converge_some(&Graph::new(steps.into_iter().collect())?.into(), |_| true))
    }

    pub fn converge_phases(self, graph: &Arc<Graph>, phases: &[&'static str]) -> Self {
        let phases = phases.to_vec();
        self.converge_some(graph, move |step| phases.contains(&step.name.phase))
    }

    pub fn converge_some(
        self,
        graph: &Arc<Graph>,
        includes: impl Fn(&StepId) -> bool + Sync + 'static,
    ) -> Self {
        self.with(Stage::of(graph, includes))
    }

    /// Converges some steps while those that they need are still as an older release left them.
    pub fn advance(
        self,
        graph: &Arc<Graph>,
        includes: impl Fn(&StepId) -> bool + Sync + 'static,
    ) -> Self {
        self.with(Stage { verifies_needs: false, ..Stage::of(graph, includes) })
    }

    fn with(mut self, stage: Stage) -> Self {
        self.stages.push(stage);
        self
    }

    pub fn asking(self, question: String) -> Self {
        Self { question, ..self }
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.stages.iter().flat_map(Stage::steps)
    }
}

#[derive(Debug)]
pub enum Refusal {
    /// The state of the hosts rules the command out.
    Hosts(Vec<Finding>),
    /// The command's arguments or the inventory rule it out.
    Input(Box<Finding>),
    /// A bug in how the steps are defined, never a mistake in the inventory.
    Internal(String),
}

impl Refusal {
    /// Refuses if there are any findings.
    pub fn unless_none(findings: impl IntoIterator<Item = Finding>) -> Result<(), Self> {
        let findings = Vec::from_iter(findings);
        if findings.is_empty() { Ok(()) } else { Err(Self::Hosts(findings)) }
    }
}

impl From<Box<Finding>> for Refusal {
    fn from(finding: Box<Finding>) -> Self {
        Self::Hosts(vec![*finding])
    }
}

impl From<GraphError> for Refusal {
    fn from(error: GraphError) -> Self {
        Self::Internal(error.to_string())
    }
}

impl From<resources::Error> for Refusal {
    fn from(error: resources::Error) -> Self {
        Self::Internal(error.to_string())
    }
}

/// Shows only the first reason.
impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&match self {
            Self::Hosts(findings) => findings.iter().take(1).map(Finding::sentence).collect(),
            Self::Input(finding) => finding.sentence(),
            Self::Internal(why) => why.clone(),
        })
    }
}
