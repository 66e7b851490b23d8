//! One object of the operator's, in the form that the API gives back.

use std::fmt;

use base64::prelude::*;
use inventory::{Location, Value};
use serde_json::Map;

use crate::{
    Product,
    config::{
        fields::{Reading, shown},
        hosted::is_label,
    },
    variables::DnsName,
};

#[derive(Clone, Debug)]
pub struct Manifest {
    pub object: Value,
    /// Its file and line, or its chart, in words.
    pub origin: String,
    /// For a chart's object, that of the variable.
    pub location: Location,
    pub hook: Option<Hook>,
    /// A second rendering that differs, because the chart makes up passwords or keys.
    pub other_rendering: Option<Value>,
}

/// When helm would make the object, if not with the rest of its chart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hook {
    Before { weight: i64 },
    After { weight: i64 },
}

/// The built-in kinds that have no namespace.
const CLUSTER_KINDS: &str = "APIService CSIDriver ClusterRole ClusterRoleBinding CustomResourceDefinition \
    DeviceClass FlowSchema IngressClass MutatingWebhookConfiguration Namespace OAuthClient PersistentVolume \
    PodSecurityPolicy PriorityClass PriorityLevelConfiguration RuntimeClass SecurityContextConstraints \
    StorageClass ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration";

/// OpenShift's kinds that `oc` also takes with `apiVersion: v1`, by their groups.
const UNGROUPED: &[(&str, &str)] = &[
    ("apps", "DeploymentConfig"),
    ("authorization", "ClusterRole ClusterRoleBinding Role RoleBinding RoleBindingRestriction"),
    ("build", "BuildConfig"),
    ("image", "ImageStream"),
    ("network", "EgressNetworkPolicy"),
    ("oauth", "OAuthClient"),
    ("quota", "ClusterResourceQuota"),
    ("route", "Route"),
    ("security", "SecurityContextConstraints"),
    ("template", "Template"),
    ("user", "Group Identity User"),
];

/// What the server writes, and an exported object therefore has.
const SERVERS_METADATA: [&str; 6] =
    ["creationTimestamp", "generation", "managedFields", "resourceVersion", "selfLink", "uid"];

/// Fields that the cluster fills in. A blank one would undo that at every run; `Cg==` is a line end.
const FILLED_IN: &[(&str, &str)] = &[
    ("APIService", "caBundle"),
    ("CustomResourceDefinition", "caBundle"),
    ("DeploymentConfig", "image"),
    ("MutatingWebhookConfiguration", "caBundle"),
    ("Route", "host"),
    ("Service", "clusterIP"),
    ("ValidatingWebhookConfiguration", "caBundle"),
];

fn text<'a>(value: &'a Value, pointer: &str) -> &'a str {
    value.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

impl Manifest {
    pub fn kind(&self) -> &str {
        text(&self.object, "/kind")
    }

    /// Empty for the core group.
    pub fn group(&self) -> &str {
        text(&self.object, "/apiVersion").split_once('/').map_or("", |(group, _)| group)
    }

    /// The group and the kind that it defines, if it is a CustomResourceDefinition.
    pub fn defines(&self) -> Option<(&str, &str)> {
        let defined = (text(&self.object, "/spec/group"), text(&self.object, "/spec/names/kind"));
        (self.kind() == "CustomResourceDefinition").then_some(defined)
    }

    /// The spec of its pods, if it has any.
    pub fn pod(&self) -> Option<&Value> {
        let places = ["/spec", "/spec/template/spec", "/spec/jobTemplate/spec/template/spec"];
        let mut specs = places.into_iter().filter_map(|it| self.object.pointer(it));
        specs.find(|it| it["containers"].is_array())
    }

    fn containers(&self) -> impl Iterator<Item = &Value> {
        let lists =
            self.pod().into_iter().flat_map(|it| [&it["initContainers"], &it["containers"]]);
        lists.filter_map(Value::as_array).flatten()
    }

    pub fn images(&self) -> impl Iterator<Item = &str> {
        self.containers().filter_map(|it| it["image"].as_str())
    }

    /// Whether its pods have a toleration with this key, or with `None` one for every taint.
    pub fn tolerates(&self, key: Option<&str>) -> bool {
        let tolerations = self.pod().and_then(|it| it["tolerations"].as_array());
        tolerations.is_some_and(|all| all.iter().any(|it| it["key"].as_str() == key))
    }

    /// Whether its pods need no pod network, and either write a CNI configuration or are an operator
    /// that can run on a node which is not Ready.
    pub fn installs_a_network(&self) -> bool {
        let Some(pod) = self.pod().filter(|it| it["hostNetwork"] == true) else { return false };
        let each = |list: &str| pod[list].as_array().into_iter().flatten();
        let is_of_cni = |volume| text(volume, "/hostPath/path").split('/').any(|it| it == "cni");
        let is_for_any = |it: &Value| it["operator"] == "Exists" && it["key"].is_null();
        each("volumes").any(is_of_cni)
            || self.kind() == "Deployment" && each("tolerations").any(is_for_any)
    }
}

/// `KIND NAMESPACE/NAME`, as a plan names it.
impl fmt::Display for Manifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = text(&self.object, "/metadata/name");
        match text(&self.object, "/metadata/namespace") {
            "" => write!(f, "{} {name}", self.kind()),
            namespace => write!(f, "{} {namespace}/{name}", self.kind()),
        }
    }
}

/// The objects of a document, which may be a list. The error completes "a document that …".
pub(super) fn objects(
    mut document: Value,
    namespace: &str,
    product: Option<Product>,
) -> Reading<Vec<Value>> {
    let is_list = text(&document, "/kind").ends_with("List") && document.get("items").is_some();
    let all = match document.get_mut("items").filter(|_| is_list).map(Value::take) {
        Some(Value::Array(items)) => items,
        Some(Value::Null) => Vec::new(),
        Some(_) => return Err("has `items` that are no list".into()),
        None => vec![document],
    };
    all.into_iter().map(|it| settled(it, namespace, product)).collect()
}

fn settled(mut object: Value, namespace: &str, product: Option<Product>) -> Reading<Value> {
    drop_fields(&mut object, &|_, value| value.is_null());
    check(&object)?;
    // A project is a namespace, and must come before its objects as one does.
    if built_in_kind(&object) == "Project" {
        (object["apiVersion"], object["kind"]) = ("v1".into(), "Namespace".into());
    }
    let kind = built_in_kind(&object).to_owned();
    if let Some((group, _)) = UNGROUPED.iter().find(|(_, kinds)| is_among(&kind, kinds))
        && object["apiVersion"] == "v1"
        && product == Some(Product::OpenShift)
    {
        object["apiVersion"] = format!("{group}.openshift.io/v1").into();
    }
    for (_, field) in FILLED_IN.iter().filter(|(of, _)| *of == kind) {
        let is_blank =
            |value: &Value| value.as_str().is_some_and(|it| ["", "Cg=="].contains(&it.trim()));
        drop_fields(&mut object, &|name, value| name == *field && is_blank(value));
    }
    if kind == "Job" {
        // A finished Job is the record that it has run. Without it, every run would make it again.
        drop_fields(&mut object, &|name, _| name == "ttlSecondsAfterFinished");
    }
    let Value::Object(mut fields) = object else { return Ok(object) };
    fields.shift_remove("status");
    if fields.contains_key("aggregationRule") {
        fields.shift_remove("rules");
    }
    if kind == "Secret" {
        encode_string_data(&mut fields)?;
    }
    if let Some(Value::Object(metadata)) = fields.get_mut("metadata") {
        metadata.retain(|name, value| !SERVERS_METADATA.contains(&name.as_str()) && value != "");
        // kubectl's copy of the whole object, a Secret's data too.
        let annotations = metadata.get_mut("annotations").and_then(Value::as_object_mut);
        annotations.map(|it| it.shift_remove("kubectl.kubernetes.io/last-applied-configuration"));
        if is_among(&kind, CLUSTER_KINDS) {
            metadata.shift_remove("namespace");
        } else {
            metadata.entry("namespace").or_insert(namespace.into());
        }
    }
    Ok(fields.into())
}

/// Empty for another project's kind, which may have the same name as one of Kubernetes'.
fn built_in_kind(object: &Value) -> &str {
    let group = text(object, "/apiVersion").split_once('/').map_or("", |(group, _)| group);
    let is_own = [".k8s.io", ".openshift.io"].iter().any(|it| group.ends_with(it));
    if is_own || !group.contains('.') { text(object, "/kind") } else { "" }
}

/// Its names become part of a URL, so they are checked here.
fn check(object: &Value) -> Reading<()> {
    if !object.is_object() {
        return Err("is not a mapping with `apiVersion`, `kind` and `metadata`".into());
    }
    match built_in_kind(object) {
        "Kustomization" => {
            return Err("is for kustomize; give what `kustomize build` prints".into());
        }
        "Node" => return Err("is a Node, whose labels and taints the inventory gives".into()),
        _ => {}
    }
    let is_version = |it: &str| it.splitn(2, '/').all(|part| DnsName::parse(part).is_some());
    let is_kind = |it: &str| it.chars().all(|c| c.is_ascii_alphanumeric());
    let is_name = |it: &str| {
        ![".", ".."].contains(&it)
            && it.chars().all(|c| c.is_ascii_alphanumeric() || "-._:@".contains(c))
    };
    let fields: [(_, fn(&str) -> _); 3] =
        [("apiVersion", is_version), ("kind", is_kind), ("metadata.name", is_name)];
    for (field, is_valid) in fields {
        match object.pointer(&format!("/{}", field.replace('.', "/"))) {
            None => return Err(format!("has no `{field}`")),
            Some(Value::String(it)) if !it.is_empty() && is_valid(it) => {}
            Some(_) => return Err(format!("has an invalid `{field}`")),
        }
    }
    let metadata = &object["metadata"];
    if metadata.get("namespace").is_some_and(|it| it != "" && !it.as_str().is_some_and(is_label)) {
        return Err("has an invalid `metadata.namespace`".into());
    }
    for field in ["labels", "annotations"] {
        let Some(all) = metadata.get(field) else { continue };
        let all = all.as_object().ok_or(format!("has `metadata.{field}` that are no mapping"))?;
        if let Some((name, _)) = all.iter().find(|(_, value)| !value.is_string()) {
            return Err(format!(
                "has {} in `metadata.{field}`, whose value needs quotes",
                shown(name)
            ));
        }
    }
    Ok(())
}

fn drop_fields(value: &mut Value, is_dropped: &dyn Fn(&str, &Value) -> bool) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|it| drop_fields(it, is_dropped)),
        Value::Object(fields) => {
            fields.retain(|name, it| !is_dropped(name, it));
            fields.values_mut().for_each(|it| drop_fields(it, is_dropped));
        }
        _ => {}
    }
}

/// The server keeps only `data`, so that is what a run must compare.
fn encode_string_data(secret: &mut Map<String, Value>) -> Reading<()> {
    let mut mapping = |field: &str| match secret.shift_remove(field) {
        None => Ok(Map::new()),
        Some(Value::Object(it)) => Ok(it),
        Some(_) => Err(format!("has `{field}` that is no mapping")),
    };
    let (mut data, plain) = (mapping("data")?, mapping("stringData")?);
    for (name, value) in &mut data {
        let joined = value.as_str().map(|it| it.replace(['\n', '\r'], ""));
        let valid = joined.filter(|it| BASE64_STANDARD.decode(it).is_ok());
        *value = valid.ok_or(format!("has {} in `data`, which is not base64", shown(name)))?.into();
    }
    for (name, value) in plain {
        let complaint =
            || format!("has {} in `stringData`, whose value needs quotes", shown(&name));
        let encoded = BASE64_STANDARD.encode(value.as_str().ok_or_else(complaint)?);
        data.insert(name, encoded.into());
    }
    secret.extend((!data.is_empty()).then(|| ("data".to_owned(), data.into())));
    Ok(())
}
