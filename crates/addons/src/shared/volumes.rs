//! Persistent volumes and their claims, and the registry's step for them.

use cluster::{Claim, Stateful, Volume, VolumeSource};
use distros::Context;
use engine::{Step, StepName};
use resources::api::{ApiCondition, MovedClaim, Object, Unaltered, text};
use serde_json::json;

use crate::{HOSTED, base, on_api, shared::former};

pub const VOLUMES: StepName = StepName::new(HOSTED, "volumes");

pub fn steps(context: &Context) -> Vec<Step> {
    let hosted = &context.cluster.config.hosted;
    let Some(claim) = hosted.storage.as_ref().and_then(|storage| storage.claim()) else {
        return Vec::new();
    };
    // Storage that the inventory asks for is made even without the registry.
    if hosted.registry.is_none() && claim.host_path() == Some(&Stateful::Registry.default_folder())
    {
        return Vec::new();
    }
    let mut step = on_api(VOLUMES);
    if claim.namespace != former::NAMESPACE {
        let (name, to) = (claim.name.clone(), claim.namespace);
        step = step.with(MovedClaim { name, from: former::NAMESPACE, to });
    }
    vec![volume_and_claim(claim, step)]
}

/// Makes a step wait until the nodes can mount its claim.
pub fn mounted_by(context: &Context, claim: &Claim, step: Step) -> Step {
    let step = step.follows(base::NFS_CLIENT);
    let has_server = context.cluster.hosts.iter().any(|host| host.roles.nfs);
    if claim.export.is_some() && has_server { step.needs_all(base::NFS_SERVER) } else { step }
}

pub fn volume_and_claim(claim: &Claim, step: Step) -> Step {
    let mut spec = json!({ "accessModes": claim.modes.0, "resources": { "requests": { "storage": claim.size } } });
    if let Some(class) = &claim.class {
        spec["storageClassName"] = class.as_str().into();
    }
    if !claim.selector.0.is_empty() {
        spec["selector"] = json!({ "matchLabels": claim.selector.0 });
    }
    // An existing claim is never replaced, since that could delete its data.
    let object = Object::named("v1", "PersistentVolumeClaim", Some(claim.namespace), &claim.name);
    let object = object.with("spec", spec).if_absent();
    // Only a volume of ours must bind at once. Others may be provisioned when a pod needs them.
    let must_bind = claim.volume.is_some();
    let bound = ApiCondition::new(
        format!("the claim {}/{}", claim.namespace, claim.name),
        object.path(),
        move |live| match text(live, "/status/phase") {
            phase if phase == "Bound" || !must_bind => Ok(()),
            phase => Err(format!(
                "it is {phase}; a volume that was bound to an earlier claim must first lose its claimRef"
            )),
        },
    );
    // A claim gets the default class only when it is made.
    let step = step
        .follows(crate::cloud::CLOUD)
        .with_all(claim.volume.as_ref().map(|it| volume(claim, it)));
    if claim.creates {
        step.with(object.clone()).warns_unless(Unaltered(object)).until(bound)
    } else {
        step.until(bound.within(0))
    }
}

fn volume(claim: &Claim, volume: &Volume) -> Object {
    let mut spec = json!({
        "capacity": { "storage": claim.size },
        "accessModes": claim.modes.0,
        "storageClassName": claim.class.as_deref().unwrap_or_default(),
        "persistentVolumeReclaimPolicy": "Retain",
        "claimRef": { "namespace": claim.namespace, "name": claim.name },
    });
    match &volume.source {
        VolumeSource::Nfs { server, path } => {
            spec["nfs"] = json!({ "server": server, "path": path })
        }
        VolumeSource::HostPath(path) => spec["hostPath"] = json!({ "path": path }),
    }
    Object::new(
        json!({ "apiVersion": "v1", "kind": "PersistentVolume", "metadata": { "name": volume.name, "labels": volume.labels.0 }, "spec": spec }),
    )
}
