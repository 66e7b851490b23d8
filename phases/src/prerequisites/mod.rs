//! Makes each host ready on its own, without waiting for any other.

mod as_found;
mod cloud;
mod firewall;
mod images;
mod kernel;
mod packages;
mod runtime;
mod storage_clients;
mod subscription;
mod system;

use addons::additions::files;
pub use addons::base::PACKAGES;
pub use cloud::CLOUD;
use cluster::{Cluster, Host};
use distros::Context;
use engine::{Step, StepName, Steps};
pub use firewall::{SERVICE as FIREWALL_SERVICE, forwarding_steps};
pub use images::{image, own_images, pulls};
pub use packages::{download, to_check, upgraded};
use resources::{Result, system::Runtime};

use crate::Phase;

pub const PHASE: Phase = Phase {
    name: "prerequisites",
    about: "Repositories, packages, firewall, container runtime and images",
    steps,
};

pub const FIREWALL: StepName = StepName::new(PHASE.name, "firewall");
/// Steps that set SELinux booleans run after this one, since the policy allows only one writer.
pub const SYSTEM: StepName = StepName::new(PHASE.name, "system");
const KERNEL: StepName = StepName::new(PHASE.name, "kernel");
const RESOLVER: StepName = StepName::new(PHASE.name, "resolver");
pub const RUNTIME: StepName = StepName::new(PHASE.name, "runtime");
pub const IMAGES: StepName = StepName::new(PHASE.name, "images");
pub const MASTER_IMAGES: StepName = StepName::new(PHASE.name, "master images");
pub const NODE_IMAGES: StepName = StepName::new(PHASE.name, "node images");

/// The files of a host that this phase reads from `Live`.
pub fn paths(cluster: &Cluster, host: &Host) -> impl Iterator<Item = String> {
    let has_docker = distros::of(cluster).runtime(host) == Some(Runtime::Docker)
        || host.config.runtime.builds_with_docker;
    let docker = distros::DOCKER_SETTINGS.into_iter().filter(move |_| has_docker);
    as_found::mark_paths(host)
        .chain([firewall::SSH_PORT.path(), files::RECORD.path()])
        .chain(docker.map(str::to_owned))
}

fn steps(context: &Context) -> Result<Vec<Step>> {
    let (mut steps, forwarding) = (Steps::default(), firewall::forwarding(context.cluster));
    for host in &context.cluster.hosts {
        steps.extend(addons::first_on(context, host, packages::step(context, host)));
        steps.push(firewall::step(context, host, &forwarding)?);
        steps.push(system::step(context, host));
        steps.extend(cloud::step(context, host));
        steps.extend(files::step(context, host));
        if context.distro.runtime(host).is_none() {
            continue;
        }
        steps.push(kernel::step(context, host));
        steps.extend(runtime::steps(context, host)?);
        steps.extend(images::steps(context.cluster, host));
    }
    Ok(steps.into())
}
