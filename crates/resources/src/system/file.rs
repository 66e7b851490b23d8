use host::{Script, Words, sh};
use secret::HIDDEN;

use super::{Entry, FILES, syntax::Syntax};
use crate::{Action, Actor, Artifact, Change, Error, Name, Probe, Resource, Result, Rewritten};

/// A file whose whole content is ours.
#[derive(Clone, PartialEq)]
pub struct File {
    path: String,
    content: String,
    mode: u32,
    owner: &'static str,
    secrecy: Secrecy,
    syntax: Syntax,
    seed: bool,
    reason: Option<String>,
    validator: &'static [&'static str],
    partner: Option<Box<File>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Secrecy {
    Public,
    /// Not secret, but a diff of it tells a reader nothing.
    Opaque,
    Secret,
}

impl File {
    pub fn new(path: impl Into<String>, content: impl Into<String>) -> Self {
        let (path, content) = (path.into(), content.into());
        Self {
            syntax: Syntax::of(&path),
            path,
            content,
            mode: 0o644,
            owner: "root",
            secrecy: Secrecy::Public,
            seed: false,
            reason: None,
            validator: &[],
            partner: None,
        }
    }

    /// Mode 0600, never shown, and on the disk before the run goes on.
    pub fn secret(path: impl Into<String>, content: impl Into<String>) -> Self {
        Self { mode: 0o600, secrecy: Secrecy::Secret, ..Self::new(path, content) }
    }

    /// A certificate or the like, which is left out of diffs.
    pub fn opaque(path: impl Into<String>, content: impl Into<String>) -> Self {
        Self { secrecy: Secrecy::Opaque, ..Self::new(path, content) }
    }

    /// Compares the file as environment variables, ignoring order, quoting and comments.
    pub fn of_variables(self) -> Self {
        Self { syntax: Syntax::Environment, ..self }
    }

    /// Compares the file byte for byte, whatever its name ends in.
    pub fn verbatim(self) -> Self {
        Self { syntax: Syntax::Text, ..self }
    }

    pub fn mode(self, mode: u32) -> Self {
        Self { mode, ..self }
    }

    /// Mode 0600 if an operator's secret is in it.
    pub fn private_if_needed(self) -> Self {
        if secret::scrub_foreign(&self.content) == self.content { self } else { self.mode(0o600) }
    }

    pub fn owner(self, owner: &'static str) -> Self {
        Self { owner, ..self }
    }

    /// Written only if absent, because something else manages the file afterwards.
    pub fn seed(self) -> Self {
        Self { seed: true, ..self }
    }

    /// What to say, in place of "content", if the content is replaced.
    pub fn because(self, reason: Option<String>) -> Self {
        Self { reason, ..self }
    }

    /// A command that must accept the new content, whose path is added to it.
    pub fn validated_by(self, validator: &'static [&'static str]) -> Self {
        Self { validator, ..self }
    }

    /// Writes `partner` in the same command, so that a run cannot die between the two.
    pub fn along_with(self, partner: Option<File>) -> Self {
        Self { partner: partner.map(Box::new), ..self }
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn content(&self) -> &str {
        &self.content
    }

    pub(crate) fn write(&self) -> Script {
        let (mode, validator) = (format!("{:04o}", self.mode), Words(self.validator));
        let script = sh!("write_file {} {} {} {}", self.path, mode, self.owner, validator);
        let script = match &self.partner {
            Some(partner) => sh!("head -c {}", self.content.len())
                .piped_to(script)
                .input(self.content.as_bytes())
                .then(partner.write()),
            None => script.input(self.content.as_bytes()),
        };
        let script = script.using(FILES);
        let folder = self.path.trim_end_matches(|it| it != '/');
        match self.secrecy {
            Secrecy::Secret => script.then(sh!("sync {} 2>/dev/null", folder)),
            Secrecy::Public | Secrecy::Opaque => script,
        }
    }

    fn same_content(&self, entry: &Entry) -> bool {
        entry.exists
            && (entry.content == self.content.as_bytes()
                || self.meanings(&entry.content).is_some_and(|(old, new)| old == new))
    }

    fn meanings(&self, old: &[u8]) -> Option<(String, String)> {
        self.syntax.meaning(old).zip(self.syntax.meaning(self.content.as_bytes()))
    }

    /// How mode and owner differ.
    pub(super) fn access_drift(&self, entry: &Entry) -> Vec<String> {
        let mode = (entry.mode != self.mode)
            .then(|| format!("mode {:04o} to {:04o}", entry.mode, self.mode));
        let owner =
            (entry.owner != self.owner).then(|| format!("owner {} to {}", entry.owner, self.owner));
        mode.into_iter().chain(owner).collect()
    }

    fn show(&self, change: Change, old: &[u8]) -> Change {
        match self.secrecy {
            Secrecy::Public => {
                let meanings = (!old.is_empty()).then(|| self.meanings(old)).flatten();
                let texts = || (String::from_utf8_lossy(old).into_owned(), self.content.clone());
                let (old, new) = meanings.unwrap_or_else(texts);
                change.between(old, new)
            }
            Secrecy::Opaque | Secrecy::Secret => change,
        }
    }
}

impl Resource for File {
    type State = Entry;

    fn name(&self) -> Name {
        Name::new("file", &self.path)
    }

    async fn observe(&self, probe: &Probe) -> Result<Entry> {
        probe.file(&self.path).await
    }

    fn diff(&self, entry: &Entry, _: &Rewritten) -> Result<Option<Change>> {
        if entry.is_directory {
            return Err(Error::verdict(format!(
                "{} is a directory, where a file is needed",
                self.path
            )));
        }
        if !entry.exists {
            return Ok(Some(self.show(Change::new(Action::Create, ""), b"").rewriting()));
        }
        if self.seed {
            return Ok(None);
        }
        let mut drift = self.access_drift(entry);
        if self.same_content(entry) {
            return Ok((!drift.is_empty()).then(|| Change::new(Action::Update, drift.join(", "))));
        }
        drift.insert(0, self.reason.clone().unwrap_or_else(|| "content".to_owned()));
        Ok(Some(
            self.show(Change::new(Action::Update, drift.join(", ")), &entry.content).rewriting(),
        ))
    }

    async fn apply(&self, entry: &Entry, actor: &Actor) -> Result<()> {
        // Keep equivalent content as it is: new bytes would restart the services that read it.
        let content = if self.same_content(entry) {
            String::from_utf8_lossy(&entry.content).into_owned()
        } else {
            self.content.clone()
        };
        actor.run(Self { content, ..self.clone() }.write()).await.map(drop)
    }

    fn writes(&self) -> Option<&str> {
        Some(&self.path)
    }

    fn artifact(&self) -> Result<Option<Artifact>> {
        let content = match self.secrecy {
            Secrecy::Secret => format!("{HIDDEN}\n"),
            Secrecy::Public | Secrecy::Opaque => self.content.clone(),
        };
        Ok(Some(Artifact::File { path: self.path.clone(), content }))
    }
}
