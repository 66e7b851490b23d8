//! The user's Origin release.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::cache::Cache;
use crate::command::{Run, cmd};
use crate::lab::Edition;

/// The folder of the binaries in `path`, a folder or a server tarball, and their version.
pub fn open(cache: &Cache, path: &Path) -> Result<(PathBuf, Edition)> {
    let path = path.canonicalize().with_context(|| format!("cannot find {}", path.display()))?;
    let metadata = path.metadata()?;
    let folder = if metadata.is_dir() {
        path
    } else {
        cache.entry("origin-release", (&path, metadata.len(), metadata.modified()?), |to| {
            cmd!("tar", "--extract", "--transform=s|.*/||", "--file", &path, "-C", to).run()
        })?
    };
    let report = cmd!(folder.join("openshift"), "version").read()?;
    let edition = edition(&report).with_context(|| format!("no version 3 in {report:?}"))?;
    ensure!(
        Edition::MINORS.contains(&edition.minor),
        "the lab has no packages and images for Origin 3.{}",
        edition.minor
    );
    Ok((folder, edition))
}

/// From a line like `openshift v3.11.0+0cbc58b`.
fn edition(report: &str) -> Option<Edition> {
    let version = report.lines().find_map(|line| line.strip_prefix("openshift v3."))?;
    let mut numbers = version.split(['.', '+', '-']).map(|number| number.parse().ok());
    Some(Edition { minor: numbers.next()??, patch: numbers.next()??, enterprise: false })
}

#[cfg(test)]
mod tests {
    use super::edition;

    #[test]
    fn the_version_is_openshifts_own() {
        let report = "kubernetes v1.7.6\nopenshift v3.7.2+282e43f\netcd 3.2.8";
        assert_eq!(edition(report).map(|it| (it.minor, it.patch)), Some((7, 2)));
        assert_eq!(edition("openshift unknown"), None);
    }
}
