//! systemd units.

use host::{Script, Words, sh};

use super::{
    WayBack,
    inputs::{Inputs, Unchanged},
    moved_packages::PROGRAMS,
    state::note,
    unit::{START_LIMIT, Unit, run_start},
};
use crate::{Action, Actor, Change, Controls, Name, Probe, Resource, Result, Rewritten};

/// A unit that is enabled, running, and was started with its inputs as they are now.
pub struct Service {
    unit: String,
    inputs: Inputs,
    disruptive: bool,
    start_disrupts: bool,
    reloads: bool,
    blocks: bool,
    moves_with_release: bool,
    drop_in: Option<&'static str>,
    working: Option<Script>,
}

impl Service {
    pub fn running(unit: impl Into<String>) -> Self {
        let unit = unit.into();
        Self {
            inputs: Inputs::of(&unit),
            unit,
            disruptive: false,
            start_disrupts: false,
            reloads: false,
            blocks: true,
            moves_with_release: true,
            drop_in: None,
            working: None,
        }
    }

    pub fn restart_on(mut self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.inputs.paths.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Restarting it interrupts the cluster's work.
    pub fn disruptive(self) -> Self {
        Self { disruptive: true, ..self }
    }

    /// Makes even a start disruptive if the host is `in_use`, as starting a firewall is.
    pub fn disruptive_to_start(self, in_use: bool) -> Self {
        Self { disruptive: in_use, start_disrupts: in_use, ..self }
    }

    /// A reload is enough to make it read its inputs again.
    pub fn reloads(self) -> Self {
        Self { reloads: true, ..self }
    }

    /// For a unit that reports ready only when its peers on other hosts have started too.
    pub fn without_waiting(self) -> Self {
        Self { blocks: false, ..self }
    }

    /// An upgrade leaves its package as it is, and so has no reason to restart it.
    pub fn apart_from_release(self) -> Self {
        Self { moves_with_release: false, ..self }
    }

    /// A file of the unit's that a command writes or removes, and that its way back puts back.
    pub fn with_drop_in(self, path: &'static str) -> Self {
        Self { drop_in: Some(path), ..self }
    }

    /// Restarts the unit if the read-only test `working` fails. The test must pass afterwards.
    pub fn restart_unless(self, working: Script) -> Self {
        Self { working: Some(working), ..self }
    }

    /// One of the cluster's own servers, as a firewall is not.
    fn is_server(&self) -> bool {
        self.disruptive && !self.start_disrupts
    }

    /// A running process keeps the command and the limits of the unit that started it.
    fn only_reloads(&self, state: &ServiceState) -> bool {
        self.reloads && state.unit.active && !self.inputs.has_stale_unit(&state.unchanged)
    }

    fn start_anew(&self) -> Script {
        let script = match self.blocks {
            true => sh!("systemctl restart {}", self.unit),
            false => sh!("systemctl stop {0}; systemctl start --no-block {0}", self.unit),
        };
        script.limit(START_LIMIT)
    }
}

#[derive(Default)]
pub struct ServiceState {
    unit: Unit,
    unchanged: Unchanged,
    undone: bool,
}

impl Resource for Service {
    type State = ServiceState;

    fn name(&self) -> Name {
        Name::new("service", &self.unit)
    }

    async fn observe(&self, probe: &Probe) -> Result<ServiceState> {
        let undone = async {
            match &self.working {
                Some(test) => Ok(probe.test(test).await?.status != 0),
                None => Ok(false),
            }
        };
        let (unit, unchanged, undone) =
            tokio::try_join!(probe.unit(&self.unit), self.inputs.observe(probe), undone)?;
        Ok(ServiceState { unit, unchanged, undone })
    }

    fn diff(&self, state: &ServiceState, rewritten: &Rewritten) -> Result<Option<Change>> {
        if !state.unit.active {
            return Ok(Some(
                Change::new(Action::Create, "start").disruptive_if(self.start_disrupts),
            ));
        }
        let undone = state.undone.then(|| "as its work was undone".to_owned());
        let moved = (self.is_server() && self.moves_with_release && rewritten.contains(PROGRAMS))
            .then(|| "for its new package".to_owned());
        Ok(match moved.or(self.inputs.stale(&state.unchanged, rewritten)).or(undone) {
            Some(why) => Some(Change::new(Action::Restart, why).disruptive_if(self.disruptive)),
            None => (!state.unit.enabled).then(|| Change::new(Action::Update, "enable")),
        })
    }

    async fn apply(&self, _: &ServiceState, actor: &Actor) -> Result<()> {
        // Observe again, since the step may have written the unit's files in the meantime.
        let state = self.observe(actor.probe()).await?;
        // `systemctl enable` also does a daemon-reload, which is slow, so run only one of them.
        let mut script = match state.unit.enabled {
            true => sh!("systemctl daemon-reload"),
            false => sh!("systemctl -q enable {}", self.unit),
        };
        if state.unit.masked {
            script = sh!("systemctl unmask {}", self.unit).then(script);
        }
        if !state.unit.enabled && !state.unit.active {
            script = note("unit", &self.unit).then(script);
        }
        if self
            .diff(&state, &Rewritten::new())?
            .is_some_and(|change| change.action != Action::Update)
        {
            actor.waiting(&format!("{} to start", self.unit));
            let start = match self.only_reloads(&state) {
                true => sh!("systemctl reload {}", self.unit),
                false => self.start_anew(),
            };
            script = script.then(start).then(self.inputs.record());
            script = self.working.iter().cloned().fold(script, Script::then);
        }
        run_start(&self.unit, script, actor).await
    }

    fn reads(&self) -> &[String] {
        &self.inputs.paths
    }

    fn way_back(&self) -> Option<WayBack> {
        // systemd refuses to start a unit that has just failed several times.
        let reload = sh!("systemctl daemon-reload; systemctl reset-failed {}", self.unit);
        let programs = self.moves_with_release.then_some(PROGRAMS);
        let others = Vec::from_iter(self.drop_in.into_iter().chain(programs));
        let own = self.drop_in.map(|it| WayBack::new(sh!("keep {}", it), sh!("put_back {}", it)));
        let restart = reload.then(self.start_anew());
        let back = self.inputs.way_back(sh!("was_put_back {}", Words(&others)), restart);
        own.into_iter().chain([back]).reduce(WayBack::then)
    }

    fn controls(&self) -> Option<Controls> {
        let stop = sh!("systemctl stop {}", self.unit);
        self.is_server().then(|| Controls { restart: self.start_anew(), stop })
    }
}

/// A unit that must not run, now or after a reboot.
pub struct Masked(pub &'static str);

impl Resource for Masked {
    type State = Unit;

    fn name(&self) -> Name {
        Name::new("service", self.0)
    }

    async fn observe(&self, probe: &Probe) -> Result<Unit> {
        probe.unit(self.0).await
    }

    fn diff(&self, unit: &Unit, _: &Rewritten) -> Result<Option<Change>> {
        Ok((unit.active || unit.enabled)
            .then(|| Change::new(Action::Update, "stop and mask").disruptive_if(unit.active)))
    }

    async fn apply(&self, _: &Unit, actor: &Actor) -> Result<()> {
        let mask = sh!("systemctl stop {0}; systemctl -q mask {0}", self.0);
        actor.run(note("masked", self.0).then(mask)).await.map(drop)
    }
}
