//! `status`: the last run by phase, and what is healthy now.

mod ask;
mod text;

use cluster::Finding;
use engine::Outcome;
use host::HostName;
use resources::{Error, Health};
use serde_json::{Value, json};

use crate::{
    cli::{Format, Options},
    input::Input,
    report::{Reporter, print},
    runs,
    session::Access,
};

struct Check {
    /// `None` for the cluster as a whole.
    host: Option<HostName>,
    /// Completes "it needs …".
    name: String,
    health: Health,
}

impl Check {
    fn new(host: Option<&HostName>, name: impl Into<String>, health: Health) -> Self {
        Self { host: host.cloned(), name: name.into(), health }
    }

    fn unknown(host: Option<&HostName>, name: &str, why: impl Into<String>) -> Self {
        Self::new(host, name, Health::Unknown(Error::verdict(why)))
    }

    fn json(&self) -> Value {
        let state = match self.health {
            Health::Up => "up",
            Health::Down(_) => "down",
            Health::Unknown(_) => "unknown",
        };
        json!({ "host": self.host, "check": self.name, "state": state, "problem": self.health.problem() })
    }
}

pub async fn status(options: &Options, reporter: &Reporter) -> Result<(), Outcome> {
    let input = Input::load(options, true, reporter)?;
    let session = input.connect(Access::default(), reporter).await?;
    let config = input.settled(&session)?;
    let mut is_unread = false;
    let mut unread = |error: &dyn std::error::Error| {
        reporter.findings([Finding::error("record", error.to_string())]);
        is_unread = true;
    };
    let last = runs::journal(&config).last().inspect_err(|error| unread(error)).ok().flatten();
    let unfinished = runs::unfinished(&session.masters(&config)).await;
    let unfinished = unfinished.inspect_err(|error| unread(error)).unwrap_or_default().runs;

    let absent = session.absent(&config);
    let mut checks = Vec::from_iter(
        absent.map(|host| Check::unknown(Some(host), "a connection", "unreachable")),
    );
    let mut installed = None;
    if let Ok(cluster) = session.unproven_cluster(&config) {
        installed = Some(cluster.hosts.iter().any(|host| host.survey.has_cluster));
        if installed == Some(true) {
            checks.extend(ask::all(&session, &cluster).await?);
        }
    }
    let healthy = installed == Some(true) && checks.iter().all(|it| it.health.is_up());
    print(match options.output {
        Format::Json => {
            let health = Vec::from_iter(checks.iter().map(Check::json));
            format!(
                "{}\n",
                json!({ "installed": installed, "healthy": healthy, "last_run": last, "unfinished": unfinished, "health": health })
            )
        }
        Format::Text => {
            text::runs(options, last.as_ref(), &unfinished) + &text::health(installed, &checks)
        }
    });
    match reporter.outcome() {
        Outcome::Done if !is_unread && (healthy || installed == Some(false)) => Ok(()),
        Outcome::Done => Err(Outcome::StepFailed),
        outcome => Err(outcome),
    }
}
