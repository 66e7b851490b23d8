//! `check` and `kubeconfig`, which read the hosts and take no lock.

use cluster::Finding;
use engine::{Outcome, journal::Selection};
use phases::Intent;
use resources::system::Cache;

use super::interruptible;
use crate::{
    cli::Options,
    health_check,
    input::Input,
    offline,
    report::{Reporter, Style, print},
    session::Session,
};

pub async fn check(options: &Options, offline: bool, limit: Option<String>) -> Result<(), Outcome> {
    let reporter = Reporter::new(options, Style::Check);
    let work = async {
        let input = Input::load(options, !offline, &reporter)?;
        let selected = input.select(&Selection { limit, ..Selection::default() }, &reporter)?;
        if offline {
            offline::rehearse(input.config, options, &reporter).await?;
        } else {
            let session = Session::open(&input, &input.involved(&selected), &reporter).await?;
            health_check::run(
                &session,
                &session.cluster(&input.settled(&session)?)?,
                Cache::Discarded,
                &selected,
                &Intent::preview(None),
            )
            .await?;
        }
        Ok(())
    };
    reporter.finish(interruptible(work).await.err(), None).outcome.into_result()
}

pub async fn kubeconfig(options: &Options, reporter: &Reporter) -> Result<(), Outcome> {
    let input = Input::load(options, true, reporter)?;
    let session = input.connect_to_control_plane(reporter).await?;
    let cluster = session.partial_cluster(&input.settled(&session)?)?;
    let kubeconfig = match session.admin(&cluster).await? {
        Some(admin) => admin
            .kubeconfig(&cluster)
            .map_err(|error| Finding::error("kubeconfig", error.to_string())),
        None => {
            Err(Finding::error("kubeconfig", "the masters hold no administrator's certificate")
                .help("run `install apply` first"))
        }
    };
    kubeconfig.map(print).map_err(|finding| reporter.fail(finding))
}
