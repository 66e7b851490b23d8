//! A unit that reads files of the operator's. It need not be one that we start.

use host::{Script, Words, sh};

use super::{
    WayBack,
    inputs::{Inputs, Unchanged},
    unit::{START_LIMIT, Unit, run_start},
};
use crate::{Action, Actor, Change, Name, Probe, Resource, Result, Rewritten};

/// The unit is restarted when the files change. One that is stopped reads them when it starts.
pub struct Reread {
    unit: String,
    inputs: Inputs,
}

impl Reread {
    pub fn new(unit: &str, paths: Vec<String>) -> Self {
        // Apart from the record of the files that we give the same unit.
        let mut inputs = Inputs::of(&format!("{unit}+added"));
        inputs.paths = paths;
        Self { unit: unit.to_owned(), inputs }
    }

    /// Restarts `unit` unless it is stopped. One that has failed may be mended by the new files.
    pub fn restart(unit: &str) -> Script {
        let is_meant_to_run = sh!("systemctl show -p ActiveState {} | grep -qv =inactive", unit);
        let restart = sh!("systemctl reset-failed {0}; systemctl restart {0}", unit);
        sh!("systemctl daemon-reload").then(is_meant_to_run.if_so(restart)).limit(START_LIMIT)
    }
}

impl Resource for Reread {
    type State = (Unit, Unchanged);

    fn name(&self) -> Name {
        Name::new("service", &self.unit)
    }

    async fn observe(&self, probe: &Probe) -> Result<Self::State> {
        tokio::try_join!(probe.unit(&self.unit), self.inputs.observe(probe))
    }

    fn diff(
        &self,
        (unit, unchanged): &Self::State,
        rewritten: &Rewritten,
    ) -> Result<Option<Change>> {
        let change = |why| match unit.active || unit.crash.is_some() {
            true => Change::new(Action::Restart, why).disruptive_if(true),
            false => Change::new(Action::Update, "not running, so only its files are recorded"),
        };
        Ok(self.inputs.stale(unchanged, rewritten).map(change))
    }

    async fn apply(&self, _: &Self::State, actor: &Actor) -> Result<()> {
        let script = Self::restart(&self.unit).then(self.inputs.record());
        run_start(&self.unit, script, actor).await
    }

    fn reads(&self) -> &[String] {
        &self.inputs.paths
    }

    /// A file that is new, such as a drop-in that stops the kubelet, is taken away again.
    fn way_back(&self) -> Option<WayBack> {
        let paths = Words(&self.inputs.paths);
        let new = WayBack::new(sh!("keep_absence {}", paths), sh!("take_away {}", paths));
        Some(new.then(self.inputs.way_back(sh!("false"), Self::restart(&self.unit))))
    }
}
