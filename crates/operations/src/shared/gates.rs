//! What it means for each host to be healthy: for the gates of disruptive changes, and `status`.

use std::{collections::HashMap, sync::Arc};

use cluster::Cluster;
use engine::{Gates, HostGate, Lane, Quorum};
use live::{History, Live};
use phases::{etcd, load_balancer, network, nodes};
use resources::{Condition, Result};

pub fn gates(cluster: &Cluster, live: &Live) -> Result<Gates> {
    let history = History::of(cluster, live);
    let mut etcd = Quorum {
        name: "etcd",
        members: Vec::new(),
        needed: cluster.etcd_members().filter(|host| host.survey.has_etcd_data).count() / 2 + 1,
    };
    let mut api = Quorum { name: "the API", members: Vec::new(), needed: 1 };
    let mut hosts = HashMap::new();
    for host in &cluster.hosts {
        let mut health: Vec<Arc<dyn Condition>> = Vec::new();
        if let Some(runtime) = distros::of(cluster).runtime(host) {
            health.push(Arc::new(runtime.serves()));
        }
        if host.roles.node {
            health.push(Arc::new(nodes::kubelet_serves(cluster, host)));
        }
        if host.roles.etcd {
            let healthy = Arc::new(etcd::healthy(cluster, host));
            // A member that has yet to join does not count towards the quorum.
            if history.is_held_by(host) {
                etcd.members.push((host.name.clone(), healthy.clone()));
            }
            health.push(healthy);
        }
        if host.roles.master {
            for server in distros::of(cluster).servers(cluster, live, host)? {
                let healthy = Arc::new(server.healthy);
                if server.role == distros::Role::Api {
                    api.members.push((host.name.clone(), healthy.clone()));
                }
                health.push(healthy);
            }
        }
        if host.roles.node {
            health.push(Arc::new(network::node_ready(cluster, host)));
            if cluster.config.network.sdn.is_some() && cluster.layout().static_pods {
                health.push(Arc::new(network::sdn::serves()));
            }
        }
        if host.roles.master && cluster.layout().static_pods {
            health.push(Arc::new(nodes::approver::runs()));
        }
        if host.roles.balancer {
            health.push(Arc::new(load_balancer::forwards(cluster)));
        }
        if host.survey.virtual_address.is_some() && cluster.may_hold_address(host) {
            health.push(Arc::new(load_balancer::virtual_address::runs()));
        }
        let lane = if host.roles.is_control_plane() { Lane::ControlPlane } else { Lane::Nodes };
        let reachable =
            host.roles.master.then(|| Arc::new(nodes::reaches_api(cluster).within(20)) as _);
        hosts.insert(host.name.clone(), HostGate { lane, health, reachable });
    }
    Ok(Gates::new(hosts, vec![etcd, api]))
}
