//! Takes off a host what install and the cluster's servers have put there.

use cluster::{Cluster, Host, PodNetwork};
use distros::ROOT_KUBECONFIG;
use engine::{Step, StepName};
use phases::{load_balancer::virtual_address, network::routed, prerequisites::FIREWALL_SERVICE};
use resources::{etcd::DATA_DIR, system::Footprint};

const PHASE: &str = "uninstall";
const STOP: StepName = StepName::new(PHASE, "stop");
const ERASE: StepName = StepName::new(PHASE, "erase");

const ERASE_MASTER: StepName = StepName::new(PHASE, "erase master");

/// The masters are erased last. Their CA proves which cluster the other hosts belong to, which a
/// run needs if it continues an interrupted one.
pub fn steps(cluster: &Cluster) -> Vec<Step> {
    let has_others = cluster.hosts.len() > 1;
    let ours = || cluster.hosts.iter().filter(|host| host.survey.managed);
    let others = || ours().filter(|host| !host.roles.master).map(|host| &host.name);
    let steps = |host: &Host| match host.roles.master && has_others {
        true => {
            let [stop, erase] = in_two_steps(cluster, host, ERASE_MASTER);
            [stop, erase.needs_on(others(), ERASE)]
        }
        false => in_two_steps(cluster, host, ERASE),
    };
    ours().flat_map(steps).collect()
}

fn in_two_steps(cluster: &Cluster, host: &Host, erase: StepName) -> [Step; 2] {
    let [running, live] = footprint(cluster, host).removal();
    [
        Step::on(&host.name, STOP).with_all(running),
        // Every host stops its pods first, so that none has a mount from an erased NFS server.
        Step::on(&host.name, erase).needs(STOP).follows(STOP).with_all(live),
    ]
}

fn footprint(cluster: &Cluster, host: &Host) -> Footprint {
    let (distro, roles) = (distros::of(cluster), host.roles);
    let mut it = distro.footprint(cluster, host);
    it.keeps_images = host.config.runtime.keeps_images;
    if it.runtime.is_some() {
        it.data.extend(["/var/lib/cni", "/var/log/pods", "/var/log/containers"]);
        it.links.extend(["cni0", routed::TUNNEL].map(str::to_owned));
    }
    it.data.extend(roles.node.then_some(cluster::Stateful::ROOT));
    it.data.extend(roles.etcd.then_some(DATA_DIR));
    // While it runs, it puts back the routes that are taken away.
    it.units.push(routed::SERVICE.into());
    it.units.extend(host.survey.virtual_address.map(|_| virtual_address::SERVICE.into()));
    it.units.extend(addons::on_host(cluster, host).units);
    it.other_units.push(FIREWALL_SERVICE);
    it.other_units.extend(cluster.runs_haproxy(host).then_some("haproxy"));
    it.settings.extend(roles.master.then(|| ROOT_KUBECONFIG.into()));
    let networks = [PodNetwork::Routed, PodNetwork::Vxlan].into_iter().filter(|_| roles.node);
    it.settings.extend(networks.map(|it| it.cni_file(cluster.config.release)));
    // Without a ledger of what we added, only the release's own packages are known to be ours.
    let mut packages = distro.software(cluster, host).packages;
    packages.retain(|it| it.version().is_some() && it.name() != "docker");
    it.packages.extend(packages.iter().map(|it| it.name().to_owned()));
    it
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_network_is_found_under_the_releases_and_the_inventorys_names() {
        let footprint = |vars: &str| {
            let vars = format!("deployment_type=origin\n{vars}");
            let cluster = fixtures::cluster("[masters]\nm\n[nodes]\nm", &vars);
            super::footprint(&cluster, &cluster.hosts[0])
        };
        let old = footprint("openshift_release=3.6\ninstall_pod_network=routed");
        assert!(old.units.contains(&"install-routes".into()), "it stops before its routes go");
        assert!(old.settings.contains(&"/etc/cni/net.d/10-routed.conf".into()));
        let sdn = footprint("openshift_release=3.11\nopenshift_sdn_vxlan_port=4889");
        assert!(sdn.links.contains(&"vxlan_sys_4889".into()), "{:?}", sdn.links);
    }
}
