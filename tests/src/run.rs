//! What a command printed, and how it ended.

use std::{collections::BTreeSet, fmt, process::Output};

use serde_json::Value;

pub struct Run {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// A `change` event. `host` is the first label of the name, and empty for the whole cluster.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Change {
    pub phase: String,
    pub host: String,
    pub kind: String,
    pub name: String,
    pub action: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Run {
    /// For [`crate::retry`].
    pub fn ok_if(self, is_ok: impl FnOnce(&Self) -> bool) -> Result<Self, String> {
        if is_ok(&self) { Ok(self) } else { Err(self.to_string()) }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert!(self.code == Some(code), "expected exit code {code}\n{self}");
        self
    }

    /// On either stream.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.text().contains(words), "expected {words:?}\n{self}");
        self
    }

    #[track_caller]
    pub fn never_says(self, words: &str) -> Self {
        assert!(!self.text().contains(words), "did not expect {words:?}\n{self}");
        self
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    /// Standard output as one JSON value.
    #[track_caller]
    pub fn document(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}\n{self}"))
    }

    /// Those of `check --output json`.
    #[track_caller]
    pub fn findings(&self) -> Vec<Value> {
        serde_json::from_value(self.document()["findings"].take()).unwrap()
    }

    /// The events of one kind. Every whole line must be JSON.
    pub fn events(&self, kind: &str) -> Vec<Value> {
        let lines = self.stdout.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        let parse =
            |line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"));
        lines.map(parse).filter(|event: &Value| event["event"] == kind).collect()
    }

    /// The last line, which must be the summary.
    #[track_caller]
    pub fn summary(&self) -> Value {
        let last = self.stdout.lines().last().and_then(|line| serde_json::from_str(line).ok());
        last.filter(|event: &Value| event["event"] == "summary")
            .unwrap_or_else(|| panic!("the last line is not a summary\n{self}"))
    }

    pub fn changes(&self) -> BTreeSet<Change> {
        let change = |event: &Value| {
            let text = |at| event.pointer(at).and_then(Value::as_str).unwrap_or_default();
            Change {
                phase: text("/phase").into(),
                host: text("/host").split('.').next().unwrap_or_default().into(),
                kind: text("/resource/kind").into(),
                name: text("/resource/name").into(),
                action: text("/action").into(),
            }
        };
        self.events("change").iter().map(change).collect()
    }

    /// Each change as `HOST ACTION NAME`, sorted.
    pub fn changed(&self) -> Vec<String> {
        let line = |Change { host, action, name, .. }| format!("{host} {action} {name}");
        self.changes().into_iter().map(line).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The cause and evidence of the one step that failed, and the seconds that the step took.
    #[track_caller]
    pub fn failure(&self) -> (String, f64) {
        let mut failed = self.events("step_finished");
        failed.retain(|step| step["status"] == "failed");
        let [step] = &failed[..] else { panic!("expected one failure\n{self}") };
        let text = |field: &str| step[field].as_str().unwrap_or_default();
        (format!("{}\n{}", text("cause"), text("output")), step["seconds"].as_f64().unwrap())
    }

    #[track_caller]
    pub fn changes_nothing(self) -> Self {
        assert!(self.summary()["changed"] == 0, "expected no change: {:#?}", self.changed());
        self
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A failure would be lost among the events of all that went well.
        const ROUTINE: [&str; 5] =
            ["phase_queued", "step_started", "\"ok\"", "\"changed\",", "\"blocked\","];
        let telling = |line: &&str| {
            line.contains("\"summary\"") || !ROUTINE.iter().any(|word| line.contains(word))
        };
        let lines: Vec<_> = self.stdout.lines().filter(telling).collect();
        let last = lines[lines.len().saturating_sub(40)..].join("\n");
        write!(f, "exit code {:?}\n--- stdout\n{last}\n--- stderr\n{}", self.code, self.stderr)
    }
}
