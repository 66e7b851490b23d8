use std::time::Duration;

use async_trait::async_trait;
use host::{Script, Words, sh};

use super::{Runtime, runtime::Container, unit::journal};
use crate::{Condition, Probe, Progress, Result, wait};

/// A unit or static pod whose crashes and logs explain why a condition does not hold.
#[derive(Clone, Debug)]
pub enum Process {
    Unit(String),
    Pod { runtime: Runtime, name: String },
}

impl Process {
    pub(crate) async fn crash(&self, probe: &Probe) -> Result<Option<Progress>> {
        let (name, crash) = match self {
            Self::Unit(unit) => (unit, probe.unit(unit).await?.crash),
            Self::Pod { runtime, name } => match runtime.newest_container(name, probe).await? {
                Container::Exited { id, status } => (name, Some((id, status))),
                Container::None | Container::Running => (name, None),
            },
        };
        Ok(crash.map(|(attempt, status)| Progress::Crashed {
            attempt,
            why: format!("{name} exited with status {status}"),
        }))
    }

    /// Empty for a pod that never had a container.
    pub(crate) async fn logs(&self, probe: &Probe) -> String {
        self.last_lines(15, probe).await
    }

    pub fn name(&self) -> &str {
        let (Self::Unit(name) | Self::Pod { name, .. }) = self;
        name
    }

    pub async fn last_lines(&self, lines: u32, probe: &Probe) -> String {
        match self {
            Self::Unit(unit) => journal(unit, lines, probe).await,
            Self::Pod { runtime, name } => {
                // On an unknown field, Origin logs its whole configuration, secrets included.
                let logs = sh!(r#"pod_logs {} {} | sed '/"kind":"MasterConfig"/d'"#, name, lines)
                    .using(runtime.functions())
                    .using(include_str!("pod_logs.bash"));
                match probe.test(&logs).await {
                    Ok(output) if !output.stdout.is_empty() => {
                        format!("last lines of {name}:\n{}", output.text())
                    }
                    _ => String::new(),
                }
            }
        }
    }
}

/// A read-only test on the host succeeds. Its first line of output says why it does not yet.
#[derive(Clone)]
pub struct ShellCondition {
    name: String,
    test: Script,
    /// The process that must be up for the test to pass, then the processes that it depends on.
    processes: Vec<Process>,
    limit: Duration,
}

impl ShellCondition {
    pub fn new(name: impl Into<String>, test: Script) -> Self {
        Self { name: name.into(), test, processes: Vec::new(), limit: wait::LIMIT }
    }

    /// `url` answers with a body that matches the regular expression `expected`. `options` are curl's.
    pub fn answers(name: impl Into<String>, url: &str, options: &[&str], expected: &str) -> Self {
        let test = sh!(
            r#"body=$(curl -sS -m 4 --noproxy '*' {} {}); expected={}; [[ $body =~ $expected ]] || {{ echo "$body" | grep -v '^\[+\]' | tr -s ' \n' ' ' | cut -c 1-200; false; }}"#,
            Words(options),
            url,
            expected
        );
        Self::new(name, test)
    }

    pub fn unit_runs(name: &str, unit: &str) -> Self {
        let test = sh!("systemctl -q is-active {0} || {{ echo {0} is not running; false; }}", unit);
        Self::new(name, test).served_by(Process::Unit(unit.into()))
    }

    /// Sets the timeout, for a test that should pass almost at once.
    pub fn within(self, seconds: u64) -> Self {
        Self { limit: Duration::from_secs(seconds), ..self }
    }

    pub fn served_by(mut self, process: Process) -> Self {
        self.processes.push(process);
        self
    }
}

#[async_trait]
impl Condition for ShellCondition {
    fn name(&self) -> String {
        self.name.clone()
    }

    async fn check(&self, probe: &Probe) -> Result<Progress> {
        let output = probe.test(&self.test).await?;
        if output.status == 0 {
            return Ok(Progress::Met);
        }
        for process in &self.processes {
            if let Some(crash) = process.crash(probe).await? {
                return Ok(crash);
            }
        }
        let said = format!("{}{}", output.text(), String::from_utf8_lossy(&output.stderr));
        let why = said.lines().next().unwrap_or("not yet");
        // Cut curl's "after N ms", or every poll would be reported as a new reason.
        Ok(Progress::Pending(why.split(" after ").next().unwrap_or(why).to_owned()))
    }

    fn limit(&self) -> Duration {
        self.limit
    }

    async fn evidence(&self, probe: &Probe) -> String {
        for process in &self.processes {
            let logs = process.logs(probe).await;
            if !logs.is_empty() {
                return logs;
            }
        }
        String::new()
    }
}
