//! The cluster's own registry, which nodes know as `docker-registry.default.svc:5000`.

mod access;
mod distribution;
mod openshift;
mod route;
mod verify;

use cluster::{Cluster, Product, Registry, Storage};
use distros::Context;
use engine::{Step, StepName};
use manifests::{objects, pod};
use resources::{
    Result,
    api::{Object, SameStorage},
};
use serde_json::{Value, json};
use trust::{Ca, Served};

use crate::{
    Addon, HOSTED,
    app::App,
    projects::PROJECTS,
    shared::{
        app,
        component::{Component, with_network},
        foreign, former, local,
        local::NodeStorage,
        volumes,
    },
};

pub(crate) const ADDON: Addon = Addon {
    pods: |cluster| cluster.config.hosted.registry.iter().map(|it| &it.pods).collect(),
    certificates: |cluster| {
        cluster.config.hosted.registry.iter().map(|it| own_certificate(cluster, it)).collect()
    },
    tests: verify::steps,
    ..Addon::new(HOSTED, steps)
};

const REGISTRY: Component = Component::new("registry", StepName::new(HOSTED, "registry"));
const NAME: &str = "docker-registry";
const ALIAS: StepName = StepName::new(HOSTED, "registry name");
const IMAGE: StepName = StepName::new(HOSTED, "registry's image");
const VOLUME: &str = local::REGISTRY.in_pod.volume;
const ACCOUNT: &str = "registry";
const CONFIG: &str = "/etc/registry";
const KEYS: &str = "/etc/secrets";
const DATA: &str = "/registry";

/// What differs between the products' registries.
struct Flavour {
    /// The files in [`CONFIG`].
    files: Vec<(&'static str, String)>,
    /// The pod's spec, without its service account, volumes and environment.
    spec: Value,
    environment: Vec<Value>,
    ports: Vec<(&'static str, u16, u16)>,
    /// The annotations of the registry's Service.
    annotations: Option<Value>,
    objects: Vec<Object>,
}

fn steps(context: &Context) -> Result<Vec<Step>> {
    let hosted = &context.cluster.config.hosted;
    let registry = match hosted.registry.as_ref().zip(hosted.storage.as_ref()) {
        Some((registry, storage)) => {
            let node_storage = NodeStorage::new(context, &local::REGISTRY, &registry.pods);
            let mut steps = node_storage.around(step(context, registry, storage, &node_storage)?);
            steps.extend(
                (registry.namespace != former::NAMESPACE).then(|| alias(context, registry)),
            );
            steps.extend(route::steps(context, registry));
            steps
        }
        None => vec![REGISTRY.off(context, app::native_kind(context.cluster))],
    };
    let before = volumes::steps(context).into_iter().chain(access::steps(context)?);
    foreign::kept(context, IMAGE, before.chain(registry).collect())
}

/// Lets pods resolve the registry name in image references. Nodes ignore it, so users may edit it.
fn alias(context: &Context, registry: &Registry) -> Step {
    let target = format!("{NAME}.{}.svc.cluster.local", registry.namespace);
    let spec = json!({ "type": "ExternalName", "externalName": target });
    let service = Object::named("v1", "Service", Some(former::NAMESPACE), NAME).with("spec", spec);
    with_network(context, Step::on_cluster(ALIAS).needs_all(REGISTRY.step))
        .with(service.if_absent())
}

fn step(
    context: &Context,
    registry: &Registry,
    storage: &Storage,
    node_storage: &NodeStorage,
) -> Result<Step> {
    let (cluster, namespace, pods) = (context.cluster, registry.namespace, &node_storage.pods);
    let (kind, labels) = (app::native_kind(cluster), json!({ "docker-registry": "default" }));
    let app = App { component: &REGISTRY, kind, namespace, name: NAME, labels, pods };
    let settings = settings(context, registry, storage);
    let Flavour { files, mut spec, mut environment, ports, annotations, objects } =
        match cluster.config.release.product {
            Product::OpenShift => openshift::flavour(context, &app, registry, settings)?,
            Product::Kubernetes => distribution::flavour(context, &app, registry, settings)?,
        };
    spec["serviceAccountName"] = ACCOUNT.into();
    environment.extend(app::proxy_variables(cluster));
    environment.retain(|ours| !registry.environment.0.keys().any(|name| ours["name"] == **name));
    environment
        .extend(registry.environment.0.iter().map(|(name, value)| pod::variable(name, value)));
    for container in spec["containers"].as_array_mut().into_iter().flatten() {
        container["env"] = environment.clone().into();
    }
    let mut service = app.service(&ports);
    // An upload is several requests, and storage may be slow to show one pod what another wrote.
    service["spec"]["sessionAffinity"] = "ClientIP".into();
    if let Some(annotations) = annotations {
        service["metadata"]["annotations"] = annotations;
    }
    if let Some(address) = cluster.config.hosted.registry_address {
        service["spec"]["clusterIP"] = json!(address);
    }

    let (chain, key) = certificate(context, registry)?;
    let files: Vec<_> = files.iter().map(|(name, content)| (*name, content.as_str())).collect();
    let inputs: Vec<_> =
        files.iter().map(|(_, content)| *content).chain([chain.as_str()]).collect();
    let mut workloads =
        vec![app.path_in(cluster, namespace), app.path_in(cluster, former::NAMESPACE)];
    workloads.dedup();
    let same = local::REGISTRY.same_storage(workloads, place(storage));
    let mut step = node_storage
        .begin(&REGISTRY)
        .needs_all(PROJECTS)
        .follows(access::ACCESS)
        .warns_unless(same);
    let mut draft = app
        .workload(context, spec, &inputs)
        .storing_in(&place(storage))
        .mount_secret("registry-config", CONFIG)
        .mount_secret("registry-certificates", KEYS);
    if let Some(claim) = storage.claim() {
        step = volumes::mounted_by(context, claim, step.needs_all(volumes::VOLUMES));
        let volume = json!({ "persistentVolumeClaim": { "claimName": claim.name } });
        draft = draft.mount(VOLUME, DATA, volume);
        // Any number of pods can share a hostPath, whatever the claim's access mode.
        if !claim.is_shared() && claim.host_path().is_none() {
            draft = draft.stops_before_starting();
        }
    }
    let pair = [("registry.crt", &*chain), ("registry.key", key)];
    let has_moved = namespace != former::NAMESPACE;
    if has_moved {
        // Delete the old Ingress and Service first: the new ones need their host name and IP.
        step = step.with(former::ingress(NAME)).with(former::core("Service", NAME));
    }
    let step = step
        .with(objects::service_account(namespace, ACCOUNT))
        .with(objects::secret(namespace, "registry-config", &files))
        .with(objects::secret(namespace, "registry-certificates", &pair))
        .with(Object::new(service))
        .with_all(objects);
    let step = app::deploy(step, draft.edited(&registry.edits).build());
    Ok(if has_moved { without_former(step, namespace) } else { step })
}

fn without_former(step: Step, namespace: &str) -> Step {
    let secrets = ["registry-config", "registry-certificates", "registry-push", "registry-route"];
    step.with(former::deployment(NAME, namespace))
        .with_all(secrets.map(|name| former::core("Secret", name)))
        .with(former::core("ServiceAccount", ACCOUNT))
}

/// Describes where the images are stored, for the workload's annotation and for warnings.
fn place(storage: &Storage) -> String {
    match storage {
        Storage::Claimed(claim) => SameStorage::place_of_claim(&claim.name),
        Storage::S3(driver) => {
            let [bucket, root] =
                ["/bucket", "/rootdirectory"].map(|at| resources::api::text(driver, at));
            format!("{root} of the bucket {bucket}")
        }
    }
}

/// The configuration that both registries understand.
fn settings(context: &Context, registry: &Registry, storage: &Storage) -> Value {
    let mut settings = json!({
        "version": "0.1",
        "log": { "level": registry.log_level },
        "http": { "addr": format!(":{}", Registry::PORT), "secret": context.trust.derive("the registry's uploads") },
        "storage": { "delete": { "enabled": true } },
    });
    if !registry.insecure {
        settings["http"]["tls"] = json!({ "certificate": format!("{KEYS}/registry.crt"), "key": format!("{KEYS}/registry.key") });
    }
    match storage {
        Storage::S3(driver) => settings["storage"]["s3"] = driver.clone(),
        Storage::Claimed(_) => settings["storage"]["filesystem"] = json!({ "rootdirectory": DATA }),
    }
    settings
}

/// The chain and the key that the pods serve with.
fn certificate<'a>(context: &'a Context, registry: &'a Registry) -> Result<(String, &'a str)> {
    let passes = registry.termination == cluster::Termination::Passthrough;
    let named = registry.certificate.as_ref().filter(|_| passes);
    app::certificate(context, named, &own_certificate(context.cluster, registry))
}

fn own_certificate(cluster: &Cluster, registry: &Registry) -> Served {
    let service = Registry::SERVICE;
    let mut names = vec![service.into(), format!("{service}.cluster.local"), registry.host.clone()];
    names.extend(cluster.config.hosted.registry_address.map(|address| address.to_string()));
    let stem = format!("{}/registry", cluster.layout().keys);
    Served::new(stem, Ca::Cluster, service, &names, registry.certificate_days)
}
