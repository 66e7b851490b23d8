//! OpenShift's registry, which asks the API who may push and pull.

use cluster::{Registry, Termination};
use distros::Context;
use manifests::{pod, rbac, rbac::Rbac};
use resources::{Result, yaml};
use serde_json::{Value, json};
use trust::Ca;

use super::{ACCOUNT, CONFIG, Flavour};
use crate::{app::App, shared::app};

pub(super) fn flavour(
    context: &Context,
    app: &App,
    registry: &Registry,
    mut settings: Value,
) -> Result<Flavour> {
    settings["storage"]["cache"] = json!({ "blobdescriptor": "inmemory" });
    settings["auth"] = json!({ "openshift": { "realm": "openshift" } });
    let address = Registry::address();
    let mut environment = Vec::new();
    if context.cluster.config.release.components.registry_has_middleware {
        let options = json!({
            "pullthrough": registry.pulls_through,
            "mirrorpullthrough": true,
            "enforcequota": registry.enforces_quota,
            "acceptschema2": registry.takes_schema_2,
        });
        settings["middleware"] = json!({
            "registry": [{ "name": "openshift" }],
            "repository": [{ "name": "openshift", "options": options }],
            "storage": [{ "name": "openshift" }],
        });
        settings["openshift"] = json!({ "version": "1.0" });
        environment.push(pod::variable("OPENSHIFT_DEFAULT_REGISTRY", address));
    } else {
        settings["openshift"] = json!({
            "version": "1.0",
            "server": { "addr": address },
            "pullthrough": { "enabled": registry.pulls_through, "mirror": true },
            "quota": { "enabled": registry.enforces_quota },
            "compatibility": { "acceptschema2": registry.takes_schema_2 },
        });
    }
    let scheme = if registry.insecure { app::Scheme::Http } else { app::Scheme::Https };
    let mut container = app::server("registry", scheme, Registry::PORT, "/healthz");
    container["command"] = json!(["/usr/bin/dockerregistry", format!("{CONFIG}/config.yml")]);

    let mut tls = json!({ "termination": registry.termination.to_string() });
    let mut certificate = None;
    if registry.termination == Termination::Reencrypt {
        tls["destinationCACertificate"] = context.trust.authority(Ca::Cluster).into();
        certificate = registry.certificate.as_ref();
    }
    let mut objects = vec![Rbac::of(context.cluster).cluster_binding(
        "registry-registry-role",
        "system:registry",
        rbac::account(app.namespace, ACCOUNT),
    )];
    objects.extend((!registry.insecure).then(|| app.route(&registry.host, tls, certificate)));
    Ok(Flavour {
        files: vec![("config.yml", yaml::write(&settings)?)],
        spec: json!({ "containers": [container] }),
        environment,
        ports: vec![("5000-tcp", Registry::PORT, Registry::PORT)],
        annotations: None,
        objects,
    })
}
