use serde_json::Value;

use crate::{Action, Actor, Change, Name, Probe, Progress, Resource, Result, Rewritten, wait};

/// This annotation requests another network id. The SDN's controller removes it when done.
const REQUEST: &str = "pod.network.openshift.io/multitenant.change-network";

/// Under the multitenant SDN, this project reaches every other and is reached by them.
pub struct GlobalProject(pub String);

impl GlobalProject {
    fn path(&self) -> String {
        format!("/apis/network.openshift.io/v1/netnamespaces/{}", self.0)
    }

    async fn ask(&self, actor: &Actor) -> Result<Progress> {
        let mut live = actor.probe().get(&self.path()).await?;
        let progress = progress(&live);
        let unasked = live.as_mut().filter(|live| {
            progress != Progress::Met && live["metadata"]["annotations"][REQUEST] != "global"
        });
        let Some(live) = unasked else { return Ok(progress) };
        super::annotate(live, REQUEST, "global".into());
        actor.api()?.put_unless_changed(&self.path(), live).await?;
        Ok(progress)
    }
}

fn progress(net_namespace: &Option<Value>) -> Progress {
    match net_namespace {
        None => Progress::Pending("the SDN's controller has not made its NetNamespace".into()),
        Some(live) if live["netid"] == 0 => Progress::Met,
        Some(_) => Progress::Pending("the SDN's controller has not changed its network id".into()),
    }
}

impl Resource for GlobalProject {
    type State = Option<Value>;

    fn name(&self) -> Name {
        Name::new("object", format!("NetNamespace {}", self.0))
    }

    async fn observe(&self, probe: &Probe) -> Result<Option<Value>> {
        probe.get(&self.path()).await
    }

    fn diff(&self, live: &Option<Value>, _: &Rewritten) -> Result<Option<Change>> {
        Ok((progress(live) != Progress::Met).then(|| Change::new(Action::Update, "make global")))
    }

    async fn apply(&self, _: &Option<Value>, actor: &Actor) -> Result<()> {
        let goal = format!("project {} to be global", self.0);
        wait::pursue(&goal, wait::LIMIT, actor, || self.ask(actor)).await
    }
}
