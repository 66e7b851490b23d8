//! OpenShift's web console, which the API serves under `/console/`, and its cluster console.

use cluster::{
    Cluster, ClusterConsole, Deployment, WebConsole,
    variables::{About, CONSOLE, WEB_CONSOLE},
};
use engine::{Step, StepName};
use resources::{Result, api::Object};
use serde_json::json;

use crate::{
    Install, Phase,
    adoption::unless_foreign,
    app::{self, App, Kind},
    component::Component,
    formats::set_only,
    objects,
};

pub(crate) const PHASE: Phase =
    Phase { name: "web-console", about: "OpenShift's web console and cluster console", steps };

const WEB: Component = Component::new("web-console", StepName::new(PHASE.name, "web console"));
const CLUSTER: Component =
    Component::new("cluster-console", StepName::new(PHASE.name, "cluster console"));

const KIND: Kind = Kind::Deployment;
const PORT: u16 = 8443;
const KEYS: &str = "/var/serving-cert";

fn steps(install: &Install) -> Result<Vec<Step>> {
    let config = &install.cluster.config;
    let (consoles, has) = (&config.hosted.consoles, |it: &About| it.is_in(config.release));
    let web =
        || consoles.web.as_ref().map_or_else(|| WEB.off(install, KIND), |it| web(install, it));
    let cluster = || {
        consoles
            .cluster
            .as_ref()
            .map_or_else(|| CLUSTER.off(install, KIND), |it| cluster(install, it))
    };
    let wanted =
        has(WEB_CONSOLE.about).then(web).into_iter().chain(has(CONSOLE.about).then(cluster));
    let mut steps = Vec::new();
    for step in wanted {
        steps.extend(unless_foreign(install, vec![step])?);
    }
    Ok(steps)
}

fn web_url(cluster: &Cluster) -> String {
    format!("{}/", cluster.console_url())
}

fn web(install: &Install, console: &WebConsole) -> Step {
    const NAMESPACE: &str = "openshift-web-console";
    let (cluster, pods) = (install.cluster, &console.pods);
    let consoles = &cluster.config.hosted.consoles;
    let other = consoles
        .cluster
        .as_ref()
        .filter(|_| consoles.are_linked)
        .map(|it| format!("https://{}/", it.host));
    // What the inventory does not set is left for the operator to set in the ConfigMap.
    let settings = set_only(json!({
        "apiVersion": "webconsole.config.openshift.io/v1",
        "kind": "WebConsoleConfiguration",
        "servingInfo": { "bindAddress": format!("0.0.0.0:{PORT}"), "bindNetwork": "tcp4", "certFile": format!("{KEYS}/tls.crt"), "keyFile": format!("{KEYS}/tls.key") },
        "clusterInfo": {
            "consolePublicURL": web_url(cluster),
            "masterPublicURL": cluster.public_api_url(),
            "logoutPublicURL": consoles.logout_url,
            "adminConsolePublicURL": other,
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
    let mut container = app::server(app.name, "HTTPS", PORT, "/healthz");
    container["command"] = json!([
        "/usr/bin/origin-web-console",
        "--config=/var/webconsole-config/webconsole-config.yaml"
    ]);
    let workload = app
        .workload(
            install,
            json!({ "serviceAccountName": app.name, "containers": [container] }),
            &[&settings.to_string()],
        )
        .mount_secret("webconsole-serving-cert", KEYS)
        .mount_config("webconsole-config", "/var/webconsole-config");
    let step = WEB.on(install, &pods.placement).with_all([
        objects::project(NAMESPACE, ""),
        objects::service_account(NAMESPACE, app.name),
        objects::config_document(
            NAMESPACE,
            "webconsole-config",
            "webconsole-config.yaml",
            settings,
        ),
        app.signed_service(&[("https", 443, PORT)], "webconsole-serving-cert"),
    ]);
    app::deploy(step, workload.build())
}

fn cluster(install: &Install, console: &ClusterConsole) -> Step {
    const NAMESPACE: &str = "openshift-console";
    let (cluster, pods, url) =
        (install.cluster, &console.pods, format!("https://{}", console.host));
    let (consoles, (major, minor)) =
        (&cluster.config.hosted.consoles, cluster.config.release.minor);
    let (brand, manuals) = match cluster.config.release.deployment {
        Deployment::OpenshiftEnterprise => ("ocp", "docs.openshift.com/container-platform"),
        Deployment::Origin | Deployment::Kubernetes => ("okd", "docs.okd.io"),
    };
    let other = consoles.web.as_ref().filter(|_| consoles.are_linked).map(|_| web_url(cluster));
    let settings = set_only(json!({
        "apiVersion": "console.openshift.io/v1beta1",
        "kind": "ConsoleConfig",
        "servingInfo": { "bindAddress": format!("https://0.0.0.0:{PORT}"), "certFile": format!("{KEYS}/tls.crt"), "keyFile": format!("{KEYS}/tls.key") },
        "clusterInfo": { "consoleBaseAddress": url, "masterPublicURL": cluster.public_api_url(), "developerConsolePublicURL": other },
        "auth": {
            "clientID": NAMESPACE,
            "clientSecretFile": "/var/oauth-config/clientSecret",
            "logoutRedirect": consoles.logout_url,
            "oauthEndpointCAFile": "/var/run/secrets/kubernetes.io/serviceaccount/ca.crt",
        },
        "customization": { "branding": brand, "documentationBaseURL": format!("https://{manuals}/{major}.{minor}/") },
    }));
    let labels = json!({ "app": NAMESPACE, "component": "ui" });
    let app = App {
        component: &CLUSTER,
        kind: KIND,
        namespace: NAMESPACE,
        name: "console",
        labels,
        pods,
    };
    let mut container = app::server(app.name, "HTTPS", PORT, "/health");
    container["command"] = json!([
        "/opt/bridge/bin/bridge",
        "--public-dir=/opt/bridge/static",
        "--config=/var/console-config/console-config.yaml"
    ]);
    let workload = app
        .workload(
            install,
            json!({ "serviceAccountName": app.name, "containers": [container] }),
            &[&settings.to_string()],
        )
        .mount_secret("console-serving-cert", KEYS)
        .mount_secret("console-oauth-config", "/var/oauth-config")
        .mount_config("console-config", "/var/console-config");
    let secret = install.trust.derive(NAMESPACE);
    let tls = json!({ "termination": "reencrypt", "insecureEdgeTerminationPolicy": "Redirect" });
    let step = CLUSTER.on(install, &pods.placement).with_all([
        objects::project(NAMESPACE, ""),
        objects::service_account(NAMESPACE, app.name),
        objects::config_document(NAMESPACE, "console-config", "console-config.yaml", settings),
        objects::secret(NAMESPACE, "console-oauth-config", &[("clientSecret", &secret)]),
        oauth_client(NAMESPACE, &secret, &format!("{url}/")),
        app.signed_service(&[("https", 443, PORT)], "console-serving-cert"),
        app.route(&console.host, tls, console.certificate.as_ref()),
    ]);
    app::deploy(step, workload.build())
}

pub(crate) fn oauth_client(name: &str, secret: &str, redirect: &str) -> Object {
    Object::new(json!({
        "apiVersion": "oauth.openshift.io/v1",
        "kind": "OAuthClient",
        "metadata": { "name": name },
        "grantMethod": "auto",
        "secret": secret,
        "redirectURIs": [redirect],
    }))
}
