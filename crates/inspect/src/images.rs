//! `images`: all that an inventory needs, for mirroring.

use std::collections::BTreeSet;

use operations::desired;
use resources::{Result, api::items};
use runner::Prepared;

pub fn images(Prepared { spec, operation, .. }: &Prepared) -> Result<BTreeSet<String>> {
    let mut images = BTreeSet::new();
    for host in &spec.hosts {
        images.extend(desired::images(spec, host).map(|(_, image)| image));
        images.extend(distros::of(spec).software(spec, host).images.on_demand);
    }
    images.extend(spec.config.additions.all().flat_map(|it| it.images()).map(str::to_owned));
    for step in operation.steps() {
        for workload in addons::workloads(step)? {
            let pod = &workload.desired()["spec"]["template"]["spec"];
            let containers = items(&pod["containers"]).iter().chain(items(&pod["initContainers"]));
            images.extend(containers.filter_map(|it| it["image"].as_str()).map(str::to_owned));
        }
    }
    Ok(images)
}
