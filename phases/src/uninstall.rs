//! Takes off a host what install and the cluster's servers have put there.

use cluster::{Cluster, Finding, Host};
use engine::{Step, StepName};
use resources::{
    etcd::DATA_DIR,
    system::{Footprint, Runtime},
};

use crate::{
    Stored, initialize,
    network::routed,
    plane::{self, ROOT_KUBECONFIG},
    prerequisites::FIREWALL_SERVICE,
};

const PHASE: &str = "uninstall";
const STOP: StepName = StepName::new(PHASE, "stop");
const ERASE: StepName = StepName::new(PHASE, "erase");

const ERASE_MASTER: StepName = StepName::new(PHASE, "erase master");

/// Gives each host the runtime and the roles that it has, whichever the inventory asks for. Hosts
/// of another release or edition, whose files are elsewhere, are refused.
pub fn as_installed(cluster: &mut Cluster, stored: &Stored) -> Vec<Finding> {
    let plane = plane::of(cluster);
    let other =
        |host: &Host| Some(initialize::other_cluster(cluster, plane, host, stored)?.on(&host.name));
    let refusals = cluster.hosts.iter().filter(|it| it.survey.managed).filter_map(other).collect();
    let layout = plane.layout();
    for host in &mut cluster.hosts {
        if let Some(config) = stored.get(host, layout.kubelet_config) {
            let runtime = plane.installed_runtime(config);
            host.config.runtime.crio =
                runtime.map_or(host.config.runtime.crio, |it| it == Runtime::Crio);
            host.roles.node |= plane.runtime(host).is_none();
        }
        host.roles.etcd |=
            host.survey.has_etcd_data && host.survey.allegiance.contains_key(layout.etcd_ca);
    }
    refusals
}

/// The masters go last. Until then their CA proves whose the other hosts are, so that a run which
/// was cut short can be repeated.
pub fn steps(cluster: &Cluster) -> Vec<Step> {
    let ours = || cluster.hosts.iter().filter(|host| host.survey.managed);
    let others = || ours().filter(|host| !host.roles.master).map(|host| &host.name);
    let steps = |host: &Host| match host.roles.master {
        true => {
            let [stop, erase] = in_two_steps(cluster, host, ERASE_MASTER);
            [stop, erase.needs_on(others(), ERASE)]
        }
        false => of_host(cluster, host),
    };
    ours().flat_map(steps).collect()
}

pub(crate) fn of_host(cluster: &Cluster, host: &Host) -> [Step; 2] {
    in_two_steps(cluster, host, ERASE)
}

fn in_two_steps(cluster: &Cluster, host: &Host, erase: StepName) -> [Step; 2] {
    let [running, stored] = footprint(cluster, host).removal();
    [
        Step::on(&host.name, STOP).with_all(running),
        // An NFS server outlasts the pods that have mounted from it.
        Step::on(&host.name, erase).needs(STOP).follows(STOP).with_all(stored),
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

#[cfg(test)]
mod tests {
    #[test]
    fn the_network_is_found_under_the_releases_and_the_inventorys_names() {
        let footprint = |vars: &str| {
            let vars = format!("deployment_type=origin\n{vars}");
            let cluster = crate::tests::cluster("[masters]\nm\n[nodes]\nm", &vars);
            super::footprint(&cluster, &cluster.hosts[0])
        };
        let old = footprint("openshift_release=3.6\ninstall_pod_network=routed");
        assert!(old.settings.contains(&"/etc/cni/net.d/10-routed.conf".into()));
        let sdn = footprint("openshift_release=3.11\nopenshift_sdn_vxlan_port=4889");
        assert!(sdn.links.contains(&"vxlan_sys_4889".into()), "{:?}", sdn.links);
    }
}
