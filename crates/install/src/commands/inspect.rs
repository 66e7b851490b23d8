//! `check` and `kubeconfig`, which read the hosts and take no lock.

use cluster::Finding;
use engine::{Outcome, journal::Selection};

use super::interruptible;
use crate::{
    cli::Options,
    health_check,
    input::Input,
    report::{Reporter, Style, print},
    session::Session,
};
use resources::system::Cache;

pub async fn check(options: &Options, offline: bool, limit: Option<String>) -> Result<(), Outcome> {
    let reporter = Reporter::new(options, Style::Check);
    let work = async {
        let input = Input::load(options, &reporter)?;
        let selected = input.select(&Selection { limit, ..Selection::default() }, &reporter)?;
        if !offline {
            let session = Session::open(&input.config, &input.involved(&selected), &reporter).await;
            health_check::run(
                &session,
                &session.cluster(&input.config)?,
                Cache::Discarded,
                &selected,
            )
            .await?;
        }
        Ok(())
    };
    match reporter.finish(interruptible(work).await.err(), None).outcome {
        Outcome::Done => Ok(()),
        outcome => Err(outcome),
    }
}

pub async fn kubeconfig(options: &Options, reporter: &Reporter) -> Result<(), Outcome> {
    let Input { config, .. } = Input::load(options, reporter)?;
    let hosts: Vec<_> = config.hosts.iter().filter(|host| host.roles.is_control_plane()).collect();
    let session = Session::open(&config, &hosts, reporter).await;
    let cluster = session.partial_cluster(&config)?;
    let kubeconfig = match session.admin(&cluster).await? {
        Some(admin) => admin
            .kubeconfig(&cluster)
            .map_err(|error| Finding::error("kubeconfig", error.to_string())),
        None => {
            Err(Finding::error("kubeconfig", "the masters hold no administrator's certificate")
                .help("run `install apply` first"))
        }
    };
    kubeconfig.map(print).map_err(|finding| {
        reporter.findings([finding]);
        Outcome::StepFailed
    })
}
