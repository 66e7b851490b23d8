//! Where the API keeps the objects of a kind.

use kube::core::{ApiResource, GroupVersionKind};
use serde_json::Value;

use super::{items, text};

/// The path of an object's API group and version, at which its kinds are listed.
pub(super) fn group_path(object: &Value) -> String {
    let version = text(object, "/apiVersion");
    format!("/{}/{version}", if version.contains('/') { "apis" } else { "api" })
}

/// Guesses the collection's path from the kind, which saves a discovery request for most kinds.
pub(super) fn guessed(object: &Value) -> String {
    let usual = ApiResource::from_gvk(&GroupVersionKind::gvk("", "", text(object, "/kind")));
    collection(object, &usual.plural, object["metadata"]["namespace"].as_str())
}

/// The collection's path according to API discovery. `None` if `listing` lacks the kind.
pub(super) fn listed(object: &Value, listing: &Value) -> Option<String> {
    // Subresources, and requests such as `processedtemplates`, repeat a kind.
    let stores_it = |it: &&Value| {
        it["kind"] == object["kind"]
            && !text(it, "/name").contains('/')
            && items(&it["verbs"]).contains(&"get".into())
    };
    let resource = items(&listing["resources"]).iter().find(stores_it)?;
    let namespace = object["metadata"]["namespace"].as_str().unwrap_or("default");
    Some(collection(
        object,
        text(resource, "/name"),
        (resource["namespaced"] == true).then_some(namespace),
    ))
}

fn collection(object: &Value, plural: &str, namespace: Option<&str>) -> String {
    let namespace = namespace.map(|it| format!("namespaces/{it}/")).unwrap_or_default();
    format!("{}/{namespace}{plural}", group_path(object))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_kind_is_found_under_any_name_and_in_its_own_scope() {
        let entry = |name, kind, namespaced, verb| json!({ "name": name, "kind": kind, "namespaced": namespaced, "verbs": [verb] });
        let listing = json!({ "resources": [
            entry("processedmice", "Mouse", true, "create"),
            entry("mice/status", "Mouse", true, "get"),
            entry("mice", "Mouse", true, "get"),
            entry("geese", "Goose", false, "get"),
        ] });
        let path = |kind, namespace: Option<&str>| {
            super::listed(
                &json!({ "apiVersion": "farm.test/v1", "kind": kind, "metadata": { "namespace": namespace } }),
                &listing,
            )
        };
        assert_eq!(path("Mouse", Some("barn")).unwrap(), "/apis/farm.test/v1/namespaces/barn/mice");
        assert_eq!(path("Mouse", None).unwrap(), "/apis/farm.test/v1/namespaces/default/mice");
        assert_eq!(path("Goose", Some("barn")).unwrap(), "/apis/farm.test/v1/geese");
        assert_eq!(path("Fox", None), None);
    }
}
