use host::sh;

use crate::{
    Action, Actor, Change, Name, Probe, Resource, Result, Rewritten,
    system::{FILES, File, StaticPod},
};

/// Sets `initial-cluster-state` to `existing` on the member that created the cluster, so that it
/// cannot create a second one if it loses its data. Each variant holds the new settings.
pub enum Founded {
    /// The settings are flags, so the pod is replaced. No API server depends on it yet.
    Flags(StaticPod),
    /// The settings are in a file. No restart is needed, as a running member ignores this one.
    File { file: File, process: &'static str },
}

impl Resource for Founded {
    /// Whether it is done.
    type State = bool;

    fn name(&self) -> Name {
        Name::new("etcd setting", "initial-cluster-state")
    }

    async fn observe(&self, probe: &Probe) -> Result<bool> {
        let path = match self {
            Self::Flags(pod) => pod.writes().unwrap_or_default(),
            Self::File { file, .. } => file.path(),
        };
        let settings = String::from_utf8_lossy(&probe.file(path).await?.content).to_lowercase();
        Ok(settings.contains("state=existing"))
    }

    fn diff(&self, is_done: &bool, _: &Rewritten) -> Result<Option<Change>> {
        let detail = "existing, so that the member never founds another cluster";
        Ok((!is_done).then(|| Change::new(Action::Update, detail)))
    }

    async fn apply(&self, _: &bool, actor: &Actor) -> Result<()> {
        match self {
            Self::Flags(pod) => pod.apply(&pod.observe(actor.probe()).await?, actor).await,
            Self::File { file, process } => {
                let record = sh!("record_inputs {} {}", process, file.path()).using(FILES);
                actor.run(file.write().then(record)).await.map(drop)
            }
        }
    }
}
