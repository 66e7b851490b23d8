use std::time::Duration;

use host::{Output, Script, Words, sh};

use super::{Runtime, state::note};
use crate::{
    Action, Actor, Change, Error, Name, Probe, Resource, Result, Rewritten, batch::Question,
};

const ATTEMPTS: u32 = 3;

/// An image in the host's runtime.
pub struct Image {
    pub runtime: Runtime,
    pub reference: String,
    /// Set if its registry takes a login: for Docker, the folder of a `config.json` that has it.
    pub logins: Option<&'static str>,
}

impl Image {
    /// `None` for a short name, which the runtime completes.
    pub fn registry(&self) -> Option<&str> {
        let (first, _) = self.reference.split_once('/')?;
        (first.contains(['.', ':']) || first == "localhost").then_some(first)
    }

    /// The reference, with Docker's default registry added for containerd, whose ctr adds none.
    pub(crate) fn in_full(&self) -> String {
        match self.runtime {
            Runtime::Containerd if !self.reference.contains('/') => {
                format!("docker.io/library/{}", self.reference)
            }
            Runtime::Containerd if self.registry().is_none() => {
                format!("docker.io/{}", self.reference)
            }
            _ => self.reference.clone(),
        }
    }
}

/// Whether a runtime has images.
pub(crate) struct Images(pub(crate) Runtime);

impl Question for Images {
    type Answer = bool;

    fn script(&self, images: &[String]) -> Script {
        sh!("held_images {}", Words(images)).using(self.0.functions())
    }

    fn answers(&self, images: &[String], output: &Output) -> Vec<Result<bool>> {
        let held = output.text();
        images.iter().map(|image| Ok(held.lines().any(|it| it == image))).collect()
    }
}

/// A transfer that broke may go through next time; a refusal or a missing tag will not.
fn is_transient(error: &Error) -> bool {
    const PASSING: [&str; 5] =
        ["unexpected EOF", "connection reset", "TLS handshake timeout", "502 Bad", "503 Service"];
    matches!(error, Error::Host(host::Error::Failed(failure)) if PASSING.iter().any(|words| failure.output.contains(words)))
}

impl Resource for Image {
    /// Whether it is there.
    type State = bool;

    fn name(&self) -> Name {
        Name::new("image", &self.reference)
    }

    async fn observe(&self, probe: &Probe) -> Result<bool> {
        probe.has_image(self.runtime, &self.in_full()).await
    }

    fn diff(&self, present: &bool, _: &Rewritten) -> Result<Option<Change>> {
        Ok((!present).then(|| Change::new(Action::Create, "pull")))
    }

    async fn apply(&self, _: &bool, actor: &Actor) -> Result<()> {
        actor.run(note("image", &self.in_full())).await?;
        let pull = sh!("pull_image {} {}", self.in_full(), self.logins.unwrap_or_default())
            .using(self.runtime.functions())
            .limit(Duration::from_secs(3600));
        actor.waiting(&format!("{} to be pulled", self.reference));
        for _ in 1..ATTEMPTS {
            match actor.run(pull.clone()).await {
                Err(error) if is_transient(&error) => {}
                other => return other.map(drop),
            }
        }
        actor.run(pull).await.map(drop)
    }
}
