//! When each step ran, and which steps were on the run's critical path.

use std::{collections::HashMap, iter::successors, time::Duration};

use serde_json::{Value, json};

use crate::{Event, StepId};

/// Times are from the start of the run.
#[derive(Default)]
pub struct Timeline {
    spans: Vec<Span>,
    latest: HashMap<StepId, usize>,
    last_ended: Option<usize>,
}

pub struct Span {
    pub step: StepId,
    pub start: Duration,
    /// For a step that was interrupted, the time of its last event.
    pub end: Duration,
    after: Option<usize>,
    /// Its changes and waits.
    marks: Vec<(Duration, String)>,
}

impl Timeline {
    pub fn record(&mut self, event: &Event, now: Duration) {
        let (step, mark) = match event {
            Event::StepStarted { step, after } => {
                // A step outside the graph, or at its start, waited for whatever ended last.
                let after = after.as_ref().and_then(|it| self.latest.get(it).copied());
                let after = after.or(self.last_ended);
                self.latest.insert(step.clone(), self.spans.len());
                let step = step.clone();
                return self.spans.push(Span { step, start: now, end: now, after, marks: vec![] });
            }
            Event::Change { step, resource, .. } => (step, Some(format!("changed {resource}"))),
            Event::Waiting { step, reason } => (step, Some(format!("waiting for {reason}"))),
            Event::StepFinished { step, .. } => (step, None),
            Event::PhaseQueued { .. } | Event::Warning { .. } => return,
        };
        let Some(&index) = self.latest.get(step) else { return };
        self.spans[index].end = now;
        match mark {
            Some(mark) => self.spans[index].marks.push((now, mark)),
            None => self.last_ended = Some(index),
        }
    }

    /// The step that ended last, and before each step the one that it waited for longest.
    pub fn critical_path(&self) -> Vec<&Span> {
        let last = self.spans.iter().max_by_key(|span| span.end);
        let mut path: Vec<_> = successors(last, |span| self.spans.get(span.after?)).collect();
        path.reverse();
        path
    }

    /// In the Trace Event Format, which Perfetto opens: a process for each host, and a thread for
    /// each of its steps.
    pub fn trace(&self) -> Value {
        let slice = |span: &Span, pid: usize, tid: usize| {
            let (start, length) = (micros(span.start), micros(span.end - span.start));
            json!({ "ph": "X", "pid": pid, "tid": tid, "name": span.step.to_string(), "ts": start, "dur": length })
        };
        let name = |kind: &str, pid: usize, tid: usize, name: &str| json!({ "ph": "M", "pid": pid, "tid": tid, "name": kind, "args": { "name": name } });
        let mut events = vec![name("process_name", 1, 1, "critical path")];
        events.extend(self.critical_path().into_iter().map(|span| slice(span, 1, 1)));
        let mut processes = HashMap::new();
        for (span, tid) in self.spans.iter().zip(2..) {
            let StepId { name: step, host } = &span.step;
            let next = processes.len() + 2;
            let pid = *processes.entry(host).or_insert_with(|| {
                let host = host.as_ref().map_or("the cluster", |host| host.as_str());
                events.push(name("process_name", next, tid, host));
                next
            });
            events.push(name("thread_name", pid, tid, &format!("{}/{}", step.phase, step.name)));
            events.push(slice(span, pid, tid));
            events.extend(span.marks.iter().map(|(at, mark)| {
                json!({ "ph": "i", "pid": pid, "tid": tid, "name": mark, "ts": micros(*at) })
            }));
        }
        json!({ "traceEvents": events })
    }
}

fn micros(time: Duration) -> u64 {
    time.as_micros() as u64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Status, StepName};

    fn id(name: &'static str) -> StepId {
        StepId { name: StepName::new("phase", name), host: None }
    }

    #[test]
    fn the_path_follows_the_graph_and_not_the_clock() {
        let start =
            |name, after: Option<_>| Event::StepStarted { step: id(name), after: after.map(id) };
        let end = |name| Event::StepFinished { step: id(name), status: Status::Ok, seconds: 0.0 };
        let events = [
            start("connect", None),
            end("connect"),
            start("needed", None),
            start("aside", None),
            end("needed"),
            end("aside"),
            start("last", Some("needed")),
            end("last"),
        ];
        let mut timeline = Timeline::default();
        events.iter().zip(0..).for_each(|(it, at)| timeline.record(it, Duration::from_secs(at)));
        let path = timeline.critical_path();
        let path = path.iter().map(|it| (it.step.name.name, it.start.as_secs(), it.end.as_secs()));
        assert_eq!(Vec::from_iter(path), [("connect", 0, 1), ("needed", 2, 4), ("last", 6, 7)]);

        let trace = timeline.trace();
        let events = trace["traceEvents"].as_array().unwrap();
        let aside = events.iter().find(|it| it["name"] == "phase/aside").unwrap();
        assert_eq!([&aside["ts"], &aside["dur"]], [3_000_000, 2_000_000]);
    }
}
