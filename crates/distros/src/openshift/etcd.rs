//! An etcd member: the system's own package, a container under systemd, or a static pod.

use cluster::Host;
use engine::Resources;
use manifests::{
    Unit, formats,
    pod::{Access, HostPaths},
};
use resources::{
    Result,
    etcd::DATA_DIR,
    system::{Directory, File, Process, Service},
};
use serde_json::json;

use super::{OpenShift, PODS, pods::master::static_pod, runtime};
use crate::{
    Context, EtcdFlags,
    common::{dependent_api, etcd_key_files},
    etcd_user,
};

const CONTAINER: &str = "etcd_container";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RunAs {
    Package,
    Container,
    Pod,
}

impl RunAs {
    pub(super) fn of(distro: OpenShift, host: &Host) -> Self {
        match distro {
            OpenShift::Pods if host.roles.node => Self::Pod,
            _ if host.config.containers.is_some() => Self::Container,
            _ => Self::Package,
        }
    }

    /// The name of the member's unit or static pod.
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

fn variables(flags: &EtcdFlags) -> impl Iterator<Item = (String, &String)> {
    let name = |flag: &str| format!("ETCD_{}", flag.to_uppercase().replace('-', "_"));
    flags.iter().map(move |(flag, value)| (name(flag), value))
}

pub(super) fn file(flags: &EtcdFlags) -> File {
    File::new(PODS.etcd_settings, formats::environment(variables(flags))).of_variables()
}

pub(super) fn member(
    context: &Context,
    host: &Host,
    run_as: RunAs,
    flags: &EtcdFlags,
) -> Result<Resources> {
    let image = &context.cluster.config.software.etcd_image;

    let inputs = etcd_key_files(&PODS).into_iter().chain([PODS.etcd_settings.to_owned()]);
    let all = Resources::default()
        .with(Directory::new(DATA_DIR, 0o700).owner(etcd_user(run_as == RunAs::Package)))
        .with(file(flags))
        .with(File::new("/etc/profile.d/etcdctl.sh", include_str!("assets/etcdctl.sh")));
    Ok(match run_as {
        RunAs::Package => {
            all.with(Service::running("etcd").restart_on(inputs).without_waiting().disruptive())
        }
        RunAs::Container => {
            let unit = Unit::new(CONTAINER, "etcd", PODS.etcd_settings, ["etcd"])
                .in_container(image, &["--security-opt=label=disable"])
                .mounting(["/etc/etcd:ro", DATA_DIR])
                .passing(variables(flags).map(|(name, _)| name));
            all.with(unit.file()).with(unit.service().restart_on(inputs))
        }
        RunAs::Pod => {
            // No liveness probe: a member looks dead when its peers are, and no restart helps.
            let container = json!({
                "image": image,
                "workingDir": DATA_DIR,
                "command": ["/bin/sh", "-c", format!("set -a; . {}; exec etcd", PODS.etcd_settings)],
            });
            let paths = HostPaths(&[("/etc/etcd", Access::Read), (DATA_DIR, Access::Write)]);
            all.with(
                static_pod(context.cluster, host, "etcd", "etcd.yaml", container, &paths)?
                    .restart_on(inputs)
                    .needed_by_api(dependent_api(context, host)),
            )
        }
    })
}
