//! The cluster as it is installed, for commands that must not go by the inventory.

use cluster::Cluster;
use live::Live;
use resources::system::Runtime;

use crate::Refusal;

/// Gives each host the runtime and roles that it really has, whatever the inventory says. Refuses
/// hosts of another release or deployment type, whose files are in other places.
pub fn as_installed(spec: &Cluster, live: &Live) -> Result<Cluster, Refusal> {
    let ours = spec.hosts.iter().filter(|host| host.survey.managed);
    Refusal::unless_none(ours.filter_map(|host| checks::other_cluster(spec, host, live)))?;
    let (mut cluster, layout) = (spec.clone(), spec.layout());
    for host in &mut cluster.hosts {
        if let Some(runtime) = live.on(host).runtime {
            host.config.runtime.crio = runtime == Runtime::Crio;
        }
        let has_kubelet = live.file(host, layout.kubelet_config).is_some();
        host.roles.node |= has_kubelet && distros::of(spec).runtime(host).is_none();
        host.roles.etcd |=
            host.survey.has_etcd_data && host.survey.ca_files.contains_key(layout.etcd_ca);
    }
    Ok(cluster)
}
