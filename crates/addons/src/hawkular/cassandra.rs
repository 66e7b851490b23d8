//! Cassandra, with a workload and a claim for each server.

use cluster::{Cluster, Pods};
use distros::Context;
use engine::Step;
use manifests::{objects, pod};
use resources::{
    Result,
    api::{InTurn, Object},
};
use serde_json::{Value, json};
use trust::{Ca, Served};

use super::{Hawkular, PART, STACK};
use crate::{
    app::{self, App},
    projects::PROJECTS,
    shared::{
        disks,
        local::{self, NodeStorage},
        switch::Optional,
    },
};

pub(super) const NAME: &str = "hawkular-cassandra";
const ACCOUNT: &str = "cassandra";
const SECRET: &str = "hawkular-cassandra-certs";
const PROGRAMS: &str = "/opt/apache-cassandra/bin";
const DATA: &str = "/cassandra_data";
const PORTS: [(&str, u16, u16); 4] = [
    ("cql-port", 9042, 9042),
    ("thrift-port", 9160, 9160),
    ("tcp-port", 7000, 7000),
    ("ssl-port", 7001, 7001),
];

pub(super) fn certificate(cluster: &Cluster) -> Served {
    STACK.certificate(cluster, Ca::Metrics, NAME, &[NAME.into()]).as_peer()
}

pub(super) fn steps(context: &Context, metrics: &Hawkular) -> Result<Vec<Step>> {
    let storage = NodeStorage::new(context, &local::METRICS, &metrics.cassandra.pods);
    let (chain, key) = STACK.pair(context, Ca::Metrics, &certificate(context.cluster))?;
    let trusted = context.trust.authority(Ca::Metrics);
    let files = [("tls.crt", &*chain), ("tls.key", key), ("ca.crt", trusted)];
    let mut step = (storage.begin(&STACK.component).needs_all(PROJECTS))
        .with_all(STACK.home(context.cluster))
        .and(STACK.own(services(&storage.pods)))
        .and(STACK.own([
            objects::service_account(STACK.namespace, ACCOUNT),
            objects::secret(STACK.namespace, SECRET, &files),
        ]));
    let names = Vec::from_iter((1..=metrics.cassandras).map(|it| format!("{NAME}-{it}")));
    let all = STACK.workloads(context.cluster, Hawkular::KIND);
    step = step.only_with(disks::no_surplus(all, &format!("type={NAME}"), STACK.namespace, &names));
    step = step.with(super::server::other_jobs(metrics));
    for (index, name) in names.iter().enumerate() {
        let labels = json!({ PART: NAME, "type": NAME, "name": name });
        let app = App { labels, ..super::app(name, &storage.pods) };
        let spec = json!({
            "serviceAccountName": ACCOUNT,
            // It writes out what it holds in memory before it stops.
            "terminationGracePeriodSeconds": 1800,
            "securityContext": { "supplementalGroups": [app::NOBODY] },
            "containers": [container(metrics, index == 0)],
        });
        let draft =
            app.workload(context, spec, &[&chain]).mount_secret(SECRET, &format!("/{SECRET}"));
        let data = (&local::METRICS, metrics.claims.get(index));
        let (draft, with_claim) = disks::attach(context, data, (&app, draft), DATA, step);
        let workload = draft.build();
        step = with_claim
            .until(workload.rollout().patiently())
            .with(InTurn { workload, starts_alone: true });
    }
    Ok(storage.around(step))
}

/// One for clients, and one without an address, by which the servers find each other.
fn services(pods: &Pods) -> [Object; 2] {
    let of =
        |name| App { labels: json!({ "type": NAME }), ..super::app(name, pods) }.service(&PORTS);
    let mut peers = of("hawkular-cassandra-nodes");
    peers["spec"]["clusterIP"] = "None".into();
    [of(NAME), peers].map(Object::new)
}

fn container(metrics: &Hawkular, is_first: bool) -> Value {
    let (program, trusted) =
        (|name| format!("{PROGRAMS}/cassandra-{name}.sh"), format!("/{SECRET}/ca.crt"));
    let mut ready = app::exec(&program("docker-ready"));
    ready["timeoutSeconds"] = 10.into();
    json!({
        "name": "cassandra",
        "command": [
            program("docker"),
            "--cluster_name=hawkular-metrics",
            format!("--data_volume={DATA}"),
            "--internode_encryption=all",
            "--require_node_auth=true",
            "--enable_client_encryption=true",
            "--require_client_auth=true",
        ],
        "env": [
            pod::variable("CASSANDRA_MASTER", is_first),
            pod::variable("CASSANDRA_DATA_VOLUME", DATA),
            // After a power cut, the end of the commit log may be torn.
            pod::variable("JVM_OPTS", "-Dcassandra.commitlog.ignorereplayerrors=true"),
            pod::variable("TRUSTSTORE_NODES_AUTHORITIES", &trusted),
            pod::variable("TRUSTSTORE_CLIENT_AUTHORITIES", &trusted),
            pod::field("POD_NAMESPACE", "metadata.namespace"),
            app::limit_variable("MEMORY_LIMIT", "memory", "1"),
            app::limit_variable("CPU_LIMIT", "cpu", "1m"),
        ],
        "ports": PORTS.map(|(name, port, _)| json!({ "name": name, "containerPort": port })),
        "resources": metrics.cassandra.resources,
        "readinessProbe": ready,
        "lifecycle": { "postStart": app::exec(&program("poststart")), "preStop": app::exec(&program("prestop")) },
    })
}
