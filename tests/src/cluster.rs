//! Using an installed cluster, with its own client on the first master.

use host::quote;
use serde_json::{Value, json};

use crate::{Run, TestLab, retry};

pub struct Cluster<'a> {
    lab: &'a TestLab,
    flags: &'static str,
    master: &'static str,
}

impl TestLab {
    pub fn cluster(&self) -> Cluster<'_> {
        Cluster { lab: self, flags: "", master: "master1" }
    }
}

impl Cluster<'_> {
    pub const IMAGE: &'static str = "registry.lab.test:5000/lab/busybox:latest";
    /// A shell command that answers `hello` on port 8080.
    pub const SERVE: &'static str =
        "echo hello >/tmp/index.html; echo serving; exec httpd -f -p 8080 -h /tmp";

    pub fn with_flags(self, flags: &'static str) -> Self {
        Self { flags, ..self }
    }

    /// With the client of another master.
    pub fn on(self, master: &'static str) -> Self {
        Self { master, ..self }
    }

    /// `arguments` are read by a shell.
    pub fn try_run(&self, arguments: &str) -> Run {
        let client = if self.lab.is_openshift { "oc" } else { "kubectl" };
        self.lab.try_sh(self.master, &format!("{client} {} {arguments}", self.flags))
    }

    #[track_caller]
    pub fn run(&self, arguments: &str) -> String {
        self.try_run(arguments).exits(0).stdout.trim().to_owned()
    }

    #[track_caller]
    pub fn get(&self, what: &str) -> Value {
        self.try_run(&format!("get {what} -o json")).exits(0).document()
    }

    #[track_caller]
    pub fn create(&self, flags: &str, object: &Value) {
        self.run(&format!("create {flags} -f - <<<{}", quote(&object.to_string())));
    }

    /// The first label of each node that is Ready now, sorted.
    pub fn ready_nodes(&self) -> Vec<String> {
        let label = |node: &Value| {
            node["metadata"]["name"].as_str().unwrap().split('.').next().unwrap().to_owned()
        };
        let nodes = self.get("nodes");
        nodes["items"].as_array().unwrap().iter().filter(|node| is_ready(node)).map(label).collect()
    }

    /// A pod on `from` reaches one on `to` by its address and by a Service's name, which also
    /// takes `exec` and `logs`. The pods stay, so this can be done once for each pair of hosts.
    pub fn assert_pods_talk(&self, from: &str, to: &str) {
        let (client, server) = (format!("client-{from}-{to}"), format!("server-{from}-{to}"));
        self.start_pod(&server, to, Self::SERVE);
        self.start_pod(&client, from, "exec sleep 86400");
        self.run(&format!("-n default expose pod {server} --port=80 --target-port=8080"));
        self.await_pod(&client);
        let address = self.await_pod(&server);
        for place in [format!("{address}:8080"), format!("{server}.default.svc.cluster.local")] {
            self.await_hello(&client, &place);
        }
        assert_eq!(self.run(&format!("-n default logs {server}")), "serving");
    }

    /// Waits until `pod` is answered by a server of [`Self::SERVE`] at `place`.
    #[track_caller]
    pub fn await_hello(&self, pod: &str, place: &str) {
        // The lab's busybox crashes on wget's own -T.
        let fetch = format!("-n default exec {pod} -- timeout 5 wget -qO- http://{place}/");
        retry(&format!("an answer from {place}"), 120, || {
            self.try_run(&fetch).ok_if(|run| run.stdout.trim() == "hello")
        });
    }

    /// Waits until `url`, sent from node1 (or else master1) to the router on master1, gives an
    /// answer with `words`. `options` are curl's.
    #[track_caller]
    pub fn await_route(&self, url: &str, options: &str, words: &str) {
        let router = self.lab.address("master1").unwrap();
        let client = if self.lab.host("node1").is_ok() { "node1" } else { "master1" };
        let fetch = format!("curl -sS -m 5 --connect-to ::{router}: {options} {url}");
        retry(&format!("{words:?} from {url}"), 120, || {
            self.lab.try_sh(client, &fetch).ok_if(|run| run.stdout.contains(words))
        });
    }

    pub fn start_pod(&self, name: &str, host: &str, script: &str) {
        let pod = json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": { "name": name, "namespace": "default", "labels": { "app": name } },
            "spec": {
                "nodeSelector": { "kubernetes.io/hostname": self.lab.host(host).unwrap().name() },
                "containers": [{ "name": name, "image": Self::IMAGE, "command": ["sh", "-c", script] }],
            },
        });
        self.create("", &pod);
    }

    /// Creates a Deployment in `default`, whose pods have the spec `pod`.
    pub fn deploy(&self, name: &str, replicas: u32, pod: &Value) {
        let labels = json!({ "app": name });
        let template = json!({ "metadata": { "labels": labels }, "spec": pod });
        self.create("-n default", &json!({
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": { "name": name },
            "spec": { "replicas": replicas, "selector": { "matchLabels": labels }, "template": template },
        }));
    }

    /// Its address, once it is ready.
    pub fn await_pod(&self, name: &str) -> String {
        retry(&format!("pod {name} to be ready"), 120, || {
            let pod = self.get(&format!("-n default pod {name}"));
            let address = pod["status"]["podIP"].as_str().filter(|_| is_ready(&pod));
            address.map(str::to_owned).ok_or_else(|| format!("{:#}", pod["status"]))
        })
    }
}

fn is_ready(object: &Value) -> bool {
    let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
    conditions.any(|condition| condition["type"] == "Ready" && condition["status"] == "True")
}
