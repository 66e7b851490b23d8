use async_trait::async_trait;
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

    /// The live document made to contain ours, with the edits; `None` if it is in order.
    fn merged(&self, entry: &Entry) -> Result<Option<(Value, Vec<Edit>)>> {
        let mut live = yaml::read(&entry.content).map_err(|error| {
            Error::verdict(format!(
                "{} is {error}; mend it, or move it away to have it written anew",
                self.path
            ))
        })?;
        let text = String::from_utf8_lossy(&entry.content);
        let owned = Owned::parse(text.lines().find_map(|line| line.strip_prefix(RECORD)));
        let edits = merge::merge(&mut live, &self.desired, &owned);
        Ok((!edits.is_empty() || owned != Owned::of(&self.desired)).then_some((live, edits)))
    }
}

#[async_trait]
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
            File::new(&self.path, yaml::write(&redact::value("", &self.desired))?).mode(0o600);
        if entry.content.is_empty() {
            return shown.diff(entry, rewritten);
        }
        let Some((_, edits)) = self.merged(entry)? else {
            let drift = shown.access_drift(entry);
            return Ok((!drift.is_empty()).then(|| Change::new(Action::Update, drift.join(", "))));
        };
        Ok(Some(
            Change::new(Action::Update, merge::summary(&edits))
                .with_diff(merge::diff(&edits))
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
        file.apply(entry, actor).await
    }

    fn writes(&self) -> Option<&str> {
        Some(&self.path)
    }

    fn artifact(&self) -> Result<Option<Artifact>> {
        Ok(Some(Artifact::File {
            path: self.path.clone(),
            content: yaml::write(&redact::value("", &self.desired))?,
        }))
    }
}
