//! The registries' logins, as each of their readers takes them.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use cluster::{Cluster, RegistryLogin};
use resources::{
    api::Object,
    system::{File, Login},
};
use serde_json::json;

use crate::{Install, formats};

fn pair(login: &RegistryLogin) -> String {
    format!("{}:{}", login.user, login.password.0)
}

/// Docker's `config.json`. `None` without logins.
fn document(cluster: &Cluster) -> Option<String> {
    let entry = |login: &RegistryLogin| {
        let is_hub = login.registry == RegistryLogin::HUB;
        let key = if is_hub { "https://index.docker.io/v1/" } else { &login.registry };
        (key.to_owned(), json!({ "auth": BASE64_STANDARD.encode(pair(login)) }))
    };
    let all: serde_json::Map<_, _> = cluster.config.logins.iter().map(entry).collect();
    (!all.is_empty()).then(|| formats::json(&json!({ "auths": all })))
}

/// For the kubelet, which reads it again every few minutes.
pub(crate) fn file(install: &Install) -> Option<File> {
    Some(File::secret(
        format!("{}/config.json", install.plane.layout().logins),
        document(install.cluster)?,
    ))
}

/// For the installer's own pull of `image`.
pub(crate) fn for_image(install: &Install, image: &str) -> Option<Login> {
    let login = install
        .cluster
        .config
        .logins
        .iter()
        .find(|it| it.registry == RegistryLogin::registry_of(image))?;
    Some(Login { folder: install.plane.layout().logins, pair: pair(login) })
}

/// For the API, which imports the default image streams.
pub(crate) fn import_secret(cluster: &Cluster) -> Option<Object> {
    Some(Object::new(json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "type": "kubernetes.io/dockerconfigjson",
        "metadata": { "namespace": "openshift", "name": "imagestreamsecret" },
        "data": { ".dockerconfigjson": BASE64_STANDARD.encode(document(cluster)?) },
    })))
}
