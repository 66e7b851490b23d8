//! With Kubernetes' external cloud provider, a node takes pods once the operator's cloud controller
//! has initialised it.

use cluster::{Cloud, Host, variables::KUBELET_NAMES};
use distros::Context;
use engine::Step;
use pki::Name;
use resources::api::{ApiCondition, CsrApproval, items, none_of, text};

use super::{approver, csr_approval, path};

/// Has the node's `step` wait for that, and for the certificate that its kubelet asks for only then.
pub fn initialised(context: &Context, host: &Host, step: Step) -> Step {
    if !context.cluster.config.has_cloud_controller {
        return step;
    }
    let goal = "the cloud controller to initialise the node";
    let untainted = ApiCondition::new(goal, path(host), |node| {
        match items(&node["spec"]["taints"]).iter().any(|it| it["key"] == Cloud::UNINITIALIZED) {
            true => Err(format!(
                "it still has the taint {}; the controller's log says why",
                Cloud::UNINITIALIZED
            )),
            false => Ok(()),
        }
    });
    let serves = csr_approval(context, host).map(|it| CsrApproval { serves_later: false, ..it });
    // The controller's image is yet to be pulled.
    let step = addons::additions::before_ready(context, step).until(untainted.within(900));
    serves.into_iter().fold(step, Step::until).warns_unless(has_only_known_addresses(host))
}

/// A kubelet asks for every address of its Node, so with any other its renewal would be refused.
fn has_only_known_addresses(host: &Host) -> ApiCondition {
    let known = Vec::from_iter(approver::names(host).iter().map(|it| Name::parse(it)));
    ApiCondition::new("the node's addresses to be in the inventory", path(host), move |node| {
        let all = items(&node["status"]["addresses"]).iter().map(|it| text(it, "/address"));
        let what = format!(
            "its kubelet's certificate cannot be renewed until {KUBELET_NAMES} has what the cloud calls it"
        );
        none_of(all.filter(|it| !known.contains(&Name::parse(it))), &what)
    })
}
