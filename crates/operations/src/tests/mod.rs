//! Operations, from a written [`Live`].

mod apply;
mod day_two;
mod etcd;
mod hosts;
mod openshift_hosts;
mod rotate;
mod upgrade;
mod upgrade_openshift;
mod verify;

use cluster::{Cluster, Finding, Host};
use jiff::Timestamp;
use live::{Installed, Live};

use crate::{Backup, Command, Given, Operation, Refusal, Selected, Selection};

fn operation(
    command: &Command,
    spec: &Cluster,
    live: &Live,
    backup: Option<&Backup>,
) -> Result<Operation, Refusal> {
    begun_or_resumed(command, spec, live, backup, false)
}

fn begun_or_resumed(
    command: &Command,
    spec: &Cluster,
    live: &Live,
    backup: Option<&Backup>,
    is_resumed: bool,
) -> Result<Operation, Refusal> {
    let selection = &Selection::default();
    let selected = &Selected::new(
        selection,
        &spec.config,
        spec.hosts.iter().map(|it| it.name.clone()).collect(),
    );
    let given = Given {
        spec,
        live,
        selection,
        selected,
        backup,
        is_preview: true,
        is_resumed,
        now: Timestamp::now(),
    };
    command.operation(&given)
}

fn refusals(made: Result<Operation, Refusal>) -> Vec<Finding> {
    match made {
        Ok(_) => Vec::new(),
        Err(Refusal::Hosts(findings)) => findings,
        Err(Refusal::Input(finding)) => vec![*finding],
        Err(Refusal::Internal(why)) => panic!("{why}"),
    }
}

/// `host` has these files, and the others none.
fn with_files(cluster: &Cluster, host: &Host, files: &[(&str, &str)]) -> Live {
    let files = files.iter().map(|&(path, text)| (path.into(), text.into())).collect();
    Live {
        hosts: [(host.name.clone(), Installed::new(cluster, host, files))].into(),
        ..Live::default()
    }
}
