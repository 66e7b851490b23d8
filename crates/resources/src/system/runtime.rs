//! Container runtimes. Each is a file of shell functions with the same names.

use host::sh;

use super::{Process, ShellCondition};
use crate::{Probe, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runtime {
    Docker,
    Containerd,
    Crio,
}

impl Runtime {
    pub fn socket(self) -> String {
        format!("unix:///run/{0}/{0}.sock", self.unit())
    }

    pub fn unit(self) -> &'static str {
        match self {
            Self::Docker => "docker",
            Self::Containerd => "containerd",
            Self::Crio => "crio",
        }
    }

    /// Waits for the runtime to answer, briefly: its unit reports ready only once it has loaded.
    pub fn serves(self) -> ShellCondition {
        ShellCondition::new(
            "the runtime to serve the kubelet",
            sh!("serves_kubelet").using(self.functions()),
        )
        .served_by(Process::Unit(self.unit().into()))
        .within(20)
    }

    pub(super) async fn newest_container(self, pod: &str, probe: &Probe) -> Result<Container> {
        // `stop_pod` lists there the containers that we ended ourselves.
        let stopped = format!("/run/install/stopped-{pod}");
        let list = sh!("pod_containers {0}; [ ! -e {1} ] || cat {1}", pod, stopped);
        let text = probe.read(&list.using(self.functions())).await?.text().into_owned();
        Ok(match Vec::from_iter(text.lines().next().unwrap_or_default().split(' '))[..] {
            [_, "running"] => Container::Running,
            [id, "exited", status] if !text.contains(&format!("{id} stopped")) => {
                Container::Exited { id: id.to_owned(), status: status.to_owned() }
            }
            _ => Container::None,
        })
    }

    pub(crate) fn functions(self) -> &'static str {
        match self {
            Self::Docker => include_str!("docker.bash"),
            Self::Containerd => include_str!("containerd.bash"),
            Self::Crio => include_str!("crio.bash"),
        }
    }
}

/// The newest container of a pod that has one container.
#[derive(Default, PartialEq, Eq)]
pub enum Container {
    #[default]
    None,
    Running,
    Exited {
        id: String,
        status: String,
    },
}
