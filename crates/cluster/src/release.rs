//! The table of releases. What differs between them is data here, or a control-plane module.

use std::{fmt, ops::RangeInclusive, str::FromStr};

use host::Os;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Product {
    Origin,
    Kubernetes,
}

/// The ways to run a control plane, each a module of `phases`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ControlPlane {
    OpenShiftStaticPods,
    Upstream(Upstream),
}

/// What goes with a minor release of Kubernetes. Images are tags in its repository.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Upstream {
    /// Installed when the inventory names no patch release.
    pub patch: u32,
    pub pause: &'static str,
    pub coredns: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Distribution {
    #[strum(to_string = "RHEL or CentOS")]
    EnterpriseLinux,
    Fedora,
}

impl Distribution {
    pub fn of(os: &Os) -> Option<Self> {
        match os.id.as_str() {
            "fedora" => Some(Self::Fedora),
            "rhel" | "centos" | "ol" => Some(Self::EnterpriseLinux),
            _ => os.like.iter().any(|like| like == "rhel").then_some(Self::EnterpriseLinux),
        }
    }
}

/// What a role should have: GiB of memory, and GB free under `/var`.
#[derive(Clone, Copy, Debug)]
pub struct Needs {
    pub memory_gib: f64,
    pub var_gb: f64,
}

#[derive(Debug)]
pub struct Release {
    pub product: Product,
    pub minor: (u32, u32),
    pub control_plane: ControlPlane,
    pub systems: &'static [(Distribution, RangeInclusive<u32>)],
    pub runs_on_cgroup_v2: bool,
    /// The package that holds the kubelet, whose version is the installed release.
    pub node_package: &'static str,
    pub image_format: &'static str,
    pub etcd_image: &'static str,
    pub api_port: u16,
    pub master: Needs,
    pub node: Needs,
    pub etcd: Needs,
}

/// Oldest first within a product.
pub const RELEASES: &[Release] = &[
    Release {
        product: Product::Origin,
        minor: (3, 11),
        control_plane: ControlPlane::OpenShiftStaticPods,
        systems: &[(Distribution::EnterpriseLinux, 7..=7), (Distribution::Fedora, 28..=30)],
        runs_on_cgroup_v2: false,
        node_package: "origin-node",
        image_format: "quay.io/openshift/origin-${component}:${version}",
        etcd_image: "quay.io/coreos/etcd:v3.2.32",
        api_port: 8443,
        master: Needs { memory_gib: 16.0, var_gb: 40.0 },
        node: Needs { memory_gib: 8.0, var_gb: 15.0 },
        etcd: Needs { memory_gib: 8.0, var_gb: 20.0 },
    },
    kubernetes(
        34,
        "registry.k8s.io/etcd:3.6.5-0",
        Upstream { patch: 3, pause: "3.10.1", coredns: "v1.12.1" },
    ),
    kubernetes(
        35,
        "registry.k8s.io/etcd:3.6.6-0",
        Upstream { patch: 8, pause: "3.10.1", coredns: "v1.13.1" },
    ),
    kubernetes(
        36,
        "registry.k8s.io/etcd:3.6.8-0",
        Upstream { patch: 4, pause: "3.10.2", coredns: "v1.14.2" },
    ),
    kubernetes(
        37,
        "registry.k8s.io/etcd:3.7.0-0",
        Upstream { patch: 0, pause: "3.10.2", coredns: "v1.14.6" },
    ),
];

const fn kubernetes(minor: u32, etcd_image: &'static str, upstream: Upstream) -> Release {
    const SYSTEMS: &[(Distribution, RangeInclusive<u32>)] =
        &[(Distribution::EnterpriseLinux, 9..=10), (Distribution::Fedora, 41..=u32::MAX)];
    Release {
        product: Product::Kubernetes,
        minor: (1, minor),
        control_plane: ControlPlane::Upstream(upstream),
        systems: SYSTEMS,
        runs_on_cgroup_v2: true,
        node_package: "kubelet",
        image_format: "registry.k8s.io/${component}:${version}",
        etcd_image,
        api_port: 6443,
        master: Needs { memory_gib: 2.0, var_gb: 10.0 },
        node: Needs { memory_gib: 2.0, var_gb: 10.0 },
        etcd: Needs { memory_gib: 2.0, var_gb: 10.0 },
    }
}

impl Release {
    pub(crate) fn of(product: Product) -> impl Iterator<Item = &'static Self> {
        RELEASES.iter().filter(move |release| release.product == product)
    }

    pub fn version(&self) -> Version {
        Version { minor: self.minor, patch: None }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.product, self.version())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub minor: (u32, u32),
    pub patch: Option<u32>,
}

impl FromStr for Version {
    type Err = ();

    /// Takes `3.11`, `v3.11.0`, and a package's `-3.11.0-1.el7`.
    fn from_str(text: &str) -> Result<Self, ()> {
        let numbers = text.trim_start_matches(['v', '-']).split('-').next().unwrap_or_default();
        let numbers: Vec<u32> =
            numbers.split('.').map(str::parse).collect::<Result<_, _>>().map_err(drop)?;
        match numbers[..] {
            [major, minor] => Ok(Self { minor: (major, minor), patch: None }),
            [major, minor, patch, ..] => Ok(Self { minor: (major, minor), patch: Some(patch) }),
            _ => Err(()),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.minor.0, self.minor.1)?;
        self.patch.map_or(Ok(()), |patch| write!(f, ".{patch}"))
    }
}
