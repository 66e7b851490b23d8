//! The steps that are skipped on an adopted host, since applying them would restart its pods or cut
//! them off from the network.

mod sum;

use cluster::Host;
use distros::Context;
use engine::{Step, StepName};
use live::marks;
use manifests::pod;
use resources::{Artifact, Result, system::File};

use super::{FIREWALL, RESOLVER, RUNTIME};

/// The files in which an adopted host records the skipped steps.
pub(super) fn mark_paths(host: &Host) -> impl Iterator<Item = String> {
    [FIREWALL, RESOLVER, RUNTIME].into_iter().filter(|_| host.survey.adopted).map(mark)
}

fn mark(step: StepName) -> String {
    format!("{}/{}", marks::ADOPTED.path(), step.name)
}

/// How the inventory's settings for a step differ from the text of its files.
#[derive(Default)]
pub struct Unseen<'a> {
    pub settings: &'a str,
    pub secrets: &'a str,
    /// Replacements that take out of the files what the inventory did not ask for. A default that
    /// changed the checksum would have the step run on hosts that are adopted already.
    pub defaults: &'a [(String, String)],
}

/// On an adopted host, skips `step` until the inventory asks for something different from what it
/// asked for at the adoption.
pub fn unless_adopted(context: &Context, host: &Host, step: Step, unseen: Unseen) -> Result<Step> {
    if !host.survey.is_inherited() {
        return Ok(step);
    }
    let mut wanted = unseen.settings.to_owned();
    for artifact in step.artifacts()? {
        if let Artifact::File { path, content } = artifact {
            let asked = unseen.defaults.iter().fold(content, |it, (from, to)| it.replace(from, to));
            wanted += &(path + &sum::summed(&asked));
        }
    }
    let (path, sum) = (mark(step.id().name), pod::checksum(&wanted));
    let whole = match unseen.secrets {
        "" => sum.clone(),
        secrets => format!("{sum} {}", context.trust.checksum(secrets)),
    };
    let file = |content| File::opaque(&path, content).mode(0o600);
    Ok(match context.live.file(host, &path) {
        // A record without the secrets' checksum still matches, and has that checksum added below.
        Some(recorded) if ![sum.as_bytes(), whole.as_bytes()].contains(&recorded) => {
            step.with(file("managed".to_owned()))
        }
        _ => step.emptied().with(file(whole)),
    })
}
