//! The container runtime, and the resolver that it needs.

use cluster::Host;
use distros::{Context, PodHost};
use engine::Step;
use resources::Result;

use super::{
    FIREWALL, KERNEL, PACKAGES, RESOLVER, RUNTIME, SYSTEM,
    as_found::{Unseen, unless_adopted},
};

/// The resolver comes first, since a pod keeps the copy of resolv.conf that it started with.
pub(super) fn steps(context: &Context, host: &Host) -> Result<Vec<Step>> {
    let PodHost { resolver, runtime, defaults } = context.distro.pod_host(context, host)?;
    let mut steps = Vec::new();
    // Starting a firewall clears the rules that a runtime adds.
    let mut step =
        Step::on(&host.name, RUNTIME).needs(FIREWALL).needs(KERNEL).needs(SYSTEM).and(runtime);
    if !host.config.files.is_empty() {
        step = step.needs(addons::additions::files::STEP);
    }
    if let Some(resolver) = resolver {
        let resolver = Step::on(&host.name, RESOLVER).needs(PACKAGES).and(resolver);
        steps.push(unless_adopted(context, host, resolver, Unseen::default())?);
        step = step.needs(RESOLVER);
    }
    let proxies = context.cluster.proxy_environment(host).into_values();
    let secrets = &String::from_iter(proxies.filter(|url| url.contains('@')));
    let unseen = Unseen { secrets, defaults: &defaults, ..Unseen::default() };
    steps.push(unless_adopted(context, host, step, unseen)?);
    Ok(steps)
}
