//! The masters' way to the catalog's API. While requests for it hang, OpenShift admits no pod.

use cluster::Host;
use distros::Context;
use engine::{Step, StepName};
use host::{Words, sh};
use resources::system::{Command, ShellCondition};

use super::GROUP;
use crate::SERVICE_CATALOG;

pub(super) const CONNECTED: StepName = StepName::new(SERVICE_CATALOG, "connected");
pub(crate) const SERVED: StepName = StepName::new(SERVICE_CATALOG, "served");

/// The catalog's URL at a master, and what curl needs to trust it.
fn at(Context { cluster, .. }: &Context, master: &Host) -> (String, [&'static str; 2]) {
    let url = format!("{}/apis/{GROUP}/v1beta1", cluster.url_at(master.ip));
    (url, ["--cacert", cluster.layout().node_ca])
}

/// A master may report the catalog's API as available well before it proxies requests to it. The
/// controller manager exits if it starts in that gap.
pub(super) fn served(context: &Context, master: &Host) -> Step {
    let (url, trust) = at(context, master);
    let goal = "the catalog's API to answer here";
    let answers = ShellCondition::answers(goal, &url, &trust, "clusterservicebrokers");
    Step::on(&master.name, SERVED).with(reconnected(context, master)).until(answers)
}

/// For after whatever may have cut off a pod of the catalog's, and before pods are needed.
pub fn reconnections(context: &Context) -> Vec<Step> {
    let Context { cluster, live, .. } = context;
    let may_run = cluster.config.hosted.catalog.on().is_some() && live.has_api(cluster);
    let step = |it: &Host| Step::on(&it.name, CONNECTED).with(reconnected(context, it));
    cluster.masters().filter(|_| may_run).map(step).collect()
}

/// A pod that loses its network, as when Open vSwitch restarts, closes no connection. The API then
/// goes on sending every request for the catalog to that pod, for a quarter of an hour or longer.
fn reconnected(context: &Context, master: &Host) -> Command {
    const CONNECTIONS: &str = include_str!("connections.bash");
    let (url, trust) = at(context, master);
    let services = context.cluster.config.network.services.to_string();
    // An idle connection shows no fault until a request is sent on it.
    let is_sound = sh!(
        r#"curl -fs -m 4 --noproxy '*' {} {} >/dev/null || [ -z "$(unanswered {})" ]"#,
        Words(&trust),
        url,
        &services
    );
    let reset = sh!("reset_unanswered {}", &services).using(CONNECTIONS);
    Command::new("connection to the catalog's pod", is_sound.using(CONNECTIONS), reset)
        .assumed_done()
}
