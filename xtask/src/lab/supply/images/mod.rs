//! The images in the lab's registry. Equal lists of lower layers are shared.

pub mod hosted;
pub mod kubernetes;
pub(super) mod layers;
pub mod origin;

use anyhow::Result;

use self::layers::{BUSYBOX, SKELETON};
use super::content::{Item, Sources};
use super::debian::{self, Suite};
use super::kubernetes::served;
use crate::lab::edition::{EVERY, Edition, Releases};
use crate::lab::{Flavour, Options};

type Layer = &'static [Item];

pub struct Image {
    /// Origin's name for it. [`Edition`] renames it, and fills in its tags.
    pub name: &'static str,
    pub tags: &'static [&'static str],
    /// A Debian package whose version comes before the other tags.
    pub tagged_as: Option<&'static str>,
    /// The files, but for shared libraries, which are found from them.
    pub layers: &'static [Layer],
    /// Further layers, each left out if the Origin release lacks a file of it.
    pub optional_layers: &'static [Layer],
    pub entrypoint: &'static [&'static str],
    pub command: &'static [&'static str],
    pub user: &'static str,
    /// `NAME=value`, beside `PATH`.
    pub environment: &'static [&'static str],
    pub working_folder: &'static str,
    pub volumes: &'static [&'static str],
    pub releases: Releases,
}

pub fn of(flavour: &Flavour, options: Options, sources: &Sources) -> Vec<&'static Image> {
    let mut images = vec![&TEST_IMAGE, etcd(flavour, options)];
    let complete = |image: &&Image| image.layers.iter().all(|layer| sources.has(layer));
    match flavour {
        Flavour::Base => {}
        Flavour::Origin(_) => {
            images.extend(origin::IMAGES);
            images.extend(hosted::IMAGES.iter().filter(complete));
        }
        Flavour::Kubernetes => {
            images.extend(kubernetes::IMAGES.iter().filter(complete));
            images.extend(served(options).iter().flat_map(|release| release.images));
        }
    }
    images.retain(|image| sources.edition.is_in(&image.releases));
    images
}

pub fn etcd(flavour: &Flavour, options: Options) -> &'static Image {
    match (flavour, Suite::of(options)) {
        (Flavour::Origin(_), _) if options.enterprise => &origin::RED_HATS_ETCD,
        (Flavour::Origin(_) | Flavour::Base, _) => &origin::ETCD,
        (Flavour::Kubernetes, Suite::Bookworm) => &kubernetes::ETCD,
        (Flavour::Kubernetes, _) => &kubernetes::DEBIANS_ETCD,
    }
}

pub(super) const fn image(
    name: &'static str,
    tags: &'static [&'static str],
    layers: &'static [Layer],
) -> Image {
    Image {
        name,
        tags,
        tagged_as: None,
        layers,
        optional_layers: &[],
        entrypoint: &[],
        command: &[],
        user: "",
        environment: &[],
        working_folder: "",
        volumes: &[],
        releases: EVERY,
    }
}

impl Image {
    /// The name with the first tag.
    pub fn reference(&self, edition: Edition) -> String {
        let tag = edition.fill(self.tags.first().unwrap_or(&"latest"));
        format!("{}:{tag}", edition.image(self.name))
    }

    /// Like [`Image::reference`], also for an image that Debian gives its tag.
    pub(super) fn tagged(&self, sources: &Sources) -> Result<String> {
        let tags = self.all_tags(sources)?;
        let tag = tags.first().map_or("latest", String::as_str);
        Ok(format!("{}:{tag}", sources.edition.image(self.name)))
    }

    pub(super) fn all_tags(&self, sources: &Sources) -> Result<Vec<String>> {
        let version = self.tagged_as.map(|package| debian::version(&sources.programs, package));
        version
            .into_iter()
            .chain(self.tags.iter().map(|tag| Ok(sources.edition.fill(tag))))
            .collect()
    }

    const fn tagged_as(self, package: &'static str) -> Self {
        Self { tagged_as: Some(package), ..self }
    }

    const fn only(self, releases: Releases) -> Self {
        Self { releases, ..self }
    }

    const fn optional_layers(self, optional_layers: &'static [Layer]) -> Self {
        Self { optional_layers, ..self }
    }

    const fn entrypoint(self, entrypoint: &'static [&'static str]) -> Self {
        Self { entrypoint, ..self }
    }

    pub(super) const fn command(self, command: &'static [&'static str]) -> Self {
        Self { command, ..self }
    }

    const fn user(self, user: &'static str) -> Self {
        Self { user, ..self }
    }

    const fn environment(self, environment: &'static [&'static str]) -> Self {
        Self { environment, ..self }
    }

    const fn working_folder(self, working_folder: &'static str) -> Self {
        Self { working_folder, ..self }
    }

    const fn volumes(self, volumes: &'static [&'static str]) -> Self {
        Self { volumes, ..self }
    }
}

pub const TEST_IMAGE: Image =
    image("lab/busybox", &["latest"], &[SKELETON, BUSYBOX]).command(&["sh"]);
