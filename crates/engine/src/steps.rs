//! Collecting the steps of many hosts, most of whose files are the same on all of them.

use std::{any::Any, collections::HashMap};

use resources::system::File;

use crate::step::{Item, Step, StepName};

/// A list of steps that saves memory by sharing a file that is identical on consecutive hosts.
#[derive(Default)]
pub struct Steps {
    steps: Vec<Step>,
    latest: HashMap<StepName, usize>,
}

impl Steps {
    pub fn push(&mut self, mut step: Step) {
        if let Some(latest) = self.latest.insert(step.id.name, self.steps.len()) {
            for (item, earlier) in step.items.iter_mut().zip(&self.steps[latest].items) {
                if let Item::Known(earlier_file) = earlier
                    && file(item).is_some_and(|it| Some(it) == file(earlier))
                {
                    *item = Item::Known(earlier_file.clone());
                }
            }
        }
        step.items.shrink_to_fit();
        step.needs.shrink_to_fit();
        self.steps.push(step);
    }
}

fn file(item: &Item) -> Option<&File> {
    match item {
        Item::Known(resource) => (&**resource as &dyn Any).downcast_ref(),
        Item::LateFile { .. } => None,
    }
}

impl Extend<Step> for Steps {
    fn extend<I: IntoIterator<Item = Step>>(&mut self, steps: I) {
        steps.into_iter().for_each(|step| self.push(step));
    }
}

impl From<Steps> for Vec<Step> {
    fn from(steps: Steps) -> Self {
        steps.steps
    }
}

#[cfg(test)]
mod tests {
    use host::HostName;

    use super::*;

    #[test]
    fn only_files_that_are_the_same_in_all_respects_are_shared() {
        let plain = || File::new("/a", "text");
        let files = [plain(), plain(), plain().mode(0o600), File::new("/a", "other").mode(0o600)];
        let mut steps = Steps::default();
        let step = || Step::on(&HostName::new("host"), StepName::new("phase", "step"));
        steps.extend(files.clone().map(|file| step().with(file)));
        let steps = Vec::from(steps);
        let kept = Vec::from_iter(steps.iter().filter_map(|step| file(&step.items[0])));
        assert!(kept.iter().copied().eq(&files));
        assert!(std::ptr::eq(kept[0], kept[1]));
    }
}
