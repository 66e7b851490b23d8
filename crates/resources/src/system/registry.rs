use async_trait::async_trait;
use host::sh;

use super::{Image, command::Test};
use crate::{Condition, Error, Probe, Progress, Resource as _, Result};

/// The host has an image, or gets some answer from its registry. It needs no runtime, so a
/// registry that is down is found before the packages are installed.
pub struct RegistryAnswers {
    pub image: Image,
    /// An environment file with the runtime's proxy settings.
    pub proxy: String,
    /// What to do if the runtime has another way to the image.
    pub hint: String,
}

#[async_trait]
impl Condition for RegistryAnswers {
    fn name(&self) -> String {
        format!("the registry of {}", self.image.reference)
    }

    async fn check(&self, probe: &Probe) -> Result<Progress> {
        let Some(registry) = self.image.registry() else { return Ok(Progress::Met) };
        let ask = sh!("registry_answers {}", registry)
            .using(include_str!("registry.bash"))
            .input(self.proxy.as_bytes());
        let output = probe.ask(Test(&ask)).await?;
        if output.status == 0 || self.image.observe(probe).await? {
            return Ok(Progress::Met);
        }
        Err(Error::verdict(format!(
            "cannot pull {}: its registry does not answer: {}",
            self.image.reference,
            output.text().trim()
        )))
    }

    async fn evidence(&self, _: &Probe) -> String {
        self.hint.clone()
    }
}
