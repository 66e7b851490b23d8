//! Clears the way for a member that has lost the cluster's data to join again.

use cluster::{Cluster, Host};
use distros::Context;
use engine::{Step, StepName};
use host::sh;
use live::History;
use resources::{
    Action, Name,
    etcd::MEMBER_DIR,
    system::{Process, STATE_DIR, Task, stop_pod},
};

use super::PHASE;

const CLIENTS: StepName = StepName::new(PHASE.name, "clients");
pub(super) const SET_ASIDE: StepName = StepName::new(PHASE.name, "set aside");

/// Marks the API servers for a restart: they may have cached data from a diverged etcd member.
pub(super) fn restart_clients(cluster: &Cluster) -> impl Iterator<Item = Step> {
    cluster.masters().map(|master| {
        let forget = sh!("rm -f {}/started/*/*etcd-client.crt", STATE_DIR);
        let name = Name::new("services", "that read etcd");
        let detail = "once its members are one cluster";
        Step::on(&master.name, CLIENTS).with(Task::always(name, Action::Restart, detail, forget))
    })
}

/// Stops the member, and renames its data directory so that it can join again empty.
pub(super) fn set_aside(context: &Context, host: &Host) -> Step {
    let cluster = context.cluster;
    let stop = match context.distro.etcd_process(host) {
        Process::Unit(unit) => sh!("systemctl stop {0} || ! systemctl -q is-active {0}", unit),
        Process::Pod { runtime, name } => {
            let kubelet = cluster.config.release.deployment.node_package();
            stop_pod(runtime, kubelet, cluster.layout().etcd_manifest, &name)
        }
    };
    let aside = format!("{MEMBER_DIR}.before-{}", context.now.strftime("%Y%m%dT%H%M%SZ"));
    let work = stop.then(sh!("[ ! -e {0} ] || mv -T {0} {1}; sync", MEMBER_DIR, aside));
    // Without the time, which would make a saved plan differ from every later one.
    let detail = format!(
        "is not the cluster's, so the member joins anew; it is kept in {MEMBER_DIR}.before-TIME"
    );
    let task = Task::always(Name::new("data", MEMBER_DIR), Action::Update, detail, work);
    let step = Step::on(&host.name, SET_ASIDE).with(task);
    if History::of(context.cluster, context.live).strays.is_empty() {
        step
    } else {
        step.needs_all(CLIENTS)
    }
}
