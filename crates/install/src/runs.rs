//! Where records of runs are kept: the journal on the bastion, and the unfinished ones on the masters.

use std::{env, fs, path::PathBuf, process, sync::Arc};

use cluster::{Config, Host};
use engine::journal::{Journal, Record, Unfinished};
use futures::future::try_join_all;
use host::{Connection, quote};
use resources::{
    Error, Probe, Result,
    system::{self, Origin, StateFile},
};

use crate::{cli::Options, session::Session};

/// One folder for each cluster, which its first master names.
pub fn journal(config: &Config) -> Journal {
    let in_home = || env::home_dir().unwrap_or_default().join(".local/state");
    let state = env::var_os("XDG_STATE_HOME")
        .filter(|path| !path.is_empty())
        .map_or_else(in_home, PathBuf::from);
    let first = config.hosts.first().map(|host| host.name().as_str()).unwrap_or_default();
    Journal::new(state.join("install").join(first.replace('/', "_").trim_start_matches('.')))
}

/// Losing the journal loses nothing, so it stops no run.
pub fn save(journal: &Journal, record: &Record) {
    if let Err(error) = journal.save(record) {
        tracing::warn!("cannot write the journal: {error}");
    }
}

/// What the lock tells another run.
pub fn holder(run: &Record) -> String {
    format!("{}, since {:.0}", run.by, run.started)
}

/// Who is running this, for the lock and the records.
pub fn operator() -> String {
    let user = env::var("SUDO_USER").or_else(|_| env::var("USER")).map(|user| user + "@");
    let machine = fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default();
    format!("{}{}, process {}", user.unwrap_or_default(), machine.trim(), process::id())
}

const UNFINISHED: StateFile = StateFile("unfinished.json");

/// From the first master that has any.
pub async fn unfinished(masters: &[Arc<Connection>]) -> Result<Unfinished> {
    let path = UNFINISHED.path();
    let read = async |master: &Arc<Connection>| Probe::new(master.clone(), None).file(&path).await;
    match try_join_all(masters.iter().map(read)).await?.into_iter().find(|entry| entry.exists) {
        Some(entry) => Unfinished::parse(&entry.content)
            .map_err(|error| Error::verdict(format!("cannot read the masters' {path}: {error}"))),
        None => Ok(Unfinished::default()),
    }
}

pub async fn store(masters: &[Arc<Connection>], unfinished: &Unfinished) -> Result<()> {
    let script = match unfinished.runs.as_slice() {
        [] => UNFINISHED.remove(),
        _ => UNFINISHED.write(unfinished.to_json()),
    };
    try_join_all(masters.iter().map(|master| master.run(&script))).await?;
    Ok(())
}

/// Marks hosts as ours before anything is put on them, which tells our files from another
/// installer's.
pub async fn claim(session: &Session<'_>, hosts: impl IntoIterator<Item = &Host>) -> Result<()> {
    let claim = async |host: &Host| {
        let script = system::claim(match host {
            _ if host.survey.lost_records => Origin::Forgotten,
            _ if phases::awaits_adoption(host) => Origin::Inherited(&phases::ADOPTED),
            _ => Origin::Bare,
        });
        match session.connection(&host.name) {
            Some(connection) => connection.run(&script).await.map(drop),
            None => Ok(()),
        }
    };
    let is_unmarked = |host: &&Host| !host.survey.managed || host.survey.lost_records;
    try_join_all(hosts.into_iter().filter(is_unmarked).map(claim)).await?;
    Ok(())
}

/// The command that continues this run. The values of `-e` may be secrets, and are left out.
pub fn resume_command(options: &Options, extra_vars: &[String]) -> String {
    let mut command = format!("{} resume", quote(&crate::handover::own_name()));
    let mut add = |flag: &str, value: &str| command += &format!(" {flag} {}", quote(value));
    options.inventory.iter().for_each(|path| add("-i", &path.to_string_lossy()));
    options.user.iter().for_each(|user| add("-u", user));
    options.private_key.iter().for_each(|path| add("--private-key", &path.to_string_lossy()));
    options.ssh_common_args.iter().for_each(|arguments| add("--ssh-common-args", arguments));
    options
        .vault_password_file
        .iter()
        .for_each(|path| add("--vault-password-file", &path.to_string_lossy()));
    let questions = [
        (options.ask_pass, " -k"),
        (options.ask_become_pass, " -K"),
        (options.ask_vault_pass, " --ask-vault-pass"),
    ];
    command.extend(questions.into_iter().filter(|(is_asked, _)| *is_asked).map(|(_, flag)| flag));
    let files: Vec<_> = options.extra_vars.iter().filter(|it| it.starts_with('@')).collect();
    if !files.is_empty() && files.len() == options.extra_vars.len() {
        return command
            + &String::from_iter(files.iter().map(|file| format!(" -e {}", quote(file))));
    }
    // Unquoted, so that a shell refuses the line until the values are filled in.
    command.extend(extra_vars.iter().map(|name| format!(" -e {}=<value>", quote(name))));
    command
}
