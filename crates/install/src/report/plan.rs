//! A plan as text. Steps are observed side by side, and shown in the order of their phases.

use std::{
    collections::{HashMap, HashSet},
    iter,
    sync::Arc,
};

use cluster::Cluster;
use console::style;
use engine::{Event, StepId};

use super::{impact::Impact, text};

const STEPS_PER_PAGE: usize = 1000;

#[derive(Default)]
pub(super) struct Plan {
    heading: String,
    impact: Impact,
    stages: Vec<Stage>,
    /// Each line once, since most are the same for every host.
    distinct: HashSet<Arc<str>>,
}

/// A step may come up again in a later stage, as in an upgrade through several releases.
struct Stage {
    order: Vec<StepId>,
    lines: HashMap<StepId, Vec<Arc<str>>>,
}

impl Plan {
    pub(super) fn describe(&mut self, cluster: &Cluster, steps: Vec<StepId>) {
        self.stages.push(Stage { order: steps, lines: HashMap::new() });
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
            Event::Change { step, resource, change } => {
                self.impact.record(&step, &resource, &change);
                (step, text::change(&resource, &change))
            }
            Event::Warning { step, message } => {
                (step, format!("{}: {message}", style("warning").yellow()))
            }
            _ => return,
        };
        let line = self.distinct.get(line.as_str()).cloned().unwrap_or_else(|| {
            let line = Arc::from(line);
            self.distinct.insert(Arc::clone(&line));
            line
        });
        if let Some(stage) = self.stages.last_mut() {
            stage.lines.entry(step).or_default().push(line);
        }
    }

    /// The text in pieces, so that a large plan is never in memory whole.
    pub(super) fn pages(&self) -> impl Iterator<Item = String> {
        let page = |(stage, steps): (&Stage, &[StepId])| {
            let mut text = String::new();
            for (step, lines) in steps.iter().filter_map(|step| stage.lines.get_key_value(step)) {
                text += &format!("{}\n", style(step).bold());
                text.extend(lines.iter().flat_map(|line| ["    ", line, "\n"]));
            }
            text
        };
        let pages = self
            .stages
            .iter()
            .flat_map(|it| iter::repeat(it).zip(it.order.chunks(STEPS_PER_PAGE)))
            .map(page);
        let end = self.stages.iter().any(|it| !it.lines.is_empty()).then(|| "\n".to_owned());
        iter::once(self.heading.clone() + &self.impact.text())
            .chain(pages)
            .chain(end)
            .filter(|page| !page.is_empty())
    }
}
