//! The kubelet: on a node, or alone on an etcd host, where it only runs the member's pod.

use cluster::{Cluster, Deployment, Host, PemFile, Purpose};
use engine::Resources;
use manifests::formats;
use resources::{
    Result,
    api::{BootstrapToken, items},
    system::{Directory, File, Service},
    yaml,
};
use serde_json::{Value, json};
use trust::Ca;

use super::{BOOTSTRAPPERS, CONTROL_PLANE, LAYOUT, MANIFESTS, coredns, hardening, kept, runtime};
use crate::{
    Context,
    common::{edit, is_seeded, use_kubelet_seeds},
};

pub(super) const CONFIG: &str = LAYOUT.kubelet_config;
pub(super) const KUBECONFIG: &str = LAYOUT.kubelet_kubeconfig;
pub(super) const BOOTSTRAP_KUBECONFIG: &str = "/etc/kubernetes/bootstrap-kubelet.conf";
/// Named to sort after, and so override, the drop-in from kubeadm's package.
const DROP_IN: &str = "/etc/systemd/system/kubelet.service.d/20-install.conf";

pub(super) fn bootstrap(context: &Context, host: &Host) -> Resources {
    let bootstrap_token = BootstrapToken {
        node: host.node_name.clone(),
        group: BOOTSTRAPPERS,
        certificate: LAYOUT.kubelet_pem(Purpose::Client, PemFile::Current),
        path: BOOTSTRAP_KUBECONFIG,
        server: context.cluster.api_url(),
        authority: context.trust.authority(Ca::Cluster).to_owned(),
        kubelet_unit: Deployment::Kubernetes.node_package(),
    };
    Resources::default().with_all((!is_seeded(host)).then_some(bootstrap_token))
}

pub(super) fn describe(context: &Context, host: &Host) -> Result<Resources> {
    let unit = runtime(host).unit();
    let mut config = config(context.cluster, host);
    if hardening::hardens_pods(context.cluster) {
        config["seccompDefault"] = true.into();
    }
    let found = context.live.on(host).found.as_ref();
    if let Some(found) = found {
        config = kept::kubelet_config(found, config);
    }
    let mut flags =
        vec![format!("--config={CONFIG}"), format!("--hostname-override={}", host.node_name)];
    // An adopted kubelet that chose its address goes on doing so, since tunnels end there.
    if found.is_none() || host.config.ip.is_some() {
        flags.push(format!("--node-ip={}", formats::with_commas(host.ips())));
    }
    flags.push(format!("--v={}", context.cluster.config.log_level));
    let mut inputs = vec![CONFIG, DROP_IN];
    if let Some(node) = &host.config.node {
        flags.extend([
            format!("--kubeconfig={KUBECONFIG}"),
            format!("--bootstrap-kubeconfig={BOOTSTRAP_KUBECONFIG}"),
        ]);
        let is_external = context.cluster.config.has_cloud_controller;
        flags.extend(is_external.then(|| "--cloud-provider=external".to_owned()));
        inputs.push(LAYOUT.node_ca);
        edit(&mut config, &node.group.edits);
        // As in OpenShift, edits under `kubeletArguments` become command-line flags.
        let own = config.as_object_mut().and_then(|it| it.shift_remove("kubeletArguments"));
        for (flag, values) in own.as_ref().and_then(Value::as_object).into_iter().flatten() {
            let values =
                if values.is_array() { items(values) } else { std::slice::from_ref(values) };
            let text = |it: &Value| it.as_str().map_or_else(|| it.to_string(), str::to_owned);
            flags.extend(values.iter().map(|value| format!("--{flag}={}", text(value))));
        }
    }
    let kept = found.into_iter().flat_map(kept::kubelet_flags);
    let mut program =
        formats::unit_command(["/usr/bin/kubelet".to_owned()].into_iter().chain(kept));
    // kubeadm's drop-in gives it a value, from the operator's files.
    program.extend(found.map(|_| " $KUBELET_EXTRA_ARGS"));
    let drop_in = formats::lines([
        "[Unit]".to_owned(),
        format!("Wants={unit}.service"),
        format!("After={unit}.service"),
        "[Service]".to_owned(),
        "RestartSec=3".to_owned(),
        "ExecStart=".to_owned(),
        format!("ExecStart={program} \\\n    {}", formats::unit_command(flags)),
    ]);
    // By it, a later run tells our file from kubeadm's.
    let header = found.map_or("", |_| resources::system::HEADER);
    let all = Resources::default()
        .with(Directory::new(MANIFESTS, 0o755))
        .with(File::new(CONFIG, format!("{header}{}", yaml::write(&config)?)).mode(0o600))
        .with(File::new(DROP_IN, drop_in).mode(0o600))
        .with(hardening::private_kubelet_unit());
    let service = Service::running(Deployment::Kubernetes.node_package())
        .restart_on(inputs)
        .restart_on(context.trust.renewed_for_kubelet(host))
        .disruptive();
    Ok(use_kubelet_seeds(context, host, all)?.with(service))
}

fn config(cluster: &Cluster, host: &Host) -> Value {
    let facts = &host.survey.facts;
    let mut config = json!({
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "containerRuntimeEndpoint": runtime(host).socket(),
        "cgroupDriver": "systemd",
        "failCgroupV1": false,
        // Pods get no swap either way, so the host may keep its own.
        "failSwapOn": false,
        "staticPodPath": MANIFESTS,
        "fileCheckFrequency": "5s",
    });
    if host.roles.node {
        config["authentication"] = json!({ "anonymous": { "enabled": false }, "x509": { "clientCAFile": LAYOUT.node_ca } });
        config["authorization"] = json!({ "mode": "Webhook" });
        config["clusterDomain"] = cluster.config.network.domain.as_str().into();
        config["clusterDNS"] = json!([coredns::address(cluster)]);
        config["rotateCertificates"] = true.into();
        config["serverTLSBootstrap"] = true.into();
    } else {
        config["enableServer"] = false.into();
        config["authentication"] = json!({ "webhook": { "enabled": false } });
        config["authorization"] = json!({ "mode": "AlwaysAllow" });
    }
    // A pod cannot reach a resolver on the host's loopback.
    if let Some(path) = &facts.upstream_resolvers {
        config["resolvConf"] = path.as_str().into();
    }
    config
}

/// A master takes ordinary pods only if it is a compute node, is set schedulable, or there is
/// nowhere else for them. An adopted one has the taints that its operator left it.
pub(super) fn taint(cluster: &Cluster, host: &Host) -> Option<Value> {
    let node =
        host.config.node.as_ref().filter(|_| host.roles.master && !host.survey.is_inherited())?;
    let has_workers =
        cluster.config.hosts.iter().any(|other| other.roles.node && !other.roles.master);
    let takes_pods = node.schedulable == Some(true)
        || node.group.labels.contains_key("node-role.kubernetes.io/compute");
    (has_workers && !takes_pods).then(|| json!({ "key": CONTROL_PLANE, "effect": "NoSchedule" }))
}
