use std::collections::BTreeMap;

use futures::{StreamExt as _, TryStreamExt as _, future::try_join_all, stream};
use serde_json::Value;

use super::{drain, list, pods, stored_data::has_empty_dir, text};
use crate::{Action, Actor, Change, Name, Probe, Progress, Resource, Result, Rewritten, wait};

const WORKLOADS_AT_ONCE: usize = 10;

/// Recreates pods, so that they reload what they read only at startup, such as certificates.
pub struct Replaced(pub OwnPods);

/// Selects the pods of the cluster's own components.
pub struct OwnPods {
    /// Each a namespace and a label selector.
    pub selectors: Vec<(String, &'static str)>,
    /// The names of volumes that hold data. A pod with one of them as an `emptyDir` is not deleted.
    pub spared: &'static [&'static str],
}

impl OwnPods {
    pub(super) async fn replaceable(&self, probe: &Probe) -> Result<Vec<Value>> {
        let list = async |(namespace, selector): &(String, &str)| {
            list::not_terminating(&collection(namespace), selector, probe).await
        };
        let mut all = try_join_all(self.selectors.iter().map(list)).await?.concat();
        all.retain(|pod| is_replaceable(pod, self.spared));
        Ok(all)
    }
}

/// Whether a controller would recreate the pod, and deleting it loses no `spared` emptyDir.
pub(super) fn is_replaceable(pod: &Value, spared: &[&str]) -> bool {
    // The pod of a Job or a build runs to an end, and its work would be lost.
    pods::controller(pod).is_some()
        && !["Never", "OnFailure"].contains(&text(pod, "/spec/restartPolicy"))
        && !pods::has_ended(pod)
        && !spared.iter().any(|volume| has_empty_dir(pod, volume))
}

pub(super) fn collection(namespace: &str) -> String {
    format!("/api/v1/namespaces/{namespace}/pods")
}

#[derive(Clone, Copy)]
pub(super) enum Removal {
    Delete,
    /// Within its disruption budget, by an Eviction of this API version.
    Evict(&'static str),
}

impl Removal {
    async fn remove(self, pod: &Value, actor: &Actor) -> Result<()> {
        let Self::Evict(version) = self else { return actor.api()?.delete(&pods::path(pod)).await };
        let evicted = || async {
            Ok(drain::evict(version, pod, actor).await?.map_or(Progress::Met, Progress::Pending))
        };
        wait::pursue(
            &format!("the eviction of {}", list::full_name(pod)),
            wait::LIMIT,
            actor,
            evicted,
        )
        .await
    }
}

/// The pods of DaemonSets go first, since the others need their network.
pub(super) async fn replace(old: &[Value], removal: Removal, actor: &Actor) -> Result<()> {
    let mut waves: BTreeMap<bool, BTreeMap<&str, Vec<&Value>>> = BTreeMap::new();
    for (pod, owner) in old.iter().filter_map(|pod| Some((pod, pods::controller(pod)?))) {
        let wave = waves.entry(owner["kind"] != "DaemonSet").or_default();
        wave.entry(text(owner, "/uid")).or_default().push(pod);
    }
    for wave in waves.values() {
        let rolls =
            Vec::from_iter(wave.iter().map(|(owner, pods)| roll(owner, pods, removal, actor)));
        stream::iter(rolls).buffer_unordered(WORKLOADS_AT_ONCE).try_collect::<()>().await?;
    }
    Ok(())
}

/// Replaces one controller's pods: those that are not ready at once, the rest a tenth at a time.
async fn roll(owner: &str, old: &[&Value], removal: Removal, actor: &Actor) -> Result<()> {
    let (ready, unready): (Vec<&Value>, Vec<&Value>) =
        old.iter().partition(|pod| super::is_ready(pod));
    for pod in unready {
        removal.remove(pod, actor).await?;
    }
    let Some(first) = ready.first() else { return Ok(()) };
    let path = collection(text(first, "/metadata/namespace"));
    let siblings = async || -> Result<Vec<Value>> {
        let mut all = list::not_terminating(&path, "", actor.probe()).await?;
        all.retain(|pod| pods::controller(pod).is_some_and(|it| it["uid"] == owner));
        Ok(all)
    };
    let serving = |all: &[Value]| all.iter().filter(|pod| super::is_ready(pod)).count();
    for batch in ready.chunks((ready.len() / 10).max(1)) {
        let before = serving(&siblings().await?);
        for pod in batch {
            removal.remove(pod, actor).await?;
        }
        let recovered = || async {
            let all = siblings().await?;
            Ok(match all.iter().find(|pod| !super::is_ready(pod)) {
                _ if serving(&all) >= before => Progress::Met,
                Some(pod) => {
                    let found = pods::investigate(pod, actor.probe()).await?;
                    Progress::Pending(found.why().unwrap_or_default())
                }
                None => Progress::Pending("it has not been made yet".into()),
            })
        };
        let goal = format!("a pod in the place of {}", list::full_name(batch[0]));
        wait::pursue(&goal, wait::LIMIT, actor, recovered).await?;
    }
    Ok(())
}

impl Resource for Replaced {
    type State = Vec<Value>;

    fn name(&self) -> Name {
        Name::new("pods", "of the cluster's own parts")
    }

    async fn observe(&self, probe: &Probe) -> Result<Vec<Value>> {
        self.0.replaceable(probe).await
    }

    fn diff(&self, old: &Vec<Value>, _: &Rewritten) -> Result<Option<Change>> {
        let detail = format!("{}, for the new certificates", old.len());
        let names = old.iter().map(|pod| format!(" {}\n", list::full_name(pod))).collect();
        Ok((!old.is_empty()).then(|| Change::new(Action::Restart, detail).with_diff(names)))
    }

    async fn apply(&self, old: &Vec<Value>, actor: &Actor) -> Result<()> {
        replace(old, Removal::Delete, actor).await
    }
}
