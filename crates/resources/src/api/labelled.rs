use std::collections::BTreeMap;

use serde_json::Value;

use super::{annotate, object::RECORD};
use crate::{Action, Actor, Change, Name, Probe, Progress, Resource, Result, Rewritten, wait};

/// A Node has these labels. It keeps all others, even ours that are no longer wanted.
pub struct Labelled {
    pub node: String,
    pub labels: BTreeMap<String, String>,
    /// Whether those become the operator's own, so that no later run removes them.
    pub leaves_others: bool,
}

impl Labelled {
    fn path(&self) -> String {
        format!("/api/v1/nodes/{}", self.node)
    }

    /// Returns what it has done to `node`.
    fn edit(&self, node: &mut Value) -> Vec<String> {
        let mut done = Vec::new();
        let Some(Value::Object(has)) = node.pointer_mut("/metadata/labels") else { return done };
        for (name, value) in &self.labels {
            has.entry(name).or_insert_with(|| {
                done.push(format!("label {name}={value}"));
                value.as_str().into()
            });
        }
        let record =
            node["metadata"]["annotations"][RECORD].as_str().filter(|_| self.leaves_others);
        let mut record: Value = record.and_then(|it| it.parse().ok()).unwrap_or_default();
        if let Some(Value::Object(ours)) = record.pointer_mut("/metadata/labels") {
            let others = ours.keys().filter(|it| !self.labels.contains_key(*it));
            done.extend(others.map(|it| format!("leave {it} to you")));
            ours.retain(|name, _| self.labels.contains_key(name));
            annotate(node, RECORD, record.to_string());
        }
        done
    }

    async fn write(&self, actor: &Actor) -> Result<Progress> {
        let mut node = self.observe(actor.probe()).await?;
        if self.edit(&mut node).is_empty() {
            return Ok(Progress::Met);
        }
        actor.api()?.put_unless_changed(&self.path(), &node).await?;
        Ok(Progress::Pending("it is being labelled".into()))
    }
}

impl Resource for Labelled {
    type State = Value;

    fn name(&self) -> Name {
        Name::new("object", format!("Node {}", self.node))
    }

    async fn observe(&self, probe: &Probe) -> Result<Value> {
        probe.get_or_null(&self.path()).await
    }

    fn diff(&self, node: &Value, _: &Rewritten) -> Result<Option<Change>> {
        let work = self.edit(&mut node.clone());
        Ok((!work.is_empty()).then(|| Change::new(Action::Update, work.join(", "))))
    }

    async fn apply(&self, _: &Value, actor: &Actor) -> Result<()> {
        let goal = format!("{} to have its labels", self.node);
        wait::pursue(&goal, wait::LIMIT, actor, || self.write(actor)).await
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::merge::{Owned, merge};

    #[test]
    fn a_label_that_is_left_to_the_operator_outlives_the_next_apply() {
        let with = |labels| json!({ "metadata": { "labels": labels } });
        for (leaves_others, after) in [(true, json!("infra")), (false, Value::Null)] {
            let mut node = with(json!({ "region": "infra" }));
            let record = Owned::of(&node).record();
            annotate(&mut node, RECORD, record);
            let labels = [("role".into(), "a".into())].into();
            let labelled = Labelled { node: "n".into(), labels, leaves_others };
            assert_eq!(labelled.edit(&mut node)[0], "label role=a");
            assert_eq!(labelled.edit(&mut node), [""; 0]);
            let owned = Owned::parse(node["metadata"]["annotations"][RECORD].as_str());
            merge(&mut node, &with(json!({ "role": "a" })), &owned);
            assert_eq!(node["metadata"]["labels"]["region"], after);
        }
    }
}
