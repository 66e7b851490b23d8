//! An etcd member: the system's own package, a container under systemd, or a static pod.

use cluster::Host;
use engine::Step;
use resources::{
    Result,
    etcd::DATA_DIR,
    system::{Directory, File, Process, Service},
};
use serde_json::json;

use super::{OpenShift, PODS, pods::master::static_pod, runtime, units::Unit};
use crate::{
    Install,
    etcd::key_files,
    formats,
    pod::{Access, HostPaths},
};

const CONTAINER: &str = "etcd_container";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Way {
    Package,
    Container,
    Pod,
}

impl Way {
    pub(super) fn of(plane: OpenShift, host: &Host) -> Self {
        match plane {
            OpenShift::Pods if host.roles.node => Self::Pod,
            _ if host.config.containers.is_some() => Self::Container,
            _ => Self::Package,
        }
    }

    /// Of its unit or its static pod.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Package => "etcd",
            Self::Container => CONTAINER,
            Self::Pod => "master-etcd",
        }
    }

    pub(super) fn process(self, host: &Host) -> Process {
        match self {
            Self::Package | Self::Container => Process::Unit(self.name().into()),
            Self::Pod => Process::Pod {
                runtime: runtime::of(host),
                name: format!("{}-{}", self.name(), host.node_name),
            },
        }
    }
}

fn variables(settings: &[(String, String)]) -> impl Iterator<Item = (String, &String)> {
    let name = |flag: &str| format!("ETCD_{}", flag.to_uppercase().replace('-', "_"));
    settings.iter().map(move |(flag, value)| (name(flag), value))
}

pub(super) fn file(settings: &[(String, String)]) -> File {
    File::new(PODS.etcd_settings, formats::environment(variables(settings))).of_variables()
}

pub(super) fn member(
    install: &Install,
    host: &Host,
    way: Way,
    settings: &[(String, String)],
    step: Step,
) -> Result<Step> {
    let image = &install.cluster.config.software.etcd_image;

    let inputs = key_files(&PODS).into_iter().chain([PODS.etcd_settings.to_owned()]);
    let step = step
        .with(Directory::new(DATA_DIR, 0o700).owner(crate::etcd::user(way == Way::Package)))
        .with(file(settings))
        .with(File::new("/etc/profile.d/etcdctl.sh", include_str!("assets/etcdctl.sh")));
    Ok(match way {
        Way::Package => {
            step.with(Service::running("etcd").restart_on(inputs).without_waiting().disruptive())
        }
        Way::Container => {
            let unit = Unit::new(CONTAINER, "etcd", PODS.etcd_settings, ["etcd"])
                .in_container(image, &["--security-opt=label=disable"])
                .mounting(["/etc/etcd:ro", DATA_DIR])
                .passing(variables(settings).map(|(name, _)| name));
            step.with(unit.file()).with(unit.service().restart_on(inputs))
        }
        Way::Pod => {
            // No liveness probe: a member looks dead when its peers are, and a restart would not help.
            let container = json!({
                "image": image,
                "workingDir": DATA_DIR,
                "command": ["/bin/sh", "-c", format!("set -a; . {}; exec etcd", PODS.etcd_settings)],
            });
            let paths = HostPaths(&[("/etc/etcd", Access::Read), (DATA_DIR, Access::Write)]);
            step.with(
                static_pod(install.cluster, host, "etcd", "etcd.yaml", container, &paths)?
                    .restart_on(inputs)
                    .needed_by_api(crate::etcd::dependent_api(install, host)),
            )
        }
    })
}
