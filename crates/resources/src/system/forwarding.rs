//! Who may send packets through a node to its pods, under firewalld.

use std::{collections::BTreeSet, sync::Arc};

use host::{Script, sh};

use super::{FILES, File};
use crate::{Action, Actor, Change, Name, Probe, Resource, Result, Rewritten};

const POLICY: &str = "install-pods";

/// A policy that forwards to the zone `trusted` from these sources only. Once it is loaded, changes
/// avoid a reload, which would drop the rules of the container runtime and the service proxy.
#[derive(Clone)]
pub struct Forwarding {
    /// Addresses and ranges. Every node has the same.
    pub sources: Arc<BTreeSet<String>>,
    /// False if some hosts' addresses are unknown, in which case no source is removed.
    pub is_complete: bool,
}

#[derive(Default)]
pub struct Forwarded {
    written: BTreeSet<String>,
    /// firewalld's runtime configuration differs from the file.
    is_stale: bool,
}

impl Forwarding {
    pub const PATH: &str = "/etc/firewalld/policies/install-pods.xml";

    fn call(function: &str) -> Script {
        sh!("policy={} file={}; {}", POLICY, Self::PATH, function)
            .using(include_str!("forwarding.bash"))
    }

    fn file(&self, state: &Forwarded) -> File {
        let kept = state.written.iter().filter(|_| !self.is_complete);
        let rules =
            BTreeSet::from_iter(self.sources.iter().chain(kept)).into_iter().map(|source| {
                format!("  <rule family=\"ipv4\"><source address=\"{source}\"/><accept/></rule>\n")
            });
        let rules = String::from_iter(rules);
        File::new(
            Self::PATH,
            format!(
                r#"<?xml version="1.0" encoding="utf-8"?>
<!-- Written by install. firewalld before 0.9 does not read this, and does not need it. -->
<policy target="CONTINUE">
  <description>Lets the cluster reach this node's pods, whose range is in the trusted zone.</description>
  <ingress-zone name="ANY"/>
  <egress-zone name="trusted"/>
{rules}</policy>
"#
            ),
        )
    }
}

impl Resource for Forwarding {
    type State = Forwarded;

    fn name(&self) -> Name {
        Name::new("firewalld", format!("policy {POLICY}"))
    }

    async fn observe(&self, probe: &Probe) -> Result<Forwarded> {
        let show = Self::call("show");
        let output = probe.read(&show).await?;
        let mut written: BTreeSet<_> = output.text().lines().map(str::to_owned).collect();
        let is_stale = written.remove("stale");
        Ok(Forwarded { written, is_stale })
    }

    fn diff(&self, state: &Forwarded, _: &Rewritten) -> Result<Option<Change>> {
        let has_others = self.is_complete && state.written.len() > self.sources.len();
        let differs = state.is_stale || has_others || !self.sources.is_subset(&state.written);
        Ok(differs.then(|| Change::new(Action::Update, "forward from the cluster's hosts only")))
    }

    async fn apply(&self, state: &Forwarded, actor: &Actor) -> Result<()> {
        actor.run(self.file(state).write()).await?;
        actor.run(Self::call("load").using(FILES)).await.map(drop)
    }
}
