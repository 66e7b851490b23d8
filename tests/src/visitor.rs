//! An application with two replicas, and a client that fetches it through the routers without pause.

use std::{process::Command, thread, time::Duration};

use serde_json::json;

use crate::{Cluster, Run, TestLab, poll::alongside, retry};

const HOST: &str = "shop.apps.lab.test";

pub struct Visitor {
    /// The routers' addresses. As a browser does, the client tries the next if one does not connect.
    routers: String,
}

impl Visitor {
    /// The application has no disruption budget. It serves for a moment after it is told to stop,
    /// as any must that a router is to lose no request to.
    pub fn new(lab: &TestLab) -> Self {
        let cluster = lab.cluster();
        let container = json!({
            "name": "shop",
            "image": Cluster::IMAGE,
            "command": ["sh", "-c", Cluster::SERVE],
            "readinessProbe": { "httpGet": { "port": 8080 }, "periodSeconds": 2, "timeoutSeconds": 5 },
        });
        let pod = json!({ "containers": [container], "terminationGracePeriodSeconds": 10 });
        cluster.deploy("shop", 2, &pod);
        cluster.run("-n default expose deployment shop --port=80 --target-port=8080");
        cluster.run(&match lab.is_openshift {
            true => format!("-n default expose service shop --hostname={HOST}"),
            false => format!("-n default create ingress shop '--rule={HOST}/*=shop:80'"),
        });
        retry("both replicas to be ready", 180, || {
            let status = cluster.get("-n default deployment shop")["status"].take();
            (status["readyReplicas"] == 2).then_some(()).ok_or(status.to_string())
        });
        cluster.await_route(&format!("http://{HOST}/"), "", "hello");
        let masters = lab.labels().filter(|it| it.starts_with("master"));
        Self {
            routers: Vec::from_iter(masters.map(|it| lab.address(it).unwrap().to_string()))
                .join(","),
        }
    }

    /// Fetches for as long as `work` takes, and fails if any fetch did.
    #[track_caller]
    pub fn assert_served_during(&self, work: impl FnOnce()) {
        let (mut fetches, mut failures) = (0, Vec::new());
        alongside(work, || {
            let mut curl = Command::new("curl");
            curl.args(["-sS", "--noproxy", "*", "--connect-timeout", "6", "-m", "20", "--resolve"]);
            curl.args([format!("{HOST}:80:{}", self.routers), format!("http://{HOST}/")]);
            let run = Run::from(curl.output().unwrap());
            fetches += 1;
            failures.extend(
                (run.stdout.trim() != "hello")
                    .then(|| format!("{}: {:.200}", jiff::Timestamp::now(), run.text())),
            );
            thread::sleep(Duration::from_millis(200));
        });
        eprintln!("{fetches} fetches, {} failed", failures.len());
        assert!(fetches > 0 && failures.is_empty(), "{failures:#?}");
    }
}
