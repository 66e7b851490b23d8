//! OpenShift's metrics, logging and monitoring. Their images cannot be had, so one script stands in
//! for all: this shows that their objects are accepted and their pods admitted, and no more.

use std::{collections::BTreeSet, env, fs, process::Command};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use serde_json::Value;

use crate::{Installer, Story, TestLab};

const PROGRAMS: &str = "/stand-in /answer /usr/bin/metrics-server /usr/bin/heapster-wrapper.sh \
    /usr/bin/node-problem-detector /opt/heapster-readiness.sh \
    /opt/apache-cassandra/bin/cassandra-{docker,docker-ready,poststart,prestop}.sh \
    /opt/hawkular/scripts/hawkular-metrics-{wrapper.sh,readiness.py,liveness.py} \
    /usr/share/{kibana,elasticsearch,java/elasticsearch}/probe/readiness.sh";

/// Small enough for one host.
const SETTINGS: &str = "openshift_metrics_install_metrics=true
openshift_metrics_cassandra_limits_memory=200M
openshift_metrics_hawkular_limits_memory=200M
openshift_metrics_heapster_limits_memory=200M
openshift_logging_install_logging=true
openshift_logging_es_memory_limit=256Mi
openshift_logging_es_cpu_request=10m";

const WORKLOADS: &str = "get deploy,dc,ds,job,cronjob,route,secret,clusterrolebinding \
    --all-namespaces -o name -l";

pub struct Stacks<'a> {
    pub lab: &'a TestLab,
    pub install: &'a Installer,
    /// What the inventory says throughout.
    pub always: &'a str,
    /// What it says beside [`SETTINGS`].
    pub more: &'a str,
}

impl Stacks<'_> {
    /// On a cluster of one host that is installed without them.
    pub fn turn_on(&self, story: &mut Story) {
        let (oc, before) = (self.lab.cluster(), self.images());
        self.set("");
        self.supply(self.images().difference(&before));
        self.install.json("apply").exits(0);
        story.part("a second apply does nothing, and all is well", || {
            self.install.json("apply").exits(0).changes_nothing();
            self.install.run("status").exits(0);
        });
        story.part("Hawkular may read what its image looks for", || {
            oc.run("-n openshift-infra get rc hawkular-metrics --as system:serviceaccount:openshift-infra:hawkular");
        });
        story.part("Cassandra's data outlives its pod", || {
            oc.run("-n openshift-infra delete pod -l type=hawkular-cassandra");
            crate::eventually("a second start in the same folder", 120, || {
                self.lab.sh("master1", "wc -l </var/lib/install-data/metrics/data/starts") == "2"
            });
        });
        story.part_with("KEYTOOL", "Java opens Elasticsearch's keys", || self.open_stores());
    }

    pub fn turn_off(&self, story: &mut Story, more: &str) {
        story.part("false deletes them, and keeps their data", || {
            let (oc, off) = (self.lab.cluster(), "openshift_metrics_install_metrics=false\nopenshift_logging_install_logging=false");
            let ours = format!("{WORKLOADS} 'install.openshift.io/component in (metrics,logging,metrics-server,node-problem-detector,cluster-monitoring-operator)'");
            assert!(oc.run(&ours).contains("logging-kibana"));
            self.install.set(&[self.always, off, more]).json("apply").exits(0);
            assert_eq!(oc.run(&ours), "");
            assert_eq!(oc.get("-n openshift-infra pvc metrics-local-claim")["status"]["phase"], "Bound");
            self.install.json("apply").exits(0).changes_nothing();
        });
    }

    pub fn set(&self, line: &str) -> &Installer {
        self.install.set(&[self.always, SETTINGS, self.more, line])
    }

    fn images(&self) -> BTreeSet<String> {
        self.install.run("images").exits(0).stdout.lines().map(str::to_owned).collect()
    }

    /// The host has each of `images`, so nothing is asked of their registries.
    fn supply<'a>(&self, images: impl Iterator<Item = &'a String>) {
        let tags = String::from_iter(
            images.filter(|it| !it.contains("-deployer:")).map(|it| format!(" -t {it}")),
        );
        let base = self.images().into_iter().find(|it| it.contains("-deployer:")).unwrap();
        self.lab.put("master1", "/root/stand-in", "755", include_str!("stand-in.sh"));
        self.lab.sh(
            "master1",
            &format!(
                r#"mkdir /root/image; cd /root/image
                for path in {PROGRAMS}; do mkdir -p "tree${{path%/*}}"; cp ../stand-in "tree$path"; done
                chmod -R a+rX tree
                printf 'FROM {base}\nCOPY tree /\nENTRYPOINT ["/stand-in"]\n' >Dockerfile
                docker build -q{tags} .
                # The kernel is not the lab's to tune.
                echo 65530 >/root/maps; mount --bind /root/maps /proc/sys/vm/max_map_count"#
            ),
        );
    }

    fn open_stores(&self) {
        let secret: Value =
            self.lab.cluster().get("-n openshift-logging secret logging-elasticsearch");
        let keytool = |store: &str, arguments: &str| {
            let content = BASE64_STANDARD.decode(secret["data"][store].as_str().unwrap()).unwrap();
            let folder = tempfile::tempdir().unwrap();
            fs::write(folder.path().join("store"), content).unwrap();
            let mut command = Command::new(env::var_os("KEYTOOL").unwrap());
            let output = command.args(arguments.split(' ')).current_dir(&folder).output().unwrap();
            crate::Run::from(output).exits(0)
        };
        for (store, name) in [
            ("key", "logging-es"),
            ("searchguard.key", "elasticsearch"),
            ("admin.jks", "system.admin"),
        ] {
            // A request is signed with the key, which must therefore decrypt.
            keytool(store, &format!("-certreq -keystore store -storepass kspass -alias {name}"))
                .says("CERTIFICATE REQUEST");
            keytool(store, "-list -v -keystore store -storepass kspass")
                .says(&format!("Owner: CN={name}, OU=OpenShift, O=Logging"));
        }
        keytool("searchguard.key", "-list -v -keystore store -storepass kspass")
            .says("OIDName: 1.2.3.4.5.5");
        keytool("truststore", "-list -v -keystore store -storepass tspass")
            .says("Owner: CN=logging-signer");
    }
}
