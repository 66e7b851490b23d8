//! Finding objects of any kind by their labels.

use serde_json::Value;

use super::{items, text};
use crate::{Probe, Result};

/// `name=value,…` of a mapping of labels.
pub(super) fn selector(labels: &Value) -> String {
    let pairs = labels.as_object().into_iter().flatten();
    pairs.map(|(name, value)| format!("{name}={}", text(value, ""))).collect::<Vec<_>>().join(",")
}

/// The items at a collection's `path` that `selector` matches.
pub(super) async fn all(path: &str, selector: &str, probe: &Probe) -> Result<Vec<Value>> {
    let joint = if path.contains('?') { '&' } else { '?' };
    let list =
        probe.get(&format!("{path}{joint}labelSelector={}", selector.replace('=', "%3D"))).await?;
    Ok(items(&list.unwrap_or_default()).to_vec())
}

/// Like [`all`], without those being deleted.
pub(super) async fn not_terminating(
    path: &str,
    selector: &str,
    probe: &Probe,
) -> Result<Vec<Value>> {
    Ok(all(path, selector, probe).await?.into_iter().filter(|it| !is_terminating(it)).collect())
}

pub(super) fn is_terminating(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}

/// `NAMESPACE/NAME`, of any object.
pub fn full_name(object: &Value) -> String {
    let name =
        format!("{}/{}", text(object, "/metadata/namespace"), text(object, "/metadata/name"));
    name.trim_start_matches('/').to_owned()
}
