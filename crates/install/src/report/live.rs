//! Progress on a terminal: a line for each phase, and under it the steps that are at work.

use std::{collections::HashMap, time::Duration};

use engine::{Event, Status, StepId};
use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};

/// More steps than this would not fit beside the phases on a screen of 24 lines.
const STEPS_SHOWN: usize = 10;

pub(super) struct Live {
    bars: MultiProgress,
    phase_style: ProgressStyle,
    step_style: ProgressStyle,
    phases: HashMap<&'static str, Phase>,
    steps: HashMap<StepId, ProgressBar>,
}

struct Phase {
    bar: ProgressBar,
    changed: usize,
    failed: usize,
}

impl Live {
    pub(super) fn new() -> Option<Self> {
        let target = ProgressDrawTarget::stdout();
        Some(Self {
            bars: (!target.is_hidden()).then(|| MultiProgress::with_draw_target(target))?,
            phase_style: ProgressStyle::with_template(
                "{prefix:20.bold}{bar:20.green/dim} {pos:>3}/{len:3} {msg}",
            )
            .ok()?
            .progress_chars("━━─"),
            step_style: ProgressStyle::with_template(
                "  {spinner:.cyan} {prefix} {elapsed:.dim}  {wide_msg}",
            )
            .ok()?,
            phases: HashMap::new(),
            steps: HashMap::new(),
        })
    }

    pub(super) fn suspend(&self, write: impl FnOnce()) {
        self.bars.suspend(write);
    }

    pub(super) fn event(&mut self, event: &Event) {
        match event {
            Event::PhaseQueued { phase, steps } => {
                let bar = || {
                    self.bars.add(
                        ProgressBar::new(0)
                            .with_style(self.phase_style.clone())
                            .with_prefix(*phase),
                    )
                };
                self.phases
                    .entry(phase)
                    .or_insert_with(|| Phase { bar: bar(), changed: 0, failed: 0 })
                    .bar
                    .inc_length(*steps as u64);
            }
            Event::StepStarted { step, .. } => self.show(step, String::new()),
            Event::Waiting { step, reason } => self.show(step, format!("waiting for {reason}")),
            Event::Change { step, resource, .. } => {
                self.show(step, resource.to_string());
                self.update(step, |phase| phase.changed += 1);
            }
            Event::StepFinished { step, status, .. } => {
                self.steps.remove(step).iter().for_each(ProgressBar::finish_and_clear);
                self.update(step, |phase| match status {
                    Status::Ok | Status::Changed => phase.bar.set_position(
                        (phase.bar.position() + 1).min(phase.bar.length().unwrap_or(0)),
                    ),
                    Status::Failed(_) | Status::Unreachable(_) => phase.failed += 1,
                    Status::Blocked { .. } => {}
                });
            }
            Event::Warning { .. } => {}
        }
    }

    fn show(&mut self, step: &StepId, message: String) {
        if let Some(phase) = self
            .phases
            .get(step.name.phase)
            .filter(|_| !self.steps.contains_key(step) && self.steps.len() < STEPS_SHOWN)
        {
            let prefix = format!(
                "{} {}",
                step.host.as_ref().map_or("cluster", |host| host.as_str()),
                step.name.name
            );
            let bar = self.bars.insert_after(
                &phase.bar,
                ProgressBar::new_spinner().with_style(self.step_style.clone()).with_prefix(prefix),
            );
            bar.enable_steady_tick(Duration::from_millis(120));
            self.steps.insert(step.clone(), bar);
        }
        if let Some(bar) = self.steps.get(step) {
            bar.set_message(message);
        }
    }

    fn update(&mut self, step: &StepId, change: impl FnOnce(&mut Phase)) {
        let Some(phase) = self.phases.get_mut(step.name.phase) else { return };
        change(phase);
        let changed = (phase.changed > 0).then(|| runner::plural(phase.changed, "change"));
        let failed = (phase.failed > 0)
            .then(|| console::style(format!("{} failed", phase.failed)).red().to_string());
        phase.bar.set_message(changed.into_iter().chain(failed).collect::<Vec<_>>().join(", "));
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.steps
            .values()
            .chain(self.phases.values().map(|phase| &phase.bar))
            .for_each(ProgressBar::finish_and_clear);
        let _ = self.bars.clear();
    }
}
