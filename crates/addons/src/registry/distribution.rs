//! Kubernetes' registry. Docker Distribution applies one access rule to all requests, so the pod
//! runs two instances on the same storage. One is read-only and takes the cluster's client
//! certificates, which nodes have. The other takes pushes through the router, with a password.

use cluster::Registry;
use distros::Context;
use manifests::objects;
use resources::{Result, api::Object, verify::Login, yaml};
use secret::Secret;
use serde_json::{Value, json};
use trust::Ca;

use super::{CONFIG, Flavour};
use crate::{app::App, router, shared::app};

pub(super) const PUSH_PORT: u16 = 5001;
/// Files get the SELinux level of the pod that wrote them. Unless fixed, it differs for each pod.
const SELINUX_LEVEL: &str = "s0:c500,c501";
const USER: &str = "push";

pub(super) fn flavour(
    context: &Context,
    app: &App,
    registry: &Registry,
    mut pull: Value,
) -> Result<Flavour> {
    let mut push = pull.clone();
    push["http"]["addr"] = format!(":{PUSH_PORT}").into();
    push["http"]["relativeurls"] = true.into();
    push["auth"] =
        json!({ "htpasswd": { "realm": "registry", "path": format!("{CONFIG}/htpasswd") } });
    pull["storage"]["maintenance"] = json!({ "readonly": { "enabled": true } });
    pull["http"]["tls"]["clientcas"] = json!([format!("{CONFIG}/clients.crt")]);
    let containers = [("pull", Registry::PORT), ("push", PUSH_PORT)].map(|(name, port)| {
        let mut container = app::server(name, app::Scheme::Https, port, "/");
        if port == Registry::PORT {
            probe_by_connecting(&mut container);
        }
        container["command"] = json!(["/bin/registry", "serve", format!("{CONFIG}/{name}.yml")]);
        // The router and the nodes go on sending to a replaced pod for some seconds.
        container["lifecycle"] = json!({ "preStop": { "sleep": { "seconds": 5 } } });
        container["securityContext"] =
            json!({ "allowPrivilegeEscalation": false, "capabilities": { "drop": ["ALL"] } });
        container
    });
    let password = password(context);
    let login = [("username", USER), ("password", &password)];
    let mut objects = vec![objects::secret(app.namespace, "registry-push", &login)];
    objects.extend(ingress(context, app, registry));
    Ok(Flavour {
        environment: Vec::new(),
        files: vec![
            ("pull.yml", yaml::write(&pull)?),
            ("push.yml", yaml::write(&push)?),
            ("htpasswd", format!("{USER}:{}\n", app::password_hash(&password)?)),
            ("clients.crt", context.trust.authority(Ca::Cluster).to_owned()),
        ],
        spec: json!({
            // The registry would read Service variables such as REGISTRY_PORT as its own settings.
            "enableServiceLinks": false,
            "securityContext": { "runAsUser": 1001, "runAsGroup": 0, "fsGroup": 1001, "fsGroupChangePolicy": "OnRootMismatch", "seLinuxOptions": { "level": SELINUX_LEVEL } },
            "containers": containers,
        }),
        ports: vec![("pull", Registry::PORT, Registry::PORT), ("push", PUSH_PORT, PUSH_PORT)],
        annotations: Some(router::registry_service_annotations()),
        objects,
    })
}

fn password(context: &Context) -> String {
    context.trust.derive("pushing to the registry")
}

pub(super) fn login(context: &Context) -> Login {
    Login::Password { user: USER, password: Secret::new(password(context)) }
}

/// Probes by TCP, since the kubelet's probes have no client certificate. Each connection is logged,
/// so probes are infrequent.
fn probe_by_connecting(container: &mut Value) {
    let socket = json!({ "port": Registry::PORT });
    container["startupProbe"] =
        json!({ "tcpSocket": socket, "periodSeconds": 1, "failureThreshold": 120 });
    container["livenessProbe"] = json!({ "tcpSocket": socket, "periodSeconds": 60 });
    container.as_object_mut().map(|it| it.shift_remove("readinessProbe"));
}

fn ingress(context: &Context, app: &App, registry: &Registry) -> Vec<Object> {
    const SECRET: &str = "registry-route";
    let Some(router) = context.cluster.config.hosted.routers.first() else { return Vec::new() };
    let backend = json!({ "service": { "name": app.name, "port": { "number": PUSH_PORT } } });
    let mut ingress = json!({
        "apiVersion": "networking.k8s.io/v1",
        "kind": "Ingress",
        "metadata": app.metadata(),
        "spec": {
            "ingressClassName": router.name,
            "rules": [{ "host": registry.host, "http": { "paths": [{ "path": "/", "pathType": "Prefix", "backend": backend }] } }],
        },
    });
    ingress["metadata"]["annotations"] = router::registry_ingress_annotations();
    let mut objects = Vec::from(router::reserve(&registry.host, app.namespace));
    if let Some(named) = &registry.certificate {
        ingress["spec"]["tls"] = json!([{ "hosts": [registry.host], "secretName": SECRET }]);
        let files = [("tls.crt", &*app::chain(named)), ("tls.key", named.pair.key.pem())];
        objects.push(objects::secret(app.namespace, SECRET, &files));
    }
    objects.push(Object::new(ingress));
    objects
}
