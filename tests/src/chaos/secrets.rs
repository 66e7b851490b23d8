//! Looking for a cluster's own secrets wherever a run may have shown them.

use std::{
    collections::BTreeSet,
    fs,
    sync::mpsc::{self, RecvTimeoutError, Sender},
    thread::{self, JoinHandle},
    time::Duration,
};

use super::PASSWORD;
use crate::{Installer, Run, TestLab, assert_no_secret, files_under};

/// Samples the command lines of this machine, which also shows those of the lab's hosts.
pub(super) struct Processes {
    watching: Sender<()>,
    sampler: JoinHandle<BTreeSet<Vec<u8>>>,
}

impl Processes {
    pub(super) fn watch() -> Self {
        let (watching, ended) = mpsc::channel();
        let sampler = thread::spawn(move || {
            let mut seen = BTreeSet::new();
            while ended.recv_timeout(Duration::from_millis(100)) == Err(RecvTimeoutError::Timeout) {
                let all = fs::read_dir("/proc").unwrap().flatten();
                seen.extend(all.filter_map(|it| fs::read(it.path().join("cmdline")).ok()));
            }
            seen
        });
        Self { watching, sampler }
    }

    pub(super) fn seen(self) -> String {
        drop(self.watching);
        let lines = Vec::from_iter(self.sampler.join().unwrap());
        String::from_utf8_lossy(&lines.join(&b'\n')).into_owned()
    }
}

pub(super) fn assert_none_shown(
    lab: &TestLab,
    install: &Installer,
    runs: &[Run],
    processes: String,
) {
    // A line from within each key, the key of the Secrets, and the bootstrap tokens.
    const SECRETS: &str = r#"find /etc/kubernetes -name '*.key' -exec sed -sn 3p {} +
        grep -rhoP 'secret: "?\K[^"]+' /etc/kubernetes
        kubectl -n kube-system get secret --field-selector type=bootstrap.kubernetes.io/token \
            -o go-template='{{range .items}}{{index .data "token-secret" | base64decode | println}}{{end}}'"#;
    let secrets = lab.sh("master1", SECRETS);
    let secrets = Vec::from_iter(secrets.lines().chain([PASSWORD]));
    assert!(secrets.len() > 10, "only {} secrets were found", secrets.len());

    let shows = |line: &&str| secrets.iter().any(|secret| line.contains(secret));
    // Only these, since other tests' processes are there too, with keys of their own.
    assert_eq!(processes.lines().find(shows), None, "the process list holds a secret");

    let mut places =
        Vec::from_iter(runs.iter().map(|run| ("a run's output".to_owned(), run.text())));
    let state = files_under(&install.state());
    places.extend(state.into_iter().map(|(path, text)| (path.display().to_string(), text)));
    places.extend(lab.labels().map(|it| (format!("{it}'s journal"), lab.sh(it, "journalctl"))));
    for (place, text) in places {
        assert_no_secret(&place, &text);
        assert_eq!(text.lines().find(shows), None, "{place} holds a secret");
    }
}
