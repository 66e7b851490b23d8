//! Whether members that are each healthy are also one cluster, with one history.

use async_trait::async_trait;
use futures::future::try_join_all;

use super::{Client, View};
use crate::{Condition, Error, Probe, Progress, Result};

/// Holds if all the members that answer belong to the same cluster.
pub struct OneCluster(pub Client);

#[async_trait]
impl Condition for OneCluster {
    fn name(&self) -> String {
        "etcd's members to be one cluster".into()
    }

    async fn check(&self, probe: &Probe) -> Result<Progress> {
        let views = views(&self.0, probe).await?;
        let views = Vec::from_iter(views.iter().filter_map(|(url, it)| Some((*url, it.as_ref()?))));
        for (url, view) in &views {
            if let Some((other, _)) = views.iter().find(|(at, it)| !view.shares_with(url, it, at)) {
                return Err(Error::verdict(format!(
                    "the etcd members at {url} and {other} are in different clusters; apply again to mend that"
                )));
            }
        }
        Ok(Progress::Met)
    }
}

/// All of the client's servers list the same members of the same cluster, and have the same writes.
pub struct OneHistory(pub Client);

#[async_trait]
impl Condition for OneHistory {
    fn name(&self) -> String {
        "etcd's members to agree".into()
    }

    async fn check(&self, probe: &Probe) -> Result<Progress> {
        let (mut heard, mut silent) = (Vec::new(), None);
        for (url, view) in views(&self.0, probe).await? {
            match view {
                Some(view) => heard.push((url, view)),
                None => silent = Some(url),
            }
        }
        if let Some(why) = difference(&heard) {
            return Ok(Progress::Pending(why));
        }
        if let Some(url) = silent {
            return Err(Error::verdict(format!("{url} does not answer")));
        }
        // Reads are linearizable, so each second read must be at least as new as every first one.
        let revisions = async || {
            let servers = self.0.servers.iter().zip(&heard);
            try_join_all(servers.map(|((_, url), (_, view))| self.0.revision(url, view, probe)))
                .await
        };
        let (first, second) = (revisions().await?, revisions().await?);
        let newest = first.into_iter().max().unwrap_or_default();
        let behind = heard.iter().zip(second).find(|(_, revision)| *revision < newest);
        Ok(behind.map_or(Progress::Met, |((url, _), revision)| {
            Progress::Pending(format!("{url} is at revision {revision}, and another at {newest}"))
        }))
    }
}

async fn views<'a>(client: &'a Client, probe: &Probe) -> Result<Vec<(&'a str, Option<View>)>> {
    let ask = async |(url, _): &'a (String, String)| Ok((&**url, client.view(url, probe).await?));
    try_join_all(client.servers.iter().map(ask)).await
}

fn difference(views: &[(&str, View)]) -> Option<String> {
    let ((url, view), others) = views.split_first()?;
    let names = |view: &View| {
        let mut members = Vec::from_iter(view.members.iter().map(|it| (&*it.name, it.id)));
        members.sort_unstable();
        Vec::from_iter(members.iter().map(|(name, id)| format!("{name} ({id:x})"))).join(", ")
    };
    others.iter().find_map(|(at, other)| {
        if other.cluster != view.cluster {
            Some(format!("{url} is in the cluster {}, and {at} in {}", view.cluster, other.cluster))
        } else {
            let (ours, theirs) = (names(view), names(other));
            (ours != theirs).then(|| format!("{url} has the members {ours}; {at} has {theirs}"))
        }
    })
}
