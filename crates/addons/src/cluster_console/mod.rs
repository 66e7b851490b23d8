//! The cluster console, for administrators, behind a route of its own.

mod config;

use cluster::{Deployment, variables::Schema};
pub(crate) use config::ClusterConsole;
use distros::Context;
use engine::{Step, StepName};
use manifests::{formats::without_nulls, objects};
use resources::api::Kind;
use serde_json::json;

use crate::{
    Addon, WEB_CONSOLE,
    app::App,
    shared::{app, component::Component},
};

pub(crate) const ADDON: Addon = Addon {
    config: Schema::with::<ClusterConsole>,
    pods: |cluster| {
        cluster.config.hosted.addon::<ClusterConsole>().into_iter().map(|it| &it.pods).collect()
    },
    ..Addon::new(WEB_CONSOLE, steps)
};

const CLUSTER: Component =
    Component::new("cluster-console", StepName::new(WEB_CONSOLE, "cluster console"));
const KIND: Kind = Kind::Deployment;
const PORT: u16 = 8443;
const KEYS: &str = "/var/serving-cert";

fn steps(context: &Context) -> resources::Result<Vec<Step>> {
    let cluster::Config { hosted, release, .. } = &context.cluster.config;
    Ok(match hosted.addon() {
        _ if !config::INSTALL.about.is_in(release) => Vec::new(),
        Some(console) => vec![step(context, console)],
        None => vec![CLUSTER.off(context, KIND)],
    })
}

fn step(context: &Context, console: &ClusterConsole) -> Step {
    const NAMESPACE: &str = "openshift-console";
    let (cluster, pods, url) =
        (context.cluster, &console.pods, format!("https://{}", console.host));
    let (hosted, (major, minor)) = (&cluster.config.hosted, cluster.config.release.minor);
    let (brand, manuals) = match cluster.config.release.deployment {
        Deployment::OpenshiftEnterprise => ("ocp", "docs.openshift.com/container-platform"),
        Deployment::Origin | Deployment::Kubernetes => ("okd", "docs.okd.io"),
    };
    let is_linked = hosted.addon::<crate::web_console::WebConsole>().is_some_and(|it| it.is_linked);
    let other = is_linked.then(|| format!("{}/", cluster.console_url()));
    let settings = without_nulls(json!({
        "apiVersion": "console.openshift.io/v1beta1",
        "kind": "ConsoleConfig",
        "servingInfo": { "bindAddress": format!("https://0.0.0.0:{PORT}"), "certFile": format!("{KEYS}/tls.crt"), "keyFile": format!("{KEYS}/tls.key") },
        "clusterInfo": { "consoleBaseAddress": url, "masterPublicURL": cluster.public_api_url(), "developerConsolePublicURL": other },
        "auth": {
            "clientID": NAMESPACE,
            "clientSecretFile": "/var/oauth-config/clientSecret",
            "logoutRedirect": hosted.logout_url,
            "oauthEndpointCAFile": "/var/run/secrets/kubernetes.io/serviceaccount/ca.crt",
        },
        "customization": { "branding": brand, "documentationBaseURL": format!("https://{manuals}/{major}.{minor}/") },
    }));
    let labels = json!({ "app": NAMESPACE, "component": "ui" });
    let name = "console";
    let app = App { component: &CLUSTER, kind: KIND, namespace: NAMESPACE, name, labels, pods };
    let mut container = app::server(app.name, app::Scheme::Https, PORT, "/health");
    container["command"] = json!([
        "/opt/bridge/bin/bridge",
        "--public-dir=/opt/bridge/static",
        "--config=/var/console-config/console-config.yaml"
    ]);
    let workload = app
        .running(context, container, &settings.to_string())
        .mount_secret("console-serving-cert", KEYS)
        .mount_secret("console-oauth-config", "/var/oauth-config")
        .mount_config("console-config", "/var/console-config");
    let secret = context.trust.derive(NAMESPACE);
    let tls = json!({ "termination": "reencrypt", "insecureEdgeTerminationPolicy": "Redirect" });
    let step = CLUSTER.on(context, &pods.placement).with_all([
        objects::project(NAMESPACE, ""),
        objects::service_account(NAMESPACE, app.name),
        objects::config_document(NAMESPACE, "console-config", "console-config.yaml", settings),
        objects::secret(NAMESPACE, "console-oauth-config", &[("clientSecret", &secret)]),
        objects::oauth_client(NAMESPACE, &secret, &format!("{url}/")),
        app.signed_service(&[("https", 443, PORT)], "console-serving-cert"),
        app.route(&console.host, tls, console.certificate.as_ref()),
    ]);
    app::deploy(step, workload.build())
}
