//! Pulls a host's images in the order of their use, so that etcd starts while the rest arrive.

use cluster::{Cluster, Host};
use distros::Images;
use engine::{Step, StepName};
use manifests::logins;
use resources::system::Image;

use super::{IMAGES, MASTER_IMAGES, NODE_IMAGES, RUNTIME};

pub(super) fn steps(cluster: &Cluster, host: &Host) -> Vec<Step> {
    let mut before = RUNTIME;
    let pull = |(name, images): (StepName, Vec<String>)| {
        Step::on(&host.name, name)
            .needs(std::mem::replace(&mut before, name))
            .with_all(logins::file(cluster).filter(|_| name == IMAGES))
            .with_all(images.into_iter().filter_map(|it| image(cluster, host, it)))
    };
    by_step(cluster, host).map(pull).collect()
}

/// `None` on a host without a runtime.
pub fn image(cluster: &Cluster, host: &Host, reference: String) -> Option<Image> {
    let runtime = distros::of(cluster).runtime(host)?;
    Some(Image { runtime, logins: logins::for_image(cluster, host, &reference), reference })
}

pub fn pulls(step: StepName) -> bool {
    [IMAGES, MASTER_IMAGES, NODE_IMAGES].contains(&step)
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
