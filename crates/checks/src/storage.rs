//! Where a runtime keeps its images.

use cluster::{
    Cluster, DockerStorage, Host,
    variables::{DOCKER_STORAGE, MAX_OVERLAY, MAX_POOL_DATA, MAX_POOL_METADATA, Variable},
};
use host::{Space, Storage};
use resources::system::Runtime;

use crate::{Problem, Subject};

/// The kubelet's default for `imagefs.available`.
const EVICTION_PERCENT: f64 = 15.0;

pub(crate) fn folder(cluster: &Cluster, host: &Host) -> Option<&'static str> {
    Some(match distros::of(cluster).runtime(host)? {
        Runtime::Docker => "/var/lib/docker",
        Runtime::Containerd => "/var/lib/containerd",
        Runtime::Crio => "/var/lib/containers",
    })
}

/// Whether the runtime's images go to a file system that the host already has.
fn is_in_place(&Subject { cluster, host, seen }: &Subject) -> bool {
    let gets_a_disk =
        matches!(host.config.runtime.docker.storage, Some(DockerStorage::OverlayOn(_)))
            && seen.docker.is_none();
    folder(cluster, host).is_some() && !gets_a_disk
}

/// However many GB are free, a kubelet goes by the share of the disk that they make.
pub(crate) fn pressure(subject @ &Subject { host, seen, .. }: &Subject) -> Vec<Problem> {
    let (Storage { space, mount_point, .. }, docker) = (&seen.storage, seen.docker.as_ref());
    let is_judged = host.config.node.as_ref().is_some_and(|it| !it.sets_eviction())
        && is_in_place(subject)
        && docker.is_none_or(|it| it.driver != "devicemapper");
    let free = 100.0 - 100.0 * space.used / space.total;
    Problem::error(
        format!(
            "has {}% of {mount_point} free, and below {EVICTION_PERCENT}% the kubelet evicts pods and takes none",
            free.floor()
        ),
        "make room, set the kubelet's `eviction-hard`",
    )
    .only_if(is_judged && free < EVICTION_PERCENT)
}

pub(crate) fn docker_storage(subject @ &Subject { host, seen, .. }: &Subject) -> Vec<Problem> {
    let (limits, storage) = (&host.config.thresholds, &seen.storage);
    if !is_in_place(subject) {
        return Vec::new();
    }
    let anew = format!(
        "stop Docker, empty its folder, run `docker-storage-setup --reset` and set {DOCKER_STORAGE}=overlay2"
    );
    match &seen.docker {
        Some(docker) if docker.is_on_loopback => {
            vec![Problem::error(
                "keeps Docker's images on a loopback device, which is too slow and unsafe for a cluster",
                anew,
            )]
        }
        Some(docker) if docker.driver == "devicemapper" => {
            let problem = |(part, space, limit, variable): (_, Space, _, _)| {
                let space = Space { total: space.total + docker.reserve?, ..space };
                too_full(&format!("the {part} of Docker's pool"), space, limit, variable)
            };
            let data = ("data", docker.data, limits.pool_data_percent, &MAX_POOL_DATA);
            let metadata =
                ("metadata", docker.metadata, limits.pool_metadata_percent, &MAX_POOL_METADATA);
            [data, metadata].into_iter().filter_map(problem).collect()
        }
        Some(docker) if !docker.driver.starts_with("overlay") => {
            vec![Problem::error(
                format!(
                    "runs Docker with the storage driver {}, and overlay2 or devicemapper is needed",
                    docker.driver
                ),
                anew,
            )]
        }
        _ if storage.lacks_d_type => vec![Problem::error(
            format!(
                "would keep images on {}, an XFS without d_type, on which overlays lose files",
                storage.mount_point
            ),
            "mount a file system made with `mkfs.xfs -n ftype=1` at the runtime's folder",
        )],
        Some(_) => Vec::from_iter(too_full(
            &storage.mount_point,
            storage.space,
            limits.overlay_percent,
            &MAX_OVERLAY,
        )),
        None => Vec::new(),
    }
}

fn too_full(what: &str, space: Space, limit: f64, variable: &Variable<f64>) -> Option<Problem> {
    let percent = 100.0 * space.used / space.total;
    (percent > limit).then(|| {
        Problem::error(
            format!("has used {percent:.0}% of {what}, above the recommended {limit}%"),
            format!("make room, set {variable}"),
        )
    })
}
