//! A host that we disrupted stays marked until it has recovered, so that neither a failure nor a
//! kill lets the next run carry the same change to another host.

use host::sh;
use resources::{Actor, Probe, Result, system::STATE_DIR};

fn path() -> String {
    format!("{STATE_DIR}/recovering")
}

/// The names of the conditions that held before the host was disrupted; none if it is not marked.
pub(crate) async fn awaited(probe: &Probe) -> Result<Vec<String>> {
    let mark = probe.file(&path()).await?;
    Ok(String::from_utf8_lossy(&mark.content).lines().map(str::to_owned).collect())
}

pub(crate) async fn mark(actor: &Actor, conditions: &[String]) -> Result<()> {
    let script = sh!("dd of={0}.new conv=fsync status=none; mv {0}.new {0}", path());
    actor.run(script.input(conditions.join("\n"))).await.map(drop)
}

pub(crate) async fn clear(actor: &Actor) -> Result<()> {
    actor.run(sh!("rm -f {}", path())).await.map(drop)
}
