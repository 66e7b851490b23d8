//! How containerd and CRI-O reach registries: their logins, their mirrors, and which are insecure.

use std::collections::BTreeSet;

use cluster::{Cluster, Host, Mirror, Registry, RegistryLogin};
use engine::Resources;
use host::{Words, sh};
use manifests::formats;
use resources::{
    Result,
    system::{Command, File, HEADER},
};
use serde_json::{Map, Value, json};

pub(super) const FOLDER: &str = "/etc/containerd/certs.d";

/// The file that tells containerd how to reach `registry`.
pub fn containerd_hosts(registry: &str) -> String {
    format!("{FOLDER}/{registry}/hosts.toml")
}

/// The name by which pods know the cluster's registry, and its address, since a node does not
/// resolve that name. A registry that the inventory has turned off may still be there.
fn own_registry(cluster: &Cluster, host: &Host) -> Option<(String, String)> {
    let address = cluster.config.hosted.registry_address.filter(|_| host.roles.node)?;
    Some((Registry::address(), format!("{address}:{}", Registry::PORT)))
}

fn is_insecure(host: &Host, registry: &str) -> bool {
    host.config.runtime.insecure_registries.iter().any(|it| it == registry)
}

/// The host that serves a registry's images.
fn server(registry: &str) -> &str {
    if registry == RegistryLogin::HUB { "registry-1.docker.io" } else { registry }
}

/// containerd's own, and not the kubelet's: only these count for the pause image, and for a mirror.
pub(super) fn containerd_logins(cluster: &Cluster) -> Option<Value> {
    let entry = |it: &RegistryLogin| {
        let login = json!({ "username": it.user, "password": it.password.expose() });
        (server(&it.registry).to_owned(), json!({ "auth": login }))
    };
    let logins = &cluster.config.logins;
    (!logins.is_empty()).then(|| logins.iter().map(entry).collect())
}

/// These are read at each pull, so they need no restart.
pub(super) fn containerd_files(cluster: &Cluster, host: &Host) -> Result<Resources> {
    let config = &host.config.runtime;
    // The registry addon writes the file for the cluster's own registry, so do not prune it.
    let mut kept = Vec::from_iter(own_registry(cluster, host).map(|it| containerd_hosts(&it.0)));
    let mut all = Resources::default();
    for registry in
        BTreeSet::from_iter(config.insecure_registries.iter().chain(config.mirrors.0.keys()))
    {
        let file = File::new(containerd_hosts(registry), formats::toml(&ways_to(host, registry))?);
        kept.push(file.path().to_owned());
        all = all.with(file);
    }
    let stale = |action| {
        sh!("stale_registries {} {} {}", action, HEADER.trim_end(), Words(&kept))
            .using(include_str!("stale-registries.bash"))
    };
    let prune = Command::new("no other registry's settings", stale("false"), stale("rm"));
    Ok(all.with(prune.assumed_done()))
}

/// containerd tries each `host` in order, and then the `server`.
fn ways_to(host: &Host, registry: &str) -> Value {
    let mut ways = Map::new();
    for Mirror { host: name, folder, is_plain_http } in
        host.config.runtime.mirrors.0.get(registry).into_iter().flatten()
    {
        let is_insecure = is_insecure(host, name);
        for (scheme, is_tried) in
            [("https", !is_plain_http), ("http", *is_plain_http || is_insecure)]
        {
            let mut way = json!({ "capabilities": ["pull", "resolve"], "override_path": true });
            if is_insecure && scheme == "https" {
                way["skip_verify"] = true.into();
            }
            ways.extend(is_tried.then(|| (format!("{scheme}://{name}/v2{folder}"), way)));
        }
    }
    if !is_insecure(host, registry) {
        return json!({ "server": format!("https://{}", server(registry)), "host": ways });
    }
    ways.insert(format!("https://{registry}"), json!({ "skip_verify": true }));
    json!({ "server": format!("http://{registry}"), "host": ways })
}

pub(super) fn crio_file(cluster: &Cluster, host: &Host) -> Result<File> {
    let config = &host.config.runtime;
    let mirrored = config.mirrors.0.keys().filter(|it| !is_insecure(host, it));
    let entry = |registry: &String| {
        let mut entry = json!({ "location": registry, "insecure": is_insecure(host, registry) });
        let mirror = |Mirror { host: name, folder, is_plain_http }: &Mirror| json!({ "location": format!("{name}{folder}"), "insecure": *is_plain_http || is_insecure(host, name) });
        if let Some(mirrors) = config.mirrors.0.get(registry) {
            entry["mirror"] = mirrors.iter().map(mirror).collect();
        }
        entry
    };
    let own = own_registry(cluster, host)
        .map(|(name, address)| json!({ "prefix": name, "location": address }));
    let all =
        Vec::from_iter(config.insecure_registries.iter().chain(mirrored).map(entry).chain(own));
    let text = formats::toml(&json!({ "registry": all }))?;
    Ok(File::new("/etc/containers/registries.conf.d/50-install.conf", text))
}
