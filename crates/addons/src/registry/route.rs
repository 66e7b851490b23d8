//! Waits until a push would reach the registry. Traefik learns of a ready pod seconds after the API.

use cluster::{Product, Registry};
use distros::Context;
use engine::{Step, StepName};
use host::sh;
use resources::system::ShellCondition;

use super::REGISTRY;
use crate::{HOSTED, shared::component::with_network};

const ROUTE: StepName = StepName::new(HOSTED, "registry route");
/// The routers all watch the same objects, so a few stand for the rest.
const ASKED: usize = 10;

pub(super) fn steps(context: &Context, registry: &Registry) -> Vec<Step> {
    let config = &context.cluster.config;
    let is_routed = config.release.product == Product::Kubernetes && registry.pods.replicas > 0;
    let Some(router) = config.hosted.routers.first().filter(|_| is_routed) else {
        return Vec::new();
    };
    let Some(port) = router.ports.get(1) else { return Vec::new() };
    // A node of the router's selector need not have a router, so only a 503 is waited out.
    let test = sh!(
        r#"code=$(curl -sk -m 4 --noproxy '*' -o /dev/null -w '%{{http_code}}' -H {} {}) || true; echo "it answers $code"; [ "$code" != 503 ]"#,
        format!("Host: {}", registry.host),
        format!("https://127.0.0.1:{port}/v2/")
    );
    let routes = ShellCondition::new("the router to reach the registry", test);
    let nodes = context.cluster.nodes().filter(|it| router.pods.placement.nodes.contains(&it.name));
    let step = |node: &cluster::Host| {
        with_network(context, Step::on(&node.name, ROUTE).needs_all(REGISTRY.step))
            .until(routes.clone())
    };
    nodes.take(ASKED).map(step).collect()
}
