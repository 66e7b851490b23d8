//! The waits for OpenShift SDN, other than those for its pods.

use cluster::{Cluster, Host, ports};
use engine::{Step, StepName};
use host::sh;
use resources::{api::ApiCondition, system::ShellCondition};

use super::PHASE;
use crate::nodes;

pub(super) const SUBNET: StepName = StepName::new(PHASE.name, "subnet");

/// Waits for each node's HostSubnet, since an SDN pod without one takes long to fail.
pub(super) fn steps(cluster: &Cluster) -> Vec<Step> {
    let step = |host: &Host| {
        let path = format!("/apis/network.openshift.io/v1/hostsubnets/{}", host.node_name);
        let given =
            ApiCondition::exists("the masters' SDN controller to give it a HostSubnet", path);
        Step::on(&host.name, SUBNET).needs(nodes::REGISTER).until(given)
    };
    cluster.nodes().map(step).collect()
}

/// A Node stays Ready for a while after its SDN has stopped, so the host is asked too.
pub fn serves() -> ShellCondition {
    let test = sh!(
        "test -e /etc/cni/net.d/80-openshift-network.conf || {{ echo 'it has not set up the bridge'; false; }}; \
         curl -fsS -m 4 --noproxy '*' -o /dev/null http://127.0.0.1:{}/healthz",
        ports::PROXY_HEALTH
    );
    ShellCondition::new("the SDN to serve", test)
}
