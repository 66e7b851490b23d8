use serde_json::Value;

use super::{Entry, File};
use crate::{
    Action, Actor, Artifact, Change, Error, Name, Probe, Resource, Result, Rewritten,
    merge::{self, Edit, Owned},
    redact, yaml,
};

/// The record of our fields is a comment in the file, so that one rename changes both.
const RECORD: &str = "# install-owned-v1: ";

/// A YAML file, mode 0600, in which operators may keep settings of their own.
pub struct Document {
    path: String,
    desired: Value,
}

impl Document {
    pub fn new(path: impl Into<String>, desired: Value) -> Self {
        Self { path: path.into(), desired }
    }

    fn file(&self, value: &Value) -> Result<File> {
        let content =
            format!("{}{RECORD}{}\n", yaml::write(value)?, Owned::of(&self.desired).record());
        Ok(File::new(&self.path, content).mode(0o600))
    }

    /// The live document with our fields merged in, and the edits. `None` if nothing changes.
    fn merged(&self, entry: &Entry) -> Result<Option<(Value, Vec<Edit>)>> {
        let mut live = yaml::read(&entry.content).map_err(|error| {
            Error::verdict(format!(
                "{} is {error}; mend it, or move it away to have it written anew",
                self.path
            ))
        })?;
        let text = String::from_utf8_lossy(&entry.content);
        let owned = Owned::parse(text.lines().find_map(|line| line.strip_prefix(RECORD)));
        let mut edits = merge::merge(&mut live, &self.desired, &owned);
        settle_lists("", &mut live, &self.desired, &mut edits);
        Ok((!edits.is_empty() || owned != Owned::of(&self.desired)).then_some((live, edits)))
    }
}

/// Makes our list items exactly as desired, and in that order. No server adds defaults to a file,
/// so an extra field is a leftover that would still take effect. Items of other names stay.
fn settle_lists(path: &str, live: &mut Value, desired: &Value, edits: &mut Vec<Edit>) {
    match (live, desired) {
        (Value::Object(live), Value::Object(desired)) => {
            for (name, live) in live {
                let Some(wanted) = desired.get(name) else { continue };
                settle_lists(format!("{path}.{name}").trim_start_matches('.'), live, wanted, edits);
            }
        }
        (Value::Array(live), Value::Array(desired)) => {
            let is_ours =
                |item: &Value| desired.iter().any(|wanted| wanted["name"] == item["name"]);
            let ours = live.iter_mut().enumerate().filter(|(_, item)| is_ours(item));
            for ((index, item), wanted) in
                ours.zip(desired).filter(|((_, item), wanted)| **item != **wanted)
            {
                let old = Some(std::mem::replace(item, wanted.clone()));
                edits.push(Edit {
                    path: format!("{path}[{index}]"),
                    old,
                    new: Some(wanted.clone()),
                });
            }
        }
        _ => {}
    }
}

impl Resource for Document {
    type State = Entry;

    fn name(&self) -> Name {
        Name::new("file", &self.path)
    }

    async fn observe(&self, probe: &Probe) -> Result<Entry> {
        probe.file(&self.path).await
    }

    fn diff(&self, entry: &Entry, rewritten: &Rewritten) -> Result<Option<Change>> {
        let shown =
            File::new(&self.path, yaml::write(&redact::document(&self.desired))?).mode(0o600);
        if entry.content.is_empty() {
            return shown.diff(entry, rewritten);
        }
        let Some((_, edits)) = self.merged(entry)? else {
            let drift = shown.access_drift(entry);
            return Ok((!drift.is_empty()).then(|| Change::new(Action::Update, drift.join(", "))));
        };
        Ok(Some(
            Change::new(Action::Update, merge::summary(&edits))
                .with_diff(merge::diff("", &edits))
                .rewriting(),
        ))
    }

    async fn apply(&self, entry: &Entry, actor: &Actor) -> Result<()> {
        if entry.content.is_empty() {
            return self.file(&self.desired)?.apply(entry, actor).await;
        }
        let file = match self.merged(entry)? {
            Some((merged, _)) => self.file(&merged)?,
            None => File::new(&self.path, String::from_utf8_lossy(&entry.content)).mode(0o600),
        };
        // Write directly: `File::apply` ignores comments, and would miss a changed record.
        actor.run(file.write()).await.map(drop)
    }

    fn writes(&self) -> Option<&str> {
        Some(&self.path)
    }

    fn artifact(&self) -> Result<Option<Artifact>> {
        Ok(Some(Artifact::File {
            path: self.path.clone(),
            content: yaml::write(&redact::document(&self.desired))?,
        }))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The providers that a file ends up with, and the diff that is shown on the way.
    fn change(ours_before: Value, live: Value, desired: Value) -> (Value, String) {
        let [before, live, desired] =
            [ours_before, live, desired].map(|list| json!({ "identityProviders": list }));
        let text =
            format!("{}{RECORD}{}\n", yaml::write(&live).unwrap(), Owned::of(&before).record());
        let entry = Entry { content: text.into(), ..Entry::default() };
        let (merged, edits) =
            Document::new("f", desired).merged(&entry).unwrap().unwrap_or((live, Vec::new()));
        (merged["identityProviders"].clone(), merge::diff("", &edits))
    }

    #[test]
    fn our_items_end_up_exactly_as_desired_and_others_stay() {
        let (a, b, theirs) =
            (json!({ "name": "a" }), json!({ "name": "b" }), json!({ "name": "c" }));
        let by_hand =
            json!({ "name": "a", "provider": { "kind": "Old", "bindPassword": "hunter2" } });
        let (merged, diff) = change(json!([]), json!([by_hand, theirs, b]), json!([b, a]));
        assert_eq!(merged, json!([b, theirs, a]));
        assert!(!diff.contains("hunter2"), "{diff}");
        assert_eq!(change(json!([a]), json!([theirs, a]), json!([a])).1, "");
        assert_eq!(change(json!([a]), json!([theirs, a]), json!([b])).0, json!([theirs, b]));
    }

    #[test]
    fn a_changed_secret_is_not_shown_in_any_spelling() {
        secret::register_variable("DB_PASSWORD");
        let with = |secret: &str| json!([{ "name": "a", "bindPassword": { "value": secret }, "clientSecret": secret, "env": [{ "name": "DB_PASSWORD", "value": secret }] }]);
        for (before, after) in [(with("hunter1"), with("hunter2")), (with("hunter1"), json!([]))] {
            let diff = change(before.clone(), before, after).1;
            assert!(diff.contains("DB_PASSWORD") && !diff.contains("hunter"), "{diff}");
        }
    }
}
