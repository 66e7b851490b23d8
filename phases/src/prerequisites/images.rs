//! Pulls a host's images in the order of their use, so that etcd starts while the rest arrive.

use cluster::{Cluster, Host};
use distros::{Context, Images};
use engine::{Step, StepName};
use manifests::logins;
use resources::system::{Image, Runtime};

use super::{IMAGES, MASTER_IMAGES, NODE_IMAGES, RUNTIME};

pub(super) fn steps(context: &Context, host: &Host, runtime: Runtime) -> Vec<Step> {
    let (cluster, mut before) = (context.cluster, RUNTIME);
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

pub fn own_images(cluster: &Cluster, host: &Host) -> impl Iterator<Item = String> {
    by_step(cluster, host).flat_map(|(_, images)| images)
}

fn by_step(
    cluster: &Cluster,
    host: &Host,
) -> impl Iterator<Item = (StepName, Vec<String>)> + use<> {
    let (distro, roles) = (distros::of(cluster), host.roles);
    let Images { units: mut first, master, node, .. } = distro.software(cluster, host).images;
    let runs_etcd = roles.etcd && !distro.etcd_is_packaged(host);
    first.extend(runs_etcd.then(|| cluster.config.software.etcd_image.clone()));
    let has_pods = roles.master && cluster.layout().static_pods;
    [(IMAGES, first)]
        .into_iter()
        .chain(has_pods.then_some((MASTER_IMAGES, master)))
        .chain(roles.node.then_some((NODE_IMAGES, node)))
}
