//! Asking the API what an addition would make of the live object, without changing it.

use async_trait::async_trait;
use futures::future::BoxFuture;
use serde_json::Value;

use super::{Addition, Applier, kinds};
use crate::{
    Condition, Error, Probe, Progress, Resource as _, Result,
    api::{Object, text},
};

/// How often the two are read again when something else has changed the object in between.
const TRIES: usize = 5;

#[derive(Default)]
pub(super) enum Trial {
    #[default]
    Untried,
    /// The object as it would be.
    Gives(Value),
    /// The server has no dry run, so this is to be merged here.
    Merged(Object),
    /// It has to be deleted and made again.
    Replaced,
    /// Only the run itself will tell, for this reason.
    Postponed(String),
    Refused(String),
}

impl Addition {
    pub(super) async fn try_out(&self, probe: &Probe) -> Result<(Option<Value>, Trial)> {
        let mut tries = 1..TRIES;
        loop {
            let live = self.object.observe(probe).await?;
            let trial = self.against(live.as_ref(), probe).await?;
            let version = |it: &Value| it["metadata"]["resourceVersion"].clone();
            match (&live, &trial) {
                (Some(live), Trial::Gives(after))
                    if version(live) != version(after) && tries.next().is_some() => {}
                _ => return Ok((live, trial)),
            }
        }
    }

    async fn against(&self, live: Option<&Value>, probe: &Probe) -> Result<Trial> {
        let desired = self.object.desired();
        if live.is_none() && probe.api()?.collection(desired).await?.is_none() {
            let why =
                format!("the API has no kind {} in {}", self.kind(), text(desired, "/apiVersion"));
            return Ok(if kinds::is_custom(desired) {
                Trial::Postponed(why)
            } else {
                Trial::Refused(why)
            });
        }
        let wanted = match self.wanted(live, probe).await {
            Err(Error::Verdict { cause, .. }) => return Ok(Trial::Refused(cause)),
            other => other?,
        };
        if self.applier == Applier::Client {
            return Ok(Trial::Merged(wanted));
        }
        // A controller may have put its defaults in a list that the server would replace whole.
        if live.is_some_and(|it| wanted.is_contained_in(it)) {
            return Ok(Trial::Untried);
        }
        Ok(match wanted.server_side(true, probe).await {
            Ok(after) => Trial::Gives(after),
            Err(error) if self.is_replaced_for(&error) => Trial::Replaced,
            // A webhook may want an object that is yet to come, and so may a lack of rights or a namespace.
            Err(Error::ApiRefused { code: 400 | 422 | 500, message })
                if !message.contains("admission webhook") =>
            {
                match self.awaits_definition(probe).await? {
                    true => Trial::Postponed("its definition changes first".into()),
                    false => Trial::Refused(advised(&message)),
                }
            }
            Err(Error::ApiRefused { message, .. } | Error::ApiUnavailable(message)) => {
                Trial::Postponed(message)
            }
            Err(error) => return Err(error),
        })
    }

    fn awaits_definition<'a>(&'a self, probe: &'a Probe) -> BoxFuture<'a, Result<bool>> {
        Box::pin(async move {
            for it in self.definers.iter() {
                let compared = it.observe(probe).await?;
                if it.diff(&compared, &Default::default()).is_ok_and(|change| change.is_some()) {
                    return Ok(true);
                }
            }
            Ok(false)
        })
    }
}

fn advised(refusal: &str) -> String {
    // The server names the object again before it says which field is at fault.
    let untyped = refusal.strip_prefix("failed to create typed patch object");
    let why = untyped.and_then(|it| it.split_once("): ")).map_or(refusal, |(_, why)| why);
    match why.contains("immutable") {
        true => format!("{why}; delete the object to have it made anew"),
        false => why.to_owned(),
    }
}

/// The API would take the addition, as far as it can tell now. If it is down, the step asks again.
pub struct Accepted(pub Addition);

#[async_trait]
impl Condition for Accepted {
    fn name(&self) -> String {
        format!("to accept {}, of {}", self.0.object.name().name, self.0.origin)
    }

    async fn check(&self, probe: &Probe) -> Result<Progress> {
        Ok(match self.0.try_out(probe).await {
            Ok((_, Trial::Refused(why))) => Progress::Pending(why),
            _ => Progress::Met,
        })
    }
}
