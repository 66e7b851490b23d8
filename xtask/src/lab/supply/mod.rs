//! What a lab runs and serves, built from Debian, conda-forge and the user's Origin release.

pub mod ansible;
mod cache;
mod content;
mod debian;
mod helm;
pub mod images;
mod kubernetes;
mod libraries;
mod node_clients;
mod openshift;
mod origin;
mod packages;
mod registry;
mod repository;
mod switch;

use std::path::PathBuf;

use anyhow::{Result, ensure};

use self::cache::Cache;
use self::content::Sources;
use self::debian::Suite;
pub use self::helm::Helm;
pub use self::kubernetes::Kubernetes;
use super::edition::{Edition, UNITS};
use super::{Flavour, Options};

pub struct Supply {
    /// The Podman image of a bare host.
    pub host_image: String,
    /// The root of a bare host that has a kernel of its own.
    pub vm_root: Option<PathBuf>,
    /// A root with the programs of the lab's own services.
    pub programs: PathBuf,
    /// The folder that the yum repository serves.
    pub repository: PathBuf,
    /// The registry's configuration and storage.
    pub registry: PathBuf,
    /// The images in the registry, by their names in the tables.
    pub images: Vec<&'static str>,
    /// The name and tag of the image of etcd.
    pub etcd_image: String,
    pub edition: Edition,
}

impl Supply {
    /// Builds whatever the cache lacks.
    pub fn build(flavour: &Flavour, options: Options) -> Result<Self> {
        Self::beside(&[], flavour, options)
    }

    /// With the packages and images of `earlier` Origin releases too. One that comes again is
    /// served as its next patch release.
    pub fn beside(earlier: &[PathBuf], flavour: &Flavour, options: Options) -> Result<Self> {
        let cache = Cache::open()?;
        let (origin, edition) = match flavour {
            Flavour::Origin(path) => origin::open(&cache, path).map(|(at, it)| (Some(at), it))?,
            Flavour::Kubernetes | Flavour::Base => (None, Edition::LATEST),
        };
        let earlier = earlier.iter().map(|it| origin::open(&cache, it));
        let earlier = earlier.collect::<Result<Vec<_>>>()?;
        let patch = edition.patch + u32::from(earlier.iter().any(|(_, it)| *it == edition));
        let edition = Edition { enterprise: options.enterprise, patch, ..edition };
        ensure!(
            *flavour != Flavour::Kubernetes || !(options.enterprise || options.fedora),
            "--enterprise and --fedora need --origin or --base"
        );
        ensure!(
            *flavour == Flavour::Kubernetes
                || !(options.kubernetes.is_some() || options.newest || options.vm),
            "--kubernetes, --newest and --vm go with neither --origin nor --base"
        );
        ensure!(
            !options.containerized || earlier.first().map_or(edition, |it| it.1).is_in(&UNITS),
            "--containerized needs --origin with a release up to 3.9"
        );
        let suite = Suite::of(options);
        let sources = Sources {
            host: debian::host_root(&cache, suite)?,
            programs: debian::programs(&cache, suite)?,
            origin,
            edition,
            cache,
        };
        let of_earlier = |(origin, it)| Sources {
            origin: Some(origin),
            edition: Edition { enterprise: options.enterprise, ..it },
            ..sources.clone()
        };
        let all = Vec::from_iter(earlier.into_iter().map(of_earlier).chain([sources.clone()]));
        let packages =
            Vec::from_iter(all.iter().map(|it| (it, packages::of(flavour, options, it))));
        let served = Vec::from_iter(all.iter().map(|it| (it, images::of(flavour, options, it))));
        let images = images::of(flavour, options, &sources);
        Ok(Self {
            host_image: debian::host_image(&sources.cache, &sources.host)?,
            vm_root: options.vm.then(|| debian::vm_root(&sources.cache, suite)).transpose()?,
            repository: repository::build(&sources.cache, &packages)?,
            registry: registry::build(&sources.cache, &served)?,
            images: images.iter().map(|image| image.name).collect(),
            etcd_image: images::etcd(flavour, options).tagged(&sources)?,
            programs: sources.programs,
            edition,
        })
    }
}
