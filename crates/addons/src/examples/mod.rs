//! Creates the default image streams and templates that the cluster lacks.

use std::collections::HashSet;

use cluster::{Example, Examples, variables::EXAMPLES_DIRECTORY};
use distros::Context;
use engine::{Step, StepName};
use manifests::logins;
use resources::api::Object;

use crate::{Addon, HOSTED, on_api};

pub(crate) const ADDON: Addon = Addon::new(HOSTED, |context| Ok(Vec::from_iter(step(context))));
pub const EXAMPLES: StepName = StepName::new(HOSTED, "examples");

fn step(context: &Context) -> Option<Step> {
    let settings = context.cluster.config.hosted.examples.as_ref()?;
    let (mut examples, mut warnings) = (settings.given.clone().unwrap_or_default(), Vec::new());
    for (path, content) in context.cluster.masters().flat_map(|master| &master.survey.examples) {
        match settings.parse(path, content) {
            Ok(parsed) => examples.extend(parsed),
            Err(why) => warnings.push(format!("the first master's {path} is left out: it {why}")),
        }
    }
    if examples.is_empty() && settings.are_asked_for {
        let folders = Examples::FOLDERS.join(" or ");
        warnings.push(format!("there are no image streams or templates in the first master's {folders}; set {EXAMPLES_DIRECTORY}"));
    }
    let mut paths = HashSet::new();
    let objects = examples.into_iter().map(|Example(object)| Object::seed(object));
    Some(
        on_api(EXAMPLES)
            .with_all(logins::import_secret(context.cluster))
            .with_all(objects.filter(|object| paths.insert(object.path())))
            .warns(warnings),
    )
}
