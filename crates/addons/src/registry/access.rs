//! How Kubernetes' nodes pull from the registry: by its address, since they do not resolve its
//! name, and with the kubelet's client certificate. Both runtimes read these files at each pull.

use cluster::{Host, PemFile, Product, Purpose, Registry};
use distros::Context;
use engine::{Step, StepName};
use manifests::formats;
use resources::{
    Result,
    system::{File, Link, Runtime},
};
use serde_json::json;

use crate::{HOSTED, base};

pub(super) const ACCESS: StepName = StepName::new(HOSTED, "registry access");

/// Nodes get access even if the inventory turns the registry off, since it may still be running.
pub(super) fn steps(context: &Context) -> Result<Vec<Step>> {
    let config = &context.cluster.config;
    let is_needed = config.release.product == Product::Kubernetes;
    let Some(address) = config.hosted.registry_address.filter(|_| is_needed) else {
        return Ok(Vec::new());
    };
    let address = format!("{address}:{}", Registry::PORT);
    context.cluster.nodes().map(|host| step(context, host, &address)).collect()
}

fn step(context: &Context, host: &Host, address: &str) -> Result<Step> {
    let layout = context.cluster.layout();
    let (authority, client) =
        (layout.node_ca, layout.kubelet_pem(Purpose::Client, PemFile::Current));
    let step = Step::on(&host.name, ACCESS).needs(base::PACKAGES);
    if context.distro.runtime(host) == Some(Runtime::Crio) {
        let links = [("ca.crt", authority), ("client.cert", &client), ("client.key", &client)];
        let link = |(name, to)| Link::new(format!("/etc/containers/certs.d/{address}/{name}"), to);
        return Ok(step.with_all(links.map(link)));
    }
    // containerd 1.6 ignores a file that has no `host` table.
    let (url, keys) = (format!("https://{address}"), json!({ "ca": authority, "client": client }));
    let hosts = json!({ "server": url, "ca": authority, "client": client, "host": { &url: keys } });
    let path = distros::containerd_hosts(&Registry::address());
    Ok(step.with(File::new(path, formats::toml(&hosts)?)))
}
