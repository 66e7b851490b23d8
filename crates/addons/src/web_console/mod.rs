//! The web console, which the API serves under `/console/`.

mod config;

use cluster::variables::Schema;
pub(crate) use config::WebConsole;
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
    config: Schema::with::<WebConsole>,
    pods: |cluster| {
        cluster.config.hosted.addon::<WebConsole>().into_iter().map(|it| &it.pods).collect()
    },
    ..Addon::new(WEB_CONSOLE, steps)
};

const WEB: Component = Component::new("web-console", StepName::new(WEB_CONSOLE, "web console"));
const KIND: Kind = Kind::Deployment;
const PORT: u16 = 8443;
const KEYS: &str = "/var/serving-cert";

fn steps(context: &Context) -> resources::Result<Vec<Step>> {
    let cluster::Config { hosted, release, .. } = &context.cluster.config;
    Ok(match hosted.addon() {
        _ if !config::INSTALL.about.is_in(release) => Vec::new(),
        Some(console) => vec![step(context, console)],
        None => vec![WEB.off(context, KIND)],
    })
}

fn step(context: &Context, console: &WebConsole) -> Step {
    const NAMESPACE: &str = "openshift-web-console";
    let (cluster, pods) = (context.cluster, &console.pods);
    let hosted = &cluster.config.hosted;
    let linked =
        hosted.addon::<crate::cluster_console::ClusterConsole>().filter(|_| console.is_linked);
    let other = linked.map(|it| format!("https://{}/", it.host));
    // What the inventory does not set is left for the operator to set in the ConfigMap.
    let settings = without_nulls(json!({
        "apiVersion": "webconsole.config.openshift.io/v1",
        "kind": "WebConsoleConfiguration",
        "servingInfo": { "bindAddress": format!("0.0.0.0:{PORT}"), "bindNetwork": "tcp4", "certFile": format!("{KEYS}/tls.crt"), "keyFile": format!("{KEYS}/tls.key") },
        "clusterInfo": {
            "consolePublicURL": format!("{}/", cluster.console_url()),
            "masterPublicURL": cluster.public_api_url(),
            "logoutPublicURL": hosted.logout_url,
            "adminConsolePublicURL": other,
            "metricsPublicURL": crate::hawkular::url(cluster),
            "loggingPublicURL": crate::logging::url(cluster),
        },
        "features": { "inactivityTimeoutMinutes": console.idle_minutes, "clusterResourceOverridesEnabled": console.hides_overridden_limits },
        "extensions": {
            "scriptURLs": console.scripts.as_ref().map(|it| &it.0),
            "stylesheetURLs": console.stylesheets.as_ref().map(|it| &it.0),
            "properties": console.properties.as_ref().map(|it| &it.0),
        },
    }));
    let labels = json!({ "app": NAMESPACE, "webconsole": "true" });
    let app =
        App { component: &WEB, kind: KIND, namespace: NAMESPACE, name: "webconsole", labels, pods };
    let mut container = app::server(app.name, app::Scheme::Https, PORT, "/healthz");
    container["command"] = json!([
        "/usr/bin/origin-web-console",
        "--config=/var/webconsole-config/webconsole-config.yaml"
    ]);
    let workload = app
        .running(context, container, &settings.to_string())
        .mount_secret("webconsole-serving-cert", KEYS)
        .mount_config("webconsole-config", "/var/webconsole-config");
    let config = objects::config_document(
        NAMESPACE,
        "webconsole-config",
        "webconsole-config.yaml",
        settings,
    );
    let step = WEB.on(context, &pods.placement).with_all([
        objects::project(NAMESPACE, ""),
        objects::service_account(NAMESPACE, app.name),
        config,
        app.signed_service(&[("https", 443, PORT)], "webconsole-serving-cert"),
    ]);
    app::deploy(step, workload.build())
}
