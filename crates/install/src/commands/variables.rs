//! `variables`: the registry, or what it says of some names.

use cluster::{
    Finding,
    variables::{About, OTHERS, Other, Support, kubespray},
};
use engine::Outcome;
use runner::Report;
use serde_json::{Value, json};

use crate::{cli::Format, report::print};

pub fn variables(names: &[String], format: Format, report: &dyn Report) -> Result<(), Outcome> {
    let about = |name: &str| addons::schema().about(name).or(kubespray::about(name));
    let other = |name: &str| Other::of(name).or(kubespray::other(name));
    let unknown = names.iter().filter(|name| about(name).is_none() && other(name).is_none());
    let unknown: Vec<_> = unknown
        .map(|name| Finding::error("usage", format!("{name} is not a variable that install knows")))
        .collect();
    if !unknown.is_empty() {
        return Err(report.refuse(unknown));
    }
    let (ours, others): (Vec<_>, Vec<_>) = match names {
        [] => (addons::schema().honoured().collect(), OTHERS.iter().collect()),
        _ => (
            names.iter().filter_map(|name| about(name)).collect(),
            names
                .iter()
                .filter(|name| about(name).is_none())
                .filter_map(|name| other(name))
                .collect(),
        ),
    };
    let (mut text, ours): (String, Vec<_>) = ours.into_iter().map(of_honoured).unzip();
    let (more, others): (String, Vec<_>) = others.into_iter().map(of_other).unzip();
    text += &more;
    let mut json = json!({ "variables": ours, "others": others });
    if names.is_empty() {
        let (first, ours): (String, Vec<_>) = kubespray::honoured().map(of_honoured).unzip();
        let (more, others): (String, Vec<_>) = kubespray::OTHERS.iter().map(of_other).unzip();
        text += &format!("\nIn an inventory of kubespray's:\n\n{first}{more}");
        json["kubespray"] = json!({ "variables": ours, "others": others });
    }
    print(match format {
        Format::Json => format!("{json}\n"),
        Format::Text => text,
    });
    Ok(())
}

fn of_honoured(about: &About) -> (String, Value) {
    let ((purpose, default), releases) = (about.purpose_and_default(), about.releases());
    let text = format!(
        "{} ({}; {releases})\n    {}\n",
        about.names.join(", or "),
        about.kind,
        about.description
    );
    let value = json!({
        "name": about.name(),
        "old_names": about.names.get(1..),
        "about": about.description,
        "purpose": purpose,
        "type": about.kind,
        "default": default,
        "releases": releases,
    });
    (text, value)
}

fn of_other(Other { names, settings, support }: &Other) -> (String, Value) {
    let (class, words) = match support {
        Support::WithoutEffect(_) => ("without_effect", "Without effect"),
        Support::AddOn(_) => {
            ("unsupported_add_on", "Not supported, and a warning if it is asked for")
        }
        Support::Base(..) => {
            ("unsupported_setting", "Not supported, and an error if it is asked for")
        }
    };
    let text = format!(
        "{}\n    {words}: {}.\n",
        [*names, *settings].concat().join(", "),
        support.subject()
    );
    (
        text,
        json!({ "names": names, "settings": settings, "support": class, "about": support.subject() }),
    )
}
