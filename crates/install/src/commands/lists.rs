//! The commands that print what is known without asking a host.

use cluster::Cluster;
use engine::Outcome;
use jiff::Timestamp;
use phases::{Install, Intent, PHASES, Stored};
use serde_json::json;

use crate::{
    cli::{Format, Options},
    execution,
    input::{self, Input},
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

pub fn images(options: &Options, reporter: &Reporter) -> Result<(), Outcome> {
    let config = Input::load(options, false, reporter)?.config;
    let cluster = Cluster::assumed(config).map_err(|findings| reporter.refuse(findings))?;
    let install =
        Install::new(&cluster, Stored::default(), &Intent::preview(None), Timestamp::now());
    let images = install.map_err(|findings| reporter.refuse(findings))?.images();
    let images = images.map_err(|error| execution::internal(&error, reporter))?;
    print(match options.output {
        Format::Json => format!(
            "{}\n",
            json!({ "release": cluster.config.release.to_string(), "images": images })
        ),
        Format::Text => images.iter().map(|image| format!("{image}\n")).collect(),
    });
    Ok(())
}
