//! The node problem detector, which turns faults in the kernel's log into events and conditions.

use cluster::{
    Cluster, Placement, Pods, Reader,
    variables::{About, Schema, Variable, Word},
};
use distros::Context;
use engine::{Resources, Step, StepName};
use manifests::{
    formats, objects, pod,
    rbac::{self, Rbac},
};
use resources::{Result, api::Kind};
use serde_json::{Value, json};

use crate::{
    Addon, HOSTED,
    app::{self, App},
    base::NODE_READY,
    shared::{
        component::Component,
        stack::Stack,
        switch::{self, Optional, Switched},
    },
};

cluster::variables! {
    /// Whether to run the node problem detector. False deletes it.
    INSTALL: bool = "openshift_node_problem_detector_install", only OpenShift, in 10..=11;
    /// Its image.
    IMAGE: Word = "openshift_node_problem_detector_image", only OpenShift, in 10..=11;
}

pub(crate) const ADDON: Addon = Addon {
    config: Schema::with::<Switched<Detector>>,
    on_every_node: |cluster| Detector::of(cluster).map(|it| it.0.image.clone()),
    ..Addon::new(HOSTED, switch::steps::<Detector>)
};

const NAME: &str = "node-problem-detector";
const STACK: Stack =
    Stack { component: Detector::COMPONENT, namespace: "openshift-node-problem-detector" };
const SETTINGS: &str = "/etc/npd";

struct Detector(Pods);

impl Optional for Detector {
    const VARIABLES: &[&About] = ALL;
    const SWITCH: &Variable<bool> = &INSTALL;
    const IS_DEFAULT: bool = false;
    const COMPONENT: Component = Component::new(NAME, StepName::new(HOSTED, "problem detector"));
    const KIND: Kind = Kind::DaemonSet;

    fn read(reader: Reader) -> Self {
        Self(Pods {
            image: reader.image(&IMAGE, NAME),
            replicas: 1,
            placement: Placement::anywhere(),
        })
    }

    fn steps(&self, context: &Context) -> Result<Vec<Step>> {
        let (cluster, Stack { component, namespace }, pods) = (context.cluster, &STACK, &self.0);
        let labels = json!({ "name": NAME });
        let app = App { component, kind: Self::KIND, namespace, name: NAME, labels, pods };
        let container = json!({
            "name": NAME,
            "command": [NAME, "--logtostderr", format!("--system-log-monitors={SETTINGS}/kernel.json")],
            "env": [pod::field("NODE_NAME", "spec.nodeName")],
            "securityContext": { "privileged": true },
            "resources": { "requests": { "cpu": "10m", "memory": "50Mi" } },
            "terminationMessagePolicy": "FallbackToLogsOnError",
        });
        let spec = json!({ "serviceAccountName": NAME, "tolerations": [{ "operator": "Exists" }], "containers": [container] });
        let (rules, account) = (formats::json(&monitor()), rbac::account(namespace, NAME));
        let step = (component.on(context, &pods.placement).follows(NODE_READY))
            .with_all(STACK.home(cluster))
            .and(STACK.own([
                objects::service_account(namespace, NAME),
                Rbac::V1.cluster_binding(
                    &format!("install:{NAME}"),
                    &format!("system:{NAME}"),
                    account,
                ),
                objects::config_map(namespace, NAME, json!({ "kernel.json": rules })),
            ]))
            .and(STACK.privileged(cluster, NAME));
        let workload = app.workload(context, spec, &[&rules]).mount_config(NAME, SETTINGS);
        Ok(vec![app::deploy(step, workload.build())])
    }

    fn removal(cluster: &Cluster) -> Resources {
        STACK.removal([STACK.workloads(cluster, Self::KIND)])
    }
}

/// It reads `/dev/kmsg`, which needs no journal on disk. A pattern must match to its line's end.
fn monitor() -> Value {
    const DEADLOCK: &str = "KernelDeadlock";
    let event =
        |reason, pattern| json!({ "type": "temporary", "reason": reason, "pattern": pattern });
    json!({
        "plugin": "kmsg",
        "logPath": "/dev/kmsg",
        "lookback": "5m",
        "bufferSize": 10,
        "source": "kernel-monitor",
        "conditions": [{ "type": DEADLOCK, "reason": "KernelHasNoDeadlock", "message": "no task of the runtime is blocked" }],
        "rules": [
            event("OOMKilling", r"Killed process \d+ .*"),
            event("TaskHung", r"task \S+ blocked for more than \d+ seconds.*"),
            event("UnregisterNetDevice", r"unregister_netdevice: waiting for \S+ to become free.*"),
            event("KernelOops", r"(BUG: unable to handle kernel|divide error:) .*"),
            { "type": "permanent", "condition": DEADLOCK, "reason": "DockerHung", "pattern": r"task (docker|crio)\S* blocked for more than \d+ seconds.*" },
        ],
    })
}
