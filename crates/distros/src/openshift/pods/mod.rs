//! 3.10 and 3.11: the control plane in static pods, and node groups with TLS bootstrapping.

pub(super) mod master;
pub(super) mod node;
pub(super) mod node_groups;
mod proxy;
mod sdn;

use cluster::{Cluster, PodNetwork};
use resources::Result;

use super::{NODE, PODS};
use crate::{Context, Services};

const MANIFESTS: &str = "/etc/origin/node/pods";

pub(super) fn services(context: &Context) -> Result<Services> {
    match context.cluster.config.network.mode {
        PodNetwork::Sdn => sdn::services(context),
        PodNetwork::Routed | PodNetwork::Vxlan | PodNetwork::None => proxy::services(context),
    }
}

/// Fills in the node unit's name in `asset`, which differs between OKD and Enterprise.
fn for_edition(cluster: &Cluster, asset: &str) -> String {
    asset.replace("NODE_UNIT", cluster.config.release.deployment.node_package())
}
