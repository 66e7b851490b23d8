//! Puts a snapshot in the place of every etcd member's data. An apply then starts the cluster.

use std::sync::Arc;

use cluster::Cluster;
use engine::{Step, StepName};
use jiff::Timestamp;
use resources::{
    Action, Name,
    etcd::Restored,
    system::{Chore, StateFile, SystemPods},
};

use crate::{backup, certificates, etcd, plane, prerequisites};

const PHASE: &str = "restore";
const UNPACK: StepName = StepName::new(PHASE, "unpack");
const BEGIN: StepName = StepName::new(PHASE, "begin");
const STOP: StepName = StepName::new(PHASE, "stop");
const SWAP: StepName = StepName::new(PHASE, "swap");
const END: StepName = StepName::new(PHASE, "end");

/// What a bare host needs before these steps.
pub const BEFORE: [&str; 2] = [prerequisites::PHASE.name, certificates::PHASE.name];

/// On each member while they may have different data, which keeps an apply from starting them.
pub(crate) const UNDER_WAY: StateFile = StateFile("restoring");

/// What watches the API remembers a later state than the snapshot's, and must start anew.
const WATCHERS: [SystemPods; 3] = [
    SystemPods {
        namespaces: "^(kube-system|kube-service-catalog|openshift-node|openshift-.*-broker)$",
        names: ".",
    },
    SystemPods { namespaces: "^openshift-sdn$", names: "^sdn-" },
    SystemPods { namespaces: "^default$", names: "^router-" },
];

/// `bytes` is the size of the snapshot itself.
pub fn steps(cluster: &Cluster, gzipped: &Arc<[u8]>, bytes: u64, now: Timestamp) -> Vec<Step> {
    let (plane, stamp) = (plane::of(cluster), now.strftime("%Y%m%dT%H%M%SZ").to_string());
    let mut steps = Vec::new();
    for host in cluster.etcd_members() {
        let flags = vec![
            format!("--name={}", host.node_name),
            format!("--initial-advertise-peer-urls={}", etcd::peer_url(host)),
            format!("--initial-cluster={}", etcd::listing(cluster.etcd_members())),
            // A member of the old cluster that comes back is not taken for one of the new.
            format!("--initial-cluster-token=restored-{stamp}"),
        ];
        let owner = etcd::user(plane.etcd_is_packaged(host));
        let restored = Restored {
            tool: backup::tool(cluster, host),
            gzipped: gzipped.clone(),
            bytes,
            flags,
            owner,
        };
        let mark = |action, detail, work| {
            Chore::always(Name::new("file", UNDER_WAY.path()), action, detail, work)
        };
        let step = |name| Step::on(&host.name, name);
        steps.extend([
            step(UNPACK).with(restored),
            step(BEGIN).needs_all(UNPACK).with(mark(
                Action::Create,
                "until all members have the snapshot",
                UNDER_WAY.write(stamp.as_str()),
            )),
            step(SWAP).needs_all(STOP).with(Restored::swap(&format!("member.before-{stamp}"))),
            step(END).needs_all(SWAP).with(mark(Action::Delete, "", UNDER_WAY.remove())),
        ]);
    }
    for host in &cluster.hosts {
        let halt = plane.footprint(cluster, host).halt(&WATCHERS).into_iter();
        // A bare host has no runtime to ask.
        steps.push(
            Step::on(&host.name, STOP)
                .needs_all(BEGIN)
                .with_all(halt.filter(|_| !host.survey.is_bare())),
        );
    }
    let order = [UNPACK, BEGIN, STOP, SWAP, END];
    steps.sort_by_key(|step| order.iter().position(|name| *name == step.id().name));
    steps
}
