//! How Kubernetes' nodes pull from the registry: by its address, since they do not resolve its
//! name, and with the kubelet's client certificate. Both runtimes read these files at each pull.

use cluster::{Host, Product, Registry};
use engine::{Step, StepName};
use resources::{
    Result,
    system::{File, Link, Runtime},
};
use serde_json::json;

use super::PHASE;
use crate::{
    Install, formats,
    plane::{Edition, Purpose},
    prerequisites,
};

pub(super) const ACCESS: StepName = StepName::new(PHASE.name, "registry access");

/// A registry that the inventory has turned off may still be there.
pub(super) fn steps(install: &Install) -> Result<Vec<Step>> {
    let config = &install.cluster.config;
    let is_needed = config.release.product == Product::Kubernetes;
    let Some(address) = config.hosted.registry_address.filter(|_| is_needed) else {
        return Ok(Vec::new());
    };
    let address = format!("{address}:{}", Registry::PORT);
    install.cluster.nodes().map(|host| step(install, host, &address)).collect()
}

fn step(install: &Install, host: &Host, address: &str) -> Result<Step> {
    let layout = install.plane.layout();
    let (authority, client) =
        (layout.node_ca, layout.kubelet_pem(Purpose::Client, Edition::Current));
    let step = Step::on(&host.name, ACCESS).needs(prerequisites::PACKAGES);
    if install.plane.runtime(host) == Some(Runtime::Crio) {
        let links = [("ca.crt", authority), ("client.cert", &client), ("client.key", &client)];
        let link = |(name, to)| Link::new(format!("/etc/containers/certs.d/{address}/{name}"), to);
        return Ok(step.with_all(links.map(link)));
    }
    // containerd 1.6 ignores a file that has no `host` table.
    let (url, keys) = (format!("https://{address}"), json!({ "ca": authority, "client": client }));
    let hosts = json!({ "server": url, "ca": authority, "client": client, "host": { &url: keys } });
    let path = prerequisites::containerd_hosts(&Registry::address());
    Ok(step.with(File::new(path, formats::toml(&hosts)?)))
}
