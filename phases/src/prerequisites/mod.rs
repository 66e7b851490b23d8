//! Makes each host ready on its own, without waiting for any other.

mod availability;
mod docker;
mod excluders;
mod firewall;
mod images;
mod kernel;
pub(crate) mod old_crio;
mod packages;
mod pullable;
mod runtime;
mod subscription;
mod system;

pub use availability::{Availability, CHECK as PACKAGE_CHECK};
use engine::{Step, StepName, Steps};
pub(crate) use firewall::{SERVICE as FIREWALL_SERVICE, forwarding_steps};
pub(crate) use images::of_own_servers as own_images;
pub use kernel::installs_kernel_modules;
pub use packages::REPOSITORIES;
pub use pullable::{CHECK as IMAGE_CHECK, unpullable};
use resources::Result;

pub(crate) use runtime::containerd_hosts;

use crate::{Install, Phase, hosted::local};

pub(crate) const PHASE: Phase = Phase {
    name: "prerequisites",
    about: "Repositories, packages, firewall, container runtime and images",
    steps,
};

pub const PACKAGES: StepName = StepName::new(PHASE.name, "packages");
pub(crate) const FIREWALL: StepName = StepName::new(PHASE.name, "firewall");
/// Steps that set SELinux's booleans follow it, since the policy has one writer at a time.
pub(crate) const SYSTEM: StepName = StepName::new(PHASE.name, "system");
const KERNEL: StepName = StepName::new(PHASE.name, "kernel");
const RESOLVER: StepName = StepName::new(PHASE.name, "resolver");
const RUNTIME: StepName = StepName::new(PHASE.name, "runtime");
pub(crate) const IMAGES: StepName = StepName::new(PHASE.name, "images");
pub(crate) const MASTER_IMAGES: StepName = StepName::new(PHASE.name, "master images");
pub(crate) const NODE_IMAGES: StepName = StepName::new(PHASE.name, "node images");

/// On an inherited host, doing these our way would restart its pods or cut them off.
pub(crate) const LEFT_AS_FOUND: [StepName; 3] = [FIREWALL, RESOLVER, RUNTIME];

fn steps(install: &Install) -> Result<Vec<Step>> {
    let (mut steps, forwarding) = (Steps::default(), firewall::forwarding(install.cluster));
    for host in &install.cluster.hosts {
        steps.extend(local::first_on(install, host, packages::step(install, host)));
        steps.push(firewall::step(install, host, &forwarding)?);
        steps.push(system::step(install, host));
        let Some(runtime) = install.plane.runtime(host) else { continue };
        steps.push(kernel::step(install, host));
        steps.extend(runtime::steps(install, host, runtime)?);
        steps.extend(images::steps(install, host, runtime));
    }
    Ok(steps.into())
}
