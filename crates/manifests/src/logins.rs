//! Registry credentials, in the form that each consumer needs.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use cluster::{Cluster, Host, Product, RegistryLogin};
use resources::{api::Object, system::File};
use serde_json::json;

use crate::formats;

/// Where OpenShift's kubelet looks for `.docker`.
pub const HOME: &str = "/var/lib/origin";
pub const FOLDER: &str = "/var/lib/origin/.docker";

/// Docker's `config.json`. `None` without logins.
pub fn document(cluster: &Cluster) -> Option<String> {
    let entry = |login: &RegistryLogin| {
        let is_hub = login.registry == RegistryLogin::HUB;
        let key = if is_hub { "https://index.docker.io/v1/" } else { &login.registry };
        let pair = format!("{}:{}", login.user, login.password.expose());
        (key.to_owned(), json!({ "auth": BASE64_STANDARD.encode(pair) }))
    };
    let all: serde_json::Map<_, _> = cluster.config.logins.iter().map(entry).collect();
    (!all.is_empty()).then(|| formats::json(&json!({ "auths": all })))
}

/// The credentials file for OpenShift's kubelet, which rereads it every few minutes.
pub fn file(cluster: &Cluster) -> Option<File> {
    let logins = document(cluster).filter(|_| cluster.config.release.product == Product::OpenShift);
    Some(File::secret(format!("{FOLDER}/config.json"), logins?))
}

/// Docker's credentials folder for the installer's pull of `image`, if that takes one of the
/// inventory's logins. With `None`, root's own are used.
pub fn for_image(cluster: &Cluster, host: &Host, image: &str) -> Option<&'static str> {
    let mirrors = host.config.runtime.mirrors.of(image).map(|(it, _)| it.host.as_str());
    let mut asked = mirrors.chain([RegistryLogin::registry_of(image)]);
    asked.any(|name| cluster.config.logins.iter().any(|it| it.registry == name)).then_some(FOLDER)
}

/// The pull secret with which the API imports the default image streams.
pub fn import_secret(cluster: &Cluster) -> Option<Object> {
    Some(Object::new(json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "type": "kubernetes.io/dockerconfigjson",
        "metadata": { "namespace": "openshift", "name": "imagestreamsecret" },
        "data": { ".dockerconfigjson": BASE64_STANDARD.encode(document(cluster)?) },
    })))
}
