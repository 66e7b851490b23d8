//! Takes off a host what install and the cluster's servers have put there.

use cluster::{Cluster, Host};
use engine::{Step, StepName};
use resources::{etcd::DATA_DIR, system::Footprint};

use crate::{
    network::routed,
    plane::{self, ROOT_KUBECONFIG},
    prerequisites::FIREWALL_SERVICE,
};

const PHASE: &str = "uninstall";
const STOP: StepName = StepName::new(PHASE, "stop");
const ERASE: StepName = StepName::new(PHASE, "erase");

pub fn steps(cluster: &Cluster) -> Vec<Step> {
    cluster
        .hosts
        .iter()
        .filter(|host| host.survey.managed)
        .flat_map(|host| of_host(cluster, host))
        .collect()
}

pub(crate) fn of_host(cluster: &Cluster, host: &Host) -> [Step; 2] {
    let [running, stored] = footprint(cluster, host).removal();
    [
        Step::on(&host.name, STOP).with_all(running),
        // An NFS server outlasts the pods that have mounted from it.
        Step::on(&host.name, ERASE).needs(STOP).follows(STOP).with_all(stored),
    ]
}

fn footprint(cluster: &Cluster, host: &Host) -> Footprint {
    let (plane, roles) = (plane::of(cluster), host.roles);
    let mut it = plane.footprint(cluster, host);
    it.keeps_images = host.config.runtime.keeps_images;
    if it.runtime.is_some() {
        it.data.extend(["/var/lib/cni", "/var/log/pods", "/var/log/containers"]);
        it.links.push("cni0".into());
    }
    it.data.extend(roles.node.then_some(cluster::Stateful::ROOT));
    it.data.extend(roles.etcd.then_some(DATA_DIR));
    it.other_units.extend([routed::SERVICE, FIREWALL_SERVICE]);
    it.other_units.extend(roles.balancer.then_some("haproxy"));
    it.settings.extend(roles.master.then(|| ROOT_KUBECONFIG.into()));
    it.settings.extend(roles.node.then(|| routed::plugins_path(cluster).into()));
    // Without a ledger, only the release's own packages are known to be the cluster's.
    let packages = plane
        .packages(cluster, host)
        .into_iter()
        .filter(|it| it.version().is_some() && it.name() != "docker");
    it.packages.extend(packages.map(|it| it.name().to_owned()));
    it
}
