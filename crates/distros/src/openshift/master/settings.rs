//! The parts of `master-config.yaml` that are there only if the inventory asks for them.

use cluster::{BuildProxies, Cluster};
use manifests::formats::without_nulls;
use serde_json::{Value, json};

pub(super) fn add(cluster: &Cluster, document: &mut Value) {
    let settings = &cluster.config.api.master;
    let serving = &settings.serving;
    for (section, fields) in [
        ("auditConfig", json!(settings.audit)),
        ("imagePolicyConfig", json!(settings.images)),
        ("networkConfig", json!(settings.service_addresses)),
        ("projectConfig", json!(settings.projects)),
        (
            "servingInfo",
            json!({ "minTLSVersion": serving.min_tls_version, "cipherSuites": serving.cipher_suites }),
        ),
    ] {
        for (name, value) in without_nulls(fields).as_object().into_iter().flatten() {
            document[section][name] = value.clone();
        }
    }
    let defaults =
        build_defaults(cluster).map(|it| ("BuildDefaults", json!({ "configuration": it })));
    let plugins = settings.plugins.iter().map(|(name, plugin)| (name.as_str(), json!(plugin)));
    for (name, plugin) in plugins.chain(defaults) {
        document["admissionConfig"]["pluginConfig"][name] = plugin;
    }
}

/// Git's proxies default to the builds' proxies, which default to the cluster's.
fn build_defaults(cluster: &Cluster) -> Option<Value> {
    let defaults = cluster.config.api.master.build_defaults.as_ref()?;
    // Use the first master's proxies, so that a build is the same whichever master leads.
    let mut environment = cluster.proxy_environment(cluster.masters().next()?);
    let [http, https, bypass] =
        ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"].map(|name| environment.remove(name));
    let proxies = defaults.proxies.or(&BuildProxies { http, https, bypass });
    let git = defaults.git_proxies.or(&proxies);
    if git == BuildProxies::default() && defaults.rest.is_empty() {
        return None;
    }
    let mut variables = Vec::new();
    for (name, value) in
        [("HTTP_PROXY", proxies.http), ("HTTPS_PROXY", proxies.https), ("NO_PROXY", proxies.bypass)]
    {
        let Some(value) = value else { continue };
        variables.extend(
            [name.to_owned(), name.to_lowercase()]
                .map(|name| json!({ "name": name, "value": value })),
        );
    }
    let mut configuration = without_nulls(json!({
        "apiVersion": "v1",
        "kind": "BuildDefaultsConfig",
        "gitHTTPProxy": git.http,
        "gitHTTPSProxy": git.https,
        "gitNoProxy": git.bypass,
        "env": variables,
    }));
    configuration.as_object_mut()?.extend(defaults.rest.clone());
    Some(configuration)
}
