use crate::{Actor, Change, Error, Name, Probe, Resource, Result, Rewritten};

/// A file that someone else puts on the host. If it is missing, its step fails before it
/// changes anything.
pub struct Provided {
    pub path: String,
    pub named_by: &'static str,
}

/// Defaults to false, so an offline plan assumes that the file exists.
#[derive(Default)]
pub struct Missing(bool);

impl Resource for Provided {
    type State = Missing;

    fn name(&self) -> Name {
        Name::new("file", &self.path)
    }

    async fn observe(&self, probe: &Probe) -> Result<Missing> {
        let entry = probe.file(&self.path).await?;
        Ok(Missing(!entry.exists || entry.is_directory))
    }

    fn diff(&self, missing: &Missing, rewritten: &Rewritten) -> Result<Option<Change>> {
        let Self { path, named_by } = self;
        if missing.0 && !rewritten.contains(path) {
            return Err(Error::verdict(format!(
                "{named_by} name {path}, which is not on this host; put it there"
            )));
        }
        Ok(None)
    }

    async fn apply(&self, _: &Missing, _: &Actor) -> Result<()> {
        Ok(())
    }

    /// Stands in for the file's writer, so that a service can restart on it.
    fn writes(&self) -> Option<&str> {
        Some(&self.path)
    }
}
