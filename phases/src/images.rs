//! The images that an inventory needs, for checking and for mirroring.

use std::collections::BTreeSet;

use cluster::{Cluster, Host, Pods, Product};
use resources::{Artifact, Result, api::items};

use crate::{Install, hosted, prerequisites, service_catalog, web_console};

impl Install<'_> {
    pub fn images(&self) -> Result<BTreeSet<String>> {
        let (cluster, config) = (self.cluster, &self.cluster.config);
        let of_hosts = cluster.hosts.iter().flat_map(|host| needed(cluster, host));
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

/// Each with the phase that needs it. A component's is asked for on the first of its nodes.
pub(crate) fn needed(cluster: &Cluster, host: &Host) -> Vec<(&'static str, String)> {
    let (config, wanted) = (&cluster.config, &cluster.config.hosted);
    let routers = wanted.routers.iter().map(|router| Some(&router.pods));
    let of_hosted = routers
        .chain([wanted.registry.as_ref().map(|it| &it.pods), wanted.consoles.registry.as_ref()]);
    let consoles = [
        wanted.consoles.web.as_ref().map(|it| &it.pods),
        wanted.consoles.cluster.as_ref().map(|it| &it.pods),
    ];
    let catalog = [
        wanted.catalog.on().map(|it| &it.pods),
        wanted.template_broker.on().map(|it| &it.pods),
        wanted.ansible_broker.on().map(|it| &it.pods),
    ];
    let components = (of_hosted.map(|pods| (hosted::PHASE.name, pods)))
        .chain(consoles.map(|pods| (web_console::PHASE.name, pods)))
        .chain(catalog.map(|pods| (service_catalog::PHASE.name, pods)));
    let is_here =
        |pods: &&Pods| pods.replicas > 0 && pods.placement.nodes.first() == Some(&host.name);
    let mut all: Vec<_> = components
        .filter_map(|(phase, pods)| Some((phase, pods.filter(is_here)?.image.clone())))
        .collect();
    if config.release.product == Product::OpenShift
        && all.iter().any(|(phase, _)| *phase == hosted::PHASE.name)
    {
        all.push((hosted::PHASE.name, config.software.image("deployer")));
    }
    all.extend(prerequisites::own_images(cluster, host).map(|it| (prerequisites::PHASE.name, it)));
    all
}
