//! The three answers to "is it healthy?".

use std::time::Duration;

use crate::{Condition, Error, Probe};

/// As a kubelet's probes do, a thing is called down only after several failures in a row.
const TRIES: u32 = 3;
const PAUSE: Duration = Duration::from_millis(500);

#[derive(Clone, Debug)]
pub enum Health {
    Up,
    /// It was asked, and this is what is wrong.
    Down(String),
    /// It could not be asked. This opens no gate and skips no step.
    Unknown(Error),
}

impl Health {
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

    /// For an answer that is acted on: one failed probe of a busy host does not make it down.
    pub async fn confirmed(condition: &dyn Condition, probe: Option<&Probe>) -> Self {
        for _ in 1..TRIES {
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
