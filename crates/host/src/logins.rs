//! Logging in to many hosts without overrunning a jump host, or this machine's limit on open files.

use std::time::Duration;

use tokio::sync::Semaphore;

use crate::{Connection, Error, Target};

/// sshd's default `MaxStartups` begins to drop logins at ten, and a jump host sees them all.
const AT_ONCE: u64 = 8;
/// Seconds before each further try. Other people's logins may be what fills the jump host.
const PAUSES: [f32; 6] = [0.0, 0.2, 0.5, 1.0, 2.0, 4.0];

/// The standard streams, the log, the runtime's own, and a few connections to the API.
const OTHER_FILES: u64 = 24;
/// While ssh is being started. An open connection holds one, or two with a terminal.
const FILES_PER_LOGIN: u64 = 4;

pub struct Logins {
    at_once: u32,
    turns: Semaphore,
}

#[derive(Debug, thiserror::Error)]
#[error("{hosts} hosts need {needed} open files, and the hard limit is {limit}")]
pub struct TooFewFiles {
    hosts: usize,
    pub needed: u64,
    limit: u64,
}

impl Logins {
    /// Raises the limit on open files, if this many hosts need that.
    pub fn new(hosts: usize) -> Result<Self, TooFewFiles> {
        let held = OTHER_FILES + hosts as u64;
        let wanted = (2 * held + AT_ONCE * FILES_PER_LOGIN).max(1024);
        let limit = rlimit::increase_nofile_limit(wanted).unwrap_or(wanted);
        match (limit.saturating_sub(held) / FILES_PER_LOGIN).min(AT_ONCE) as u32 {
            0 => Err(TooFewFiles { hosts, needed: held + FILES_PER_LOGIN, limit }),
            at_once => Ok(Self { at_once, turns: Semaphore::new(at_once as usize) }),
        }
    }

    /// A login that sshd turns away unheard is tried again, with no other beside it.
    pub async fn open(&self, target: &Target) -> Result<Connection, Error> {
        let attempt = async |turns| {
            let _turn = self.turns.acquire_many(turns).await;
            Connection::open(target).await
        };
        let mut result = attempt(1).await;
        for pause in PAUSES {
            if !matches!(result, Err(Error::TurnedAway(_))) {
                break;
            }
            tokio::time::sleep(Duration::from_secs_f32(pause)).await;
            result = attempt(self.at_once).await;
        }
        result
    }
}
