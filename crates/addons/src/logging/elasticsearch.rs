//! Elasticsearch, with a workload and a claim for each server.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use cluster::{Host, Pods, variables::Quantity};
use distros::Context;
use engine::{Step, StepName};
use host::sh;
use manifests::{
    formats, objects, pod,
    rbac::{self, Rbac, Role, rule},
};
use resources::{
    Result,
    api::{InTurn, Object, text},
    system::{Command, File},
    yaml,
};
use serde_json::{Value, json};

use super::{Logging, PART, STACK, config::Generation, keys, settings};
use crate::{
    HOSTED, app, base,
    projects::PROJECTS,
    shared::{
        disks,
        local::{self, NodeStorage},
        switch::Optional,
    },
};

const KERNEL: StepName = StepName::new(HOSTED, "elasticsearch's kernel");

pub(super) const SERVICE: &str = "logging-es";
pub(super) const PEERS: &str = "logging-es-cluster";
pub(super) const PORT: u16 = 9200;
pub(super) const KEYS: &str = "/etc/elasticsearch/secret";
pub(super) const DATA: &str = "/elasticsearch/persistent";
const NAME: &str = "logging-elasticsearch";
const ACCOUNT: &str = "aggregated-logging-elasticsearch";
/// The image does not start without a user who may read its own metrics.
const SCRAPER: &str = "system:serviceaccount:openshift-monitoring:prometheus-k8s";

pub(super) fn steps(context: &Context, logging: &Logging) -> Result<Vec<Step>> {
    let (cluster, namespace) = (context.cluster, STACK.namespace);
    let storage = NodeStorage::new(context, &local::LOGGING, &logging.elasticsearch.pods);
    let is_mapped = |it: &&Host| {
        logging.generation == Generation::Five && storage.pods.placement.nodes.contains(&it.name)
    };
    let nodes = Vec::from_iter(cluster.nodes().filter(is_mapped));
    let (mut secrets, certificates) = keys::of_elasticsearch(context)?;
    let password = BASE64_STANDARD.encode(context.trust.derive(SCRAPER));
    secrets.push(("passwd.yml", yaml::write(&json!({ SCRAPER: { "passwd": password } }))?.into()));
    let files = settings::files(logging)?;
    let inputs = [&*certificates, &password, &files.to_string()];
    let mut step = (storage.begin(&STACK.component).needs_all(PROJECTS))
        .needs_on(nodes.iter().map(|it| &it.name), KERNEL)
        .with_all(STACK.home(cluster))
        .and(STACK.own(access()))
        .and(STACK.own(services(&storage.pods)))
        .and(STACK.own([
            objects::binary_secret(namespace, NAME, &secrets),
            objects::config_map(namespace, NAME, files),
        ]));
    let names =
        Vec::from_iter((0..logging.servers).map(|it| format!("{SERVICE}-data-master-{it}")));
    let all = STACK.workloads(cluster, Logging::KIND);
    step =
        step.only_with(disks::no_surplus(all, &format!("{PART}=elasticsearch"), namespace, &names));
    for (index, name) in names.iter().enumerate() {
        let mut labels = labels();
        labels["deployment"] = name.as_str().into();
        let app = super::app(name, labels, &storage.pods);
        let apart = json!({ "labelSelector": { "matchLabels": { PART: "elasticsearch" } }, "topologyKey": "kubernetes.io/hostname" });
        let spec = json!({
            "serviceAccountName": ACCOUNT,
            "terminationGracePeriodSeconds": 600,
            "securityContext": { "supplementalGroups": [app::NOBODY] },
            "affinity": { "podAntiAffinity": { "preferredDuringSchedulingIgnoredDuringExecution": [{ "weight": 100, "podAffinityTerm": apart }] } },
            "containers": [container(logging, name)],
        });
        let limit = json!({ "path": "mem_limit", "resourceFieldRef": { "containerName": "elasticsearch", "resource": "limits.memory" } });
        let draft = (app.workload(context, spec, &inputs).mount_secret(NAME, KEYS))
            .mount(
                "config",
                "/usr/share/java/elasticsearch/config",
                json!({ "configMap": { "name": NAME } }),
            )
            .mount("podinfo", "/etc/podinfo", json!({ "downwardAPI": { "items": [limit] } }));
        let data = (&local::LOGGING, logging.claims.get(index));
        let (draft, with_claim) = disks::attach(context, data, (&app, draft), DATA, step);
        let workload =
            draft.annotated(InTurn::QUORUM, &settings::quorum(logging).to_string()).build();
        step = with_claim
            .until(workload.rollout().patiently())
            .with(InTurn { workload, starts_alone: false });
    }
    Ok(nodes.into_iter().map(kernel).chain(storage.around(step)).collect())
}

fn labels() -> Value {
    json!({ "provider": "openshift", "component": "es", PART: "elasticsearch" })
}

/// Elasticsearch 5 maps its indices into memory, and refuses to start with fewer mappings.
fn kernel(host: &Host) -> Step {
    const COUNT: u32 = 262_144;
    const PATH: &str = "/proc/sys/vm/max_map_count";
    let at_boot = formats::lines([format!("vm.max_map_count = {COUNT}")]);
    let (is_done, raise) =
        (sh!("[ $(cat {}) -ge {} ]", PATH, COUNT), sh!("echo {} >{}", COUNT, PATH));
    (Step::on(&host.name, KERNEL).needs(base::PACKAGES))
        .with(File::new("/etc/sysctl.d/99-elasticsearch.conf", at_boot))
        .with(Command::new(format!("vm.max_map_count is at least {COUNT}"), is_done, raise))
}

/// It asks the API who a visitor is and which projects are theirs, and looks for its peers.
fn access() -> [Object; 5] {
    let (namespace, role) = (STACK.namespace, "install:elasticsearch");
    let account = || rbac::account(namespace, ACCOUNT);
    let groups = ["", "authorization.openshift.io"];
    [
        objects::service_account(namespace, ACCOUNT),
        Rbac::V1.binding(namespace, role, Role::Cluster("view"), account()),
        Rbac::V1.cluster_role(role, json!(groups.map(|it| rule(it, "clusterrolebindings", "get")))),
        Rbac::V1.cluster_binding(role, role, account()),
        Rbac::V1.cluster_binding(&format!("{role}:delegator"), "system:auth-delegator", account()),
    ]
}

/// A server is ready only once it has found its peers, so they are listed before they are.
fn services(pods: &Pods) -> [Object; 2] {
    let mut peers = super::app(PEERS, labels(), pods).service(&[("cluster", 9300, 9300)]);
    peers["spec"]["clusterIP"] = "None".into();
    peers["spec"]["publishNotReadyAddresses"] = true.into();
    peers["metadata"]["annotations"] =
        json!({ "service.alpha.kubernetes.io/tolerate-unready-endpoints": "true" });
    [super::app(SERVICE, labels(), pods).service(&[("restapi", PORT, PORT)]), peers]
        .map(Object::new)
}

fn container(logging: &Logging, name: &str) -> Value {
    let resources = &logging.elasticsearch.resources;
    // Its script takes only a whole number.
    let limit = Quantity(text(resources, "/limits/memory").into());
    let home = match logging.generation {
        Generation::Two => "/usr/share/java/elasticsearch",
        Generation::Five => "/usr/share/elasticsearch",
    };
    let mut ready = app::exec(&format!("{home}/probe/readiness.sh"));
    (ready["timeoutSeconds"], ready["periodSeconds"]) = (30.into(), 5.into());
    json!({
        "name": "elasticsearch",
        "env": [
            pod::variable("DC_NAME", name),
            pod::field("NAMESPACE", "metadata.namespace"),
            pod::variable("CLUSTER_NAME", SERVICE),
            pod::variable("SERVICE_DNS", PEERS),
            pod::variable("KUBERNETES_TRUST_CERTIFICATES", true),
            pod::variable("INSTANCE_RAM", format!("{:.0}Mi", limit.amount().unwrap_or_default() / 1_048_576.0)),
            pod::variable("HEAP_DUMP_LOCATION", format!("{DATA}/heapdump.hprof")),
            pod::variable("NODE_QUORUM", settings::quorum(logging)),
            pod::variable("RECOVER_EXPECTED_NODES", logging.servers),
            pod::variable("RECOVER_AFTER_TIME", "5m"),
            pod::variable("READINESS_PROBE_TIMEOUT", 30),
            pod::variable("IS_MASTER", true),
            pod::variable("HAS_DATA", true),
            pod::variable("PROMETHEUS_USER", SCRAPER),
            pod::variable("PRIMARY_SHARDS", logging.shards),
            pod::variable("REPLICA_SHARDS", logging.copies),
        ],
        "ports": [{ "name": "restapi", "containerPort": PORT }, { "name": "cluster", "containerPort": 9300 }],
        "resources": resources,
        "readinessProbe": ready,
        "terminationMessagePolicy": "FallbackToLogsOnError",
    })
}
