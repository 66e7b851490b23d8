//! The web console of the releases whose master serves it.

use cluster::Cluster;
use serde_json::{Value, json};

/// `assetConfig`. With the API's own address, it shares the API's listener.
pub(super) fn settings(cluster: &Cluster) -> Value {
    json!({
        "masterPublicURL": cluster.public_api_url(),
        "publicURL": format!("{}/", cluster.console_url()),
        "servingInfo": {
            "bindAddress": format!("0.0.0.0:{}", cluster.config.api.port),
            "bindNetwork": "tcp4",
            "certFile": "master.server.crt",
            "keyFile": "master.server.key",
        },
    })
}
