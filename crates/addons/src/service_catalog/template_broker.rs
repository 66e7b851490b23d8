//! The broker that offers templates.

use cluster::{Wanted, variables::TEMPLATE_BROKER_REMOVE};
use distros::Context;
use engine::{Step, StepName};
use manifests::{
    objects,
    rbac::{Rbac, account},
};
use resources::{
    Result,
    api::{Kind, Object},
    yaml,
};
use serde_json::json;

use super::broker::{Broker, delegation};
use crate::{
    SERVICE_CATALOG,
    app::App,
    shared::{app, component::Component},
};

const NAMESPACE: &str = "openshift-template-service-broker";
const NAME: &str = "apiserver";
const PORT: u16 = 8443;
const BROKER: Broker = Broker {
    component: Component {
        removed_by: Some(TEMPLATE_BROKER_REMOVE.about),
        ..Component::new(
            "template-service-broker",
            StepName::new(SERVICE_CATALOG, "template broker"),
        )
    },
    registration: StepName::new(SERVICE_CATALOG, "register templates"),
    namespace: NAMESPACE,
    client: "templateservicebroker-client",
    url: "https://apiserver.openshift-template-service-broker.svc:443",
};

pub(super) fn steps(context: &Context) -> Result<Vec<Step>> {
    let component = &BROKER.component;
    let broker = match &context.cluster.config.hosted.template_broker {
        Wanted::On(broker) => broker,
        Wanted::Off => return Ok(vec![component.off(context, Kind::DaemonSet)]),
        Wanted::Removed => return Ok(Vec::new()),
    };
    let (kind, labels, pods) = (Kind::DaemonSet, json!({ "apiserver": "true" }), &broker.pods);
    let app = App { component, kind, namespace: NAMESPACE, name: NAME, labels, pods };
    let settings = yaml::write(&json!({
        "apiVersion": "config.templateservicebroker.openshift.io/v1",
        "kind": "TemplateServiceBrokerConfig",
        "templateNamespaces": broker.namespaces,
    }))?;
    let mut container = app::server("broker", app::Scheme::Https, PORT, "/healthz");
    let is_apart = context.cluster.config.release.components.template_broker_is_apart;
    let program = if is_apart { "/usr/bin/template-service-broker" } else { "/usr/bin/openshift" };
    container["command"] = json!([
        program,
        "start",
        "template-service-broker",
        format!("--secure-port={PORT}"),
        "--tls-cert-file=/var/serving-cert/tls.crt",
        "--tls-private-key-file=/var/serving-cert/tls.key",
        "--config=/var/apiserver-config/apiserver-config.yaml",
    ]);
    let workload = app
        .running(context, container, &settings)
        .mount_secret("apiserver-serving-cert", "/var/serving-cert")
        .mount_config("apiserver-config", "/var/apiserver-config");
    let data = json!({ "apiserver-config.yaml": settings });
    let step = component
        .on(context, &broker.pods.placement)
        .with_all(BROKER.home(NAME))
        .with_all(outside(context))
        .with(objects::config_map(NAMESPACE, "apiserver-config", data))
        .with(app.signed_service(&[("https", 443, PORT)], "apiserver-serving-cert"));
    Ok(vec![
        app::deploy(step, workload.build()),
        BROKER.register(context, "/brokers/template.openshift.io"),
    ])
}

pub(super) fn parts(context: &Context, catalog_stays: bool) -> Vec<Object> {
    BROKER.parts(catalog_stays, outside(context))
}

/// The broker's role bindings outside its own namespace.
fn outside(context: &Context) -> Vec<Object> {
    let rbac = Rbac::of(context.cluster);
    let mut all = vec![
        rbac.cluster_binding(
            &format!("tsb-{NAMESPACE}"),
            "system:openshift:controller:template-service-broker",
            account(NAMESPACE, NAME),
        ),
        rbac.cluster_binding(
            BROKER.client,
            "system:openshift:templateservicebroker-client",
            account(NAMESPACE, BROKER.client),
        ),
    ];
    all.extend(delegation(rbac, NAMESPACE, account(NAMESPACE, NAME)));
    all
}
