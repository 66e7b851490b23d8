//! A host that we disrupted stays marked until it has recovered, so that neither a failure nor a
//! kill lets the next run carry the same change to another host.

use std::collections::HashMap;

use futures::future::join_all;
use host::HostName;
use resources::{Actor, Condition, Error, Health, Probe, Result, system::StateFile, wait_for};

use crate::{Fault, Gates, Hosts, Status};

/// The names of the conditions that held before the host was disrupted, one a line.
const MARK: StateFile = StateFile("recovering");

pub(crate) async fn mark(actor: &Actor, conditions: &[&dyn Condition]) -> Result<()> {
    let names: Vec<_> = conditions.iter().map(|condition| condition.name()).collect();
    actor.run(MARK.write(names.join("\n"))).await.map(drop)
}

pub(crate) async fn clear(actor: &Actor) -> Result<()> {
    actor.run(MARK.remove()).await.map(drop)
}

/// The hosts that an earlier run left marked, and those whose mark cannot be read.
pub(crate) struct Recovering(HashMap<HostName, Result<Vec<String>>>);

impl Recovering {
    pub(crate) async fn read(gates: &Gates, hosts: &Hosts) -> Self {
        let read = async |(host, probe): (&HostName, &Probe)| {
            let names = match probe.file(&MARK.path()).await {
                Ok(mark) if mark.content.is_empty() => return None,
                Ok(mark) => {
                    Ok(String::from_utf8_lossy(&mark.content).lines().map(str::to_owned).collect())
                }
                // A host whose connection is lost must not block restarts on the others.
                Err(Error::Host(host::Error::Lost(_))) => return None,
                Err(error) => Err(error),
            };
            Some((host.clone(), names))
        };
        let gated = hosts.probes.iter().filter(|(host, _)| !gates.health(host).is_empty());
        Self(join_all(gated.map(read)).await.into_iter().flatten().collect())
    }

    pub(crate) fn has(&self, host: &HostName) -> bool {
        self.0.contains_key(host)
    }

    /// Each marked host, with the health conditions that it has yet to meet again.
    fn unrecovered<'a>(
        &'a self,
        gates: &'a Gates,
        hosts: &'a Hosts,
    ) -> impl Iterator<Item = (&'a HostName, Actor, Result<Vec<&'a dyn Condition>>)> {
        self.0.iter().filter_map(|(host, names)| {
            let owed = names.clone().map(|names| {
                let health = gates.health(host).iter().map(|condition| &**condition);
                health.filter(|condition| names.contains(&condition.name())).collect()
            });
            Some((host, hosts.actors.get(&Some(host.clone()))?.clone(), owed))
        })
    }

    /// Unmarks the hosts that have recovered.
    pub(crate) async fn release(&self, gates: &Gates, hosts: &Hosts) {
        for (_, actor, owed) in self.unrecovered(gates, hosts) {
            let Ok(owed) = owed else { continue };
            let health = join_all(owed.iter().map(|it| Health::of(*it, Some(actor.probe())))).await;
            if health.iter().all(Health::is_up) {
                // Failing to remove the mark is harmless: the next run checks the host again.
                let _ = clear(&actor).await;
            }
        }
    }

    pub(crate) async fn await_all(
        &self,
        gates: &Gates,
        hosts: &Hosts,
        waiter: &Actor,
    ) -> Result<(), Status> {
        for (host, actor, owed) in self.unrecovered(gates, hosts) {
            waiter.waiting(&format!("{host} to recover from an earlier run's restart"));
            let recovered = async {
                for condition in owed? {
                    wait_for(condition, &actor).await?;
                }
                Ok(())
            };
            recovered.await.map_err(|error: Error| {
                Status::Failed(Fault {
                    help: Some(format!("correct the inventory, and apply with --limit {host} first")),
                    ..Fault::new(format!(
                        "{host} has not recovered from an earlier run's restart, so no other host is restarted: {error}"
                    ))
                })
            })?;
        }
        Ok(())
    }
}
