//! The shape that the components' workloads, Services and routes share.

use cluster::{Cluster, Edit, NamedCertificate, Place, Pods, Product};
use distros::{CONTROL_PLANE, Context};
use engine::Step;
use manifests::{
    formats::without_nulls,
    pod::{CHECKSUM, variable},
};
pub use resources::api::Kind;
use resources::api::{Object, SameStorage, Workload};
use serde::Serialize;
use serde_json::{Value, json};
use trust::{Ca, Served, bundle};

use crate::shared::component::Component;

/// The label by which a component is found once the inventory no longer names it.
pub const COMPONENT: &str = "install.openshift.io/component";

/// OpenShift gets DeploymentConfigs, since operators' runbooks refer to `dc/router`.
pub fn native_kind(cluster: &Cluster) -> Kind {
    match cluster.config.release.product {
        Product::OpenShift => Kind::DeploymentConfig,
        Product::Kubernetes => Kind::Deployment,
    }
}

pub fn version(kind: Kind, cluster: &Cluster) -> &'static str {
    match kind {
        Kind::DaemonSet | Kind::Deployment => cluster.config.release.components.workloads,
        Kind::DeploymentConfig => "apps.openshift.io/v1",
    }
}

pub fn collection(kind: Kind, cluster: &Cluster) -> String {
    format!("/apis/{}/{}s", version(kind, cluster), kind.to_string().to_lowercase())
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Scheme {
    Http,
    Https,
}

pub struct App<'a> {
    pub component: &'a Component,
    pub kind: Kind,
    pub namespace: &'a str,
    pub name: &'a str,
    /// The pods' labels, which match those that openshift-ansible sets.
    pub labels: Value,
    pub pods: &'a Pods,
}

/// A builder for a workload.
pub struct Draft {
    value: Value,
    kind: Kind,
    is_adopted: bool,
}

impl App<'_> {
    pub fn metadata(&self) -> Value {
        json!({ "namespace": self.namespace, "name": self.name, "labels": self.labels })
    }

    /// The API path that its workload has, or would have in another namespace.
    pub fn path_in(&self, cluster: &Cluster, namespace: &str) -> String {
        let (version, kind) = (version(self.kind, cluster), self.kind.to_string().to_lowercase());
        format!("/apis/{version}/namespaces/{namespace}/{kind}s/{}", self.name)
    }

    /// `spec` is a pod spec. A change in `inputs`, which may hold secrets, replaces the pods.
    pub fn workload(&self, context: &Context, mut spec: Value, inputs: &[&str]) -> Draft {
        for container in spec["containers"].as_array_mut().into_iter().flatten() {
            if container["image"].is_null() {
                container["image"] = self.pods.image.as_str().into();
            }
        }
        self.place(context.cluster, &mut spec);
        let checksum = context.trust.derive(&format!("inputs {}", inputs.concat()));
        let template = json!({ "metadata": { "labels": self.labels, "annotations": { CHECKSUM: checksum } }, "spec": spec });
        let (replicas, selector) = (self.pods.replicas, json!({ "matchLabels": self.labels }));
        let version = version(self.kind, context.cluster);
        let spec = match self.kind {
            Kind::DaemonSet if version == "apps/v1" => {
                json!({ "selector": selector, "template": template })
            }
            // `extensions/v1beta1` defaults to `OnDelete`, which never replaces the pods.
            Kind::DaemonSet => {
                json!({ "selector": selector, "template": template, "updateStrategy": { "type": "RollingUpdate" } })
            }
            Kind::Deployment => {
                json!({ "replicas": replicas, "selector": selector, "template": template })
            }
            Kind::DeploymentConfig => {
                json!({ "replicas": replicas, "selector": self.labels, "triggers": [{ "type": "ConfigChange" }], "template": template })
            }
        };
        let mut metadata = self.metadata();
        metadata["labels"][COMPONENT] = self.component.label.into();
        let value = json!({ "apiVersion": version, "kind": self.kind.to_string(), "metadata": metadata, "spec": spec });
        Draft { value, kind: self.kind, is_adopted: context.adopted.is_some() }
    }

    /// A workload of one container, which runs as the account that has the app's name.
    pub fn running(&self, context: &Context, container: Value, inputs: &str) -> Draft {
        let spec = json!({ "serviceAccountName": self.name, "containers": [container] });
        self.workload(context, spec, &[inputs])
    }

    fn place(&self, cluster: &Cluster, spec: &mut Value) {
        const HOSTNAME: &str = "kubernetes.io/hostname";
        match &self.pods.placement.place {
            Place::Labelled(selector) if selector.0.is_empty() => {}
            Place::Labelled(selector) => spec["nodeSelector"] = json!(selector.0),
            Place::Masters => {
                let names: Vec<_> = cluster.masters().map(|master| &master.node_name).collect();
                let term = json!({ "matchExpressions": [{ "key": HOSTNAME, "operator": "In", "values": names }] });
                spec["affinity"]["nodeAffinity"] = json!({ "requiredDuringSchedulingIgnoredDuringExecution": { "nodeSelectorTerms": [term] } });
            }
        }
        if cluster.config.release.product == Product::Kubernetes {
            spec["tolerations"] = json!([{ "key": CONTROL_PLANE, "effect": "NoSchedule" }]);
        }
    }

    /// Each port is (name, Service port, target port).
    pub fn service(&self, ports: &[(impl AsRef<str>, u16, u16)]) -> Value {
        let ports: Vec<_> = ports
            .iter()
            .map(|(name, port, target)| {
                let name = Some(name.as_ref()).filter(|it| !it.is_empty());
                without_nulls(json!({ "name": name, "port": port, "targetPort": target }))
            })
            .collect();
        json!({ "apiVersion": "v1", "kind": "Service", "metadata": self.metadata(), "spec": { "selector": self.labels, "ports": ports } })
    }

    /// Like [`App::service`], and OpenShift puts a certificate for it in the Secret `secret`.
    pub fn signed_service(&self, ports: &[(impl AsRef<str>, u16, u16)], secret: &str) -> Object {
        let mut service = self.service(ports);
        service["metadata"]["annotations"] =
            json!({ "service.alpha.openshift.io/serving-cert-secret-name": secret });
        Object::new(service)
    }

    pub fn route(
        &self,
        host: &str,
        mut tls: Value,
        certificate: Option<&NamedCertificate>,
    ) -> Object {
        if let Some(NamedCertificate { pair, authority, .. }) = certificate {
            tls["certificate"] = pair.certificate.pem().into();
            tls["key"] = pair.key.pem().into();
            tls["caCertificate"] = authority.as_ref().map_or("", |it| it.pem()).into();
        }
        Object::new(json!({
            "apiVersion": "route.openshift.io/v1",
            "kind": "Route",
            "metadata": self.metadata(),
            "spec": { "host": host, "to": { "kind": "Service", "name": self.name }, "tls": tls },
        }))
    }
}

impl Draft {
    /// Mounts a volume in every container. `source` is the volume's definition without its name.
    pub fn mount(self, name: &str, path: &str, source: Value) -> Self {
        self.mount_in(None, name, path, source)
    }

    /// The same, in the container of this name if there is one.
    pub fn mount_in(
        mut self,
        only: Option<&str>,
        name: &str,
        path: &str,
        mut source: Value,
    ) -> Self {
        let push = |list: &mut Value, item: Value| match list {
            Value::Array(items) => items.push(item),
            other => *other = json!([item]),
        };
        let spec = &mut self.value["spec"]["template"]["spec"];
        source["name"] = name.into();
        push(&mut spec["volumes"], source);
        let containers = spec["containers"].as_array_mut().into_iter().flatten();
        for container in containers.filter(|it| only.is_none_or(|name| it["name"] == name)) {
            push(&mut container["volumeMounts"], json!({ "name": name, "mountPath": path }));
        }
        self
    }

    pub fn mount_secret(self, secret: &str, path: &str) -> Self {
        self.mount(secret, path, json!({ "secret": { "secretName": secret } }))
    }

    pub fn mount_config(self, config_map: &str, path: &str) -> Self {
        self.mount(config_map, path, json!({ "configMap": { "name": config_map } }))
    }

    /// Stops old pods before new ones start, for pods that hold a host port or a volume.
    pub fn stops_before_starting(mut self) -> Self {
        let pace = json!({ "maxSurge": 0, "maxUnavailable": "25%" });
        self.value["spec"]["strategy"] = match self.kind {
            Kind::DeploymentConfig => json!({ "type": "Rolling", "rollingParams": pace }),
            Kind::Deployment | Kind::DaemonSet => {
                json!({ "type": "RollingUpdate", "rollingUpdate": pace })
            }
        };
        self
    }

    /// Starts a new pod only once the old one is gone, for a server that must be alone with its data.
    pub fn recreated(mut self) -> Self {
        self.value["spec"]["strategy"] = json!({ "type": "Recreate" });
        if self.kind == Kind::DeploymentConfig {
            self.value["spec"]["strategy"]["recreateParams"] = json!({ "timeoutSeconds": 1800 });
        }
        self
    }

    /// Records where the workload stores its data, so that a later run can warn of a change.
    pub fn storing_in(self, place: &str) -> Self {
        self.annotated(SameStorage::ANNOTATION, place)
    }

    pub fn annotated(mut self, name: &str, value: &str) -> Self {
        self.value["metadata"]["annotations"][name] = value.into();
        self
    }

    pub fn edited(mut self, edits: &[Edit]) -> Self {
        edits.iter().for_each(|edit| edit.apply(&mut self.value));
        self
    }

    /// Its pods alone, for a job.
    pub fn template(mut self) -> Value {
        self.value["spec"]["template"].take()
    }

    pub fn build(self) -> Workload {
        Workload(Object::new(self.value).superseding_if(self.is_adopted))
    }
}

/// Adds a workload to a step, which ends when its pods are ready.
pub fn deploy(step: Step, workload: Workload) -> Step {
    step.until(workload.rollout()).with(workload)
}

/// A container that is ready as soon as `path` answers, and restarted if it stops doing so.
pub fn server(name: &str, scheme: Scheme, port: u16, path: &str) -> Value {
    let get = json!({ "scheme": scheme, "port": port, "path": path });
    json!({
        "name": name,
        "ports": [{ "containerPort": port }],
        "readinessProbe": { "httpGet": get, "periodSeconds": 2, "timeoutSeconds": 5 },
        "livenessProbe": { "httpGet": get, "initialDelaySeconds": 60, "timeoutSeconds": 10 },
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "resources": { "requests": { "cpu": "50m", "memory": "100Mi" } },
    })
}

/// The security context of a container that needs no privilege.
pub fn confined() -> Value {
    json!({
        "runAsNonRoot": true,
        "runAsUser": NOBODY,
        "runAsGroup": NOBODY,
        "allowPrivilegeEscalation": false,
        "readOnlyRootFilesystem": true,
        "seccompProfile": { "type": "RuntimeDefault" },
        "capabilities": { "drop": ["ALL"] },
    })
}

pub const NOBODY: u32 = 65534;

/// The password is random and long, so it needs neither a salt nor a high cost; without a salt,
/// the hash is the same on every run.
pub fn password_hash(password: &str) -> resources::Result<String> {
    let hash = bcrypt::hash_with_salt(password, 4, [0; 16])
        .map_err(|error| resources::Error::verdict(error.to_string()))?;
    Ok(hash.format_for_version(bcrypt::Version::TwoY))
}

/// A probe or a hook that runs a program of the image.
pub fn exec(program: &str) -> Value {
    json!({ "exec": { "command": [program] } })
}

/// A variable that holds one of the container's limits, in units of `divisor`.
pub fn limit_variable(name: &str, resource: &str, divisor: &str) -> Value {
    let field = json!({ "resource": format!("limits.{resource}"), "divisor": divisor });
    json!({ "name": name, "valueFrom": { "resourceFieldRef": field } })
}

pub fn secret_variable(name: &str, secret: &str, key: &str) -> Value {
    json!({ "name": name, "valueFrom": { "secretKeyRef": { "name": secret, "key": key } } })
}

/// The proxy variables, for pods that reach out of the cluster.
pub fn proxy_variables(cluster: &Cluster) -> Vec<Value> {
    let environment =
        cluster.masters().take(1).flat_map(|master| cluster.proxy_environment(master));
    environment.map(|(name, value)| variable(name, value)).collect()
}

/// A chain and its key: the operator's if there is one, or else ours.
pub fn certificate<'a>(
    context: &'a Context,
    named: Option<&'a NamedCertificate>,
    ours: &Served,
) -> resources::Result<(String, &'a str)> {
    if let Some(named) = named {
        return Ok((chain(named), named.pair.key.pem()));
    }
    let (pair, authority) = (context.trust.served(ours)?, context.trust.authority(Ca::Cluster));
    Ok((bundle([pair.certificate.pem(), authority].into_iter()), pair.key.pem()))
}

/// The certificate, followed by its CA's.
pub fn chain(named: &NamedCertificate) -> String {
    bundle([&named.pair.certificate].into_iter().chain(&named.authority).map(|it| it.pem()))
}
