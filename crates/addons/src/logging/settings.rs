//! Elasticsearch's own files.

use manifests::formats;
use resources::{Result, yaml};
use serde_json::{Value, json};

use super::{
    Logging, STACK,
    config::Generation,
    elasticsearch::{DATA, KEYS, PEERS, SERVICE},
    keys::{ADMIN, KEY_PASSWORD, TRUST_PASSWORD, UNIT},
};

/// The data of its ConfigMap. It logs to its output, where `oc logs` finds it.
pub(super) fn files(logging: &Logging) -> Result<Value> {
    const LINE: &str = "[%d{ISO8601}][%-5p][%c] %m%n";
    let settings = yaml::write(&settings(logging))?;
    Ok(match logging.generation {
        Generation::Two => {
            let console = json!({ "type": "console", "layout": { "type": "consolePattern", "conversionPattern": LINE } });
            let log = json!({ "rootLogger": "INFO, console", "appender": { "console": console } });
            json!({ "elasticsearch.yml": settings, "logging.yml": yaml::write(&log)? })
        }
        Generation::Five => {
            let log = formats::lines([
                "appender.console.type = Console",
                "appender.console.name = console",
                "appender.console.layout.type = PatternLayout",
                &format!("appender.console.layout.pattern = {LINE}"),
                "rootLogger.level = info",
                "rootLogger.appenderRef.console.ref = console",
            ]);
            json!({ "elasticsearch.yml": settings, "log4j2.properties": log })
        }
    })
}

pub(super) fn quorum(logging: &Logging) -> u16 {
    logging.servers / 2 + 1
}

fn settings(logging: &Logging) -> Value {
    let tls = |keys, trusted| {
        json!({
            "enabled": true,
            "keystore_type": "JKS",
            "keystore_filepath": format!("{KEYS}/{keys}"),
            "keystore_password": KEY_PASSWORD,
            "truststore_type": "JKS",
            "truststore_filepath": format!("{KEYS}/{trusted}"),
            "truststore_password": TRUST_PASSWORD,
        })
    };
    let (mut transport, mut http) =
        (tls("searchguard.key", "searchguard.truststore"), tls("key", "truststore"));
    // Servers know each other only by their pods' addresses, and users come with tokens.
    transport["enforce_hostname_verification"] = false.into();
    http["clientauth_mode"] = "OPTIONAL".into();
    let [organization, unit] = UNIT;
    let mut all = json!({
        "cluster.name": SERVICE,
        "node": { "name": "${DC_NAME}", "master": true, "data": true, "max_local_storage_nodes": 1 },
        "network.host": "0.0.0.0",
        "path": { "data": format!("{DATA}/{SERVICE}/data"), "logs": format!("{DATA}/{SERVICE}/logs") },
        "discovery.zen.minimum_master_nodes": quorum(logging),
        "gateway": { "recover_after_nodes": quorum(logging), "expected_nodes": logging.servers, "recover_after_time": "5m" },
        "openshift.config": { "use_common_data_model": true, "project_index_prefix": "project", "time_field_name": "@timestamp" },
        "openshift.searchguard": { "keystore.path": format!("{KEYS}/admin.jks"), "truststore.path": format!("{KEYS}/searchguard.truststore") },
        "openshift.operations.allow_cluster_reader": false,
        "openshift.kibana.index.mode": "unique",
        "searchguard": {
            "authcz.admin_dn": [format!("CN={ADMIN},OU={unit},O={organization}")],
            "config_index_name": ".searchguard",
            "ssl": { "transport": transport, "http": http },
        },
    });
    for kind in ["app", "ops", "empty"] {
        all[format!("io.fabric8.elasticsearch.kibana.mapping.{kind}")] =
            "/usr/share/elasticsearch/index_patterns/com.redhat.viaq-openshift.index-pattern.json"
                .into();
    }
    match logging.generation {
        Generation::Two => as_of_two(logging, &mut all),
        Generation::Five => {
            all["script"] = json!({ "inline": true, "stored": true });
            all["discovery.zen.ping.unicast.hosts"] = PEERS.into();
        }
    }
    all
}

/// It finds its peers through the API, and takes the indices' settings from this file.
fn as_of_two(logging: &Logging, all: &mut Value) {
    let users = ["kibana", "fluentd", "curator"].map(|it| format!("system.logging.{it}"));
    all["io.fabric8.elasticsearch.authentication.users"] =
        json!([&users[..], &[ADMIN.into()]].concat());
    all["script"] = json!({ "inline": "on", "indexed": "on" });
    all["index"] =
        json!({ "number_of_shards": logging.shards, "number_of_replicas": logging.copies });
    all["discovery.type"] = "kubernetes".into();
    all["cloud.kubernetes"] =
        json!({ "pod_label": "component=es", "pod_port": 9300, "namespace": STACK.namespace });
    all["searchguard"]["config_index_name"] = ".searchguard.${DC_NAME}".into();
    for folder in ["work", "scripts"] {
        all["path"][folder] = format!("/elasticsearch/{SERVICE}/{folder}").into();
    }
}
