//! What a plan leads with: the changes that the cluster's users could notice.

use std::collections::{BTreeMap, BTreeSet};

use console::style;
use engine::StepId;
use host::HostName;
use resources::{Action, Change, Name};

const LISTED_RESOURCES: usize = 12;
const LISTED_HOSTS: usize = 3;

#[derive(Default)]
pub(super) struct Impact {
    deleted: Hosts,
    interrupted: Hosts,
    restarted: Hosts,
}

/// The hosts of each resource. An object of the API has none.
type Hosts = BTreeMap<String, BTreeSet<HostName>>;

impl Impact {
    pub(super) fn record(&mut self, step: &StepId, resource: &Name, change: &Change) {
        let list = match change.action {
            Action::Delete => &mut self.deleted,
            _ if change.disruptive => &mut self.interrupted,
            Action::Restart => &mut self.restarted,
            Action::Create | Action::Update | Action::Unknown => return,
        };
        list.entry(resource.to_string()).or_default().extend(step.host.clone());
    }

    /// Empty if the plan only adds things, or changes them in place.
    pub(super) fn text(&self) -> String {
        let lists = [
            ("Deletes", &self.deleted),
            ("Interrupts, in turns", &self.interrupted),
            ("Restarts", &self.restarted),
        ];
        let mut text = String::new();
        for (title, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
            text += &format!("{}\n", style(format!("{title}:")).red().bold());
            let listed = list.iter().take(LISTED_RESOURCES);
            text.extend(listed.map(|(resource, hosts)| format!("  {}\n", line(resource, hosts))));
            let more = list.len().saturating_sub(LISTED_RESOURCES);
            text.extend((more > 0).then(|| format!("  and {more} more, below\n")));
            text.push('\n');
        }
        text
    }
}

fn line(resource: &str, hosts: &BTreeSet<HostName>) -> String {
    let names = Vec::from_iter(hosts.iter().map(HostName::as_str));
    match names.split_at(names.len().min(LISTED_HOSTS)) {
        ([], _) => resource.to_owned(),
        (all, []) => format!("{resource} on {}", all.join(", ")),
        (first, rest) => format!("{resource} on {} and {} more", first.join(", "), rest.len()),
    }
}
