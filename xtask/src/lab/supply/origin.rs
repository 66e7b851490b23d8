//! The user's Origin release.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::ORIGIN_RELEASE;
use super::cache::Cache;
use crate::command::{Run, cmd};

/// The folder of the binaries in `path`, a folder or a server tarball.
pub fn binaries(cache: &Cache, path: &Path) -> Result<PathBuf> {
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
    let release = release(&report).with_context(|| format!("no version in {report:?}"))?;
    ensure!(
        release == ORIGIN_RELEASE,
        "this is Origin {release}, and the lab has packages and images for {ORIGIN_RELEASE} only"
    );
    Ok(folder)
}

/// The `3.11` of `openshift v3.11.0+0cbc58b`.
fn release(report: &str) -> Option<String> {
    let version = report.lines().find_map(|line| line.strip_prefix("openshift v"))?;
    let mut parts = version.split('.');
    Some(format!("{}.{}", parts.next()?, parts.next()?))
}

#[cfg(test)]
mod tests {
    use super::release;

    #[test]
    fn the_release_is_openshifts_own() {
        let report = "kubernetes v1.9.1\nopenshift v3.9.0+191fece\netcd 3.2.16";
        assert_eq!(release(report).as_deref(), Some("3.9"));
        assert_eq!(release("openshift unknown"), None);
    }
}
