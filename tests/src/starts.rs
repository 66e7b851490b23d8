//! What has been started on the hosts. The API is no witness: it learns of static pods late.

use std::collections::BTreeSet;

use crate::TestLab;

/// Whatever the runtime, a kubelet links `POD_NAMESPACE_CONTAINER-ID.log` to `RESTARTS.log`.
/// The pods that prove a new node's network come and go, and their links linger for a while.
const CONTAINERS: &str = r"[ ! -d /var/log/containers ] ||
    find /var/log/containers -type l ! -name '*_install-verify-*' -printf '%f %l\n'";
/// Logins come and go with units of their own.
const UNITS: &str = r"find /run/systemd/units -name 'invocation:*.service' \
    ! -name '*:user*' ! -name '*:systemd-*' -printf '%f %l\n'";

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Start {
    /// `HOST UNIT.service` or `HOST NAMESPACE/CONTAINER`.
    name: String,
    id: String,
    restarts: u32,
}

/// Every service and container of a lab, with the identity of its start.
pub struct Starts(BTreeSet<Start>);

impl Starts {
    pub fn of(lab: &TestLab) -> Self {
        let mut starts = BTreeSet::new();
        for host in lab.labels() {
            starts.extend(lab.sh(host, UNITS).lines().map(|line| unit(host, line).unwrap()));
            starts.extend(lab.sh(host, CONTAINERS).lines().map(|l| container(host, l).unwrap()));
        }
        Self(starts)
    }

    /// The names, sorted, of what has started or restarted since these were taken.
    pub fn since(&self, lab: &TestLab) -> Vec<String> {
        let now = Self::of(lab);
        let mut names: Vec<_> = now.0.difference(&self.0).map(|start| start.name.clone()).collect();
        names.dedup();
        names
    }

    pub fn names(&self) -> Vec<&str> {
        self.0.iter().map(|start| start.name.as_str()).collect()
    }

    /// The containers that a kubelet has started more than once.
    pub fn restarted(&self) -> Vec<&str> {
        let again = |start: &&Start| {
            start.restarts > 0 || self.0.iter().filter(|other| other.name == start.name).count() > 1
        };
        self.0.iter().filter(again).map(|start| start.name.as_str()).collect()
    }
}

fn unit(host: &str, line: &str) -> Option<Start> {
    let (unit, id) = line.strip_prefix("invocation:")?.split_once(' ')?;
    Some(Start { name: format!("{host} {unit}"), id: id.into(), restarts: 0 })
}

fn container(host: &str, line: &str) -> Option<Start> {
    let (link, target) = line.split_once(".log ")?;
    let (names, id) = link.rsplit_once('-')?;
    let (_pod, name) = names.split_once('_')?;
    // Up to 3.9, the target is `CONTAINER_RESTARTS.log`.
    let restarts = target.strip_suffix(".log")?.rsplit(['/', '_']).next()?.parse().ok()?;
    Some(Start { name: format!("{host} {}", name.replace('_', "/")), id: id.into(), restarts })
}
