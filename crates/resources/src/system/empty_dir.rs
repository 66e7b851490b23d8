//! Saves a workload's data from its pods' `emptyDir`, which is deleted with the pod.

use std::time::Duration;

use host::{Script, Words, sh};

use super::{FILES, Task};
use crate::{Action, Name, Probe, Result};

/// Generous, since the time to copy grows with the amount of data.
const COPY_LIMIT: Duration = Duration::from_secs(6 * 3600);

#[derive(Clone, Copy)]
pub struct EmptyDir {
    pub namespace: &'static str,
    pub workload: &'static str,
    pub volume: &'static str,
    /// The folder in the volume that has the data.
    pub content: &'static str,
    /// Whether the files of several pods can be put together.
    pub merges: bool,
}

impl EmptyDir {
    /// Asks which of `folders` have the workload's data, and which of its pods are on the host.
    pub async fn survey(&self, folders: &[String], probe: &Probe) -> Result<DataFound> {
        let mut found = DataFound::default();
        for line in probe.read(&self.call(sh!("survey {}", Words(folders)))).await?.text().lines() {
            match line.strip_prefix("folder ") {
                Some(path) => found.folders.push(path.to_owned()),
                None => found.pods.push(line == "pod"),
            }
        }
        Ok(found)
    }

    /// Copies what the pods have so far to `folder`.
    pub fn saved(&self, folder: &str) -> Task {
        let (list, work) = (sh!("list_unsaved {}", folder), sh!("save {}", folder));
        self.task(folder, Action::Update, list, work)
    }

    /// Stops the pods from writing and copies the rest, after which they can be deleted.
    pub fn handed_over(&self, folder: &str) -> Task {
        let list = sh!("list_writable; list_unsaved {}", folder);
        // `Create` makes a run fail, not just warn, if it needs this step but does not select it.
        self.task(folder, Action::Create, list, sh!("freeze; save {}", folder))
    }

    fn task(&self, folder: &str, action: Action, list: Script, work: Script) -> Task {
        let work = self.call(work).using(FILES).limit(COPY_LIMIT);
        Task::for_listed(Name::new("data", folder), action, self.call(list), work)
    }

    fn call(&self, script: Script) -> Script {
        let Self { namespace, workload, volume, content, merges } = self;
        let settings = sh!(
            "namespace={} workload={} volume={} content={} merges={}",
            namespace,
            workload,
            volume,
            content,
            merges
        );
        settings.then(script).using(include_str!("empty_dir.bash"))
    }
}

#[derive(Default)]
pub struct DataFound {
    pub folders: Vec<String>,
    /// For each pod, whether it has data.
    pub pods: Vec<bool>,
}
