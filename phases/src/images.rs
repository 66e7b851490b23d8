//! Every image that an inventory needs, for mirroring.

use std::collections::BTreeSet;

use cluster::Product;
use resources::{Artifact, Result, api::items};

use crate::{Install, prerequisites::needed_images};

impl Install<'_> {
    pub fn images(&self) -> Result<BTreeSet<String>> {
        let (cluster, config) = (self.cluster, &self.cluster.config);
        let of_hosts = cluster.hosts.iter().flat_map(|host| needed_images(cluster, host));
        let mut images: BTreeSet<_> = of_hosts.map(|(_, image)| image).collect();
        for step in self.steps()? {
            for resource in step.resources() {
                let Some(Artifact::Object(object)) = resource.artifact()? else { continue };
                let pod = &object["spec"]["template"]["spec"];
                let containers =
                    items(&pod["containers"]).iter().chain(items(&pod["initContainers"]));
                images.extend(containers.filter_map(|it| it["image"].as_str()).map(str::to_owned));
            }
        }
        if config.release.product == Product::OpenShift {
            // The controllers run these for users' deployments, builds and released volumes.
            let source_builder = config.release.units().map(|_| "sti-builder");
            let names =
                ["deployer", "docker-builder", "recycler"].into_iter().chain(source_builder);
            images.extend(names.map(|name| config.software.image(name)));
        }
        Ok(images)
    }
}
