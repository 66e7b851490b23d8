//! Hawkular itself, its route, and the job that makes its tables.

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY as SHA1, digest};
use base64::{Engine as _, prelude::BASE64_STANDARD};
use cluster::{Cluster, Pods};
use distros::Context;
use engine::{Step, StepName};
use manifests::{
    objects, pod,
    rbac::{self, READ, Rbac, Role, rule},
};
use resources::{
    Result,
    api::{Object, Pruned, Ready, holds},
};
use serde_json::{Value, json};
use trust::{Ca, Served};

use super::{Hawkular, PART, STACK, cassandra};
use crate::{
    HOSTED,
    app::{self, Draft},
    shared::component::with_pods,
};

pub(super) const HAWKULAR: StepName = StepName::new(HOSTED, "hawkular");
const SCHEMA: StepName = StepName::new(HOSTED, "hawkular's tables");

pub(super) const NAME: &str = "hawkular-metrics";
const ACCOUNT: &str = "hawkular";
const KEY_SECRET: &str = "hawkular-metrics-certs";
const LOGIN_SECRET: &str = "hawkular-metrics-account";
/// Where the images look for those two.
pub(super) const KEYS: &str = "/hawkular-metrics-certs";
pub(super) const LOGIN: &str = "/hawkular-account";
const API: &str = "https://kubernetes.default.svc";

pub(super) fn certificate(cluster: &Cluster, metrics: &Hawkular) -> Served {
    let names = [&STACK.names_of(NAME)[..], std::slice::from_ref(&metrics.host)].concat();
    STACK.certificate(cluster, Ca::Metrics, NAME, &names).as_peer()
}

pub(super) fn jobs() -> String {
    STACK.within("/apis/batch/v1", "jobs")
}

/// Heapster's password. With the CA, it decides whether the pods that mount the Secrets are current.
pub(super) fn inputs(context: &Context) -> [String; 2] {
    [context.trust.derive(NAME), context.trust.authority(Ca::Metrics).into()]
}

pub(super) fn with_secrets(draft: Draft) -> Draft {
    draft.mount_secret(KEY_SECRET, KEYS).mount_secret(LOGIN_SECRET, LOGIN)
}

pub(super) fn steps(context: &Context, metrics: &Hawkular) -> Result<[Step; 2]> {
    let (pods, namespace) = (&metrics.hawkular.pods, STACK.namespace);
    let (chain, key) = STACK.pair(context, Ca::Metrics, &certificate(context.cluster, metrics))?;
    let [password, trusted] = inputs(context);
    // Hawkular knows no stronger hash, and the password is long and random.
    let hash = BASE64_STANDARD.encode(digest(&SHA1, password.as_bytes()));
    let login = [
        ("hawkular-metrics.username", ACCOUNT),
        ("hawkular-metrics.password", &password),
        ("hawkular-metrics.htpasswd", &format!("{ACCOUNT}:{{SHA}}{hash}\n")),
        ("jgroups.password", &context.trust.derive("hawkular's peers")),
    ];
    let begin = |name| with_pods(context, Step::on_cluster(name), &pods.placement);
    let tables = begin(SCHEMA).needs_all(STACK.component.step).and(STACK.own([
        objects::secret(
            namespace,
            KEY_SECRET,
            &[("tls.crt", &chain), ("tls.key", key), ("ca.crt", &trusted)],
        ),
        objects::secret(namespace, LOGIN_SECRET, &login),
    ]));

    let app = super::app(NAME, pods);
    let tls = json!({ "termination": "reencrypt", "destinationCACertificate": trusted });
    let step = begin(HAWKULAR).needs_all(SCHEMA).and(STACK.own(access())).and(STACK.own([
        landmark(pods),
        Object::new(app.service(&[("https", 443, 8443)])),
        app.route(&metrics.host, tls, metrics.certificate.as_ref()),
    ]));
    let spec = json!({ "serviceAccountName": ACCOUNT, "containers": [container(metrics)] });
    let workload = with_secrets(app.workload(context, spec, &[&chain, &password]));
    let workload = workload.build();
    Ok([
        with_job(context, metrics, tables),
        step.until(workload.rollout().patiently()).with(workload),
    ])
}

/// A job cannot be changed or run again, so there is one for each image and each storage.
fn job_name(metrics: &Hawkular) -> Option<String> {
    let storage = metrics.claims.first().map_or("", |it| &it.name);
    let checksum = pod::checksum(&format!("{} {storage}", metrics.schema.as_ref()?.image));
    Some(format!("{NAME}-schema-{checksum:.8}"))
}

/// Deletes the jobs of other settings, and one that has failed. A step before the job's own has it.
pub(super) fn other_jobs(metrics: &Hawkular) -> Pruned {
    let wanted = job_name(metrics);
    STACK.pruned(jobs(), move |job| {
        wanted.as_deref() == job["metadata"]["name"].as_str() && holds(job, "Failed", "").is_err()
    })
}

fn with_job(context: &Context, metrics: &Hawkular, step: Step) -> Step {
    let Some((pods, name)) = metrics.schema.as_ref().zip(job_name(metrics)) else { return step };
    let container = json!({ "name": "schema", "env": [trusted()], "terminationMessagePolicy": "FallbackToLogsOnError" });
    let spec = json!({ "restartPolicy": "OnFailure", "containers": [container] });
    let template = with_secrets(super::app(&name, pods).workload(context, spec, &[])).template();
    let job = Object::named("batch/v1", "Job", Some(STACK.namespace), &name)
        .with("spec", json!({ "template": template }))
        .if_absent();
    let step = Ready::of(&job).into_iter().fold(step, Step::until);
    step.and(STACK.own([job]))
}

/// The image tests its rights by reading a ReplicationController of its name, and exits without one.
fn landmark(pods: &Pods) -> Object {
    let labels = json!({ "name": format!("{NAME}-none") });
    let pod = json!({ "containers": [{ "name": NAME, "image": pods.image }] });
    Object::named("v1", "ReplicationController", Some(STACK.namespace), NAME).with(
        "spec",
        json!({ "replicas": 0, "selector": labels, "template": { "metadata": { "labels": labels }, "spec": pod } }),
    )
}

fn trusted() -> Value {
    pod::variable("TRUSTSTORE_AUTHORITIES", format!("{KEYS}/ca.crt"))
}

/// It finds its peers among its project's pods, and learns of projects that are deleted.
fn access() -> [Object; 4] {
    let (namespace, role) = (STACK.namespace, "install:hawkular");
    let account = || rbac::account(namespace, ACCOUNT);
    [
        objects::service_account(namespace, ACCOUNT),
        Rbac::V1.binding(namespace, role, Role::Cluster("view"), account()),
        Rbac::V1.cluster_role(role, json!([rule("", "namespaces", READ)])),
        Rbac::V1.cluster_binding(role, role, account()),
    ]
}

fn container(metrics: &Hawkular) -> Value {
    let script = |name| format!("/opt/hawkular/scripts/hawkular-metrics-{name}");
    // The image holds a service for metrics and one for alerts.
    let logins = ["metrics", "alerts"].into_iter().flat_map(|it| {
        [
            format!("hawkular.{it}.openshift.auth-methods=openshift-oauth,htpasswd"),
            format!("hawkular.{it}.openshift.htpasswd-file={LOGIN}/{NAME}.htpasswd"),
            format!("hawkular.{it}.allowed-cors-access-control-allow-headers=authorization"),
        ]
    });
    let properties = logins.chain([
        format!("hawkular.metrics.cassandra.nodes={}", cassandra::NAME),
        "hawkular.metrics.cassandra.use-ssl".into(),
        format!("hawkular-alerts.cassandra-nodes={}", cassandra::NAME),
        "hawkular-alerts.cassandra-use-ssl".into(),
        format!("hawkular.metrics.default-ttl={}", metrics.days),
        "hawkular.metrics.admin-tenant=_hawkular_admin".into(),
        format!("KUBERNETES_MASTER_URL={API}"),
        format!("USER_WRITE_ACCESS={}", metrics.users_write),
        "com.datastax.driver.FORCE_NIO=true".into(),
        // The names of metrics have slashes, and are parts of URLs.
        "org.apache.tomcat.util.buf.UDecoder.ALLOW_ENCODED_SLASH=true".into(),
        "org.apache.catalina.connector.CoyoteAdapter.ALLOW_BACKSLASH=true".into(),
    ]);
    let command = [script("wrapper.sh"), "-b".into(), "0.0.0.0".into()].into_iter();
    let ports = [("http-endpoint", 8080), ("https-endpoint", 8443), ("ping", 8888)];
    let [ready, alive] = ["readiness.py", "liveness.py"].map(|it| {
        let mut probe = app::exec(&script(it));
        probe["timeoutSeconds"] = 10.into();
        probe
    });
    json!({
        "name": NAME,
        "command": Vec::from_iter(command.chain(properties.map(|it| format!("-D{it}")))),
        "env": [
            trusted(),
            pod::variable("MASTER_URL", API),
            pod::variable("STARTUP_TIMEOUT", 500),
            pod::field("POD_NAMESPACE", "metadata.namespace"),
            pod::field("OPENSHIFT_KUBE_PING_NAMESPACE", "metadata.namespace"),
            pod::variable("OPENSHIFT_KUBE_PING_LABELS", format!("{PART}={NAME},name={NAME}")),
            app::secret_variable("JGROUPS_PASSWORD", LOGIN_SECRET, "jgroups.password"),
        ],
        "ports": ports.map(|(name, port)| json!({ "name": name, "containerPort": port })),
        "resources": metrics.hawkular.resources,
        "readinessProbe": ready,
        "livenessProbe": alive,
    })
}
