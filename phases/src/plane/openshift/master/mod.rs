//! A master's static pods, the files that they read, and the commands that operators know.

mod config;
mod login;
mod scheduler;
mod settings;
#[cfg(test)]
mod tests;

use cluster::{Cluster, Host, MasterSettings};
pub(super) use config::networks;
use engine::Step;
use resources::{
    Result,
    system::{Directory, Document, File, Holds, Provided, Runtime, StaticPod},
    yaml,
};
use serde_json::{Value, json};

use super::{CONTROLLERS_PORT, LAYOUT, MASTER, MASTER_CONFIG, PODS, keys};
use crate::{
    Install, formats, masters,
    plane::{Component, common::root_kubeconfig},
    pod::{self, Access, HostPaths},
    trust::pair_paths,
};

const ENVIRONMENT: &str = "/etc/origin/master/master.env";
const SCHEDULER_POLICY: &str = "/etc/origin/master/scheduler.json";
const RECYCLER: &str = "/etc/origin/master/recycler_pod.yaml";

pub(super) fn files(cluster: &Cluster, host: &Host, step: Step) -> Result<Step> {
    let settings = &cluster.config.api.master;
    let level =
        ("DEBUG_LOGLEVEL", settings.log_level.unwrap_or(cluster.config.log_level).to_string());
    let environment =
        formats::environment([level].into_iter().chain(cluster.proxy_environment(host)));
    let supplied = settings.files.supplied.iter();
    Ok(step
        .with_all(
            settings
                .files
                .expected()
                .map(|path| Provided::new(path, "the inventory's master settings")),
        )
        .with_all(supplied.map(|(path, text)| File::opaque(path.as_str(), &text.0).mode(0o600)))
        .with_all(login::files(settings)?)
        .with_all(audit_folder(settings).map(|folder| Directory::new(folder, 0o700)))
        .with(File::new(ENVIRONMENT, environment).mode(0o600))
        .with(File::new(SCHEDULER_POLICY, formats::json(&scheduler::policy(settings))))
        .with(File::new(RECYCLER, yaml::write(&config::recycler(cluster))?))
        .with(Document::new(MASTER_CONFIG, config::document(cluster, host))))
}

fn audit_folder(settings: &MasterSettings) -> Option<&'static str> {
    settings.audit.as_ref()?.mount()
}

pub(super) fn components(cluster: &Cluster, host: &Host) -> Result<Vec<Component>> {
    let settings = &cluster.config.api.master;
    let in_master = |name: &str| format!("{MASTER}/{name}");
    let pairs = |stems: &[&str]| {
        stems.iter().flat_map(|stem| pair_paths(&in_master(stem))).collect::<Vec<_>>()
    };
    let shared = [
        MASTER_CONFIG.into(),
        ENVIRONMENT.into(),
        in_master("ca-bundle.crt"),
        in_master("openshift-master.kubeconfig"),
    ];

    let mut api_inputs = pairs(&[
        "master.server",
        "master.etcd-client",
        "master.kubelet-client",
        "master.proxy-client",
        "aggregator-front-proxy",
    ]);
    api_inputs.extend([
        in_master("master.etcd-ca.crt"),
        login::session_secrets(settings).into(),
        keys::ACCOUNT_PUBLIC_KEY.into(),
    ]);
    api_inputs.extend(
        cluster.config.api.named_certificates.iter().flat_map(|named| LAYOUT.named_paths(named)),
    );
    let mut controller_inputs = pairs(&["ca", "service-signer", "master.server"]);
    controller_inputs.extend([keys::ACCOUNT_KEY, SCHEDULER_POLICY, RECYCLER].map(str::to_owned));

    let listen = format!("--listen=https://0.0.0.0:{CONTROLLERS_PORT}");
    let servers = [
        (
            masters::API,
            "apiserver.yaml",
            cluster.config.api.port,
            "",
            api_inputs,
            "the API to be healthy",
        ),
        (
            masters::CONTROLLERS,
            "controller.yaml",
            CONTROLLERS_PORT,
            &listen,
            controller_inputs,
            "the controllers to be healthy",
        ),
    ];
    let paths = [
        (MASTER, Access::Write),
        ("/var/lib/origin", Access::Write),
        ("/etc/pki", Access::Read),
        ("/usr/libexec/kubernetes/kubelet-plugins", Access::Write),
    ];
    let mut components = Vec::new();
    for (step, file, port, flags, inputs, goal) in servers {
        let start = format!(
            "openshift start master {} --config={MASTER_CONFIG} --loglevel=${{DEBUG_LOGLEVEL:-2}} {flags}",
            step.name
        );
        let health = json!({ "scheme": "HTTPS", "port": port, "path": "/healthz" });
        let container = json!({
            "image": cluster.config.software.image("control-plane"),
            "command": ["/bin/bash", "-c", format!("set -a; . {ENVIRONMENT}; exec {}", start.trim_end())],
            // Being in the manifest, it replaces a pod whose copy of resolv.conf names another.
            "env": [{ "name": "NAMESERVER", "value": host.ip }],
            "livenessProbe": { "httpGet": health, "initialDelaySeconds": 120, "timeoutSeconds": 10, "failureThreshold": 6 },
            "readinessProbe": { "httpGet": health, "periodSeconds": 5, "timeoutSeconds": 10 },
        });
        let audit = audit_folder(settings).filter(|_| step == masters::API);
        let paths: Vec<_> =
            paths.into_iter().chain(audit.map(|folder| (folder, Access::Write))).collect();
        let pod = static_pod(host, step.name, file, container, &HostPaths(&paths))?
            .restart_on(settings.files.all())
            .restart_on(shared.clone())
            .restart_on(inputs);
        let url = format!("https://{}:{port}/healthz", host.ip);
        let healthy = Holds::answers(goal, &url, &["--cacert", &in_master("ca.crt")], "^ok$")
            .served_by(pod.process());
        components.push(Component { step, pod, healthy });
    }
    Ok(components)
}

/// The names and labels are those by which `master-logs` and openshift-ansible find a component.
pub(super) fn static_pod(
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
    StaticPod::new(Runtime::Docker, &host.node_name, &format!("{PODS}/{file}"), &manifest)
}

pub(super) fn tools(install: &Install, step: Step) -> Result<Step> {
    let commands = ["restart", "logs", "exec"].map(|verb| {
        File::new(format!("/usr/local/bin/master-{verb}"), include_str!("../assets/master-tool.sh"))
            .mode(0o500)
    });
    // `oc adm ca` counts in these. Our own serial numbers are random, and far larger.
    let serials = ["ca", "frontproxy-ca"]
        .map(|ca| File::new(format!("{MASTER}/{ca}.serial.txt"), "01\n").seed());
    Ok(step
        .with_all(commands)
        .with_all(serials)
        .with(Directory::new("/root/.kube", 0o700))
        .with(root_kubeconfig(install)?))
}
