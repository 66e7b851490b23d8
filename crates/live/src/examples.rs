//! Reading the image streams and templates that the first master has.

use cluster::{Config, Examples, HostConfig};
use futures::future::try_join_all;
use host::{Output, Script, Words, sh};
use resources::{Probe, Query, Result};

/// The files in the first of the usual folders that exists.
struct Listing;

impl Query for Listing {
    /// The folder, and paths within it.
    type Answer = (String, Vec<String>);

    fn script(&self) -> Script {
        sh!(
            r#"for folder in {}; do [ -d "$folder" ] || continue; echo "$folder"; find -L "$folder" -type f -size -8M -printf '%P\n' | sort; break; done"#,
            Words(&Examples::FOLDERS)
        )
    }

    fn answer(&self, output: Output) -> Result<Self::Answer> {
        let text = output.text();
        let mut lines = text.lines().map(str::to_owned);
        Ok((lines.next().unwrap_or_default(), lines.collect()))
    }
}

/// Each path with its content. There are none if the inventory names a folder on the bastion.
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
    let (folder, names) = probe.ask(Listing).await?;
    let read = async |name: &String| {
        let path = format!("{folder}/{name}");
        probe.file(&path).await.map(|entry| (path, entry.content))
    };
    try_join_all(names.iter().filter(|name| examples.takes(name)).map(read)).await
}
