//! The versions that are installed, and the changes to them that a live cluster can take.

use cluster::{
    Cluster, Finding, Host, Product, Version,
    variables::{ETCD_IMAGE, IMAGE_TAG},
};
use resources::{api::text, yaml};

use crate::{
    Stored,
    etcd::{Heard, History},
    plane,
};

const CHECK: &str = "version_skew";
/// etcd's makers name this as the oldest from which 3.6 may be reached.
const BEFORE_ETCD_3_6: Version = Version { minor: (3, 5), patch: Some(26) };

fn image_in(manifest: &[u8]) -> Option<String> {
    let image = text(&yaml::read(manifest).ok()?, "/spec/containers/0/image").to_owned();
    (!image.is_empty()).then_some(image)
}

fn tag(image: &str) -> Option<&str> {
    let name = image.split('@').next()?.rsplit('/').next()?;
    Some(name.split_once(':')?.1)
}

fn version(image: &str) -> Option<Version> {
    tag(image)?.parse().ok()
}

pub(crate) fn etcd_image(cluster: &Cluster, host: &Host, stored: &Stored) -> Option<String> {
    image_in(stored.get(host, plane::of(cluster).layout().etcd_manifest)?)
}

fn api_image(cluster: &Cluster, master: &Host, stored: &Stored) -> Option<String> {
    image_in(stored.get(master, plane::of(cluster).layout().api_manifest)?)
}

/// The minor release that the masters run, whichever the inventory asks for.
pub fn installed_release(cluster: &Cluster, stored: &Stored) -> Option<Version> {
    let of = |master: &Host| {
        api_image(cluster, master, stored).and_then(|it| version(&it)).or(master.survey.release())
    };
    cluster.masters().filter_map(of).min().map(|it| Version { patch: None, ..it })
}

pub(crate) fn conflicts(cluster: &Cluster, stored: &Stored) -> Vec<Finding> {
    let history = History::of(cluster, stored);
    let plane = plane::of(cluster);
    let members =
        cluster.etcd_members().filter(|it| history.is_held_by(it) && !plane.etcd_is_packaged(it));
    let of_etcd = members.filter_map(|host| Some(etcd(cluster, host, stored)?.on(&host.name)));
    // Kubernetes' images have no tag but the packages'.
    let has_tag = cluster.config.release.product == Product::OpenShift;
    let of_api = cluster
        .masters()
        .filter(|_| has_tag)
        .filter_map(|host| Some(api(cluster, host, stored)?.on(&host.name)));
    of_etcd.chain(of_api).collect()
}

/// The control plane's images may move to another registry, but not away from the packages.
fn api(cluster: &Cluster, master: &Host, stored: &Stored) -> Option<Finding> {
    let (image, wanted) = (api_image(cluster, master, stored)?, cluster.config.software.tag());
    let running = tag(&image).filter(|it| *it != wanted)?;
    let packages = Vec::from_iter(cluster.masters().filter_map(|it| it.survey.release()));
    let goes_with = |has: &Version| {
        wanted.parse().is_ok_and(|it: Version| it == *has || it == Version { patch: None, ..*has })
    };
    // Another minor release has a check of its own.
    let has = packages.first().filter(|it| it.minor == cluster.config.release.minor)?;
    (!packages.iter().any(goes_with)).then(|| {
        let message = format!(
            "runs the control plane's images {running} with packages of {has}, and the inventory asks for the images {wanted}"
        );
        let help = format!("install does not upgrade: set {IMAGE_TAG}={running}");
        Finding::error(CHECK, message).help(help)
    })
}

fn etcd(cluster: &Cluster, host: &Host, stored: &Stored) -> Option<Finding> {
    let (wanted, installed) =
        (&cluster.config.software.etcd_image, etcd_image(cluster, host, stored));
    if installed
        .as_deref()
        .is_some_and(|it| it == wanted || tag(it).is_some_and(|it| Some(it) == tag(wanted)))
    {
        return None;
    }
    let (program, data) = match stored.etcd.get(&host.name) {
        Some(Heard::View(view)) => {
            (view.server_version.parse().ok(), view.cluster_version.parse().ok())
        }
        _ => (installed.as_deref().and_then(version), None),
    };
    let why = match version(wanted) {
        Some(next) => etcd_skew(program?, data, next)?,
        // A unit's image is not on record, so it may be this one.
        None => installed.as_ref().map(|_| "its tag names no version to check".to_owned())?,
    };
    let running = installed.or(program.map(|it| format!("etcd {it}")))?;
    let message = format!("runs {running}, and cannot go to {wanted}: {why}");
    Some(Finding::error(CHECK, message).help(format!("correct {ETCD_IMAGE}")))
}

/// Why a member cannot go from `program` to `next`. `data` is the version of the whole cluster,
/// which moves once every member has; until then a member may go back.
fn etcd_skew(program: Version, data: Option<Version>, next: Version) -> Option<String> {
    let (major, minor) = data.unwrap_or(program).minor;
    if data.is_some() && next.minor < (major, minor) {
        Some(format!("etcd cannot read the data of {major}.{minor} with an older release"))
    } else if next.minor > (major, minor.saturating_add(1)) {
        Some(format!("etcd goes one minor release at a time, so {major}.{} comes first", minor + 1))
    } else {
        (next.minor == (3, 6) && program < BEFORE_ETCD_3_6)
            .then(|| format!("every member must first run {BEFORE_ETCD_3_6} or later"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn etcd_goes_up_one_minor_release_at_a_time() {
        let parse = |text: &str| text.parse::<Version>().unwrap();
        for (program, data, next, refusal) in [
            ("3.4.16", "3.4.0", "3.4.2", None),
            ("3.4.16", "3.4.0", "3.5.16-0", None),
            ("3.5.16", "3.4.0", "3.4.16", None),
            ("3.5.26", "3.5.0", "3.6.5-0", None),
            ("3.4.16", "3.4.0", "3.6.5-0", Some("3.5 comes first")),
            ("3.5.26", "3.4.0", "3.6.5-0", Some("3.5 comes first")),
            ("3.5.16", "3.5.0", "3.6.5-0", Some("3.5.26 or later")),
            ("3.5.16", "3.5.0", "3.4.16", Some("older release")),
        ] {
            let why = etcd_skew(parse(program), Some(parse(data)), parse(next));
            assert_eq!(why.is_some(), refusal.is_some(), "{program} to {next}: {why:?}");
            assert!(why.unwrap_or_default().ends_with(refusal.unwrap_or_default()));
        }
    }

    #[test]
    fn a_registrys_port_is_no_tag() {
        assert_eq!(tag("mirror:5000/etcd:3.6.5-0@sha256:ab"), Some("3.6.5-0"));
        assert_eq!(tag("mirror:5000/etcd"), None);
    }
}
