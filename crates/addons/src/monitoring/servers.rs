//! Prometheus and Alertmanager, in one pod on each of their nodes. Each pod has all the readings, on
//! its node's disk, so that alerts outlive any one node and need no storage class.

use std::sync::Arc;

use cluster::{Hosted, Stateful};
use distros::Context;
use engine::{Step, StepName};
use host::sh;
use manifests::{
    objects::{self, in_system},
    pod,
    rbac::{self, READ, Rbac, rule},
};
use resources::{Result, api::Object, system::ShellCondition, verify::Sandbox, yaml};
use serde_json::{Value, json};

use super::{Monitoring, alerts, exporter};
use crate::{
    app::{self, NOBODY},
    base::VERIFY,
    shared::switch::Optional as _,
};

pub(super) const NAME: &str = "install-monitoring";
const USER: &str = "admin";
const PROMETHEUS: u16 = 9090;
const ALERTMANAGER: u16 = 9093;
/// Where the Alertmanagers tell each other of silences, and of what has been sent.
const PEERS: u16 = 9094;
const SETTINGS: &str = "/etc/monitoring";
const SECRETS: &str = "/etc/monitoring-secrets";
const ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

fn password(context: &Context) -> String {
    context.trust.derive("reading the monitoring")
}

pub(super) fn step(context: &Context, monitoring: &Monitoring) -> Result<Step> {
    let app = Monitoring::app(NAME, "app", &monitoring.prometheus);
    let settings = json!({ "prometheus.yml": yaml::write(&scraping())?, "rules.yml": yaml::write(&alerts::rules(context.cluster))? });
    let mut nowhere = json!({
        "route": { "receiver": "nobody", "group_by": ["alertname"] },
        "receivers": [{ "name": "nobody" }],
    });
    let names_client = !monitoring.routing.over(json!({}))["global"]["http_config"].is_null();
    if context.cluster.config.proxy.is_some() && !names_client {
        nowhere["global"] = json!({ "http_config": { "proxy_from_environment": true } });
    }
    let (routing, password) = (yaml::write(&monitoring.routing.over(nowhere))?, password(context));
    let web =
        yaml::write(&json!({ "basic_auth_users": { USER: app::password_hash(&password)? } }))?;
    let secrets = [
        ("username", USER),
        ("password", &password),
        ("exporter-password", &exporter::password(context)),
        ("web.yml", &web),
        ("alertmanager.yml", &routing),
    ];
    let folder = format!("{}/monitoring", Stateful::ROOT);
    let workload = (app.workload(
        context,
        spec(context, monitoring),
        &[&settings.to_string(), &routing, &web],
    ))
    .mount_config(NAME, SETTINGS)
    .mount("secrets", SECRETS, json!({ "secret": { "secretName": NAME } }))
    .mount(
        "data",
        "/data",
        json!({ "hostPath": { "path": folder, "type": "DirectoryOrCreate" } }),
    );
    let mut service = app.service(&[
        ("prometheus", PROMETHEUS, PROMETHEUS),
        ("alertmanager", ALERTMANAGER, ALERTMANAGER),
    ]);
    // Its name then gives each Alertmanager the others' addresses.
    service["spec"]["clusterIP"] = "None".into();
    let port = |number| json!({ "port": number });
    let among_themselves = json!({ "from": [{ "podSelector": { "matchLabels": app.labels } }] });
    let policy = json!({
        "podSelector": { "matchLabels": app.labels },
        "ingress": [{ "ports": [port(PROMETHEUS), port(ALERTMANAGER)] }, among_themselves],
    });
    let step =
        (Monitoring::COMPONENT.on(context, &monitoring.prometheus.placement).with_all(access()))
            .with(objects::config_map(Hosted::SYSTEM, NAME, settings))
            .with(objects::secret(Hosted::SYSTEM, NAME, &secrets))
            .with(Object::new(service))
            .with(in_system("networking.k8s.io/v1", "NetworkPolicy", NAME).with("spec", policy));
    Ok(app::deploy(step, workload.build()))
}

fn spec(context: &Context, monitoring: &Monitoring) -> Value {
    let server = |name: &str, image: &str, port: u16, memory: &str, mut flags: Vec<String>| {
        flags.push(format!("--web.config.file={SECRETS}/web.yml"));
        let mut environment = app::proxy_variables(context.cluster);
        environment.push(pod::field("POD_IP", "status.podIP"));
        json!({
            "name": name,
            "image": image,
            "args": flags,
            "env": environment,
            "ports": [{ "containerPort": port }],
            "securityContext": app::confined(),
            // A probe by HTTP would need the password, in the clear in this object.
            "readinessProbe": { "tcpSocket": { "port": port }, "initialDelaySeconds": 5, "periodSeconds": 2 },
            "terminationMessagePolicy": "FallbackToLogsOnError",
            "resources": { "requests": { "cpu": "20m", "memory": memory } },
        })
    };
    let prometheus = vec![
        format!("--config.file={SETTINGS}/prometheus.yml"),
        "--storage.tsdb.path=/data/prometheus".into(),
        "--storage.tsdb.retention.time=15d".into(),
        format!("--storage.tsdb.retention.size={}GB", monitoring.size_gb),
    ];
    let alertmanager = vec![
        format!("--config.file={SECRETS}/alertmanager.yml"),
        "--storage.path=/data/alertmanager".into(),
        format!("--cluster.listen-address=$(POD_IP):{PEERS}"),
        format!("--cluster.peer={NAME}.{}.svc:{PEERS}", Hosted::SYSTEM),
    ];
    let image = &monitoring.prometheus.image;
    // The kubelet makes the folder for root.
    let handover = json!({
        "name": "folder",
        "image": image,
        "command": ["/bin/sh", "-c", format!("chown 0 /data && chmod 700 /data && chown {NOBODY} /data")],
        "securityContext": { "runAsUser": 0, "capabilities": { "drop": ["ALL"], "add": ["CHOWN"] } },
        "volumeMounts": [{ "name": "data", "mountPath": "/data" }],
    });
    json!({
        "serviceAccountName": NAME,
        // Under the default type, SELinux would deny it that folder.
        "securityContext": { "seLinuxOptions": { "type": "spc_t" } },
        "initContainers": [handover],
        "containers": [
            server("prometheus", image, PROMETHEUS, "300Mi", prometheus),
            server("alertmanager", &monitoring.alertmanager.image, ALERTMANAGER, "30Mi", alertmanager),
        ],
    })
}

fn scraping() -> Value {
    let of_nodes = |name: &str| {
        json!({
            "job_name": name,
            "scheme": "https",
            "tls_config": { "ca_file": format!("{ACCOUNT}/ca.crt") },
            "kubernetes_sd_configs": [{ "role": "node" }],
        })
    };
    let of_kubelets = |name, path: &str| {
        let mut job = of_nodes(name);
        job["metrics_path"] = path.into();
        job["authorization"] = json!({ "credentials_file": format!("{ACCOUNT}/token") });
        job
    };
    let login =
        |user, file| json!({ "username": user, "password_file": format!("{SECRETS}/{file}") });
    let mut exporters = of_nodes("node");
    exporters["tls_config"]["server_name"] = exporter::NAME.into();
    exporters["basic_auth"] = login(exporter::USER, "exporter-password");
    exporters["relabel_configs"] = json!([{
        "source_labels": ["__meta_kubernetes_node_address_InternalIP"],
        "target_label": "__address__",
        "replacement": format!("$1:{}", exporter::PORT),
    }]);
    let beside = json!([{ "targets": [format!("127.0.0.1:{ALERTMANAGER}")] }]);
    json!({
        "global": { "scrape_interval": "30s", "evaluation_interval": "15s" },
        "rule_files": [format!("{SETTINGS}/rules.yml")],
        "alerting": { "alertmanagers": [{ "basic_auth": login(USER, "password"), "static_configs": beside }] },
        "scrape_configs": [of_kubelets("kubelet", "/metrics"), of_kubelets("containers", "/metrics/cadvisor"), exporters],
    })
}

pub(super) fn access() -> [Object; 3] {
    let role = "install:monitoring";
    [
        objects::service_account(Hosted::SYSTEM, NAME),
        Rbac::V1
            .cluster_role(role, json!([rule("", "nodes", READ), rule("", "nodes/metrics", "get")])),
        Rbac::V1.cluster_binding(role, role, rbac::account(Hosted::SYSTEM, NAME)),
    ]
}

/// Asked from a master, since the API's proxy would not pass the password on.
pub(super) fn tests(context: &Context, _: &Arc<Sandbox>) -> Vec<Step> {
    if Monitoring::of(context.cluster).is_none() {
        return Vec::new();
    }
    let client = context.distro.traits().master_client;
    let test =
        sh!("reads_all {} {} {} {}", NAME, PROMETHEUS, client[1], context.cluster.nodes().count())
            .using(include_str!("kubernetes-test.bash"))
            .input(format!("user = \"{USER}:{}\"\n", password(context)));
    let reads_all = ShellCondition::new("Prometheus to read every node", test).within(120);
    vec![Step::on_cluster(StepName::new(VERIFY, "monitoring")).until(reads_all)]
}
