//! The releases that a cluster passes through, within Kubernetes' rules of version skew.

use cluster::{Cluster, Finding, Product, Release, Version};
use live::{Live, Upgraded};

use super::{PHASE, openshift, running};

/// How many minor releases a kubelet or a service proxy of Kubernetes may be behind the API.
const KUBELET_SKEW: u32 = 3;

/// The control plane goes one minor release at a time.
pub(super) struct Hop {
    pub spec: Cluster,
    pub version: Version,
    /// Nodes pass over the releases that they can, since each move is a drain.
    pub moves_nodes: bool,
}

pub(super) struct Journey {
    /// The oldest version that a server of the control plane runs.
    pub from: Version,
    /// Whether some server has left that version already.
    pub has_begun: bool,
    /// What an adopted cluster records of it. `None` if no host has anywhere to go.
    pub kind: Option<Upgraded>,
    /// The last is the inventory's.
    pub hops: Vec<Hop>,
}

pub(super) fn refusal(message: impl Into<String>, help: impl Into<String>) -> Box<Finding> {
    Finding::error(PHASE, message).help(help).into()
}

impl Journey {
    pub(super) fn of(spec: &Cluster, live: &Live) -> Result<Self, Box<Finding>> {
        let (release, servers) = (spec.config.release, running::servers(spec, live));
        let servers = || servers.iter().copied();
        let kubelets = || spec.hosts.iter().filter_map(|it| running::programs(spec, live, it));
        let (Some(from), Ok(mut target)) =
            (servers().min(), spec.config.software.package_version.parse::<Version>())
        else {
            return Err(refusal("no master runs a control plane", "run `install apply` first"));
        };
        // A containerized host has no packages to name a version for.
        if spec.masters().all(|it| it.config.containers.is_some()) {
            target = spec.config.software.tag().parse().unwrap_or(target);
        }
        if let Some(newest) = servers().chain(kubelets()).max().filter(|it| target.is_before(*it)) {
            return Err(refusal(
                format!("the cluster runs {newest}, and the inventory asks for the older {target}"),
                format!(
                    "correct {}; the way back from an upgrade is `install etcd restore`",
                    release.product.naming()
                ),
            ));
        }
        let mut oldest = kubelets().min().unwrap_or(from);
        let start = oldest.min(from);
        let kind = Release::of(release.deployment)
            .rfind(|it| it.minor <= start.minor && start.is_before(target))
            .map(|it| it.units().map_or(Upgraded::FromPods, |_| Upgraded::FromUnits));
        let between = match release.product {
            Product::Kubernetes => release.since(from.minor),
            Product::OpenShift => {
                openshift::is_possible(spec, live, start, target)?;
                // Its masters have a release's packages before they are known to have run them.
                let mut all = release.since(release.previous().map_or(from.minor, |it| it.minor));
                all.retain(|it| servers().all(|server| server.minor <= it.minor));
                all
            }
        };
        let on_the_way = |release: &'static Release| {
            let running = servers().filter(|it| it.minor == release.minor);
            let version = running.fold(release.patch_among(&live.offered), Version::max);
            Hop { spec: spec.at(release, version), version, moves_nodes: false }
        };
        let mut hops = Vec::from_iter(between.into_iter().map(on_the_way));
        hops.push(Hop { spec: spec.clone(), version: target, moves_nodes: true });

        let reached = Vec::from_iter(hops.iter().map(|it| it.version.minor.1));
        for (hop, next) in hops.iter_mut().zip(reached.into_iter().skip(1)) {
            if next > oldest.minor.1 + KUBELET_SKEW {
                (hop.moves_nodes, oldest) = (true, hop.version);
            }
        }
        Ok(Self { from, has_begun: servers().any(|it| from.is_before(it)), kind, hops })
    }

    /// The minor release that every kubelet must have before the first hop or, if it is to be left
    /// out, before the last.
    pub(super) fn oldest_kubelet(&self, is_left_out: bool) -> u32 {
        let hop = if is_left_out { self.hops.last() } else { self.hops.first() };
        let Some(release) = hop.map(|it| it.spec.config.release) else { return 0 };
        match release.product {
            Product::Kubernetes => release.minor.1.saturating_sub(KUBELET_SKEW),
            Product::OpenShift => release.previous().map_or(0, |it| it.minor.1),
        }
    }
}
