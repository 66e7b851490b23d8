//! The commands that print what is known without asking a host.

use cluster::variables::honoured;
use engine::Outcome;
use phases::PHASES;
use serde_json::{Value, json};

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
    list(
        format,
        "phases",
        PHASES.iter().map(|phase| {
            (
                format!("{:20}{}\n", phase.name, phase.about),
                json!({ "name": phase.name, "about": phase.about }),
            )
        }),
    )
}

pub fn variables(format: Format) -> Result<(), Outcome> {
    let rows = honoured().map(|about| {
        let old_names = about.names.get(1..).unwrap_or_default();
        let text = format!("{}\n    {}\n", about.names.join(", or "), about.description);
        (text, json!({ "name": about.name(), "old_names": old_names, "about": about.description }))
    });
    list(format, "variables", rows)
}

fn list(
    format: Format,
    name: &str,
    rows: impl Iterator<Item = (String, Value)>,
) -> Result<(), Outcome> {
    let (text, values): (String, Vec<_>) = rows.unzip();
    print(if format == Format::Json { format!("{}\n", json!({ name: values })) } else { text });
    Ok(())
}
