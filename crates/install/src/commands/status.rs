//! `status`: the last run by phase, and what is healthy now.

use cluster::Finding;
use engine::{Outcome, journal::Record};
use futures::future::join_all;
use host::HostName;
use resources::Progress;
use serde_json::json;

use crate::{
    cli::{Format, Options},
    input::Input,
    report::{Reporter, phase_table, print},
    runs::{self, resume_command},
};

struct Health {
    host: HostName,
    check: String,
    /// `None` if it holds.
    problem: Option<String>,
}

pub async fn status(options: &Options, reporter: &Reporter) -> Result<(), Outcome> {
    let input = Input::load(options, true, reporter)?;
    let session = input.connect(reporter).await?;
    let config = input.settled(&session)?;
    let last = runs::journal(&config).last().ok().flatten();
    let mut is_unread = false;
    let unfinished = runs::unfinished(&session.masters(&config)).await;
    let unfinished = unfinished.map(|it| it.runs).unwrap_or_else(|error| {
        reporter.findings([Finding::error("record", error.to_string())]);
        is_unread = true;
        Vec::new()
    });

    let mut health: Vec<_> = session
        .absent(&config)
        .map(|host| Health {
            host: host.clone(),
            check: "a connection".into(),
            problem: Some("unreachable".into()),
        })
        .collect();
    let mut installed = None;
    if let Ok(cluster) = session.partial_cluster(&config) {
        let admin = session.admin(&cluster).await?;
        installed = Some(admin.is_some());
        if let Some((admin, gates)) = admin.zip(phases::gates(&cluster).ok()) {
            let probes = session.hosts(&config, &admin).probes;
            let hosts =
                cluster.hosts.iter().filter_map(|host| Some((&host.name, probes.get(&host.name)?)));
            let checks = hosts.flat_map(|(host, probe)| {
                gates.health(host).iter().map(move |condition| async move {
                    let problem = condition
                        .check(probe)
                        .await
                        .map_or_else(|error| Some(error.to_string()), Progress::why);
                    Health { host: host.clone(), check: condition.name(), problem }
                })
            });
            health.extend(join_all(checks).await);
        }
    }

    let healthy = installed == Some(true) && health.iter().all(|health| health.problem.is_none());
    print(match options.output {
        Format::Json => {
            let health = health.iter().map(|Health { host, check, problem }| json!({ "host": host, "check": check, "problem": problem }));
            let health: Vec<_> = health.collect();
            format!(
                "{}\n",
                json!({ "installed": installed, "healthy": healthy, "last_run": last, "unfinished": unfinished, "health": health })
            )
        }
        Format::Text => {
            runs_text(options, last.as_ref(), &unfinished) + &health_text(installed, &health)
        }
    });
    match reporter.outcome() {
        Outcome::Done if !is_unread && (healthy || installed == Some(false)) => Ok(()),
        Outcome::Done => Err(Outcome::StepFailed),
        outcome => Err(outcome),
    }
}

fn runs_text(options: &Options, last: Option<&Record>, unfinished: &[Record]) -> String {
    let mut text = match last {
        None => "No run is recorded on this machine.\n".to_owned(),
        Some(Record { started, by, summary: None, .. }) => {
            format!("The last run, begun at {started:.0} by {by}, is running or was killed.\n")
        }
        Some(Record { started, by, summary: Some(summary), .. }) => {
            format!("Last run: {started:.0}, by {by}\n\n{}", phase_table(summary))
        }
    };
    if let Some(Record { started, by, selection, .. }) = unfinished.last() {
        let command = resume_command(options, &selection.extra_vars);
        text += &format!(
            "\nThe run begun at {started:.0} by {by} is unfinished. To continue: {command}\n"
        );
    }
    text
}

fn health_text(installed: Option<bool>, health: &[Health]) -> String {
    let mut text = String::from(if installed == Some(false) {
        "\nThe cluster is not installed.\n"
    } else {
        "\n"
    });
    let width = health.iter().map(|health| health.host.as_str().len()).max().unwrap_or_default();
    for checks in health.chunk_by(|a, b| a.host == b.host) {
        let problems = checks.iter().filter_map(|health| {
            Some(format!("needs {}: {}", health.check, health.problem.as_ref()?))
        });
        let mut lines: Vec<_> = problems.collect();
        if lines.is_empty() {
            lines.push("healthy".to_owned());
        }
        text.extend(
            checks
                .iter()
                .zip(lines)
                .map(|(health, line)| format!("{:width$}  {line}\n", health.host)),
        );
    }
    text
}
