//! A node: one process that is its kubelet, service proxy, DNS and SDN, with certificates of ours.

use cluster::{Cluster, Containers, Host, NodeConfig, PodNetwork, pair_paths};
use engine::Resources;
use manifests::{Unit, logins};
use pki::{Name, Subject, Usage};
use resources::{
    Result,
    api::ApiCondition,
    system::{Directory, File, Service},
    yaml,
};
use serde_json::{Value, json};
use trust::{Ca, Identity, KeyPlace};

use super::VOLUME_PLUGINS;
use crate::{
    Context,
    openshift::{NODE, NODE_CONFIG, UNITS, cloud, cloud::User, image, node_config, runtime},
};

const SERVER: &str = "/etc/origin/node/server";
pub const SWITCH: &str = "openvswitch";
/// Programs that only the node finds, ahead of the system's.
const WRAPPERS: &str = "/usr/local/lib/install/sbin";
const SYSTEM_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

fn user(host: &Host) -> String {
    format!("system:node:{}", host.node_name)
}

pub fn identities(cluster: &Cluster, host: &Host) -> Vec<Identity> {
    if !host.roles.node {
        return Vec::new();
    }
    let identity = |stem, subject| {
        Identity::client(KeyPlace::Pair(stem), Ca::Cluster, subject, cluster.config.lifetimes.node)
    };
    let public = host.config.public_hostname.iter().map(|name| Name::parse(name));
    vec![
        identity(format!("{NODE}/{}", user(host)), Subject::new(user(host), ["system:nodes"]))
            .kubeconfig(UNITS.kubeconfig_of(host), cluster.kubelet_server(host)),
        identity(SERVER.into(), Subject::new(host.ip.to_string(), []))
            .of_host(Usage::Server, &host.node_name, host.ip)
            .named(
                Usage::Server,
                public.chain(host.config.public_ip.map(|ip| Name::Ip(ip.into()))),
            ),
    ]
}

/// Waits for the `default` service account, which appears some time after the API begins to serve.
pub fn access() -> Resources {
    let path = "/api/v1/namespaces/default/serviceaccounts/default";
    Resources::default()
        .until(ApiCondition::exists("the controllers to fill the default project", path))
}

fn settings(context: &Context, host: &Host, node: &NodeConfig) -> Value {
    let cluster = context.cluster;
    let flags = json!({ "cgroup-driver": [cluster.cgroup_driver(host)] });
    let mut config = node_config::base(cluster, &UNITS, &UNITS.kubeconfig_of(host), flags);
    let [certificate, key] = pair_paths(SERVER);
    config["nodeName"] = json!(host.node_name);
    config["nodeIP"] = json!(host.ip);
    config["dnsIP"] = json!(host.ip);
    config["servingInfo"]["certFile"] = certificate.into();
    config["servingInfo"]["keyFile"] = key.into();

    if host.config.containers.is_some() {
        config["kubeletArguments"]["volume-plugin-dir"] = json!([VOLUME_PLUGINS]);
    }
    node_config::inherit(context, &host.node_name, &mut config);
    node_config::edit(&mut config, &node.group);
    config
}

pub fn kubelet(context: &Context, host: &Host) -> Result<Resources> {
    let all = Resources::default();
    let cluster = context.cluster;
    let Some(node) = &host.config.node else { return Ok(all) };
    let name = cluster.config.release.deployment.node_package();
    let mut options = vec![("OPTIONS", format!("--loglevel={}", cluster.config.log_level))];
    let wrapper = iptables_wrapper(cluster);
    options.extend(wrapper.as_ref().map(|_| ("PATH", format!("{WRAPPERS}:{SYSTEM_PATH}"))));
    options.extend(cloud::environment(cluster, User::Kubelet));
    let (unit, environment) =
        super::openshift(cluster, host, name, &["node"], NODE_CONFIG, options);
    let (mut unit, mut all) = (unit.wanting("dnsmasq"), node_config::prepare(&UNITS, all));
    if let Some(images) = &host.config.containers {
        all = all.with(image::of_release(cluster, &images.node, false));
        let wrappers = wrapper.as_ref().map(|_| format!("{WRAPPERS}:ro"));
        unit = contained(cluster, images, unit).mounting(wrappers.as_deref());
    } else {
        // The kubelet looks for registry credentials in its working directory.
        unit = unit.wanting(runtime::of(host).unit()).starting_in(logins::HOME);
    }
    if cluster.config.network.sdn.is_some() {
        // The node programs Open vSwitch only at startup, so it must restart along with it.
        unit = unit.part_of(SWITCH);
        all = switch(host, all);
    }
    let config = File::new(NODE_CONFIG, yaml::write(&settings(context, host, node))?).mode(0o600);
    let service = unit
        .service()
        .restart_on([NODE_CONFIG, environment.path(), UNITS.node_ca, &UNITS.kubeconfig_of(host)])
        .restart_on(pair_paths(SERVER))
        .restart_on(cloud::inputs(cluster, User::Kubelet));
    Ok(all.with_all(wrapper).with_all([config, environment, unit.file()]).with(service))
}

/// Without it, the service proxy of such a release writes no rule, and no Service answers.
fn iptables_wrapper(cluster: &Cluster) -> Option<File> {
    let script = include_str!("../assets/iptables-restore.sh");
    let is_needed = cluster.config.release.units()?.joins_wait_seconds;
    is_needed.then(|| File::new(format!("{WRAPPERS}/iptables-restore"), script).mode(0o755))
}

/// The kubelet enters the host's namespaces through `/rootfs` to mount volumes.
fn contained(cluster: &Cluster, images: &Containers, unit: Unit) -> Unit {
    let flags = [
        "--privileged",
        "--pid=host",
        "--volume=/:/rootfs:ro,rslave",
        &format!("--volume={}:/root/.docker:ro", logins::FOLDER),
    ];
    let network: &[&str] = match cluster.config.network.mode {
        PodNetwork::Sdn => &[],
        PodNetwork::Routed | PodNetwork::Vxlan => &["/etc/cni:ro", "/usr/libexec/cni:ro"],
        PodNetwork::None => &["/etc/cni:ro", "/opt/cni:ro"],
    };
    unit.in_container(&images.node, &flags)
        .mounting([NODE, "/etc/origin/kubelet-plugins:rslave", "/var/lib/origin:rslave"])
        .mounting(["/run", "/dev", "/sys", "/sys/fs/cgroup", "/var/log"])
        .mounting(["/var/lib/docker", "/var/lib/cni", "/var/lib/dockershim", "/var/lib/kubelet"])
        .mounting(["/etc/machine-id:ro", "/etc/pki:ro", "/lib/modules:ro"])
        .mounting(network.iter().copied())
        .mounting(cloud::folder(cluster, User::Kubelet))
}

fn switch(host: &Host, all: Resources) -> Resources {
    let Some(images) = &host.config.containers else {
        return all.with(Service::running(SWITCH).disruptive());
    };
    let database = "/etc/origin/openvswitch";
    let flags = ["--privileged", "--pid=host", &format!("--volume={database}:/etc/openvswitch")];
    let unit = Unit::new(SWITCH, "Open vSwitch", "/etc/sysconfig/openvswitch", [])
        .in_container(&images.switch, &flags)
        .mounting(["/run", "/sys:ro", "/lib/modules:ro"]);
    all.with(Directory::new(database, 0o755)).with(unit.file()).with(unit.service())
}
