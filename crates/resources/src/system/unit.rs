//! What systemd says of a unit.

use std::time::Duration;

use host::{Output, Script, Words, sh};

use crate::{Actor, Error, Probe, Result, batch::Question};

pub(super) const START_LIMIT: Duration = Duration::from_secs(600);

#[derive(Clone, Default)]
pub struct Unit {
    pub(super) active: bool,
    pub(super) enabled: bool,
    pub(super) masked: bool,
    /// If the unit has crashed: the timestamp of that start, and its exit status.
    pub(super) crash: Option<(String, String)>,
}

pub(crate) struct Units;

impl Question for Units {
    type Answer = Unit;

    fn script(&self, units: &[String]) -> Script {
        // systemd 219 has no --value.
        sh!(
            "systemctl show -p ActiveState,SubState,UnitFileState,ExecMainStatus,ExecMainStartTimestampMonotonic {}",
            Words(units)
        )
    }

    fn answers(&self, _: &[String], output: &Output) -> Vec<Result<Unit>> {
        output.text().split("\n\n").map(|properties| Ok(unit(properties))).collect()
    }
}

fn unit(properties: &str) -> Unit {
    let get = |name| {
        let value = |line| str::strip_prefix(line, name)?.strip_prefix('=');
        properties.lines().find_map(value).unwrap_or_default()
    };
    let crashed = get("ActiveState") == "failed" || get("SubState") == "auto-restart";
    Unit {
        active: !crashed && matches!(get("ActiveState"), "active" | "activating" | "reloading"),
        enabled: matches!(get("UnitFileState"), "enabled" | "static"),
        masked: get("UnitFileState") == "masked",
        crash: crashed.then(|| {
            (get("ExecMainStartTimestampMonotonic").to_owned(), get("ExecMainStatus").to_owned())
        }),
    }
}

/// Runs a script that starts `unit`. A failure carries the unit's last lines.
pub(super) async fn run_start(unit: &str, script: Script, actor: &Actor) -> Result<()> {
    match actor.run(script.limit(START_LIMIT)).await {
        Err(Error::Host(host::Error::Failed(mut failure))) => {
            failure.output += &format!("\n{}", journal(unit, 15, actor.probe()).await);
            Err(host::Error::Failed(failure).into())
        }
        other => other.map(drop),
    }
}

pub(super) async fn journal(unit: &str, lines: u32, probe: &Probe) -> String {
    let output = probe.test(&sh!("journalctl --no-pager -o cat -n {} -u {}", lines, unit)).await;
    output
        .map(|output| format!("last lines of `journalctl -u {unit}`:\n{}", output.text()))
        .unwrap_or_default()
}
