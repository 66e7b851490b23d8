//! What the planes have in common.

use cluster::{Cluster, Host, Repository};
use engine::Step;
use pki::{Credential, Name, Subject, Usage};
use resources::{
    Error, Result,
    system::{File, Link},
};
use serde_json::Value;

use super::{Edition, Layout, Purpose};
use crate::{
    Install,
    trust::{self, Ca, Home, Identity},
};

pub(super) fn signed_repository(id: &str, url: &str, key: &str) -> Repository {
    repository(id, url, &[("gpgcheck", "1"), ("gpgkey", key)])
}

pub(super) fn repository(id: &str, url: &str, more: &[(&str, &str)]) -> Repository {
    let options = [("name", id), ("baseurl", url)].into_iter().chain(more.iter().copied());
    Repository {
        id: id.to_owned(),
        options: options.map(|(key, value)| (key.to_owned(), value.to_owned())).collect(),
    }
}

/// Every name by which a master's API is reached. `services` are those of its own Services.
pub(super) fn api_names(cluster: &Cluster, host: &Host, services: &[&str]) -> Vec<Name> {
    let mut names = vec![
        host.node_name.clone(),
        cluster.api_hostname.clone(),
        cluster.public_api_hostname.clone(),
    ];
    names.extend(host.config.public_hostname.clone());
    for service in services {
        names.extend(
            ["", ".default", ".default.svc", ".default.svc.cluster.local"]
                .map(|domain| format!("{service}{domain}")),
        );
    }
    let addresses = [host.ip, cluster.config.network.service_address(1)]
        .into_iter()
        .chain(host.config.public_ip);
    names
        .iter()
        .map(|name| Name::parse(name))
        .chain(addresses.map(|ip| Name::Ip(ip.into())))
        .collect()
}

/// A kubelet that starts before the API cannot ask it for certificates, so it is given its first.
pub(super) fn is_seeded(host: &Host) -> bool {
    host.roles.node && (host.roles.master || host.roles.etcd)
}

pub(super) fn kubelet_seeds(cluster: &Cluster, host: &Host, layout: &Layout) -> Vec<Identity> {
    let seed = |purpose| {
        let subject = Subject::new(format!("system:node:{}", host.node_name), ["system:nodes"]);
        Identity::client(
            Home::Seed(layout.kubelet_pem(purpose, Edition::First)),
            Ca::Cluster,
            subject,
            cluster.config.lifetimes.node,
        )
    };
    if is_seeded(host) {
        vec![
            seed(Purpose::Client),
            seed(Purpose::Server).of_host(Usage::Server, &host.node_name, host.ip),
        ]
    } else {
        Vec::new()
    }
}

/// A master's kubelet talks to its own API, so that it does not depend on the balancer.
pub(crate) fn kubelet_address(cluster: &Cluster, host: &Host) -> String {
    if host.roles.master { host.ip.to_string() } else { cluster.api_hostname.clone() }
}

pub(crate) fn kubelet_server(cluster: &Cluster, host: &Host) -> String {
    cluster.url_at(kubelet_address(cluster, host))
}

/// Puts a kubelet's first certificates to use, as if it had asked for them itself.
pub(super) fn use_kubelet_seeds(install: &Install, host: &Host, step: Step) -> Result<Step> {
    if !is_seeded(host) {
        return Ok(step);
    }
    let layout = install.plane.layout();
    let links = Purpose::BOTH.map(|purpose| {
        let pem = |edition| layout.kubelet_pem(purpose, edition);
        Link::new(pem(Edition::Current), pem(Edition::First)).seed()
    });
    let current = layout.kubelet_pem(Purpose::Client, Edition::Current);
    let credential = Credential::Files { certificate: current.clone(), key: current };
    let server = kubelet_server(install.cluster, host);
    let kubeconfig = kubeconfig(
        layout.kubelet_kubeconfig,
        &server,
        install.trust.authority(Ca::Cluster),
        "node",
        credential,
    )?;
    Ok(step.with_all(links).with(kubeconfig.seed()))
}

pub(super) fn kubeconfig(
    path: &str,
    server: &str,
    authority: &str,
    user: &str,
    credential: Credential,
) -> Result<File> {
    let text = trust::kubeconfig(server, authority, user, credential)
        .map_err(|error| Error::verdict(error.to_string()))?;
    Ok(File::secret(path, text))
}

pub(crate) const ROOT_KUBECONFIG: &str = "/root/.kube/config";

/// For root's own use. Logging in changes it, so it is written once.
pub(crate) fn root_kubeconfig(install: &Install) -> Result<File> {
    let Install { cluster, trust, .. } = install;
    let credential = Credential::Embedded(trust.admin.operators.clone());
    let user = &trust.admin.operators.certificate.subject().common_name;
    Ok(kubeconfig(
        ROOT_KUBECONFIG,
        &cluster.api_url(),
        trust.authority(Ca::Cluster),
        user,
        credential,
    )?
    .seed())
}

/// Applies a node group's edits, making mappings on the way as needed.
pub(super) fn edit(config: &mut Value, edits: &[(Vec<String>, Value)]) {
    for (path, value) in edits {
        let place = path.iter().fold(&mut *config, |place, name| {
            if !place.is_object() {
                *place = Value::Null;
            }
            &mut place[name]
        });
        *place = value.clone();
    }
}
