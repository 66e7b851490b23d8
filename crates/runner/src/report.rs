//! Where a run's events and findings go.

use std::time::Instant;

use cluster::{Cluster, Finding};
use engine::{Event, Events, Outcome, Status, StepId, StepName, Summary};
use host::HostName;
use operations::Refusal;

pub trait Report: Sync {
    fn events(&self) -> Events;
    fn finding(&self, finding: Finding);
    /// Shown even by a command that is otherwise quiet.
    fn warn(&self, finding: Finding);
    /// Gives a plan its heading, and adds steps to its order.
    fn describe(&self, cluster: &Cluster, steps: Vec<StepId>);
    /// The summary of the events so far.
    fn summary(&self) -> Summary;
}

impl dyn Report + '_ {
    pub fn event(&self, event: Event) {
        self.events()(event)
    }

    pub fn findings(&self, findings: impl IntoIterator<Item = Finding>) {
        findings.into_iter().for_each(|finding| self.finding(finding));
    }

    /// Reports why a command that has no steps has failed.
    pub fn fail(&self, finding: Finding) -> Outcome {
        self.findings([finding]);
        Outcome::StepFailed
    }

    /// Reports `objections`, and fails with `CheckFailed` if there are any.
    pub fn unless(&self, objections: impl IntoIterator<Item = Finding>) -> Result<(), Outcome> {
        let mut objections = objections.into_iter().peekable();
        let result = objections.peek().map_or(Ok(()), |_| Err(Outcome::CheckFailed));
        self.findings(objections);
        result
    }

    /// Reports why the input is refused.
    pub fn refuse(&self, findings: impl IntoIterator<Item = Finding>) -> Outcome {
        self.findings(findings);
        Outcome::BadInput
    }

    /// How the run stands so far.
    pub fn outcome(&self) -> Outcome {
        self.summary().outcome
    }

    /// How many steps have failed or been blocked.
    pub fn setbacks(&self) -> usize {
        let summary = self.summary();
        summary.failed + summary.blocked
    }

    pub fn refusal(&self, refusal: Refusal) -> Outcome {
        match refusal {
            Refusal::Hosts(findings) => {
                self.findings(findings);
                Outcome::CheckFailed
            }
            Refusal::Input(finding) => self.refuse([*finding]),
            Refusal::Internal(why) => self.fail(Finding::error(
                "internal",
                format!("cannot build the graph of steps: {why}"),
            )),
        }
    }

    /// Reports `work` as a step, as the engine does with those of the graph.
    pub async fn step<T>(
        &self,
        name: StepName,
        host: Option<&HostName>,
        work: impl Future<Output = Result<T, Status>>,
    ) -> Result<T, Outcome> {
        let (step, started) = (StepId { name, host: host.cloned() }, Instant::now());
        self.event(Event::StepStarted { step: step.clone(), after: None });
        let result = work.await;
        let status = result.as_ref().err().cloned().unwrap_or(Status::Ok);
        self.event(Event::finished(step, status, started));
        result.map_err(|status| match status {
            Status::Unreachable(_) => Outcome::Unreachable,
            _ => Outcome::StepFailed,
        })
    }
}

pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
