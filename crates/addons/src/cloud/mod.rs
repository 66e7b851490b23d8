//! What OpenShift's cloud provider needs in the API: a default StorageClass, and its rights.

use cluster::{
    Cloud, CloudKind, Hosted, Reader,
    variables::{About, AddonConfig, DnsName, List, OneOf, Pairs, Schema, Word},
};
use distros::Context;
use engine::{Step, StepName};
use manifests::{
    formats::without_nulls,
    rbac::{self, READ, Rbac, rule},
};
use resources::{
    Result,
    api::{ApiCondition, Object, Unaltered, items, none_of, text},
};
use serde_json::{Value, json};

use crate::{Addon, HOSTED, on_api};

cluster::variables! {
    /// The name of the cloud provider's StorageClass. Default: openshift-ansible's, such as gp2.
    NAME: DnsName = "openshift_storageclass_name", only OpenShift;
    /// Whether claims get that class unasked. Default: true.
    IS_DEFAULT: bool = "openshift_storageclass_default", only OpenShift;
    /// Its provisioner. Default: the provider's own.
    PROVISIONER: Word = "openshift_storageclass_provisioner", only OpenShift;
    /// Its parameters, in place of the usual ones.
    PARAMETERS: Pairs = "openshift_storageclass_parameters", only OpenShift;
    /// The options with which its volumes are mounted.
    MOUNT_OPTIONS: List = "openshift_storageclass_mount_options", only OpenShift, in 9..=11;
    /// What becomes of a deleted claim's volume: `Delete` or `Retain`. Default: Delete.
    RECLAIM: OneOf<Reclaim> = "openshift_storageclass_reclaim_policy", only OpenShift, in 9..=11;
}

pub(crate) const ADDON: Addon =
    Addon { config: Schema::with::<Class>, ..Addon::new(HOSTED, steps) };

pub(crate) const CLOUD: StepName = StepName::new(HOSTED, "cloud's storage class");
const RIGHTS: StepName = StepName::new(HOSTED, "cloud's rights");

#[derive(Clone, Copy, serde::Serialize, strum::EnumString, strum::VariantNames)]
pub enum Reclaim {
    Delete,
    Retain,
}

struct Class {
    name: Option<DnsName>,
    is_default: bool,
    provisioner: Option<String>,
    parameters: Option<Pairs>,
    mount_options: Option<List>,
    reclaim: Option<OneOf<Reclaim>>,
}

impl AddonConfig for Class {
    const VARIABLES: &[&About] = ALL;

    fn read(reader @ Reader { vars, .. }: Reader) -> Option<Self> {
        Some(Self {
            name: vars.get(&NAME),
            is_default: vars.get(&IS_DEFAULT).unwrap_or(true),
            provisioner: reader.word(&PROVISIONER),
            parameters: vars.get(&PARAMETERS),
            mount_options: vars.get(&MOUNT_OPTIONS).filter(|it| !it.0.is_empty()),
            reclaim: vars.get(&RECLAIM),
        })
    }
}

fn steps(context: &Context) -> Result<Vec<Step>> {
    let config = &context.cluster.config;
    let Some((cloud, class)) = config.cloud.as_ref().zip(config.hosted.addon::<Class>()) else {
        return Ok(Vec::new());
    };
    let rights = on_api(RIGHTS).with_all(rights(cloud.kind));
    // An adopted cluster has its own class.
    if context.adopted.is_some() {
        return Ok(vec![rights]);
    }
    // The API refuses to change a class.
    let object = class.of(cloud, config.release.minor.1);
    let step = on_api(CLOUD).with(object.clone()).warns_unless(Unaltered(object.clone()));
    Ok(vec![
        rights,
        if class.is_default { step.only_with(no_other_default(&object)) } else { step },
    ])
}

/// With two default classes, the API admits no claim that names none.
fn no_other_default(class: &Object) -> ApiCondition {
    let own = text(class.desired(), "/metadata/name").to_owned();
    let path = "/apis/storage.k8s.io/v1/storageclasses";
    ApiCondition::new("no other class to be the default", path, move |list| {
        let is_default = |it: &&Value| {
            let marks = it["metadata"]["annotations"].as_object().into_iter().flatten();
            marks
                .into_iter()
                .any(|(name, value)| name.ends_with("/is-default-class") && value == "true")
        };
        let others = items(list).iter().filter(is_default).map(|it| text(it, "/metadata/name"));
        none_of(others.filter(|it| *it != own), &format!("set {IS_DEFAULT}=false to leave that to"))
    })
}

impl Class {
    /// Its name is the same in every release, so that an upgrade makes no second one.
    fn of(&self, cloud: &Cloud, minor: u32) -> Object {
        let (name, provisioner, parameters) = match cloud.kind {
            CloudKind::Aws => ("gp2", "aws-ebs", json!({ "type": "gp2" })),
            CloudKind::Azure => (
                "azure-standard",
                "azure-disk",
                json!({ "storageaccounttype": "Standard_LRS", "kind": "Shared" }),
            ),
            CloudKind::Gce => ("standard", "gce-pd", json!({ "type": "pd-standard" })),
            // 3.6 knows no such parameter.
            CloudKind::Openstack => {
                ("standard", "cinder", json!((minor > 6).then(|| json!({ "fstype": "xfs" }))))
            }
            CloudKind::Vsphere => (
                "vsphere-standard",
                "vsphere-volume",
                json!({ "datastore": cloud.setting("datastore") }),
            ),
        };
        let provisioner = self.provisioner.as_deref().unwrap_or(provisioner);
        let group = if provisioner.contains('/') { "" } else { "kubernetes.io/" };
        let is_default = self.is_default.to_string();
        Object::seed(without_nulls(json!({
            "apiVersion": "storage.k8s.io/v1",
            "kind": "StorageClass",
            "metadata": {
                "name": self.name.as_ref().map_or(name, |it| &it.0),
                "annotations": { "storageclass.kubernetes.io/is-default-class": is_default },
            },
            "provisioner": format!("{group}{provisioner}"),
            "parameters": self.parameters.as_ref().map_or(parameters, |it| json!(it.0)),
            "mountOptions": self.mount_options.as_ref().map(|it| &it.0),
            "reclaimPolicy": self.reclaim.map(|it| it.0),
        })))
    }
}

fn rights(kind: CloudKind) -> Vec<Object> {
    let (account, rules): (_, Value) = match kind {
        // It keeps the keys of the storage accounts that it makes for shares.
        CloudKind::Azure => {
            ("persistent-volume-binder", json!([rule("", "secrets", "get create")]))
        }
        CloudKind::Vsphere => (
            "vsphere-cloud-provider",
            json!([rule("", "nodes", READ), rule("", "events", "create patch update")]),
        ),
        CloudKind::Aws | CloudKind::Gce | CloudKind::Openstack => return Vec::new(),
    };
    let (name, account) =
        (format!("system:{kind}-cloud-provider"), rbac::account(Hosted::SYSTEM, account));
    vec![Rbac::V1.cluster_role(&name, rules), Rbac::V1.cluster_binding(&name, &name, account)]
}
