//! What `--timings` shows.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use console::style;
use engine::{Span, Timeline, seconds};
use serde_json::{Value, json};

/// Shorter steps are left out of the text.
const SHORTEST: Duration = Duration::from_millis(50);

pub(super) fn write_trace(timeline: &Timeline, log: &Path) -> io::Result<PathBuf> {
    let path = log.with_extension("trace");
    fs::write(&path, timeline.trace().to_string()).map(|()| path)
}

pub(super) fn text(timeline: &Timeline, trace: Option<&Path>) -> String {
    let heading = style(format!("{:>9}{:>10}  CRITICAL PATH", "START", "TIME")).bold();
    let mut text = format!("\n{heading}\n");
    for Span { step, start, end, .. } in timeline.critical_path() {
        let length = *end - *start;
        if length >= SHORTEST {
            text +=
                &format!("{:7.1} s{:8.1} s  {step}\n", start.as_secs_f64(), length.as_secs_f64());
        }
    }
    text.extend(trace.map(|path| format!("Trace, for Perfetto: {}\n", path.display())));
    text
}

pub(super) fn json(timeline: &Timeline, trace: Option<&Path>) -> Value {
    let row = |Span { step, start, end, .. }: &Span| {
        json!({
            "phase": step.name.phase, "step": step.name.name, "host": step.host,
            "start": seconds(*start), "seconds": seconds(*end - *start),
        })
    };
    let path = Vec::from_iter(timeline.critical_path().into_iter().map(row));
    json!({ "critical_path": path, "trace": trace.map(Path::to_string_lossy) })
}
