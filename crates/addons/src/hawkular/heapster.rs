//! Heapster, which reads the kubelets for Hawkular and, up to 3.10, for the autoscalers.

use distros::Context;
use engine::{Step, StepName};
use manifests::{
    objects, pod,
    rbac::{self, Rbac},
};
use serde_json::json;

use super::{
    Hawkular, STACK,
    server::{self, HAWKULAR, KEYS, LOGIN},
};
use crate::{HOSTED, app, shared::component::with_pods};

const HEAPSTER: StepName = StepName::new(HOSTED, NAME);
const NAME: &str = "heapster";
const SERVING: &str = "heapster-certs";

/// The kubelets' summaries, over TLS and as the pod's account.
pub const SOURCE: &str =
    "kubernetes.summary_api:?useServiceAccount=true&kubeletHttps=true&kubeletPort=10250";

pub(super) fn step(context: &Context, metrics: &Hawkular) -> Step {
    let (pods, namespace, hawkular) = (&metrics.heapster.pods, STACK.namespace, server::NAME);
    // The image's wrapper fills in the words between percent signs.
    let sink = [
        "tenant=_system",
        "labelToTenant=pod_namespace",
        "labelNodeId=nodename",
        &format!("caCert={KEYS}/ca.crt"),
        "user=%username%",
        "pass=%password%",
        "filter=label(container_name:^system.slice.*|^user.slice)",
        "concurrencyLimit=5",
    ];
    let container = json!({
        "name": NAME,
        "command": [
            "heapster-wrapper.sh",
            format!("--wrapper.username_file={LOGIN}/{hawkular}.username"),
            format!("--wrapper.password_file={LOGIN}/{hawkular}.password"),
            format!("--wrapper.endpoint_check=https://{hawkular}:443/hawkular/metrics/status"),
            format!("--source={SOURCE}"),
            format!("--sink=hawkular:https://{hawkular}:443?{}", sink.join("&")),
            format!("--metric_resolution={}", metrics.resolution),
            format!("--tls_cert=/{SERVING}/tls.crt"),
            format!("--tls_key=/{SERVING}/tls.key"),
            format!("--tls_client_ca={}/ca.crt", pod::ACCOUNT),
            // The API, when it passes a request on.
            "--allowed_users=system:master-proxy",
        ],
        "env": [pod::variable("STARTUP_TIMEOUT", 500)],
        "ports": [{ "name": "http-endpoint", "containerPort": 8082 }],
        "resources": metrics.heapster.resources,
        "readinessProbe": app::exec("/opt/heapster-readiness.sh"),
    });
    let app = super::app(NAME, pods);
    let step = with_pods(context, Step::on_cluster(HEAPSTER), &pods.placement).needs_all(HAWKULAR);
    let step = step.and(STACK.own([
        objects::service_account(namespace, NAME),
        Rbac::V1.cluster_binding(
            "install:heapster",
            "cluster-reader",
            rbac::account(namespace, NAME),
        ),
        // The autoscalers ask for the port without a name.
        app.signed_service(&[("", 80, 8082)], SERVING),
    ]));
    let workload = app.running(context, container, &server::inputs(context).concat());
    let workload = server::with_secrets(workload).mount_secret(SERVING, &format!("/{SERVING}"));
    app::deploy(step, workload.build())
}
