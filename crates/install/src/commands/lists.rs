//! The commands that print what is known without asking a host.

use cluster::{Finding, variables::Masks};
use engine::Outcome;
use inventory::Var;
use operations::Selection;
use phases::PHASES;
use runner::{Report, offline};
use serde_json::json;

use super::sections;
use crate::{
    cli::{Format, Options},
    input,
    private_file::Destination,
    report::{print, print_verbatim},
};

pub fn inventory(
    options: &Options,
    shows_secrets: bool,
    report: &dyn Report,
) -> Result<(), Outcome> {
    let inventory = input::inventory(options, report)?;
    if shows_secrets {
        let unwritable =
            |error| Finding::error("inventory", format!("cannot write the output: {error}"));
        Destination::Stdout.check().map_err(|error| report.refuse([unwritable(error)]))?;
    }
    let mut masks = Masks::new(addons::schema(), &inventory);
    let shown = |var: &Var| if shows_secrets { var.value.clone() } else { masks.of(var) };
    let (groups, hosts) = (&mut inventory.listed_groups(), &mut inventory.listed_hosts(shown));
    sections::print_all(&mut [("groups", groups), ("hostvars", hosts)], options.output)
        .map_err(|error| report.fail(Finding::error("inventory", error.to_string())))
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

pub fn images(options: &Options, report: &dyn Report) -> Result<(), Outcome> {
    let prepared =
        offline::plan(input::load(options, false, report)?, &Selection::default(), report)?;
    let images = inspect::images(&prepared).map_err(|error| report.refusal(error.into()))?;
    print_verbatim(match options.output {
        Format::Json => format!(
            "{}\n",
            json!({ "release": prepared.spec.config.release.to_string(), "images": images })
        ),
        Format::Text => images.iter().map(|image| format!("{image}\n")).collect(),
    });
    Ok(())
}
