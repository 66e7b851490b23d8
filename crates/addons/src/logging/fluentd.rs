//! Fluentd, on every node.

use distros::Context;
use engine::{Step, StepName};
use manifests::{
    formats, objects, pod,
    rbac::{self, Rbac},
};
use resources::{Result, api::Kind};
use serde_json::json;

use super::{Logging, STACK, keys::Client};
use crate::{
    HOSTED,
    app::{self, App},
    base::NODE_READY,
};

const FLUENTD: StepName = StepName::new(HOSTED, "fluentd");
const CLIENT: Client = Client::Fluentd;

/// The host's paths, where the image looks for each, and whether it only reads them. From the
/// settings of Docker and of the node it learns where the containers' logs are.
const MOUNTS: [(&str, &str, bool); 9] = [
    ("/var/log", "/var/log", false),
    ("/run/log/journal", "/run/log/journal", false),
    ("/var/lib/fluentd", "/var/lib/fluentd", false),
    ("/var/lib/docker", "/var/lib/docker", true),
    ("/etc/docker", "/etc/docker", true),
    ("/etc/sysconfig/docker", "/etc/sysconfig/docker", true),
    // Not its whole folder, which has the node's key.
    ("/etc/origin/node/node-config.yaml", "/etc/origin/node/node-config.yaml", true),
    ("/etc/hostname", "/etc/docker-hostname", true),
    ("/etc/localtime", "/etc/localtime", true),
];

pub(super) fn step(context: &Context, logging: &Logging) -> Result<Step> {
    let (pods, namespace, name) = (&logging.fluentd.pods, STACK.namespace, CLIENT.name());
    let (identity, inputs) = CLIENT.identity(context)?;
    let own = [
        pod::variable("K8S_HOST_URL", "https://kubernetes.default.svc"),
        pod::variable("BUFFER_QUEUE_LIMIT", 32),
        pod::variable("BUFFER_SIZE_LIMIT", "8m"),
        pod::variable("FILE_BUFFER_LIMIT", "256Mi"),
        app::limit_variable("FLUENTD_CPU_LIMIT", "cpu", "1"),
        app::limit_variable("FLUENTD_MEMORY_LIMIT", "memory", "1"),
    ];
    // The cluster's own logs go to the same Elasticsearch as the applications'.
    let environment = ["ES", "OPS"].into_iter().flat_map(|it| CLIENT.environment(it)).chain(own);
    let (volumes, mounts): (Vec<_>, Vec<_>) = (MOUNTS.iter().enumerate())
        .map(|(number, (path, inside, is_read))| {
            let name = format!("host-{number}");
            let mount = json!({ "name": name, "mountPath": inside, "readOnly": is_read });
            (json!({ "name": name, "hostPath": { "path": path } }), mount)
        })
        .unzip();
    let container = json!({
        "name": CLIENT.to_string(),
        "env": Vec::from_iter(environment),
        "resources": logging.fluentd.resources,
        "securityContext": { "privileged": true },
        "volumeMounts": mounts,
        "terminationMessagePolicy": "FallbackToLogsOnError",
    });
    let spec = json!({
        "serviceAccountName": CLIENT.account(),
        "tolerations": [{ "operator": "Exists" }],
        "containers": [container],
        "volumes": volumes,
    });
    let account = rbac::account(namespace, &CLIENT.account());
    let rules = json!([rbac::rule("", "namespaces pods", rbac::READ)]);
    let files =
        json!({ "fluent.conf": includes(), "throttle-config.yaml": "", "secure-forward.conf": "" });
    let step = (super::after_elasticsearch(context, FLUENTD, pods).follows(NODE_READY))
        .and(identity)
        .and(STACK.privileged(context.cluster, &CLIENT.account()))
        .and(STACK.own([
            Rbac::V1.cluster_role("install:fluentd", rules),
            Rbac::V1.cluster_binding("install:fluentd", "install:fluentd", account),
            // Operators add outputs and limits of their own to it.
            objects::config_map(namespace, &name, files).if_absent(),
        ]));
    let app = App { kind: Kind::DaemonSet, ..super::app(&name, super::labels("fluentd"), pods) };
    let draft =
        app.workload(context, spec, &[&inputs]).mount_config(&name, "/etc/fluent/configs.d/user");
    Ok(app::deploy(step, CLIENT.with_keys(draft).build()))
}

/// The image's own files, in the order in which a record must pass them.
fn includes() -> String {
    let include = |names: &str| {
        let path =
            |it| if str::contains(it, '/') { it.to_owned() } else { format!("openshift/{it}") };
        Vec::from_iter(
            names.split_whitespace().map(|it| format!("@include configs.d/{}.conf", path(it))),
        )
    };
    let label = |name, names| {
        [vec![format!("<label @{name}>")], include(names), vec!["</label>".into()]].concat()
    };
    let filters = "filter-pre-* filter-retag-journal filter-k8s-meta filter-kibana-transform filter-k8s-flatten-hash \
        filter-k8s-record-transform filter-syslog-record-transform filter-viaq-data-model filter-post-*";
    formats::lines(
        [
            include(
                "system input-pre-* dynamic/input-docker-* dynamic/input-syslog-* input-post-*",
            ),
            label("INGRESS", filters),
            label("OUTPUT", "output-pre-* output-operations output-applications"),
        ]
        .concat(),
    )
}
