//! The proof that a claim of the default class gets a volume, to which a pod can write.

use std::sync::Arc;

use distros::Context;
use engine::{Step, StepName};
use resources::{
    api::{ApiCondition, Object, condition, text},
    verify::{Fixture, Sandbox},
};
use serde_json::json;

use super::config::{LOCAL, NFS, Storage};
use crate::{
    app,
    base::{TEST_SERVICES, VERIFY},
    shared::switch::Optional as _,
};

const NAME: &str = "writer";

pub(super) fn steps(context: &Context, sandbox: &Arc<Sandbox>) -> Vec<Step> {
    let Some(storage) = Storage::of(context.cluster) else { return Vec::new() };
    let named = |kind| Object::named("v1", kind, Some(&sandbox.namespace), NAME);
    let claim = json!({
        "storageClassName": if storage.nfs.is_some() { NFS } else { LOCAL },
        "accessModes": ["ReadWriteOnce"],
        "resources": { "requests": { "storage": "1Mi" } },
    });
    let pod = named("Pod").with(
        "spec",
        json!({
            "restartPolicy": "Never",
            "automountServiceAccountToken": false,
            "tolerations": [{ "key": distros::CONTROL_PLANE, "effect": "NoSchedule" }],
            "volumes": [{ "name": NAME, "persistentVolumeClaim": { "claimName": NAME } }],
            "containers": [{
                "name": NAME,
                "image": storage.helper_image,
                "imagePullPolicy": "IfNotPresent",
                "command": ["touch", "/data/written"],
                "securityContext": app::confined(),
                "terminationMessagePolicy": "FallbackToLogsOnError",
                "volumeMounts": [{ "name": NAME, "mountPath": "/data" }],
            }],
        }),
    );
    let has_written = ApiCondition::new("a pod to write to a new volume", pod.path(), |pod| {
        let is_placed = condition(pod, "PodScheduled").is_some_and(|it| it["status"] == "True");
        match text(pod, "/status/phase") {
            "Succeeded" => Ok(()),
            "Failed" => {
                Err(text(pod, "/status/containerStatuses/0/state/terminated/message").into())
            }
            _ if is_placed => Err("its node has not mounted the volume".into()),
            _ => {
                Err(format!("its claim has no volume; see the log of kube-system/{}", super::NAME))
            }
        }
    });
    let objects = vec![named("PersistentVolumeClaim").with("spec", claim), pod];
    let step = Step::on_cluster(StepName::new(VERIFY, "storage")).follows(TEST_SERVICES);
    vec![
        step.with(sandbox.has(Fixture::Objects { name: "claim", objects }))
            .until(has_written.within(150)),
    ]
}
