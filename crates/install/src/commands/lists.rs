//! The commands that print what is known without asking a host.

use cluster::{Cluster, Finding, variables::Masks};
use engine::Outcome;
use inventory::Var;
use phases::{Intent, PHASES};
use serde_json::json;

use super::sections;
use crate::{
    cli::{Format, Options},
    execution,
    input::{self, Input},
    offline,
    private_file::Destination,
    report::{Reporter, print, print_verbatim},
};

pub fn inventory(
    options: &Options,
    shows_secrets: bool,
    reporter: &Reporter,
) -> Result<(), Outcome> {
    let inventory = input::inventory(options, reporter)?;
    if shows_secrets {
        let unwritable =
            |error| Finding::error("inventory", format!("cannot write the output: {error}"));
        Destination::Stdout.check().map_err(|error| reporter.refuse([unwritable(error)]))?;
    }
    let mut masks = Masks::new(&inventory);
    let shown = |var: &Var| if shows_secrets { var.value.clone() } else { masks.of(var) };
    let (groups, hosts) = (&mut inventory.listed_groups(), &mut inventory.listed_hosts(shown));
    sections::print_all(&mut [("groups", groups), ("hostvars", hosts)], options.output)
        .map_err(|error| reporter.fail(Finding::error("inventory", error.to_string())))
}

pub fn phases(format: Format) -> Result<(), Outcome> {
    print(match format {
        Format::Json => {
            let rows =
                PHASES.iter().map(|phase| json!({ "name": phase.name, "about": phase.about }));
            format!("{}\n", json!({ "phases": rows.collect::<Vec<_>>() }))
        }
        Format::Text => {
            PHASES.iter().map(|phase| format!("{:20}{}\n", phase.name, phase.about)).collect()
        }
    });
    Ok(())
}

pub fn images(options: &Options, reporter: &Reporter) -> Result<(), Outcome> {
    let config = Input::load(options, false, reporter)?.config;
    let cluster = Cluster::assumed(config).map_err(|findings| reporter.refuse(findings))?;
    let images = offline::install(&cluster, &Intent::preview(None), reporter)?.images();
    let images = images.map_err(|error| execution::internal(&error, reporter))?;
    print_verbatim(match options.output {
        Format::Json => format!(
            "{}\n",
            json!({ "release": cluster.config.release.to_string(), "images": images })
        ),
        Format::Text => images.iter().map(|image| format!("{image}\n")).collect(),
    });
    Ok(())
}
