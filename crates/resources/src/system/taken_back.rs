//! A file of the operator's that has left the inventory.

use host::sh;

use super::{FILES, Reread};
use crate::{Action, Actor, Change, Name, Probe, Resource, Result, Rewritten};

/// The file is deleted if we made it, or what it had replaced is put back. Then its units are restarted.
pub struct TakenBack {
    pub path: String,
    pub units: Vec<String>,
}

impl TakenBack {
    /// Whether `path` defines `unit`. Such a unit is started with its file, and stopped with it.
    pub fn is_file_of(path: &str, unit: &str) -> bool {
        let name = path.strip_prefix("/etc/systemd/system/");
        name.is_some_and(|it| it == unit || it.strip_suffix(".service") == Some(unit))
    }
}

impl Resource for TakenBack {
    type State = ();

    fn name(&self) -> Name {
        Name::new("file", &self.path)
    }

    async fn observe(&self, _: &Probe) -> Result<()> {
        Ok(())
    }

    fn diff(&self, (): &(), _: &Rewritten) -> Result<Option<Change>> {
        let change = Change::new(Action::Delete, "or put back what it replaced");
        Ok(Some(change.disruptive_if(!self.units.is_empty())))
    }

    async fn apply(&self, (): &(), actor: &Actor) -> Result<()> {
        let mut script = sh!("take_back {}", self.path).using(FILES);
        for unit in &self.units {
            if Self::is_file_of(&self.path, unit) {
                let stop = sh!("systemctl -q disable {0}; systemctl stop {0}", unit);
                script = sh!("test -e {}", self.path).if_so(stop).then(script);
            }
            script = script.then(Reread::restart(unit));
        }
        actor.run(script).await.map(drop)
    }
}
