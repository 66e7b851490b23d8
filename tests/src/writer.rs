//! A client that writes through the balancer without pause, and remembers what was acknowledged.

use std::{
    collections::BTreeSet,
    fs,
    net::Ipv4Addr,
    process::Command,
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::Duration,
};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Installer, Run, TestLab, retry};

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

impl Writer {
    pub fn new(lab: &TestLab, install: &Installer) -> Self {
        let kubeconfig =
            pki::Kubeconfig::parse(install.run("kubeconfig").exits(0).stdout.as_bytes()).unwrap();
        let pki::Credential::Embedded(pair) = kubeconfig.credential else {
            panic!("no certificate")
        };
        let folder = TempDir::new().unwrap();
        for (name, pem) in [
            ("ca", &*kubeconfig.authority),
            ("cert", pair.certificate.pem()),
            ("key", pair.key.pem()),
        ] {
            fs::write(folder.path().join(name), pem).unwrap();
        }
        let authority = kubeconfig.server.trim_start_matches("https://").to_owned();
        assert!(authority.starts_with("lb."), "{authority} is not the balancer");
        Self { folder, authority, balancer: lab.address("lb").unwrap() }
    }

    /// Writes for as long as `work` takes. Fails if a write needed more than one retry, or one
    /// that was acknowledged is missing afterwards.
    #[track_caller]
    pub fn assert_undisturbed_by(&self, prefix: &str, work: impl FnOnce()) {
        struct StopOnDrop<'a>(&'a AtomicBool);
        impl Drop for StopOnDrop<'_> {
            fn drop(&mut self) {
                self.0.store(true, Ordering::Relaxed);
            }
        }
        let stop = AtomicBool::new(false);
        let writes = thread::scope(|scope| {
            let writing = scope.spawn(|| self.write_until(prefix, &stop));
            let guard = StopOnDrop(&stop);
            work();
            drop(guard);
            writing.join().unwrap()
        });
        eprintln!("{prefix}: {} writes, {} retried", writes.acknowledged.len(), writes.retried);
        assert_eq!(writes.refused, [""; 0]);
        assert!(!writes.acknowledged.is_empty());
        let stored = self.names();
        assert_eq!(writes.acknowledged.difference(&stored).collect::<Vec<_>>(), [""; 0]);
    }

    /// Waits until a write goes through, and reads it back.
    #[track_caller]
    pub fn assert_writes(&self, name: &str) {
        retry("a write through the balancer", 60, || self.write(name));
        assert!(self.names().contains(name));
    }

    fn write_until(&self, prefix: &str, stop: &AtomicBool) -> Writes {
        let mut writes = Writes::default();
        for name in (0..)
            .map(|number| format!("{prefix}-{number}"))
            .take_while(|_| !stop.load(Ordering::Relaxed))
        {
            let result = self.write(&name).or_else(|_| {
                writes.retried += 1;
                thread::sleep(BACK_OFF);
                self.write(&name)
            });
            match result {
                Ok(()) => drop(writes.acknowledged.insert(name)),
                Err(why) => writes.refused.push(why),
            }
            thread::sleep(Duration::from_millis(200));
        }
        writes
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
