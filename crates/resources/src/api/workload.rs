use http::Method;
use serde_json::{Value, json};

use super::{Object, Rollout, pods, rollout::Live, text};
use crate::{Action, Actor, Artifact, Change, Name, Probe, Resource, Result, Rewritten};

/// A Deployment, DeploymentConfig or DaemonSet. A stalled rollout is restarted, so that a run after
/// the cause was fixed does not have to wait for a back-off.
pub struct Workload(pub Object);

pub enum Stall {
    /// A DeploymentConfig's deployer has given up, or waits for pods that are backing off.
    Deployer,
    /// The paths of the pods that are backing off.
    Pods(Vec<String>),
}

impl Workload {
    pub fn rollout(&self) -> Rollout {
        Rollout::of(&self.0)
    }

    async fn stall(live: Live<'_>, probe: &Probe) -> Result<Option<Stall>> {
        if live.is_complete() || !live.is_seen() {
            return Ok(None);
        }
        let found = live.pods(None, probe).await?;
        let stalled: Vec<_> =
            found.iter().filter(|pod| pods::is_backing_off(pod)).map(pods::path).collect();
        let has_stalled = !stalled.is_empty() || live.abandoned().is_some();
        let stall = if live.awaits_deployer() { Stall::Deployer } else { Stall::Pods(stalled) };
        Ok(has_stalled.then_some(stall))
    }

    fn replaces_pods(&self, live: &Option<Value>) -> bool {
        live.as_ref().is_some_and(|live| self.0.edits_under(live, "spec.template"))
    }
}

impl Resource for Workload {
    type State = (Option<Value>, Option<Stall>);

    fn name(&self) -> Name {
        self.0.name()
    }

    async fn observe(&self, probe: &Probe) -> Result<Self::State> {
        let Some(live) = self.0.observe(probe).await? else { return Ok((None, None)) };
        let stall = Self::stall(Live(&live), probe).await?;
        let live = Some(live);
        let stall = stall.filter(|_| !self.replaces_pods(&live));
        Ok((live, stall))
    }

    fn diff(&self, (live, stall): &Self::State, rewritten: &Rewritten) -> Result<Option<Change>> {
        let restart =
            stall.as_ref().map(|_| Change::new(Action::Restart, "as its rollout has stalled"));
        Ok(self.0.diff(live, rewritten)?.or(restart))
    }

    async fn apply(&self, (live, stall): &Self::State, actor: &Actor) -> Result<()> {
        self.0.apply(live, actor).await?;
        match stall.as_ref().zip(live.as_ref()) {
            None => Ok(()),
            Some((Stall::Deployer, live)) => {
                let request = json!({
                    "apiVersion": live["apiVersion"],
                    "kind": "DeploymentRequest",
                    "name": text(live, "/metadata/name"),
                    "latest": true,
                    "force": true,
                });
                let path = format!("{}/instantiate", self.0.path());
                actor.api()?.send(Method::POST, &path, &request).await
            }
            Some((Stall::Pods(paths), _)) => {
                for path in paths {
                    actor.api()?.delete(path).await?;
                }
                Ok(())
            }
        }
    }

    fn artifact(&self) -> Result<Option<Artifact>> {
        self.0.artifact()
    }
}
