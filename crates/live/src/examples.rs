//! Reading the image streams and templates that the first master has.

use cluster::{Config, Examples, HostConfig};
use futures::future::try_join_all;
use resources::{Probe, Result};

/// Returns each file's path and content, or none if the inventory names a folder on the bastion.
pub async fn on_host(
    config: &Config,
    host: &HostConfig,
    probe: &Probe,
) -> Result<Vec<(String, Vec<u8>)>> {
    let is_first = config.hosts.first().is_some_and(|first| first.name() == host.name());
    let Some(examples) =
        config.hosted.examples.as_ref().filter(|it| is_first && it.given.is_none())
    else {
        return Ok(Vec::new());
    };
    let (folder, names) = resources::system::first_folder(&Examples::FOLDERS, probe).await?;
    let read = async |name: &String| {
        let path = format!("{folder}/{name}");
        probe.file(&path).await.map(|entry| (path, entry.content))
    };
    try_join_all(names.iter().filter(|name| examples.takes(name)).map(read)).await
}
