//! The web console of the releases whose master serves it.

use cluster::Cluster;
use resources::system::File;
use serde_json::{Value, json};

/// The `assetConfig` section. Binding to the API's address makes the console share its listener.
pub(super) fn settings(cluster: &Cluster) -> Value {
    json!({
        "masterPublicURL": cluster.public_api_url(),
        "publicURL": format!("{}/", cluster.console_url()),
        "logoutURL": cluster.config.hosted.logout_url,
        "extensionScripts": script(cluster).map(|file| [file.path().to_owned()]),
        "servingInfo": {
            "bindAddress": format!("0.0.0.0:{}", cluster.config.api.port),
            "bindNetwork": "tcp4",
            "certFile": "master.server.crt",
            "keyFile": "master.server.key",
        },
    })
}

/// Unless it is told of the template broker, this console lists every template twice.
pub(super) fn script(cluster: &Cluster) -> Option<File> {
    let config = &cluster.config;
    let is_needed =
        config.release.units()?.serves_console && config.hosted.template_broker.on().is_some();
    let script = "OPENSHIFT_CONSTANTS.TEMPLATE_SERVICE_BROKER_ENABLED = true;\n";
    is_needed.then(|| File::new("/etc/origin/master/install-console.js", script))
}
