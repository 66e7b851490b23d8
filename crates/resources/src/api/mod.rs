//! Resources and conditions in the cluster's API.

mod addition;
mod api_condition;
mod bootstrap_token;
mod client;
mod csr_approval;
mod current_pod;
mod discovery;
mod drain;
pub(crate) mod evidence;
mod global_project;
mod in_turn;
mod labelled;
mod list;
mod listed;
mod moved;
mod object;
pub(crate) mod pods;
mod provisioned;
mod pruned;
mod removed;
mod renewed;
mod replaced;
mod retagged;
mod revocable;
mod rollout;
mod rotation;
mod scheduling;
mod silent;
mod stored_data;
mod unaltered;
mod unwanted;
mod workload;

pub use addition::{
    Accepted, AddedKinds, Addition, Applier, Generated, Leftovers, Ready, is_custom, rank,
};
pub use api_condition::{ApiCondition, none_of};
use base64::prelude::*;
pub use bootstrap_token::BootstrapToken;
pub use client::{Api, Credentials};
pub use csr_approval::{Bootstrapper, CsrApproval};
pub use current_pod::CurrentPod;
pub use drain::{Absence, Drained, Uncordoned};
pub use global_project::GlobalProject;
pub use in_turn::InTurn;
pub use labelled::Labelled;
pub use list::full_name;
pub use listed::Listed;
pub use moved::{MovedClaim, Superseded};
pub use object::Object;
pub use provisioned::NothingProvisioned;
pub use pruned::Pruned;
pub use removed::NoRemovedApis;
pub use renewed::{RenewedObjects, Renewer, certified_fields};
pub use replaced::{OwnPods, Replaced};
pub use retagged::Retagged;
pub use revocable::{AccountToken, Revocable};
pub use rollout::{Kind, Rollout};
pub use rotation::{
    EndedLogins, ForgottenAuthorities, Mounted, PodTokens, ReissuedServingCertificates,
    ReissuedTokens, RewrittenSecrets, SecondTokens, StalePods,
};
pub use scheduling::pressures;
use serde_json::{Value, json};
pub use silent::{PodsOnLostNodes, ReportedSince};
pub use stored_data::{NoUnsavedPods, SameStorage};
pub use unaltered::Unaltered;
pub use unwanted::{Absent, NoLeftovers};
pub use workload::Workload;

/// Whether the file holds a certificate that has not expired.
fn is_current(file: &crate::system::Entry) -> bool {
    pki::Certificate::parse(&file.content)
        .is_ok_and(|certificate| certificate.not_after() > jiff::Timestamp::now())
}

/// The items of a list, or the elements of an array; none if there is neither.
pub fn items(value: &Value) -> &[Value] {
    value.get("items").unwrap_or(value).as_array().map_or(&[], Vec::as_slice)
}

/// The string at a JSON pointer; empty if there is none.
pub fn text<'a>(value: &'a Value, pointer: &str) -> &'a str {
    value.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

/// One of a Secret's values; empty if it has none of that name.
fn decoded(secret: &Value, name: &str) -> String {
    let content = BASE64_STANDARD.decode(secret["data"][name].as_str().unwrap_or_default());
    String::from_utf8_lossy(&content.unwrap_or_default()).into_owned()
}

/// An object's status condition of this type.
pub fn condition<'a>(object: &'a Value, kind: &str) -> Option<&'a Value> {
    items(&object["status"]["conditions"]).iter().find(|condition| condition["type"] == kind)
}

/// `Ok` if the status condition `kind` is true. Otherwise its message, or `untried` if absent.
pub fn holds(object: &Value, kind: &str, untried: &str) -> Result<(), String> {
    match condition(object, kind) {
        Some(it) if it["status"] == "True" => Ok(()),
        other => Err(other.map_or(untried, |it| text(it, "/message")).to_owned()),
    }
}

/// Whether a pod or a node is Ready.
pub fn is_ready(object: &Value) -> bool {
    holds(object, "Ready", "").is_ok()
}

fn annotate(object: &mut Value, name: &str, value: String) {
    let metadata = object.get_mut("metadata").and_then(Value::as_object_mut);
    let annotations = metadata.map(|it| it.entry("annotations").or_insert_with(|| json!({})));
    if let Some(Value::Object(annotations)) = annotations {
        annotations.insert(name.to_owned(), value.into());
    }
}
