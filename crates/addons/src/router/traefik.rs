//! Kubernetes' router: Traefik, serving the Ingresses of a class that has the router's name.

use cluster::{Registry, Router};
use distros::Context;
use manifests::{
    objects,
    rbac::{READ, rule},
};
use resources::{Result, api::Object, yaml};
use serde_json::{Value, json};
use trust::Ca;

use super::{DefaultCertificate, gate};
use crate::app::{App, Draft};

const FILES: &str = "/etc/router";

/// Annotations for the registry's Service, which make Traefik re-encrypt pushes to the pod.
pub fn registry_service_annotations() -> Value {
    json!({
        "traefik.ingress.kubernetes.io/service.serversscheme": "https",
        "traefik.ingress.kubernetes.io/service.serverstransport": "registry@file",
    })
}

/// The annotations of the registry's Ingress. Its password must neither cross the network in the
/// clear, nor reach a user's pod whose Ingress also matches the request.
pub fn registry_ingress_annotations() -> Value {
    json!({
        "traefik.ingress.kubernetes.io/router.entrypoints": "websecure",
        "traefik.ingress.kubernetes.io/router.priority": "9000000000000000000",
    })
}

/// Has the API refuse Ingresses outside `namespace` that name `host` or would outrank
/// [`registry_ingress_annotations`].
pub fn reserve(host: &str, namespace: &str) -> [Object; 2] {
    const NAME: &str = "install-registry-host";
    let object = |kind: &str, spec: Value| {
        let version = "admissionregistration.k8s.io/v1";
        Object::named(version, kind, None, NAME).with("spec", spec)
    };
    // A JSON string is also a valid CEL string literal.
    let quoted = json!(host);
    let policy = json!({
        "matchConstraints": { "resourceRules": [{
            "apiGroups": ["networking.k8s.io"],
            "apiVersions": ["v1"],
            "resources": ["ingresses"],
            "operations": ["CREATE", "UPDATE"],
            "scope": "*",
        }] },
        "matchConditions": [{ "name": "users", "expression": format!("request.namespace != {}", json!(namespace)) }],
        "validations": [
            {
                "expression": format!("!has(object.spec.rules) || object.spec.rules.all(it, !has(it.host) || it.host != {quoted})"),
                "message": format!("{host} is the registry's host"),
            },
            {
                "expression": "!has(object.metadata.annotations) || object.metadata.annotations.all(key, \
                    !key.lowerAscii().matches('^traefik[.]ingress[.].*priority') || size(object.metadata.annotations[key]) <= 12)",
                "message": "a priority of more than 12 digits is reserved for the registry",
            },
        ],
    });
    let binding = json!({ "policyName": NAME, "validationActions": ["Deny"] });
    [
        object("ValidatingAdmissionPolicy", policy),
        object("ValidatingAdmissionPolicyBinding", binding),
    ]
}

pub(super) fn rules() -> Value {
    json!([
        rule("", "services secrets nodes namespaces", READ),
        rule("discovery.k8s.io", "endpointslices", READ),
        rule("networking.k8s.io", "ingresses ingressclasses", READ),
    ])
}

pub(super) fn describe(
    context: &Context,
    app: &App,
    router: &Router,
    is_default: bool,
    certificate: &DefaultCertificate,
) -> Result<(Vec<Object>, Draft)> {
    let listeners = ["web", "websecure"]
        .into_iter()
        .zip(&router.ports)
        .chain([("traefik", &router.stats_port)]);
    let mut flags = Vec::from_iter(listeners.flat_map(|(name, port)| {
        let grace = format!("transport.lifecycle.requestacceptgracetimeout={}", gate::GRACE);
        [format!("address=:{port}"), grace].map(|it| format!("--entrypoints.{name}.{it}"))
    }));
    flags.extend([
        format!("--providers.kubernetesingress.ingressclass={}", router.name),
        format!("--providers.file.filename={FILES}/tls.yaml"),
    ]);
    flags.extend(
        [
            "--entrypoints.web.asdefault=true",
            "--entrypoints.websecure.asdefault=true",
            "--entrypoints.websecure.http.tls=true",
            // Traefik's default of one minute would cut off the push of a large layer.
            "--entrypoints.websecure.transport.respondingtimeouts.readtimeout=30m",
            // Otherwise requests for an Ingress whose pods are down could go to another Ingress.
            "--providers.kubernetesingress.allowemptyservices=true",
            // A router may hear late of a pod that has gone. A request that was not sent goes to another.
            "--entrypoints.web.http.middlewares=another-pod@file",
            "--entrypoints.websecure.http.middlewares=another-pod@file",
            "--serverstransport.forwardingtimeouts.dialtimeout=5s",
            "--ping=true",
            "--global.checknewversion=false",
            "--log.level=INFO",
            "--log.nocolor=true",
        ]
        .map(str::to_owned),
    );
    let mut container = super::container(router, "/ping");
    container["args"] = flags.into();
    container["securityContext"] = json!({
        "allowPrivilegeEscalation": false,
        "readOnlyRootFilesystem": true,
        "capabilities": { "drop": ["ALL"], "add": ["NET_BIND_SERVICE"] },
    });
    let spec = json!({ "serviceAccountName": router.account, "hostNetwork": true, "containers": [container] });

    let pair =
        json!({ "certFile": format!("{FILES}/tls.crt"), "keyFile": format!("{FILES}/tls.key") });
    let authority = context.trust.authority(Ca::Cluster);
    let registry =
        json!({ "serverName": Registry::SERVICE, "rootCAs": [format!("{FILES}/ca.crt")] });
    let store = yaml::write(&json!({
        "tls": { "stores": { "default": { "defaultCertificate": pair } } },
        "http": {
            "serversTransports": { "registry": registry },
            "middlewares": { "another-pod": { "retry": { "attempts": 4 } } },
        },
    }))?;
    let secret = format!("{}-certs", router.name);
    let class = json!({
        "apiVersion": "networking.k8s.io/v1",
        "kind": "IngressClass",
        "metadata": { "name": router.name, "annotations": { "ingressclass.kubernetes.io/is-default-class": is_default.to_string() } },
        "spec": { "controller": "traefik.io/ingress-controller" },
    });
    let DefaultCertificate { chain, key } = certificate;
    let files =
        [("tls.crt", &**chain), ("tls.key", key), ("ca.crt", authority), ("tls.yaml", &store)];
    let service = Object::new(app.service(&super::ports(router)));
    let (keys, marker) =
        (objects::secret(app.namespace, &secret, &files), gate::marker(app, router));
    let objects = vec![keys, Object::new(class), service, marker];
    Ok((objects, app.workload(context, spec, &[chain, authority]).mount_secret(&secret, FILES)))
}
