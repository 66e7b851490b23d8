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
    /// Whether the host runs pods, which the reload for a new policy cuts off for a moment.
    pub in_use: bool,
}

#[derive(Default)]
pub struct Forwarded {
    written: BTreeSet<String>,
    /// firewalld's runtime configuration differs from the file.
    is_stale: bool,
    /// firewalld runs without the policy.
    needs_reload: bool,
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
                let family = if source.contains(':') { "ipv6" } else { "ipv4" };
                format!(
                    "  <rule family=\"{family}\"><source address=\"{source}\"/><accept/></rule>\n"
                )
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
        let needs_reload = written.remove("absent");
        let is_stale = written.remove("stale") || needs_reload;
        Ok(Forwarded { written, is_stale, needs_reload })
    }

    fn diff(&self, state: &Forwarded, _: &Rewritten) -> Result<Option<Change>> {
        let has_others = self.is_complete && state.written.len() > self.sources.len();
        let differs = state.is_stale || has_others || !self.sources.is_subset(&state.written);
        let change = Change::new(Action::Update, "forward from the cluster's hosts only");
        Ok(differs.then(|| change.disruptive_if(self.in_use && state.needs_reload)))
    }

    async fn apply(&self, state: &Forwarded, actor: &Actor) -> Result<()> {
        actor.run(self.file(state).write()).await?;
        actor.run(Self::call("load").using(FILES)).await.map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_reload_of_a_host_with_pods_takes_a_turn() {
        let is_disruptive = |in_use, needs_reload| {
            let policy = Forwarding { sources: Arc::default(), is_complete: true, in_use };
            let state = Forwarded { is_stale: true, needs_reload, ..Forwarded::default() };
            policy.diff(&state, &Rewritten::new()).unwrap().unwrap().disruptive
        };
        assert!(is_disruptive(true, true));
        assert!(!is_disruptive(true, false) && !is_disruptive(false, true));
    }
}
