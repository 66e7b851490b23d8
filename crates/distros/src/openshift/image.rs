//! A tag can name any image, so an image of OpenShift is asked for its release before it is run.

use cluster::Cluster;
use host::sh;
use resources::system::{Command, STATE_DIR};

/// Where a containerized master keeps its copy of the client.
pub(super) const CLIENT: &str = "/usr/local/bin/oc";

/// Verifies that `image` is of the cluster's release. With `client`, also copies out its `oc`.
pub(super) fn of_release(cluster: &Cluster, image: &str, client: bool) -> Command {
    let (records, release) = (format!("{STATE_DIR}/verified"), cluster.config.release.version());
    let client = if client { CLIENT } else { "" };
    let call = |function| {
        sh!("{} {} {} {} {}", function, image, release, records, client)
            .using(include_str!("assets/image.bash"))
    };
    Command::new(format!("{image} is of release {release}"), call("is_verified"), call("verify"))
}
