//! The steps that are left undone on an adopted host, since doing them our way would restart its
//! pods or cut them off.

mod sum;

use cluster::Host;
use distros::Context;
use engine::{Step, StepName};
use live::marks;
use manifests::pod;
use resources::{Artifact, Result, system::File};

use super::{FIREWALL, RESOLVER, RUNTIME};

/// The files in which an adopted host records them.
pub fn mark_paths(host: &Host) -> impl Iterator<Item = String> {
    [FIREWALL, RESOLVER, RUNTIME].into_iter().filter(|_| host.survey.adopted).map(mark)
}

fn mark(step: StepName) -> String {
    format!("{}/{}", marks::ADOPTED.path(), step.name)
}

/// What the inventory asks of a step, and the summed text of its files lacks.
#[derive(Default)]
pub struct Unseen<'a> {
    pub settings: &'a str,
    pub secrets: &'a str,
}

/// On an inherited host, `step` is left undone until the inventory asks for something else than it
/// did at the adoption.
pub fn unless_as_found(context: &Context, host: &Host, step: Step, unseen: Unseen) -> Result<Step> {
    if !host.survey.is_inherited() {
        return Ok(step);
    }
    let mut wanted = unseen.settings.to_owned();
    for artifact in step.artifacts()? {
        if let Artifact::File { path, content } = artifact {
            wanted += &(path + &sum::summed(&content));
        }
    }
    let (path, sum) = (mark(step.id().name), pod::checksum(&wanted));
    let whole = match unseen.secrets {
        "" => sum.clone(),
        secrets => format!("{sum} {}", context.trust.derive(secrets)),
    };
    let file = |content| File::opaque(&path, content).mode(0o600);
    Ok(match context.live.file(host, &path) {
        // A mark that has only the first part is given the second.
        Some(recorded) if ![sum.as_bytes(), whole.as_bytes()].contains(&recorded) => {
            step.with(file("managed".to_owned()))
        }
        _ => step.emptied().with(file(whole)),
    })
}
