//! A client that writes through the balancer without pause, and remembers what was acknowledged.

use std::{
    collections::BTreeSet, fs, net::Ipv4Addr, path::Path, process::Command, thread, time::Duration,
};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Installer, Run, TestLab, poll::alongside, retry};

const PATH: &str = "/api/v1/namespaces/default/configmaps";
/// What a client waits before its one retry: long enough for the balancer to see a master go.
const BACK_OFF: Duration = Duration::from_secs(3);

pub struct Writer {
    /// The administrator's certificate and key, and the CA.
    folder: TempDir,
    authority: String,
    balancer: Ipv4Addr,
}

#[derive(Debug, Default)]
pub struct Writes {
    pub acknowledged: BTreeSet<String>,
    pub retried: usize,
    /// What came of each write whose retry failed too.
    pub refused: Vec<String>,
}

/// Puts a printed kubeconfig's CA, certificate and key in `folder`, and returns its server.
fn store(printed: Run, folder: &Path) -> String {
    let kubeconfig = pki::Kubeconfig::parse(printed.stdout.as_bytes()).unwrap();
    let pki::Credential::Embedded(pair) = kubeconfig.credential else { panic!("no certificate") };
    for (name, pem) in
        [("ca", &*kubeconfig.authority), ("cert", pair.certificate.pem()), ("key", pair.key.pem())]
    {
        fs::write(folder.join(name), pem).unwrap();
    }
    kubeconfig.server
}

impl Writer {
    pub fn new(lab: &TestLab, install: &Installer) -> Self {
        let folder = TempDir::new().unwrap();
        let server = store(install.run("kubeconfig").exits(0), folder.path());
        let authority = server.trim_start_matches("https://").to_owned();
        assert!(authority.starts_with("lb."), "{authority} is not the balancer");
        Self { folder, authority, balancer: lab.address("lb").unwrap() }
    }

    /// Like [`Writer::assert_loses_nothing_in`], and no write needs more than one retry.
    #[track_caller]
    pub fn assert_undisturbed_by(&self, prefix: &str, work: impl FnOnce()) {
        assert_eq!(self.assert_loses_nothing_in(prefix, work).refused, [""; 0]);
    }

    /// Writes for as long as `work` takes. Fails if a write that was acknowledged is then missing.
    #[track_caller]
    pub fn assert_loses_nothing_in(&self, prefix: &str, work: impl FnOnce()) -> Writes {
        self.write_during(prefix, work, || {})
    }

    /// Like [`Writer::assert_loses_nothing_in`], for a client that fetches a new kubeconfig whenever
    /// a write fails.
    #[track_caller]
    pub fn assert_follows_new_keys(&self, install: &Installer, work: impl FnOnce()) {
        self.write_during("keys", work, || {
            if let Ok(printed) = install.run("kubeconfig").ok_if(|it| it.code == Some(0)) {
                store(printed, self.folder.path());
            }
        });
    }

    #[track_caller]
    fn write_during(
        &self,
        prefix: &str,
        work: impl FnOnce(),
        on_failure: impl Fn() + Sync,
    ) -> Writes {
        let (mut writes, mut number) = (Writes::default(), 0);
        alongside(work, || {
            number += 1;
            self.write_or_retry(format!("{prefix}-{number}"), &mut writes, &on_failure);
        });
        eprintln!(
            "{prefix}: {} writes, {} retried, refused: {:?}",
            writes.acknowledged.len(),
            writes.retried,
            writes.refused
        );
        assert!(!writes.acknowledged.is_empty());
        let stored = self.names();
        assert_eq!(writes.acknowledged.difference(&stored).collect::<Vec<_>>(), [""; 0]);
        writes
    }

    /// Waits until a write goes through, and reads it back.
    #[track_caller]
    pub fn assert_writes(&self, name: &str) {
        retry("a write through the balancer", 60, || self.write(name));
        assert!(self.names().contains(name));
    }

    fn write_or_retry(&self, name: String, writes: &mut Writes, on_failure: impl Fn()) {
        let result = self.write(&name).or_else(|_| {
            writes.retried += 1;
            on_failure();
            thread::sleep(BACK_OFF);
            self.write(&name)
        });
        match result {
            Ok(()) => drop(writes.acknowledged.insert(name)),
            Err(why) => writes.refused.push(why),
        }
        thread::sleep(Duration::from_millis(200));
    }

    /// A conflict means that an attempt whose answer was lost went through.
    fn write(&self, name: &str) -> Result<(), String> {
        let object =
            json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": { "name": name } })
                .to_string();
        let run = self.curl(&[
            "-o",
            "/dev/null",
            "-w",
            "%{http_code}",
            "-H",
            "Content-Type: application/json",
            "-d",
            &object,
        ]);
        if ["201", "409"].contains(&&*run.stdout) {
            Ok(())
        } else {
            Err(format!("{name}: {}", run.text()))
        }
    }

    fn names(&self) -> BTreeSet<String> {
        let list: Value = retry("a list through the balancer", 60, || {
            let run = self.curl(&["--fail"]);
            serde_json::from_str(&run.stdout).map_err(|_| run.text())
        });
        list["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item["metadata"]["name"].as_str().unwrap().into())
            .collect()
    }

    fn curl(&self, arguments: &[&str]) -> Run {
        let mut curl = Command::new("curl");
        curl.current_dir(self.folder.path()).args(["-sS", "-m", "15", "--noproxy", "*"]);
        curl.args(["--cacert", "ca", "--cert", "./cert", "--key", "key"]);
        curl.args(["--resolve", &format!("{}:{}", self.authority, self.balancer)]).args(arguments);
        curl.arg(format!("https://{}{PATH}", self.authority)).output().unwrap().into()
    }
}
