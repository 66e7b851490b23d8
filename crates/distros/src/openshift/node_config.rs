//! What every release's `node-config.yaml` holds.

use cluster::{Cluster, Layout, NodeGroup, Selector, ports};
use engine::Resources;
use host::sh;
use resources::{
    Action, Name,
    system::{Command, Directory, Link, Task},
};
use serde_json::{Value, json};

use super::{DATA, cloud};
use crate::{CNI_PLUGINS, Context, common};

/// The upstream name servers, kept by `install-dns`.
const RESOLV_CONF: &str = "/etc/origin/node/resolv.conf";

/// `flags` are the kubelet's. Keep the fields' order: any change to the file restarts the kubelet.
pub(super) fn base(cluster: &Cluster, layout: &Layout, kubeconfig: &str, flags: Value) -> Value {
    let network = &cluster.config.network;
    let protobuf = "application/vnd.kubernetes.protobuf";
    // Required, though only the SDN reads it.
    let mtu = if network.sdn.is_some() { cluster.sdn_mtu() } else { 1450 };
    let mut config = json!({
        "apiVersion": "v1",
        "kind": "NodeConfig",
        "authConfig": {
            "authenticationCacheSize": 1000,
            "authenticationCacheTTL": "5m",
            "authorizationCacheSize": 1000,
            "authorizationCacheTTL": "5m",
        },
        "dnsBindAddress": "127.0.0.1:53",
        "dnsDomain": "cluster.local",
        // 0.0.0.0 stands for the node's own address.
        "dnsIP": "0.0.0.0",
        "dnsRecursiveResolvConf": RESOLV_CONF,
        "enableUnidling": true,
        "imageConfig": { "format": cluster.config.software.image_format(), "latest": false },
        "iptablesSyncPeriod": "30s",
        "kubeletArguments": cloud::with_flags(cluster, cloud::User::Kubelet, flags),
        "masterClientConnectionOverrides": {
            "acceptContentTypes": format!("{protobuf},application/json"),
            "contentType": protobuf,
            "burst": 40,
            "qps": 20,
        },
        "masterKubeConfig": kubeconfig,
        "networkConfig": { "mtu": mtu, "networkPluginName": network.plugin_name() },
        "proxyArguments": { "cluster-cidr": [network.pods] },
        "servingInfo": { "bindAddress": format!("0.0.0.0:{}", ports::KUBELET), "bindNetwork": "tcp4", "clientCA": layout.node_ca },
        "volumeDirectory": format!("{DATA}/openshift.local.volumes"),
    });
    if network.mode.has_bridge() {
        config["kubeletArguments"]["cni-bin-dir"] = json!([CNI_PLUGINS]);
    }
    config
}

/// The value of `node-labels`.
pub(super) fn labels(group: &NodeGroup) -> Value {
    json!([Selector(group.labels.clone()).to_string()])
}

/// Applies the group's edits, and passes all its labels to the kubelet. After a reboot the kubelet
/// uses those labels until it has read its Node, and kills pods whose node selector does not match.
pub(super) fn edit(config: &mut Value, group: &NodeGroup) {
    common::edit(config, &group.edits);
    if !group.labels.is_empty() {
        let path = ["kubeletArguments", "node-labels"].map(str::to_owned);
        common::edit(config, &[(path.into(), labels(group))]);
    }
}

/// Fills in settings that we do not set from the adopted configuration of `whom`, a group or node.
pub(super) fn inherit(context: &Context, whom: &str, config: &mut Value) {
    let Some(found) = context.adopted.as_ref().and_then(|it| it.node_configs.get(whom)) else {
        return;
    };
    fill(config, found);
    // The adopted values win here, since running pods depend on the volume directory and the MTU.
    for pointer in ["/volumeDirectory", "/networkConfig/mtu"] {
        if let Some((ours, theirs)) = config.pointer_mut(pointer).zip(found.pointer(pointer)) {
            *ours = theirs.clone();
        }
    }
}

fn fill(ours: &mut Value, theirs: &Value) {
    let (Value::Object(ours), Value::Object(theirs)) = (ours, theirs) else { return };
    for (name, value) in theirs {
        fill(ours.entry(name).or_insert_with(|| value.clone()), value);
    }
}

/// Creates the node's data directory, and has Docker and the system trust the cluster's CA.
pub(super) fn prepare(layout: &Layout, all: Resources) -> Resources {
    let folders = [
        format!("/etc/docker/certs.d/{}", cluster::Registry::address()),
        "/etc/pki/ca-trust/source/anchors".to_owned(),
    ];
    let links =
        folders.map(|folder| Link::new(format!("{folder}/node-client-ca.crt"), layout.node_ca));
    // The bundle holds the certificate as the same lines of base64.
    let is_trusted = sh!(
        r#"awk '{{ sub(/\r/, "") }} FILENAME == ARGV[1] {{ held[$0]; next }} NF && !($0 in held) {{ exit 1 }}' {} {}"#,
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        layout.node_ca
    );
    let trust = Command::new(
        "the system trusts the cluster's CA",
        is_trusted,
        sh!("update-ca-trust extract"),
    );
    all.with(Directory::new(DATA, 0o755)).with_all(links).with(trust)
}

pub(super) fn distrust() -> Task {
    let name = Name::new("certificates", "that the system trusts");
    Task::always(name, Action::Update, "without the old CA", sh!("update-ca-trust extract"))
}
