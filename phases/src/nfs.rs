//! Makes the host in `[nfs]` a server, and lets nodes and their pods mount from it.

use std::collections::BTreeSet;

pub use addons::base::{NFS_CLIENT as CLIENT, NFS_SERVER as SERVER};
use cluster::{Cluster, Export, Host};
use distros::Context;
use engine::Step;
use host::sh;
use manifests::{formats, selinux};
use resources::{
    Result,
    system::{Command, Directory, File, Package, Service},
};

use crate::{Phase, prerequisites};

pub const PHASE: Phase = Phase { name: "nfs", about: "The NFS server and its exports", steps };

/// The group id that `root_squash` maps the root group to.
const ANONYMOUS: u32 = 65534;

fn steps(context: &Context) -> Result<Vec<Step>> {
    let cluster = context.cluster;
    let servers =
        cluster.hosts.iter().filter(|host| host.roles.nfs).map(|host| server(context, host));
    Ok(servers.chain(cluster.nodes().filter(|_| is_used(cluster)).map(client)).collect())
}

fn exports(cluster: &Cluster) -> Vec<&Export> {
    let of_class = addons::storage::export(cluster).filter(|(_, is_ours)| *is_ours);
    let of_claims = addons::claims(cluster).filter_map(|claim| claim.export.as_ref());
    of_claims.chain(of_class.map(|(it, _)| it)).collect()
}

fn is_used(cluster: &Cluster) -> bool {
    !exports(cluster).is_empty()
        || addons::storage::export(cluster).is_some()
        || cluster.config.hosts.iter().any(|host| host.roles.nfs)
}

pub fn package(cluster: &Cluster, host: &Host) -> Option<Package> {
    (host.roles.nfs || (host.roles.node && is_used(cluster))).then(|| Package::any("nfs-utils"))
}

fn server(context: &Context, host: &Host) -> Step {
    let (step, service) = (
        Step::on(&host.name, SERVER).needs(prerequisites::FIREWALL),
        Service::running("nfs-server"),
    );
    let exports = exports(context.cluster);
    if exports.is_empty() {
        return step.with(service);
    }
    let (mut step, mut lines) = (step, Vec::new());
    for export @ Export { path, clients, .. } in exports {
        let clients = clients.clone().unwrap_or_else(|| nodes_as_clients(context, host, export));
        step = step.with(Directory::new(path, 0o770).seed()).with(for_pods_only(path, &clients));
        lines.push(format!("\"{path}\" {clients}"));
    }
    step.with(File::new(Export::FILE, formats::lines(lines)))
        .with(service.restart_on([Export::FILE]).reloads())
}

/// The nodes' addresses as export clients. A run that leaves out hosts keeps the existing ones.
fn nodes_as_clients(context: &Context, server: &Host, export: &Export) -> String {
    let (cluster, path) = (context.cluster, &export.path);
    let options = if export.squashes_root { "(rw,root_squash)" } else { "(rw,no_root_squash)" };
    let addresses = cluster
        .nodes()
        .flat_map(|node| node.addresses_towards(server).chain(node.survey.facts.default_address()));
    let mut clients: BTreeSet<_> = addresses.map(|it| format!("{it}{options}")).collect();
    let written = context.live.file(server, Export::FILE).filter(|_| !cluster.is_complete());
    let (written, start) =
        (String::from_utf8_lossy(written.unwrap_or_default()), format!("\"{path}\" "));
    let earlier = written.lines().filter_map(|line| line.strip_prefix(&start));
    clients.extend(earlier.flat_map(str::split_whitespace).map(str::to_owned));
    Vec::from_iter(clients).join(" ")
}

/// Pods write with an arbitrary uid and gid 0, so the folder gets the group that the server maps
/// gid 0 to. A mode or group that the operator chose is left alone.
fn for_pods_only(path: &str, clients: &str) -> Command {
    let options = || clients.split(['(', ',', ')']);
    let has = |name| options().any(|it| it == name);
    let anonymous = options().find_map(|it| it.strip_prefix("anongid=")?.parse().ok());
    let is_squashed = has("all_squash") || !has("no_root_squash");
    let group = if is_squashed { anonymous.unwrap_or(ANONYMOUS) } else { 0 };
    let is_done = sh!(
        r#"now=$(stat -Lc %a:%g {}) && [[ $now = 770:{} || ! $now =~ ^(777:.*|770:0|770:{})$ ]]"#,
        path,
        group,
        ANONYMOUS
    );
    let close = sh!("chgrp {1} {0}; chmod 770 {0}", path, group);
    Command::new(format!("only pods may use {path}"), is_done, close)
}

fn client(host: &Host) -> Step {
    let allowed = selinux::booleans(host, &["virt_use_nfs"]);
    Step::on(&host.name, CLIENT).needs(prerequisites::SYSTEM).with_all(allowed)
}
