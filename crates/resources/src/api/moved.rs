//! Moving a component's objects to another namespace.

use http::Method;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Absent, Object, Rollout, list, text};
use crate::{
    Action, Actor, Change, Condition as _, Name, Probe, Progress, Resource, Result, Rewritten, wait,
};

/// Scales our old Deployment down as its replacement's pods become ready, and then deletes it.
pub struct Superseded {
    pub old: Absent,
    pub by: Object,
}

impl Superseded {
    async fn advance(&self, actor: &Actor) -> Result<Progress> {
        let (api, path) = (actor.api()?, self.old.object.path());
        let Some(mut old) = self.old.observe(actor.probe()).await? else {
            return Ok(Progress::Met);
        };
        let new = api.get(&self.by.path()).await?.unwrap_or_default();
        let [left, wanted, ready] =
            [&old["spec"]["replicas"], &new["spec"]["replicas"], &new["status"]["readyReplicas"]]
                .map(|count| count.as_u64().unwrap_or(0));
        if left + ready < wanted && left > 0 {
            let why = Rollout::of(&self.by).check(actor.probe()).await?.why();
            return Ok(Progress::Pending(why.unwrap_or_default()));
        }
        if left > 0 {
            old["spec"]["replicas"] = (left - 1).into();
            api.put_unless_changed(&path, &old).await?;
            return Ok(Progress::Pending(format!("it is scaled to {}", left - 1)));
        }
        // The last pod may hold the ports that its replacement needs, and a controller manager
        // that has just restarted is slow to end it. One on a dead node outstays its deadline.
        let (namespace, now) = (text(&old, "/metadata/namespace"), Timestamp::now());
        let selector = list::selector(&old["spec"]["selector"]["matchLabels"]);
        let pods = format!("/api/v1/namespaces/{namespace}/pods");
        let is_overdue = |pod: &Value| {
            text(pod, "/metadata/deletionTimestamp").parse().is_ok_and(|it: Timestamp| it < now)
        };
        if !list::all(&pods, &selector, actor.probe()).await?.iter().all(is_overdue) {
            return Ok(Progress::Pending("its last pod is stopping".into()));
        }
        api.delete(&path).await.map(|()| Progress::Met)
    }
}

impl Resource for Superseded {
    type State = Option<Value>;

    fn name(&self) -> Name {
        self.old.object.name()
    }

    async fn observe(&self, probe: &Probe) -> Result<Option<Value>> {
        self.old.observe(probe).await
    }

    fn diff(&self, old: &Option<Value>, _: &Rewritten) -> Result<Option<Change>> {
        Ok(old
            .as_ref()
            .map(|_| Change::new(Action::Delete, format!("for {}", self.by.name().name))))
    }

    async fn apply(&self, _: &Option<Value>, actor: &Actor) -> Result<()> {
        let goal = format!("{} to give way", self.old.object.name().name);
        wait::pursue(&goal, wait::LIMIT, actor, || self.advance(actor)).await
    }
}

/// A claim's volume is handed to a claim of the same name in another namespace. The volume is
/// never without a claim that exists, so it is not reclaimed, whatever its policy.
pub struct MovedClaim {
    pub name: String,
    pub from: &'static str,
    pub to: &'static str,
}

impl MovedClaim {
    fn collection(namespace: &str) -> String {
        format!("/api/v1/namespaces/{namespace}/persistentvolumeclaims")
    }

    fn path(&self, namespace: &str) -> String {
        format!("{}/{}", Self::collection(namespace), self.name)
    }

    async fn advance(&self, actor: &Actor) -> Result<Progress> {
        let api = actor.api()?;
        let Some(old) = self.observe(actor.probe()).await? else { return Ok(Progress::Met) };
        let Some(new) = api.get(&self.path(self.to)).await? else {
            let metadata = json!({ "name": self.name, "labels": old["metadata"]["labels"] });
            let claim = json!({ "apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": old["spec"] });
            api.send(Method::POST, &Self::collection(self.to), &claim).await?;
            return Ok(Progress::Pending("the new claim has been made".into()));
        };
        if let Some(name) = old["spec"]["volumeName"].as_str() {
            let path = format!("/api/v1/persistentvolumes/{name}");
            let uid = text(&new, "/metadata/uid");
            let volume = api.get(&path).await?;
            if let Some(mut volume) = volume.filter(|it| text(it, "/spec/claimRef/uid") != uid) {
                volume["spec"]["claimRef"] = json!({ "apiVersion": "v1", "kind": "PersistentVolumeClaim", "namespace": self.to, "name": self.name, "uid": uid });
                api.put_unless_changed(&path, &volume).await?;
                return Ok(Progress::Pending(format!("{name} is being handed over")));
            }
        }
        // Kubernetes keeps the old claim for as long as a pod uses it.
        api.delete(&self.path(self.from)).await.map(|()| Progress::Met)
    }
}

impl Resource for MovedClaim {
    /// The old claim, unless the new one is for another volume.
    type State = Option<Value>;

    fn name(&self) -> Name {
        Name::new("object", format!("PersistentVolumeClaim {}/{}", self.from, self.name))
    }

    async fn observe(&self, probe: &Probe) -> Result<Option<Value>> {
        let paths = [self.path(self.from), self.path(self.to)];
        let (old, new) = tokio::try_join!(probe.get(&paths[0]), probe.get(&paths[1]))?;
        let is_due = |old: &Value| {
            new.as_ref().is_none_or(|new| new["spec"]["volumeName"] == old["spec"]["volumeName"])
        };
        Ok(old.filter(|old| !list::is_terminating(old) && is_due(old)))
    }

    fn diff(&self, old: &Option<Value>, _: &Rewritten) -> Result<Option<Change>> {
        let detail = format!("moves to {}, with its volume", self.to);
        Ok(old.as_ref().map(|_| Change::new(Action::Update, detail)))
    }

    async fn apply(&self, _: &Option<Value>, actor: &Actor) -> Result<()> {
        let goal = format!("{} to move", self.name().name);
        wait::pursue(&goal, wait::LIMIT, actor, || self.advance(actor)).await
    }
}
