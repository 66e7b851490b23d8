//! Bare hosts for one measurement, and the installer that is aimed at them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Result, anyhow, ensure};

use super::delay::Delay;
use super::measure::{self, Cost};
use crate::command::{Run, cmd};
use crate::lab::{Flavour, Host, Image, Lab, OpenshiftAnsible, Topology};

const NAME: &str = "bench";
/// Time for a new cluster to finish what it does by itself.
const SETTLING: Duration = Duration::from_secs(20);
const ROUND_TRIP: Duration = Duration::from_millis(100);

pub struct Site<'a> {
    pub lab: Lab,
    pub inventory: PathBuf,
    binary: &'a Path,
}

impl<'a> Site<'a> {
    pub fn up(binary: &'a Path, topology: Topology, flavour: Flavour) -> Result<Self> {
        Self::of(binary, Lab::up(NAME, topology, flavour.clone())?, &flavour)
    }

    pub fn up_from(binary: &'a Path, topology: Topology, image: &Image) -> Result<Self> {
        Self::of(
            binary,
            Lab::up_from(NAME, topology, Flavour::Kubernetes, image)?,
            &Flavour::Kubernetes,
        )
    }

    /// The inventory asks for no hosted component.
    fn of(binary: &'a Path, lab: Lab, flavour: &Flavour) -> Result<Self> {
        let text = if *flavour == Flavour::Kubernetes {
            fs::read_to_string(lab.inventory())?
                + "openshift_hosted_manage_router=false\nopenshift_hosted_manage_registry=false\n"
        } else {
            OpenshiftAnsible::inventory(&lab)?
        };
        let inventory = lab.folder().join("measured");
        fs::write(&inventory, text)?;
        Ok(Self { lab, inventory, binary })
    }

    pub fn install(&self, arguments: &str) -> Command {
        let mut command = cmd!(self.binary, "-i", &self.inventory);
        command.args(arguments.split(' ')).env("XDG_STATE_HOME", self.lab.folder());
        command
    }

    /// Installs, and then finds nothing to change.
    pub fn measure_installer(&self) -> Result<()> {
        let (cost, said) = measure::once(&mut self.install("apply --timings"))?;
        cost.row("`apply` on bare hosts");
        thread::sleep(SETTLING);
        let idle = || idle(&mut self.install("apply"));
        measure::median(idle)?.row("`apply` with nothing to change");
        measure::median(|| Ok(measure::once(&mut self.install("plan --exit-code"))?.0))?
            .row("`plan` with nothing to change");
        let log_in = || {
            self.lab.hosts().iter().try_for_each(|it| self.lab.ssh(it.label())?.arg("true").run())
        };
        measure::row("Logging in to each host in turn", measure::median(|| measure::time(log_in))?);
        let [near, far] = [Duration::ZERO, ROUND_TRIP].map(|it| self.idle_behind(it));
        let added = far?.time.saturating_sub(near?.time);
        let trips = added.div_duration_f64(ROUND_TRIP);
        measure::row(
            &format!("What 100 ms of delay adds to that `apply`: {trips:.0} round trips"),
            added,
        );

        let (_, again) = measure::once(&mut self.install("apply --timings"))?;
        for said in [said, again] {
            let path = said.lines().skip_while(|it| !it.ends_with("CRITICAL PATH"));
            eprintln!(
                "{}",
                Vec::from_iter(path.take_while(|it| !it.starts_with("Trace"))).join("\n")
            );
        }
        Ok(())
    }

    fn idle_behind(&self, round_trip: Duration) -> Result<Cost> {
        let delay = Delay::start(&self.lab, round_trip)?;
        measure::median(|| idle(self.install("apply").args(["-e", &delay.variables()])))
    }

    /// On all hosts side by side.
    pub fn on_each(&self, work: impl Fn(&Host) -> Result<()> + Sync) -> Result<()> {
        thread::scope(|scope| {
            let threads =
                Vec::from_iter(self.lab.hosts().iter().map(|it| scope.spawn(|| work(it))));
            threads.into_iter().try_for_each(|it| it.join().map_err(|_| anyhow!("it panicked"))?)
        })
    }
}

pub fn idle(apply: &mut Command) -> Result<Cost> {
    let (cost, said) = measure::once(apply)?;
    ensure!(said.contains("Done: 0 changes"), "it changed something:\n{said}");
    Ok(cost)
}

impl Drop for Site<'_> {
    fn drop(&mut self) {
        if let Err(error) = self.lab.down() {
            eprintln!("cannot remove the lab: {error:#}");
        }
    }
}
