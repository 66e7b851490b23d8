//! OpenShift's files in `/etc/sysconfig`, which show its deployment type and release.

use cluster::{Deployment, Host, Version};

use crate::Live;

/// The variables in those files that record what was installed.
pub const RELEASE: &str = "INSTALL_RELEASE";
pub const IMAGE_VERSION: &str = "IMAGE_VERSION";

/// The unit of an etcd member that runs in a container.
pub const ETCD_CONTAINER: &str = "/etc/systemd/system/etcd_container.service";

/// Each path with its deployment type. The RPMs ship some of these files too.
pub fn settings() -> impl Iterator<Item = (Deployment, String)> {
    [Deployment::Origin, Deployment::OpenshiftEnterprise].into_iter().flat_map(|edition| {
        ["node", "master-api"]
            .map(|name| (edition, format!("/etc/sysconfig/{}-{name}", edition.prefix())))
    })
}

pub fn recorded_release(settings: &[u8]) -> Option<Version> {
    recorded(settings, RELEASE)?.parse().ok()
}

/// The tag of a containerized host's images.
pub fn recorded_tag(settings: &[u8]) -> Option<String> {
    recorded(settings, IMAGE_VERSION)
}

impl Live {
    /// The tag of the node's image, on a containerized host.
    pub fn node_tag(&self, host: &Host) -> Option<String> {
        self.tag_of(host, "-node")
    }

    /// The tag of the master's image, on a containerized host.
    pub fn api_tag(&self, host: &Host) -> Option<String> {
        self.tag_of(host, "-master-api")
    }

    fn tag_of(&self, host: &Host, unit: &str) -> Option<String> {
        let mut paths = settings().map(|(_, path)| path).filter(|it| it.ends_with(unit));
        paths.find_map(|path| recorded_tag(self.file(host, &path)?))
    }
}

fn recorded(settings: &[u8], name: &str) -> Option<String> {
    let text = String::from_utf8_lossy(settings);
    text.lines().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
}
