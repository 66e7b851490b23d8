//! A master's static pods, and the `master-restart`, `master-logs` and `master-exec` commands.

use cluster::{Cluster, Host};
use engine::Resources;
use manifests::{
    formats, pod,
    pod::{Access, HostPaths},
};
use resources::{
    Result,
    system::{File, Runtime, StaticPod},
};
use serde_json::{Value, json};

use super::MANIFESTS;
use crate::{
    Role, Server,
    openshift::{
        DATA, MASTER, MASTER_CONFIG, cloud, cloud::User, image, master, master::MasterServer,
        runtime,
    },
};

const ENVIRONMENT: &str = "/etc/origin/master/master.env";

pub fn image(cluster: &Cluster) -> String {
    cluster.config.software.image("control-plane")
}

pub fn files(cluster: &Cluster, host: &Host) -> Resources {
    let level = ("DEBUG_LOGLEVEL", master::log_level(cluster).to_string());
    let environment = [level].into_iter().chain(cluster.proxy_environment(host));
    let environment =
        formats::environment(environment.chain(cloud::environment(cluster, User::Master)));
    let can_ask = runtime::of(host) == Runtime::Docker;
    Resources::default()
        .with_all(can_ask.then(|| image::of_release(cluster, &image(cluster), false)))
        .with(File::new(ENVIRONMENT, environment).of_variables().mode(0o600))
}

/// What the server's pod sees of the host.
pub fn folders(server: &MasterServer) -> Vec<(&'static str, Access)> {
    let mut all = vec![
        (MASTER, Access::Write),
        (DATA, Access::Write),
        ("/etc/pki", Access::Read),
        ("/usr/libexec/kubernetes/kubelet-plugins", Access::Write),
    ];
    all.extend(server.audit_folder.map(|folder| (folder, Access::Write)));
    all
}

pub fn server(cluster: &Cluster, host: &Host, server: MasterServer) -> Result<Server> {
    let (role, name) = (server.role, <&str>::from(server.role));
    let start = format!(
        "openshift start master {} --config={MASTER_CONFIG} --loglevel=${{DEBUG_LOGLEVEL:-2}} {}",
        name,
        server.flag.as_deref().unwrap_or_default()
    );
    let health = json!({ "scheme": "HTTPS", "port": server.port, "path": "/healthz" });
    let container = json!({
        "image": image(cluster),
        "command": ["/bin/bash", "-c", format!("set -a; . {ENVIRONMENT}; exec {}", start.trim_end())],
        // Pods keep their first resolv.conf. This replaces the pod when the name server changes.
        "env": [{ "name": "NAMESERVER", "value": host.ip }],
        "livenessProbe": { "httpGet": health, "initialDelaySeconds": 120, "timeoutSeconds": 10, "failureThreshold": 6 },
        "readinessProbe": { "httpGet": health, "periodSeconds": 5, "timeoutSeconds": 10 },
    });
    let mut paths = folders(&server);
    paths.extend(cloud::folder(cluster, User::Master).map(|it| (it, Access::Read)));
    let file = if role == Role::Api { "apiserver.yaml" } else { "controller.yaml" };
    let pod = static_pod(cluster, host, name, file, container, &HostPaths(&paths))?
        .restart_on([ENVIRONMENT])
        .restart_on(&server.inputs);
    let healthy = server.healthy(host).served_by(pod.process());
    Ok(Server { role, process: pod.process(), resources: Resources::default().with(pod), healthy })
}

/// The names and labels are those by which `master-logs` and openshift-ansible find a component.
pub fn static_pod(
    cluster: &Cluster,
    host: &Host,
    component: &str,
    file: &str,
    mut container: Value,
    paths: &HostPaths,
) -> Result<StaticPod> {
    container["name"] = component.into();
    // SELinux would keep an unprivileged container from the host's files.
    container["securityContext"] = json!({ "privileged": true });
    let manifest = json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "name": format!("master-{component}"),
            "namespace": "kube-system",
            "labels": { "openshift.io/control-plane": "true", "openshift.io/component": component },
            "annotations": { "scheduler.alpha.kubernetes.io/critical-pod": "" },
        },
        "spec": pod::on_host_network(container, paths),
    });
    let kubelet = cluster.config.release.deployment.node_package();
    let path = format!("{MANIFESTS}/{file}");
    StaticPod::new(runtime::of(host), kubelet, &host.node_name, &path, &manifest)
}

pub fn commands() -> [File; 3] {
    ["restart", "logs", "exec"].map(|verb| {
        File::new(format!("/usr/local/bin/master-{verb}"), include_str!("../assets/master-tool.sh"))
            .mode(0o500)
    })
}
