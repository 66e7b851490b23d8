//! Where records of runs are kept: the journal on the bastion, and the unfinished ones on the masters.

use std::{env, fs, path::PathBuf, process, sync::Arc};

use cluster::Config;
use engine::journal::{Journal, Unfinished};
use futures::future::try_join_all;
use host::{Connection, sh};
use resources::{
    Error, Probe, Result,
    system::{STATE_DIR, StateFile},
};

/// One folder for each cluster, which its first master names.
pub fn journal(config: &Config) -> Journal {
    let in_home = || env::home_dir().unwrap_or_default().join(".local/state");
    let state = env::var_os("XDG_STATE_HOME")
        .filter(|path| !path.is_empty())
        .map_or_else(in_home, PathBuf::from);
    let first = config.hosts.first().map(|host| host.name().as_str()).unwrap_or_default();
    Journal::new(state.join("install").join(first.replace('/', "_").trim_start_matches('.')))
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

/// Marks hosts as ours before anything is put on them, which tells our files from another installer's.
pub async fn claim(hosts: impl Iterator<Item = &Arc<Connection>>) -> Result<()> {
    let script = sh!("(umask 077; mkdir -p {})", STATE_DIR);
    try_join_all(hosts.map(|host| host.run(&script))).await?;
    Ok(())
}
