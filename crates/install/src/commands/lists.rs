//! The commands that print what is known without asking a host.

use engine::Outcome;
use phases::PHASES;
use serde_json::json;

use crate::{
    cli::{Format, Options},
    input,
    report::{Reporter, print},
};

pub fn inventory(options: &Options, reporter: &Reporter) -> Result<(), Outcome> {
    let inventory = input::inventory(options, reporter)?.to_json();
    print(match options.output {
        Format::Json => format!("{inventory:#}\n"),
        Format::Text => {
            resources::yaml::write(&inventory).unwrap_or_else(|_| format!("{inventory:#}\n"))
        }
    });
    Ok(())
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
