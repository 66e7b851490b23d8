//! The operator's files on a host, and the units that read them.

use std::collections::{BTreeMap, BTreeSet};

use cluster::{AddedFile, Host, variables::PRUNE};
use distros::Context;
use engine::{Step, StepName};
use host::sh;
use resources::system::{File, Reread, Service, ShellCondition, StateFile, TakenBack};

use crate::{
    ADDITIONS,
    base::{NODE_READY, PACKAGES, PREREQUISITES},
};

/// It comes before the runtime and the servers, which may read the files as they start.
pub const STEP: StepName = StepName::new(PREREQUISITES, "added files");
const SERVICES: StepName = StepName::new(ADDITIONS, "services");

/// The files that the host has been given: a line for each, with its units, a tab and its path.
pub const RECORD: StateFile = StateFile("added-files");

/// `None` for a host that has no such file and has had none.
pub fn step(context: &Context, host: &Host) -> Option<Step> {
    let (files, prunes) = (&host.config.files, context.prunes());
    let recorded =
        String::from_utf8_lossy(context.live.file(host, &RECORD.path()).unwrap_or_default());
    let entries = recorded.lines().filter_map(|it| it.split_once('\t'));
    let left = Vec::from_iter(entries.filter(|(_, path)| files.iter().all(|it| it.dest != *path)));
    if files.is_empty() && left.is_empty() {
        return None;
    }
    let mut step = Step::on(&host.name, STEP).needs(PACKAGES);
    let mut lines = BTreeSet::from_iter(
        files.iter().map(|it| format!("{}\t{}\n", it.restart.join(" "), it.dest)),
    );
    if prunes {
        step = step.with_all(left.iter().map(|(units, path)| TakenBack {
            path: (*path).to_owned(),
            units: units.split_whitespace().map(str::to_owned).collect(),
        }));
    } else if !left.is_empty() {
        lines.extend(left.iter().map(|(units, path)| format!("{units}\t{path}\n")));
        let paths = Vec::from_iter(left.iter().map(|it| it.1)).join(", ");
        let advice = format!("apply with -e {PRUNE}=true to take them back");
        step = step.warns([format!("no longer in the inventory: {paths} ({advice})")]);
    }
    let record = File::opaque(RECORD.path(), String::from_iter(lines)).mode(0o600);
    let readers = readers(files).into_iter().map(|(unit, paths)| Reread::new(unit, paths));
    Some(step.with(record).with_all(files.iter().map(file)).with_all(readers))
}

fn file(added: &AddedFile) -> File {
    let of = if added.is_private() { File::secret } else { File::new };
    of(added.dest.clone(), added.content.clone()).mode(added.mode).verbatim()
}

fn readers(files: &[AddedFile]) -> BTreeMap<&str, Vec<String>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for (unit, file) in files.iter().flat_map(|file| file.restart.iter().map(move |it| (it, file)))
    {
        all.entry(unit.as_str()).or_default().push(file.dest.clone());
    }
    all
}

/// Starts the units that the operator has given themselves, and finds a misspelt name among the others.
pub(super) fn services(host: &Host) -> Option<Step> {
    let files = &host.config.files;
    let is_given = |unit: &&str| files.iter().any(|it| TakenBack::is_file_of(&it.dest, unit));
    let (own, others): (Vec<_>, Vec<_>) = readers(files).into_keys().partition(is_given);
    if own.is_empty() && others.is_empty() {
        return None;
    }
    let exists = |unit| {
        let test = sh!(
            "systemctl show -p LoadState {} | grep -qv not-found || {{ echo 'the host has no such unit'; false; }}",
            unit
        );
        ShellCondition::new(format!("the unit {unit}, of `restart`"), test).within(0)
    };
    let step =
        Step::on(&host.name, SERVICES).needs(STEP).with_all(own.into_iter().map(Service::running));
    let step = if host.roles.node { step.needs(NODE_READY) } else { step };
    Some(others.into_iter().map(exists).fold(step, Step::until))
}
