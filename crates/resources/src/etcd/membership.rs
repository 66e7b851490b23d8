//! Members joining and leaving a cluster that runs. etcd itself refuses a change that would cost
//! it its quorum, and any change for some seconds after a member connects, so each is retried.

use std::time::Duration;

use super::{Client, Member, WAL_DIR, client::Request};
use crate::{
    Action, Actor, Change, Error, Name, Probe, Progress, Resource, Result, Rewritten, wait,
};

const PATIENCE: Duration = Duration::from_secs(90);

fn silence() -> Progress {
    Progress::Pending("no member answers".into())
}

fn pending(refusal: Option<String>) -> Progress {
    Progress::Pending(refusal.unwrap_or_else(|| "it has been asked for".into()))
}

/// Adds the step's host, which has no etcd data yet, to the cluster's member list.
pub struct MemberAdded {
    pub client: Client,
    pub peer_url: String,
    /// The peer URLs that the new member starts with. etcd fails if the cluster's list differs.
    pub peer_urls: Vec<String>,
}

impl MemberAdded {
    /// The members, and whether the host is already added. Its data is checked last, since a member
    /// writes its data before it is listed as started.
    async fn look(&self, probe: &Probe) -> Result<(Option<Vec<Member>>, bool)> {
        let members = self.client.members(probe).await?;
        let is_expected =
            members.iter().flatten().any(|it| it.is_at(&self.peer_url) && !it.has_started());
        Ok((members, is_expected || probe.file(WAL_DIR).await?.exists))
    }

    async fn advance(&self, actor: &Actor) -> Result<Progress> {
        let members = match self.look(actor.probe()).await? {
            (_, true) => return Ok(Progress::Met),
            (None, false) => return Ok(silence()),
            (Some(members), false) => members,
        };
        let is_known =
            |url: &String| *url == self.peer_url || members.iter().any(|it| it.is_at(url));
        let is_foreseen = |member: &Member| self.peer_urls.iter().any(|url| member.is_at(url));
        if !self.peer_urls.iter().all(is_known) || !members.iter().all(is_foreseen) {
            return Err(Error::verdict(
                "etcd has other members than when this run began; run it again",
            ));
        }
        // A member that has lost its data must not come back under its old identity.
        let request = match members.iter().find(|member| member.is_at(&self.peer_url)) {
            Some(lost) => Request::Remove(lost.id),
            None => Request::Add(&self.peer_url),
        };
        Ok(pending(self.client.send(request, actor).await?))
    }
}

impl Resource for MemberAdded {
    type State = bool;

    fn name(&self) -> Name {
        Name::new("etcd member", &self.peer_url)
    }

    async fn observe(&self, probe: &Probe) -> Result<bool> {
        Ok(self.look(probe).await?.1)
    }

    fn diff(&self, is_admitted: &bool, _: &Rewritten) -> Result<Option<Change>> {
        Ok((!is_admitted).then(|| Change::new(Action::Create, "join the cluster")))
    }

    async fn apply(&self, _: &bool, actor: &Actor) -> Result<()> {
        wait::pursue("etcd to take a new member", PATIENCE, actor, || self.advance(actor)).await
    }
}

/// Promotes a learner to a voting member. Joining as a learner cannot break the quorum.
pub struct MemberPromoted {
    pub client: Client,
    pub peer_url: String,
}

impl MemberPromoted {
    async fn member(&self, probe: &Probe) -> Result<Option<Member>> {
        let members = self.client.members(probe).await?.unwrap_or_default();
        Ok(members.into_iter().find(|it| it.is_at(&self.peer_url)))
    }
}

impl Resource for MemberPromoted {
    type State = bool;

    fn name(&self) -> Name {
        Name::new("vote", format!("of {}", self.peer_url))
    }

    async fn observe(&self, probe: &Probe) -> Result<bool> {
        let votes = self.member(probe).await?.is_some_and(|member| !member.is_learner);
        Ok(votes && probe.file(WAL_DIR).await?.exists)
    }

    fn diff(&self, votes: &bool, _: &Rewritten) -> Result<Option<Change>> {
        Ok((!votes).then(|| Change::new(Action::Create, "once it has caught up")))
    }

    async fn apply(&self, _: &bool, actor: &Actor) -> Result<()> {
        let promote = || async {
            Ok(match self.member(actor.probe()).await? {
                Some(Member { is_learner: false, .. }) => Progress::Met,
                Some(learner) => {
                    pending(self.client.send(Request::Promote(learner.id), actor).await?)
                }
                None => silence(),
            })
        };
        wait::pursue("the new member to catch up", wait::LIMIT, actor, promote).await
    }
}

/// Removes a member from the cluster. The step runs on another member's host.
pub struct MemberRemoved {
    pub client: Client,
    pub member: Member,
}

impl Resource for MemberRemoved {
    /// Whether it is known to be gone.
    type State = bool;

    fn name(&self) -> Name {
        Name::new("etcd member", self.member.peer_urls.join(","))
    }

    async fn observe(&self, probe: &Probe) -> Result<bool> {
        let members = self.client.members(probe).await?;
        Ok(members.is_some_and(|members| members.iter().all(|it| it.id != self.member.id)))
    }

    fn diff(&self, is_gone: &bool, _: &Rewritten) -> Result<Option<Change>> {
        Ok((!is_gone).then(|| Change::new(Action::Delete, "")))
    }

    async fn apply(&self, _: &bool, actor: &Actor) -> Result<()> {
        let expel = || async {
            if self.observe(actor.probe()).await? {
                return Ok(Progress::Met);
            }
            Ok(pending(self.client.send(Request::Remove(self.member.id), actor).await?))
        };
        wait::pursue("etcd to let a member go", PATIENCE, actor, expel).await
    }
}
