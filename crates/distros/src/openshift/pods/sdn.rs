//! OpenShift SDN: Open vSwitch on each node, and the pod that programs it, which is also the
//! node's service proxy and DNS.

use cluster::{Cluster, ports};
use manifests::{
    formats, objects, pod,
    pod::{
        Access::{Read, Write},
        HostPaths,
    },
    rbac,
    rbac::Rbac,
};
use resources::{Result, api::Object, system::File};
use serde_json::{Value, json};

use super::{NODE, node_groups, proxy};
use crate::{Context, Services};

const NAMESPACE: &str = "openshift-sdn";
const ACCOUNT: &str = "sdn";
const CNI_CONFIG: &str = "/etc/cni/net.d/80-openshift-network.conf";

pub(super) fn services(context: &Context) -> Result<Services> {
    let cluster = context.cluster;
    let account = || rbac::account(NAMESPACE, ACCOUNT);
    let kubeconfig = objects::pod_kubeconfig(&cluster.api_url())?;
    let mut objects = vec![
        objects::project(NAMESPACE, ""),
        objects::service_account(NAMESPACE, ACCOUNT),
        Rbac::V1.binding(NAMESPACE, "sdn-privileged", node_groups::PRIVILEGED, account()),
        objects::config_map(NAMESPACE, "sdn", json!({ "kubeconfig": kubeconfig })),
    ];
    let roles = [
        ("sdn-cluster-reader", "cluster-reader"),
        ("sdn-reader", "system:sdn-reader"),
        ("sdn-node-proxier", "system:node-proxier"),
    ];
    objects.extend(roles.map(|(name, role)| Rbac::V1.cluster_binding(name, role, account())));
    // A new MTU takes effect only on a new bridge, so a change replaces the ovs and sdn pods.
    let mtus = node_groups::distinct(context, &["networkConfig"]);
    let settings = format!("{kubeconfig}{mtus}{}", node_groups::distinct(context, proxy::FIELDS));
    Ok(Services {
        objects,
        switch: Some(daemon_set(context, "ovs", ovs(cluster), &mtus)),
        proxy: daemon_set(context, "sdn", sdn(cluster), &settings),
        dns: None,
    })
}

/// After a boot, the old CNI configuration would have the kubelet start pods before the SDN runs,
/// and the old database would list ports that are gone.
pub(super) fn cleared_at_boot() -> File {
    let stale = [CNI_CONFIG, "/etc/origin/openvswitch/conf.db"];
    let lines = stale.map(|path| format!("r! {path}"));
    File::new("/etc/tmpfiles.d/cleanup-cni.conf", formats::lines(lines))
}

fn ovs(cluster: &Cluster) -> Value {
    let status = ["/usr/share/openvswitch/scripts/ovs-ctl", "status"];
    let ready = json!({ "exec": { "command": status }, "periodSeconds": 5 });
    let container = container(cluster, "openvswitch", include_str!("../assets/ovs.sh"), ready, 300);
    let paths = HostPaths(&[("/lib/modules", Read), ("/var/run/openvswitch", Write)]);
    let mut spec = pod::on_host_network(container, &paths);
    pod::mount_folder(&mut spec, "/etc/origin/openvswitch", "/etc/openvswitch");
    spec
}

fn sdn(cluster: &Cluster) -> Value {
    // The proxy starts once the SDN has told the kubelet that it is ready.
    let ready = json!({ "httpGet": { "port": ports::PROXY_HEALTH, "path": "/healthz" }, "periodSeconds": 2 });
    let script = super::for_edition(cluster, include_str!("../assets/sdn.sh"));
    let mut container = container(cluster, "sdn", &script, ready, 200);
    container["env"] = json!([pod::field("OPENSHIFT_SDN_POD", "metadata.name")]);
    container["lifecycle"] =
        json!({ "preStop": { "exec": { "command": ["rm", "-f", CNI_CONFIG] } } });
    let paths = HostPaths(&[
        (NODE, Read),
        ("/etc/sysconfig", Read),
        ("/lib/modules", Read),
        // Holds the sockets of the SDN, the kubelet, Open vSwitch and D-Bus, and iptables' lock.
        ("/var/run", Write),
        ("/etc/cni/net.d", Write),
        ("/var/lib/cni/networks/openshift-sdn", Write),
    ]);
    let mut spec = pod::on_host_network(container, &paths);
    pod::mount_folder(&mut spec, "/opt/cni/bin", "/host/opt/cni/bin");
    pod::mount_config(&mut spec, "sdn", "/etc/sdn");
    spec
}

fn container(cluster: &Cluster, name: &str, script: &str, ready: Value, mebibytes: u32) -> Value {
    json!({
        "name": name,
        "image": cluster.config.software.image("node"),
        "command": ["/bin/bash", "-c", script],
        "securityContext": { "privileged": true, "runAsUser": 0 },
        "resources": { "requests": { "cpu": "100m", "memory": format!("{mebibytes}Mi") } },
        "readinessProbe": ready,
    })
}

/// Uses `OnDelete`, since a new ovs pod restarts all its node's pods. The installer rolls them.
fn daemon_set(context: &Context, name: &str, mut spec: Value, settings: &str) -> Object {
    // The SDN finds a pod's network namespace, and ovs-ctl its daemons, by the host's process ids.
    spec["hostPID"] = true.into();
    let inputs = format!("{spec}{settings}");
    let mut set = pod::daemon_set(context.cluster, NAMESPACE, name, spec, &inputs);
    set["spec"]["updateStrategy"] = json!({ "type": "OnDelete" });
    let spec = &mut set["spec"]["template"]["spec"];
    spec["serviceAccountName"] = ACCOUNT.into();
    spec["terminationGracePeriodSeconds"] = 10.into();
    Object::new(set).superseding_if(context.adopted.is_some())
}
