//! What the distros have in common.

use cluster::{Cluster, Host, Layout, PemFile, Purpose, Repository, pair_paths};
use engine::Resources;
use manifests::formats;
use pki::{Credential, Name};
use resources::{
    Result,
    etcd::Tool,
    system::{File, Image, Link, Service},
};
use serde_json::Value;
use trust::{Ca, Identity};

use crate::Context;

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

/// Every name by which a master's API is reached. `services` names the API's own Services.
pub(super) fn api_names(cluster: &Cluster, host: &Host, services: &[&str]) -> Vec<Name> {
    let own = [&host.node_name, &cluster.api_hostname, &cluster.public_api_hostname];
    let more = host.config.public_hostname.iter().chain(&cluster.config.api.more_names);
    let mut names = Vec::from_iter(own.into_iter().chain(more).map(|it| Name::parse(it)));
    let in_full = format!(".default.svc.{}", cluster.config.network.domain);
    for service in services {
        let domains = ["", ".default", ".default.svc", &in_full];
        names.extend(domains.map(|domain| Name::parse(&format!("{service}{domain}"))));
    }
    let addresses = [host.ip, cluster.config.network.service_address(1)].into_iter();
    let addresses = addresses.chain(cluster.config.api.virtual_address);
    names.extend(addresses.chain(host.config.public_ip).map(|ip| Name::Ip(ip.into())));
    names
}

/// Whether the installer issues the kubelet's first certificates, as it starts before the API.
pub(super) fn is_seeded(host: &Host) -> bool {
    host.roles.node && (host.roles.master || host.roles.etcd)
}

pub(super) fn kubelet_seeds(cluster: &Cluster, host: &Host) -> Vec<Identity> {
    let purposes = Purpose::BOTH.into_iter().filter(|_| is_seeded(host));
    purposes.map(|it| Identity::of_kubelet(cluster, host, it)).collect()
}

/// Puts a kubelet's first certificates to use, as if it had asked for them itself.
pub(super) fn use_kubelet_seeds(
    context: &Context,
    host: &Host,
    all: Resources,
) -> Result<Resources> {
    if !is_seeded(host) {
        return Ok(all);
    }
    let layout = context.cluster.layout();
    let links = Purpose::BOTH.map(|purpose| {
        let pem = |file| layout.kubelet_pem(purpose, file);
        Link::new(pem(PemFile::Current), pem(PemFile::First)).seed()
    });
    let current = layout.kubelet_pem(Purpose::Client, PemFile::Current);
    let credential = Credential::Files { certificate: current.clone(), key: current };
    let server = context.cluster.kubelet_server(host);
    let authority = context.trust.authority(Ca::Cluster);
    let kubeconfig = kubeconfig(layout.kubelet_kubeconfig, &server, authority, "node", credential)?;
    Ok(all.with_all(links).with(kubeconfig.seed()))
}

pub(super) fn kubeconfig(
    path: &str,
    server: &str,
    authority: &str,
    user: &str,
    credential: Credential,
) -> Result<File> {
    Ok(File::secret(path, trust::kubeconfig(server, authority, user, credential)?))
}

pub const ROOT_KUBECONFIG: &str = "/root/.kube/config";

/// Root's kubeconfig on a master. Logging in changes it, so it is written only if absent.
pub fn root_kubeconfig(context: &Context) -> Result<File> {
    let Context { cluster, trust, .. } = context;
    let credential = Credential::Embedded(trust.admin.operators.clone());
    let user = &trust.admin.operators.certificate.subject().common_name;
    let authority = trust.authority(Ca::Cluster);
    Ok(kubeconfig(ROOT_KUBECONFIG, &cluster.api_url(), authority, user, credential)?.seed())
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

/// A runtime's unit, with the proxy's settings and restarted when they or `files` change.
pub(super) fn runtime_service(
    cluster: &Cluster,
    host: &Host,
    unit: &str,
    mut files: Vec<File>,
    all: Resources,
) -> Resources {
    let environment = format!("/etc/sysconfig/{unit}");
    let drop_in =
        formats::lines(["[Service]".to_owned(), format!("EnvironmentFile={environment}")]);
    files.push(
        File::new(environment, formats::environment(cluster.proxy_environment(host))).mode(0o600),
    );
    files.push(File::new(format!("/etc/systemd/system/{unit}.service.d/20-install.conf"), drop_in));
    let service = Service::running(unit).restart_on(files.iter().map(File::path)).disruptive();
    all.with_all(files).with(service)
}

/// Where the system's package puts the network plugins.
pub const CNI_PLUGINS: &str = "/usr/libexec/cni";

/// The user who owns an etcd member's keys and data.
pub fn etcd_user(is_packaged: bool) -> &'static str {
    if is_packaged { "etcd" } else { "root" }
}

/// etcd's own programs on a member's host.
pub fn etcd_tool(cluster: &Cluster, member: &Host) -> Tool {
    let distro = crate::of(cluster);
    let runtime = distro.runtime(member).filter(|_| !distro.etcd_is_packaged(member));
    let reference = cluster.config.software.etcd_image.clone();
    Tool {
        image: runtime.map(|runtime| Image { runtime, reference, logins: None }),
        keys: cluster.layout().etcd_ca.trim_end_matches("/ca.crt").to_owned(),
    }
}

/// The key files that an etcd member reads when it starts.
pub(super) fn etcd_key_files(layout: &Layout) -> Vec<String> {
    [layout.etcd_ca.to_owned()]
        .into_iter()
        .chain([layout.etcd_server, layout.etcd_peer].into_iter().flat_map(pair_paths))
        .collect()
}

/// The API address that this host's kubelet uses, if restarting the host's etcd member loses quorum
/// and so takes the API down.
pub(super) fn dependent_api(context: &Context, host: &Host) -> Option<(String, u16)> {
    let Context { cluster, live, .. } = context;
    let voters = cluster.etcd_members().filter(|it| it.survey.has_etcd_data).count();
    let is_needed = voters < 3 && host.survey.has_etcd_data && live.has_api(cluster);
    (is_needed && host.roles.node).then(|| cluster.kubelet_address(host))
}

/// The CA that signs, in a file of its own while a rotation has two.
pub(crate) fn signer(Context { cluster, trust, .. }: &Context) -> Option<File> {
    let file = || File::opaque(cluster.layout().signer(), trust.signer(Ca::Cluster));
    trust.rotations.has_two_cas().then(file)
}
