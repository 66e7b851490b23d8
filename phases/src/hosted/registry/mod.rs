//! The cluster's own registry, which nodes know as `docker-registry.default.svc:5000`.

mod console;
mod distribution;
mod openshift;

use cluster::{Product, Registry, Storage};
use engine::{Step, StepName};
use resources::{Result, api::Object};
use serde_json::{Value, json};

use super::{PHASE, PROJECTS, volumes};
use crate::{
    Install,
    app::{self, App},
    component::Component,
    objects,
    trust::Served,
};

const REGISTRY: Component = Component::new("registry", StepName::new(PHASE.name, "registry"));
const NAMESPACE: &str = "default";
const ACCOUNT: &str = "registry";
const CONFIG: &str = "/etc/registry";
const KEYS: &str = "/etc/secrets";
const DATA: &str = "/registry";

/// What differs between the products' registries.
struct Flavour {
    /// The files in [`CONFIG`].
    files: Vec<(&'static str, String)>,
    /// The pod's spec, but for its account, volumes and environment.
    spec: Value,
    environment: Vec<Value>,
    ports: Vec<(&'static str, u16, u16)>,
    objects: Vec<Object>,
}

pub(super) fn steps(install: &Install) -> Result<Vec<Step>> {
    let hosted = &install.cluster.config.hosted;
    let registry = match hosted.registry.as_ref().zip(hosted.storage.as_ref()) {
        Some((registry, storage)) => step(install, registry, storage)?,
        None => REGISTRY.off(install, app::native_kind(install.cluster)),
    };
    Ok([registry].into_iter().chain(console::steps(install)).collect())
}

fn step(install: &Install, registry: &Registry, storage: &Storage) -> Result<Step> {
    let (cluster, pods) = (install.cluster, &registry.pods);
    let (kind, labels) = (app::native_kind(cluster), json!({ "docker-registry": "default" }));
    let app = App {
        component: &REGISTRY,
        kind,
        namespace: NAMESPACE,
        name: "docker-registry",
        labels,
        pods,
    };
    let settings = settings(install, registry, storage);
    let Flavour { files, mut spec, mut environment, ports, objects } =
        match cluster.config.release.product {
            Product::OpenShift => openshift::flavour(install, &app, registry, settings)?,
            Product::Kubernetes => distribution::flavour(install, &app, registry, settings)?,
        };
    spec["serviceAccountName"] = ACCOUNT.into();
    environment.extend(app::proxy_variables(cluster));
    environment.retain(|ours| !registry.environment.0.keys().any(|name| ours["name"] == **name));
    environment
        .extend(registry.environment.0.iter().map(|(name, value)| app::variable(name, value)));
    for container in spec["containers"].as_array_mut().into_iter().flatten() {
        container["env"] = environment.clone().into();
    }
    let mut service = app.service(&ports);
    // An upload is several requests, and storage may be slow to show one pod what another wrote.
    service["spec"]["sessionAffinity"] = "ClientIP".into();
    if let Some(address) = cluster.config.hosted.registry_address {
        service["spec"]["clusterIP"] = json!(address);
    }

    let (chain, key) = certificate(install, registry)?;
    let files: Vec<_> = files.iter().map(|(name, content)| (*name, content.as_str())).collect();
    let inputs: Vec<_> =
        files.iter().map(|(_, content)| *content).chain([chain.as_str()]).collect();
    let mut step = REGISTRY.on(install, &pods.placement).needs_all(PROJECTS);
    let mut draft = app
        .workload(install, spec, &inputs)
        .mount_secret("registry-config", CONFIG)
        .mount_secret("registry-certificates", KEYS);
    let mut volume = json!({ "emptyDir": {} });
    if let Some(claim) = storage.claim() {
        step = volumes::mounted_by(install, claim, step.needs_all(volumes::VOLUMES));
        volume = json!({ "persistentVolumeClaim": { "claimName": claim.name } });
        if !claim.modes.0.iter().any(|mode| mode == "ReadWriteMany") {
            draft = draft.stops_before_starting();
        }
    }
    if matches!(storage, Storage::Ephemeral) {
        draft = draft.holding("the images that were pushed to it");
    }
    let workload = draft.mount("registry-storage", DATA, volume).edited(&registry.edits).build();
    let step = step
        .with(objects::service_account(NAMESPACE, ACCOUNT))
        .with(objects::secret(NAMESPACE, "registry-config", &files))
        .with(objects::secret(
            NAMESPACE,
            "registry-certificates",
            &[("registry.crt", &chain), ("registry.key", key)],
        ))
        .with(Object::new(service))
        .with_all(objects);
    Ok(app::deploy(step, workload))
}

/// The configuration that both registries understand.
fn settings(install: &Install, registry: &Registry, storage: &Storage) -> Value {
    let mut settings = json!({
        "version": "0.1",
        "log": { "level": registry.log_level },
        "http": { "addr": format!(":{}", Registry::PORT), "secret": install.trust.derive("the registry's uploads") },
        "storage": { "delete": { "enabled": true } },
    });
    if !registry.insecure {
        settings["http"]["tls"] = json!({ "certificate": format!("{KEYS}/registry.crt"), "key": format!("{KEYS}/registry.key") });
    }
    match storage {
        Storage::S3(driver) => settings["storage"]["s3"] = driver.clone(),
        Storage::Ephemeral | Storage::Claimed(_) => {
            settings["storage"]["filesystem"] = json!({ "rootdirectory": DATA })
        }
    }
    settings
}

/// The chain and the key that the pods serve with.
fn certificate<'a>(install: &'a Install, registry: &'a Registry) -> Result<(String, &'a str)> {
    let passes = registry.termination == cluster::Termination::Passthrough;
    app::certificate(install, registry.certificate.as_ref().filter(|_| passes), Served::Registry)
}
