//! A plan as text. Steps are observed side by side, and shown in the order of their phases.

use std::collections::HashMap;

use cluster::Cluster;
use console::style;
use engine::{Event, StepId};

use super::text;

#[derive(Default)]
pub(super) struct Plan {
    heading: String,
    order: Vec<StepId>,
    lines: HashMap<StepId, Vec<String>>,
}

impl Plan {
    pub(super) fn describe(&mut self, cluster: &Cluster, steps: Vec<StepId>) {
        self.order.extend(steps);
        self.heading = format!("{} at {}\n", cluster.config.release, cluster.public_api_url());
        let width =
            cluster.hosts.iter().map(|host| host.name.as_str().len()).max().unwrap_or_default();
        for host in &cluster.hosts {
            self.heading += &format!("  {:width$}  {:15}  {}\n", host.name, host.ip, host.roles);
        }
        self.heading.push('\n');
    }

    pub(super) fn record(&mut self, event: Event) {
        let (step, line) = match event {
            Event::Change { step, resource, change } => (step, text::change(&resource, &change)),
            Event::Warning { step, message } => {
                (step, format!("{}: {message}", style("warning").yellow()))
            }
            _ => return,
        };
        self.lines.entry(step).or_default().push(line);
    }

    pub(super) fn text(&self) -> String {
        let mut text = self.heading.clone();
        for (step, lines) in self.order.iter().filter_map(|step| self.lines.get_key_value(step)) {
            text += &format!("{}\n", style(step).bold());
            text.extend(lines.iter().map(|line| format!("    {line}\n")));
        }
        text + if self.lines.is_empty() { "" } else { "\n" }
    }
}
