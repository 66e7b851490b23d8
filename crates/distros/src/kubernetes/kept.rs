//! What stays of the settings that a host had from kubeadm: all but those of its keys and
//! addresses, and those that the inventory gives.

use std::path::Path;

use cluster::{Cluster, variables::Settings};
use live::{
    Live,
    kubeadm::{Flags, Found, Pod},
};
use resources::api::{items, text};
use serde_json::{Value, json};

use super::{CONFIG, PKI};

/// Flags for which we have only a default.
const DEFAULTS: [&str; 15] = [
    "allow-privileged",
    "audit-log-maxage",
    "audit-log-maxbackup",
    "audit-log-maxsize",
    "audit-log-path",
    "authorization-mode",
    "bind-address",
    "cluster-signing-duration",
    "controllers",
    "enable-admission-plugins",
    "kubelet-preferred-address-types",
    "profiling",
    "requestheader-allowed-names",
    "shutdown-delay-duration",
    "shutdown-send-retry-after",
];

pub(super) fn server_flags(cluster: &Cluster, found: Pod, mut ours: Flags) -> Flags {
    let theirs = found.flags();
    let has_own_policy = cluster.config.api.audit_policy.is_none();
    ours.retain(|flag, _| {
        flag != "authorization-mode" || !theirs.contains_key("authorization-config")
    });
    if let Some(size) = ours.get_mut(IPV6_SIZE) {
        *size = theirs.get(IPV6_SIZE).cloned().unwrap_or(vec!["64".into()]);
    }
    for (flag, values) in theirs {
        let is_default =
            DEFAULTS.contains(&&*flag) || (flag == "audit-policy-file" && has_own_policy);
        // Ours may be the same size under another of its names, and the two exclude each other.
        if is_default || !(flag.starts_with(SIZE) || ours.contains_key(&flag)) {
            ours.insert(flag, values);
        }
    }
    ours
}

const SIZE: &str = "node-cidr-mask-size";
const IPV6_SIZE: &str = "node-cidr-mask-size-ipv6";

/// Whether the controllers give each node a range. Where the network has done that itself so far,
/// they must not begin to, even on a new master.
pub(super) fn gives_ranges(cluster: &Cluster, live: &Live) -> bool {
    let of_master = |master| {
        let installed = live.on(master);
        let found = installed.found.as_ref().and_then(|it| it.pod("kube-controller-manager"));
        let as_found =
            found.map(|it| it.flags().get("allocate-node-cidrs").is_some_and(|it| it == &["true"]));
        let is_set_up = !installed.controller_images.is_empty();
        as_found.or(is_set_up.then_some(installed.networks.host_bits.is_some()))
    };
    !cluster.config.is_from_kubeadm || cluster.masters().find_map(of_master).unwrap_or(true)
}

pub(super) fn is_about_ranges(flag: &str) -> bool {
    ["allocate-node-cidrs", "cluster-cidr"].contains(&flag) || flag.starts_with(SIZE)
}

/// Gives our pod's `spec` the mounts, variables, resources and resolvers of the one that was found.
pub(super) fn surroundings(found: Pod, spec: &mut Value) {
    let mut add = |list: &str, item: &Value, key: &str| {
        if let Some(Value::Array(items)) = spec.pointer_mut(list)
            && items.iter().all(|it| it[key] != item[key])
        {
            items.push(item.clone());
        }
    };
    // Our pods read all that they need of that folder, and write nothing there.
    let is_seen = |mount: &Value| {
        let place = Path::new(text(mount, "/mountPath"));
        (place.starts_with(CONFIG) && mount["readOnly"] == true)
            || place == Path::new(PKI).join("etcd")
            || place == Path::new(resources::etcd::DATA_DIR)
    };
    for (mount, volume) in found.mounts().filter(|(mount, _)| !is_seen(mount)) {
        add("/volumes", volume, "name");
        add("/containers/0/volumeMounts", mount, "mountPath");
    }
    items(&found.container()["env"]).iter().for_each(|it| add("/containers/0/env", it, "name"));
    if let Some(resources) = found.container().get("resources") {
        spec["containers"][0]["resources"] = resources.clone();
    }
    for field in ["hostAliases", "dnsPolicy", "dnsConfig"] {
        found.0.get(field).into_iter().for_each(|it| spec[field] = it.clone());
    }
}

/// Running pods depend on these, so they stay even where we have a value.
const OF_PODS: [&str; 3] = ["cgroupDriver", "clusterDNS", "resolvConf"];

pub(super) fn kubelet_config(found: &Found, mut ours: Value) -> Value {
    if let Some(fields) = ours.as_object_mut() {
        fields.retain(|name, _| {
            !OF_PODS.contains(&name.as_str()) || found.kubelet.get(name).is_none()
        });
    }
    Settings::from(ours).over(found.kubelet.clone())
}

/// kubeadm's flags for the kubelet. Ours follow them, and so outrank them.
pub(super) fn kubelet_flags(found: &Found) -> impl Iterator<Item = String> {
    // It has had no effect since 1.27, and 1.35 refuses it.
    let flags = found.kubelet_flags.iter().filter(|(name, _)| *name != "pod-infra-container-image");
    flags.flat_map(|(name, values)| values.iter().map(move |value| format!("--{name}={value}")))
}

/// Where containerd keeps its data and how it runs containers, as version 2 of its file has that.
pub(super) fn containerd(found: &Found) -> Settings {
    let plugins = &found.containerd["plugins"];
    let of_version_2 = &plugins["io.containerd.grpc.v1.cri"];
    let runtime = Some(&plugins["io.containerd.cri.v1.runtime"]).filter(|it| it.is_object());
    let runtime = runtime.unwrap_or(of_version_2);
    let mut cri = json!({ "containerd": runtime["containerd"], "cni": runtime["cni"] });
    // Running containers have the cgroup driver that it had, even by default.
    let systemd = cri["containerd"]["runtimes"]["runc"]["options"]["SystemdCgroup"] == true;
    let snapshotter = plugins["io.containerd.cri.v1.images"].get("snapshotter").cloned();
    let set = |path: &str, value| (path.split('.').map(str::to_owned).collect(), value);
    let driver = set("containerd.runtimes.runc.options.SystemdCgroup", systemd.into());
    let snapshotter = snapshotter.map(|it| set("containerd.snapshotter", it));
    crate::common::edit(&mut cri, &Vec::from_iter([driver].into_iter().chain(snapshotter)));
    let kept = json!({
        "root": found.containerd["root"],
        "imports": found.containerd["imports"],
        "state": found.containerd["state"],
        "plugins": { "io.containerd.grpc.v1.cri": cri },
    });
    manifests::formats::without_nulls(kept).into()
}
