//! Where records of runs are kept: the journal on the bastion, and the unfinished ones on the masters.

use std::{env, fs, path::PathBuf, process, sync::Arc};

use cluster::{Cluster, Config, Host};
use engine::journal::{Journal, Record, Unfinished};
use futures::future::try_join_all;
use host::{Connection, sh};
use resources::{
    Error, Probe, Result,
    system::{STATE_DIR, StateFile},
};

use crate::session::Session;

/// One folder for each cluster, which its first master names.
pub fn journal(config: &Config) -> Journal {
    let in_home = || env::home_dir().unwrap_or_default().join(".local/state");
    let state = env::var_os("XDG_STATE_HOME")
        .filter(|path| !path.is_empty())
        .map_or_else(in_home, PathBuf::from);
    let first = config.hosts.first().map(|host| host.name().as_str()).unwrap_or_default();
    Journal::new(state.join("install").join(first.replace('/', "_").trim_start_matches('.')))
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
/// installer's. How each was found is part of the same rename.
pub async fn claim(session: &Session<'_>, cluster: &Cluster) -> Result<()> {
    let claim = async |host: &Host| {
        let draft = format!("{STATE_DIR}.new");
        let found = if phases::awaits_adoption(host) {
            sh!("mkdir {}/{}", draft, phases::ADOPTED.0)
        } else {
            sh!("echo bare >{}/ledger", draft)
        };
        let script = sh!("umask 077; rm -rf {0}; mkdir -p {0}", draft).then(found).then(sh!(
            "mv -T {} {}",
            draft,
            STATE_DIR
        ));
        match session.connection(&host.name) {
            Some(connection) => connection.run(&script).await.map(drop),
            None => Ok(()),
        }
    };
    try_join_all(cluster.hosts.iter().filter(|host| !host.survey.managed).map(claim)).await?;
    Ok(())
}
