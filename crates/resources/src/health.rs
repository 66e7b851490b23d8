//! The three answers to "is it healthy?".

use std::time::Duration;

use crate::{Condition, Error, Probe};

const PAUSE: Duration = Duration::from_millis(500);

#[derive(Clone, Debug)]
pub enum Health {
    Up,
    /// The check ran and failed, for this reason.
    Down(String),
    /// The check could not run. That never permits a restart, nor skips a step.
    Unknown(Error),
}

impl Health {
    /// As a kubelet's probes do, a thing is called down only after several failures in a row.
    pub const TRIES: u32 = 3;

    /// `probe` is `None` for a host that is not connected.
    pub async fn of(condition: &dyn Condition, probe: Option<&Probe>) -> Self {
        let Some(probe) = probe else {
            return Self::Unknown(host::Error::Lost("it was never opened".into()).into());
        };
        match condition.check(probe).await {
            Ok(progress) => progress.why().map_or(Self::Up, Self::Down),
            Err(error) => Self::Unknown(error),
        }
    }

    /// Like [`Health::of`], but retries, so that one failed probe of a busy host is not acted on.
    pub async fn confirmed(condition: &dyn Condition, probe: Option<&Probe>) -> Self {
        for _ in 1..Self::TRIES {
            if Self::of(condition, probe).await.is_up() {
                return Self::Up;
            }
            tokio::time::sleep(PAUSE).await;
        }
        Self::of(condition, probe).await
    }

    pub fn is_up(&self) -> bool {
        matches!(self, Self::Up)
    }

    /// Why it is not known to be up.
    pub fn problem(&self) -> Option<String> {
        match self {
            Self::Up => None,
            Self::Down(why) => Some(why.clone()),
            Self::Unknown(error) => Some(error.to_string()),
        }
    }
}
