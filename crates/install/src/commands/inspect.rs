//! `check` and `kubeconfig`, which read the hosts and take no lock.

use std::{io::Write as _, path::Path};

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
    private_file::Destination,
    report::{Reporter, Style},
    session::Access,
};

pub async fn check(options: &Options, offline: bool, limit: Option<String>) -> Result<(), Outcome> {
    let reporter = Reporter::new(options, Style::Check);
    let work = async {
        let input = Input::load(options, !offline, &reporter)?;
        let selected = input.select(&Selection { limit, ..Selection::default() }, &reporter)?;
        if offline {
            offline::rehearse(input.config, options, &reporter).await?;
        } else {
            let session = input.connect_to_look(&selected, &reporter).await?;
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

pub async fn kubeconfig(
    options: &Options,
    out: Option<&Path>,
    reporter: &Reporter,
) -> Result<(), Outcome> {
    let destination = Destination::of_text(out);
    let unwritable =
        |error| Finding::error("kubeconfig", format!("cannot write {destination}: {error}"));
    let input = Input::load(options, true, reporter)?;
    destination.check().map_err(|error| reporter.refuse([unwritable(error)]))?;
    let session = input.connect_to_control_plane(Access::default(), reporter).await?;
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
    let kubeconfig = kubeconfig.map_err(|finding| reporter.fail(finding))?;
    destination
        .write(|mut file| file.write_all(kubeconfig.as_bytes()))
        .map_err(|error| reporter.fail(unwritable(error)))
}
