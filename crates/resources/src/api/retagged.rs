use serde_json::Value;

use super::{Absent, Object, items, stored_data::has_empty_dir, text};
use crate::{Action, Actor, Change, Name, Probe, Progress, Resource, Result, Rewritten, wait};

/// If another installer made this workload, its containers have the images of our containers of the
/// same names. All else stays as it is, and so does whose it is.
pub struct Retagged {
    pub workload: Object,
    /// The names of volumes that hold data. A workload with one of them as an `emptyDir` is left alone.
    pub spared: &'static [&'static str],
}

impl Retagged {
    /// Gives `live` our images, and returns those that it did not have.
    fn retag(&self, live: &mut Value) -> Vec<&str> {
        const CONTAINERS: &str = "/spec/template/spec/containers";
        if self.spared.iter().any(|it| has_empty_dir(&live["spec"]["template"], it)) {
            return Vec::new();
        }
        let ours = self.workload.desired.pointer(CONTAINERS).map(items).unwrap_or_default();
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
        actor.api()?.put_unless_changed(&self.workload.path(), &live).await?;
        Ok(Progress::Pending("it is being changed".into()))
    }
}

impl Resource for Retagged {
    type State = Value;

    fn name(&self) -> Name {
        self.workload.name()
    }

    async fn observe(&self, probe: &Probe) -> Result<Value> {
        Ok(Absent::if_foreign(self.workload.clone()).observe(probe).await?.unwrap_or_default())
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
        let workload = Object::new(with(json!([{ "name": "router", "image": "new" }])));
        let (ours, mut live) = (Retagged { workload, spared: &["data"] }, theirs("old"));
        let mut with_data = live.clone();
        with_data["spec"]["template"]["spec"]["volumes"] =
            json!([{ "name": "data", "emptyDir": {} }]);
        assert_eq!(ours.retag(&mut with_data), [""; 0]);
        assert_eq!(ours.retag(&mut live), ["new"]);
        assert_eq!(live, theirs("new"));
        assert_eq!(ours.retag(&mut live), [""; 0]);
        assert_eq!(ours.retag(&mut Value::Null), [""; 0]);
    }
}
