use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use serde_json::Value;

use crate::{AnyLate, Condition, Late, Probe, Progress, Result, system::Process, wait};

/// Reads an object or list, and says why it is not yet what is awaited.
type Read = dyn Fn(&Value) -> Result<(), String> + Send + Sync;

/// Waits until the object or list at an API path passes a test.
#[derive(Clone)]
pub struct ApiCondition {
    name: String,
    path: String,
    read: Arc<Read>,
    provides: Option<Arc<dyn AnyLate>>,
    process: Option<Process>,
    limit: Duration,
}

impl ApiCondition {
    pub fn new(
        name: impl Into<String>,
        path: impl Into<String>,
        read: impl Fn(&Value) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            path: path.into(),
            read: Arc::new(read),
            provides: None,
            process: None,
            limit: wait::LIMIT,
        }
    }

    pub fn exists(name: impl Into<String>, path: impl Into<String>) -> Self {
        Self::new(name, path, |_| Ok(()))
    }

    /// Fills `late` with what `read` finds.
    pub fn value<T: Send + Sync + 'static>(
        late: &Late<T>,
        path: impl Into<String>,
        read: impl Fn(&Value) -> Result<T, String> + Send + Sync + 'static,
    ) -> Self {
        let (id, late) = (late.id(), late.clone());
        Self {
            provides: Some(Arc::new(late.clone())),
            ..Self::new(id.name, path, move |object| read(object).map(|value| late.set(value)))
        }
    }

    /// Sets the timeout, for something that happens quickly or not at all.
    pub fn within(self, seconds: u64) -> Self {
        Self { limit: Duration::from_secs(seconds), ..self }
    }

    /// Names the host's process that must be up for this. Its crashes and logs explain a failure.
    pub fn served_by(self, process: Process) -> Self {
        Self { process: Some(process), ..self }
    }
}

#[async_trait]
impl Condition for ApiCondition {
    fn name(&self) -> String {
        self.name.clone()
    }

    async fn check(&self, probe: &Probe) -> Result<Progress> {
        let object = probe.get(&self.path).await?;
        let Err(why) =
            object.map_or(Err("it does not exist yet".to_owned()), |object| (self.read)(&object))
        else {
            return Ok(Progress::Met);
        };
        let crash = match &self.process {
            Some(process) => process.crash(probe).await?,
            None => None,
        };
        Ok(crash.unwrap_or(Progress::Pending(why)))
    }

    async fn evidence(&self, probe: &Probe) -> String {
        match &self.process {
            Some(process) => process.logs(probe).await,
            None => String::new(),
        }
    }

    fn limit(&self) -> Duration {
        self.limit
    }

    fn provides(&self) -> Option<&dyn AnyLate> {
        self.provides.as_deref()
    }
}

/// Fails if there are any `names`, and lists the first few.
pub fn none_of<'a>(names: impl Iterator<Item = &'a str>, what: &str) -> Result<(), String> {
    const SHOWN: usize = 10;
    let names = Vec::from_iter(names);
    match names.split_at_checked(SHOWN) {
        _ if names.is_empty() => Ok(()),
        Some((first, rest)) if !rest.is_empty() => {
            Err(format!("{what}: {} and {} more", first.join(", "), rest.len()))
        }
        _ => Err(format!("{what}: {}", names.join(", "))),
    }
}
