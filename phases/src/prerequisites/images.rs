//! Pulls a host's images in the order of their use, so that etcd starts while the rest arrive.

use cluster::{Cluster, Host};
use engine::{Step, StepName};
use resources::system::{Image, Runtime};

use super::{IMAGES, MASTER_IMAGES, NODE_IMAGES, RUNTIME};
use crate::{Install, logins, plane};

pub(super) fn steps(install: &Install, host: &Host, runtime: Runtime) -> Vec<Step> {
    let (cluster, mut before) = (install.cluster, RUNTIME);
    let pull = |(name, images): (StepName, Vec<String>)| {
        let image = |reference: String| Image {
            runtime,
            logins: logins::for_image(cluster, &reference),
            reference,
        };
        Step::on(&host.name, name)
            .needs(std::mem::replace(&mut before, name))
            .with_all(logins::file(cluster).filter(|_| name == IMAGES))
            .with_all(images.into_iter().map(image))
    };
    by_step(cluster, host).map(pull).collect()
}

pub(crate) fn of_own_servers(cluster: &Cluster, host: &Host) -> impl Iterator<Item = String> {
    by_step(cluster, host).flat_map(|(_, images)| images)
}

fn by_step(
    cluster: &Cluster,
    host: &Host,
) -> impl Iterator<Item = (StepName, Vec<String>)> + use<> {
    let (plane, roles) = (plane::of(cluster), host.roles);
    let mut first = plane.server_images(cluster, host);
    let runs_etcd = roles.etcd && !plane.etcd_is_packaged(host);
    first.extend(runs_etcd.then(|| cluster.config.software.etcd_image.clone()));
    let has_pods = roles.master && plane.layout().static_pods;
    [(IMAGES, first)]
        .into_iter()
        .chain(has_pods.then(|| (MASTER_IMAGES, plane.master_images(cluster))))
        .chain(roles.node.then(|| (NODE_IMAGES, plane.node_images(cluster))))
}
