//! Kubernetes' default StorageClass. local-path-provisioner gives each claim a folder: of its pod's
//! node, or of an NFS export that every node mounts.

mod config;
mod nfs;
mod verify;

use cluster::{
    Cluster, Export, Finding, Hosted, Product, Reader,
    variables::{About, Schema, Variable},
};
use config::{LOCAL, NFS, Storage};
use distros::Context;
use engine::{Resources, Step, StepName};
use manifests::{
    objects::{self, in_system},
    pod,
    rbac::{self, READ, Rbac, Role, WRITE, rule},
};
pub use nfs::{MOUNT, old_export_is_unused};
use resources::{
    Result,
    api::{Absent, ApiCondition, Kind, Object, items, none_of, text},
    yaml,
};
use serde_json::{Value, json};

use crate::{
    Addon, HOSTED, app,
    shared::{
        component::Component,
        switch::{self, Optional, Switched},
    },
};

pub(crate) const ADDON: Addon = Addon {
    config: Schema::with::<Switched<Storage>>,
    pods: |cluster| Vec::from_iter(Storage::of(cluster).map(|it| &it.pods)),
    on_every_node: |cluster| Storage::of(cluster).map(|it| it.helper_image.clone()),
    on_host: nfs::on_host,
    tests: verify::steps,
    ..Addon::new(HOSTED, steps)
};

const NAME: &str = "install-storage";
/// Not the program's usual name, so that an operator's own copy and ours leave each other alone.
const PROVISIONER: &str = "install.openshift.io/local-path";

fn steps(context: &Context) -> Result<Vec<Step>> {
    Ok([nfs::steps(context), switch::steps::<Storage>(context)?].into_iter().flatten().collect())
}

impl Optional for Storage {
    const VARIABLES: &[&About] = config::ALL;
    const SWITCH: &Variable<bool> = &config::INSTALL;
    const IS_DEFAULT: bool = true;
    const COMPONENT: Component = Component::new("storage", StepName::new(HOSTED, "storage"));
    const KIND: Kind = Kind::Deployment;

    fn read(reader: Reader) -> Self {
        config::read(reader)
    }

    fn steps(&self, context: &Context) -> Result<Vec<Step>> {
        let app = Self::app(NAME, "app", &self.pods);
        let container = json!({
            "name": "provisioner",
            "command": [
                "local-path-provisioner",
                "start",
                format!("--provisioner-name={PROVISIONER}"),
                format!("--configmap-name={NAME}"),
                format!("--service-account-name={NAME}"),
            ],
            "env": [pod::field("POD_NAMESPACE", "metadata.namespace")],
            "securityContext": app::confined(),
            "terminationMessagePolicy": "FallbackToLogsOnError",
            "resources": { "requests": { "cpu": "10m", "memory": "30Mi" } },
        });
        let files = self.files()?;
        let workload = app.running(context, container, &files.to_string()).stops_before_starting();
        let step = (Self::COMPONENT.on(context, &self.pods.placement).with_all(access()))
            .with(objects::config_map(Hosted::SYSTEM, NAME, files))
            // Unlike a host path, a `local` volume is given its pod's group and SELinux label.
            .with(class_of(LOCAL, self.nfs.is_none(), "local"));
        let step = match self.nfs {
            // A `local` volume must belong to one node.
            Some(_) => step.follows(nfs::REACHED).with(class_of(NFS, true, "hostPath")),
            None => step.with(Absent::if_ours(class(NFS))),
        };
        Ok(vec![app::deploy(step, workload.build())])
    }

    fn removal(_: &Cluster) -> Resources {
        let own = [in_system("apps/v1", "Deployment", NAME), in_system("v1", "ConfigMap", NAME)];
        switch::deleting([class(LOCAL), class(NFS)].into_iter().chain(own).chain(access()))
    }
}

impl Storage {
    /// The provisioner's settings, and the pod and scripts with which it works on a node.
    fn files(&self) -> Result<Value> {
        let folders =
            json!([{ "node": "DEFAULT_PATH_FOR_NON_LISTED_NODES", "paths": [self.local_folder] }]);
        let classes = json!({ LOCAL: { "nodePathMap": folders }, NFS: { "sharedFileSystemPath": nfs::FOLDER } });
        let helper = json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": { "name": NAME },
            "spec": {
                "automountServiceAccountToken": false,
                // It must be able to free a full disk, on any node that a volume's pod ran on.
                "priorityClassName": "system-node-critical",
                "tolerations": [
                    { "operator": "Exists", "effect": "NoExecute" },
                    { "operator": "Exists", "key": "node.kubernetes.io/disk-pressure" },
                    { "operator": "Exists", "key": distros::CONTROL_PLANE },
                ],
                // Each volume has the label of the pod that last used it.
                "securityContext": { "seLinuxOptions": { "type": "spc_t" } },
                // The provisioner logs the errors of the container that has this name.
                "containers": [{ "name": "helper-pod", "image": self.helper_image, "imagePullPolicy": "IfNotPresent" }],
            },
        });
        // Any user of a pod may write to a volume, so the folder above keeps the node's users out.
        let setup = format!(
            "set -eu\nparent=${{VOL_DIR%/*}}\n[ \"$parent\" = {} ] || chmod 700 \"$parent\"\nmkdir -p -m 777 \"$VOL_DIR\"\n",
            nfs::FOLDER
        );
        Ok(json!({
            "config.json": json!({ "storageClassConfigs": classes }).to_string(),
            "helperPod.yaml": yaml::write(&helper)?,
            "setup": setup,
            "teardown": "set -eu\nrm -rf \"$VOL_DIR\"\n",
        }))
    }
}

fn class(name: &str) -> Object {
    Object::named("storage.k8s.io/v1", "StorageClass", None, name)
}

/// Its volumes are made once a pod needs them, and so on a node where that can run.
fn class_of(name: &str, is_default: bool, volume_type: &str) -> Object {
    let annotations = json!({
        "storageclass.kubernetes.io/is-default-class": is_default.to_string(),
        "defaultVolumeType": volume_type,
    });
    (class(name).with("metadata", json!({ "name": name, "annotations": annotations })))
        .with("provisioner", PROVISIONER.into())
        .with("volumeBindingMode", "WaitForFirstConsumer".into())
}

fn access() -> [Object; 5] {
    let (role, account) = ("install:storage", || rbac::account(Hosted::SYSTEM, NAME));
    let everywhere = json!([
        rule("", "nodes persistentvolumeclaims", READ),
        rule("", "persistentvolumes", WRITE),
        rule("", "events", "create patch"),
        rule("storage.k8s.io", "storageclasses", READ),
    ]);
    let helpers = json!([
        rule("", "pods", "get create delete"),
        rule("", "pods/log", "get"),
        rbac::rule_for("", "configmaps", NAME, "get"),
    ]);
    [
        objects::service_account(Hosted::SYSTEM, NAME),
        Rbac::V1.cluster_role(role, everywhere),
        Rbac::V1.cluster_binding(role, role, account()),
        Rbac::V1.role(Hosted::SYSTEM, role, helpers),
        Rbac::V1.binding(Hosted::SYSTEM, role, Role::Local(role), account()),
    ]
}

/// Refuses a component's claim that the default class would leave without a volume.
pub fn conflict(cluster: &Cluster) -> Option<Finding> {
    Storage::of(cluster).filter(|it| it.nfs.is_none())?;
    let claim = cluster.config.hosted.claims().find(|it| it.class.is_none() && it.is_shared())?;
    let message =
        format!("{} asks for ReadWriteMany, which the class {LOCAL} cannot give", claim.name);
    let (class, switch) = (config::CLASS, config::INSTALL);
    let help = format!(
        "set its access modes to ReadWriteOnce, or {class}={NFS}; or {switch}=false for a class of your own"
    );
    Some(Finding::error("storage", message).help(help))
}

/// What the nodes mount for the class `nfs`, and whether the host in `[nfs]` is to offer it.
pub fn export(cluster: &Cluster) -> Option<(&Export, bool)> {
    Storage::of(cluster)?.nfs.as_ref().map(|it| (&it.export, it.is_ours))
}

/// Holds unless a volume of ours has its data on `node`.
pub fn node_is_unused(cluster: &Cluster, node: &str) -> Option<ApiCondition> {
    const NODE: &str =
        "/spec/nodeAffinity/required/nodeSelectorTerms/0/matchExpressions/0/values/0";
    let (goal, node) = (format!("no volume to have its data on {node}"), node.to_owned());
    (cluster.config.release.product == Product::Kubernetes)
        .then(|| no_volume(goal, move |it| text(it, NODE) == node))
}

fn no_volume(
    goal: String,
    is_meant: impl Fn(&Value) -> bool + Send + Sync + 'static,
) -> ApiCondition {
    ApiCondition::new(goal, "/api/v1/persistentvolumes", move |list| {
        let is_ours = |it: &&Value| {
            it["metadata"]["annotations"]["pv.kubernetes.io/provisioned-by"] == PROVISIONER
        };
        let claim = |it| {
            ["namespace", "name"]
                .map(|field| text(it, &format!("/spec/claimRef/{field}")))
                .join("/")
        };
        let claims =
            Vec::from_iter(items(list).iter().filter(is_ours).filter(|it| is_meant(it)).map(claim));
        none_of(claims.iter().map(String::as_str), "these claims have")
    })
}
