use serde_json::Value;

use super::{Absent, Object, items, text};
use crate::{Action, Actor, Change, Name, Probe, Progress, Resource, Result, Rewritten, wait};

/// If openshift-ansible made this workload, its containers have the images of our containers of the
/// same names. All else stays as it is, and so does whose it is.
pub struct Retagged(pub Object);

impl Retagged {
    /// Gives `live` our images, and returns those that it did not have.
    fn retag(&self, live: &mut Value) -> Vec<&str> {
        const CONTAINERS: &str = "/spec/template/spec/containers";
        let ours = self.0.desired.pointer(CONTAINERS).map(items).unwrap_or_default();
        let theirs = live.pointer_mut(CONTAINERS).and_then(Value::as_array_mut);
        let set = |container: &mut Value| {
            let image = text(ours.iter().find(|it| it["name"] == container["name"])?, "/image");
            let old = std::mem::replace(container.get_mut("image")?, image.into());
            (old != image).then_some(image)
        };
        theirs.into_iter().flatten().filter_map(set).collect()
    }

    async fn write(&self, actor: &Actor) -> Result<Progress> {
        let mut live = self.observe(actor.probe()).await?;
        if self.retag(&mut live).is_empty() {
            return Ok(Progress::Met);
        }
        actor.api()?.put_unless_changed(&self.0.path(), &live).await?;
        Ok(Progress::Pending("it is being changed".into()))
    }
}

impl Resource for Retagged {
    type State = Value;

    fn name(&self) -> Name {
        self.0.name()
    }

    async fn observe(&self, probe: &Probe) -> Result<Value> {
        Ok(Absent::if_foreign(self.0.clone()).observe(probe).await?.unwrap_or_default())
    }

    fn diff(&self, live: &Value, _: &Rewritten) -> Result<Option<Change>> {
        let new = self.retag(&mut live.clone()).join(", ");
        Ok((!new.is_empty()).then(|| Change::new(Action::Update, format!("image {new}"))))
    }

    async fn apply(&self, _: &Value, actor: &Actor) -> Result<()> {
        let goal = format!("{} to have its new image", self.name().name);
        wait::pursue(&goal, wait::LIMIT, actor, || self.write(actor)).await
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_images_of_our_containers_change() {
        let with = |containers| json!({ "spec": { "template": { "spec": { "containers": containers } } } });
        let theirs = |image| {
            with(
                json!([{ "name": "logs", "image": "a" }, { "name": "router", "image": image, "env": [] }]),
            )
        };
        let ours = Retagged(Object::new(with(json!([{ "name": "router", "image": "new" }]))));
        let mut live = theirs("old");
        assert_eq!(ours.retag(&mut live), ["new"]);
        assert_eq!(live, theirs("new"));
        assert_eq!(ours.retag(&mut live), [""; 0]);
        assert_eq!(ours.retag(&mut Value::Null), [""; 0]);
    }
}
