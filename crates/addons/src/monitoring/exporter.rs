//! node-exporter, on every node's own network. It speaks TLS, and only to those with its password.

use cluster::{Cluster, Hosted};
use distros::Context;
use engine::{Step, StepName};
use manifests::{objects, pod};
use resources::{
    Result,
    api::{Object, Workload},
    yaml,
};
use serde_json::json;
use trust::{Ca, Served};

use super::{Monitoring, health};
use crate::{HOSTED, app, base::NODE_READY, on_api, shared::switch::Optional as _};

pub(super) const NAME: &str = "install-node-exporter";
/// Not the usual 9100, which an exporter of the operator's may have.
pub(super) const PORT: u16 = 9110;
pub(super) const USER: &str = "prometheus";
const FILES: &str = "/etc/exporter";

pub(super) fn password(context: &Context) -> String {
    context.trust.derive("reading node-exporter")
}

pub(super) fn certificate(cluster: &Cluster) -> Served {
    let stem = format!("{}/node-exporter", cluster.layout().keys);
    Served::new(stem, Ca::Cluster, NAME, &[NAME.to_owned()], cluster.config.lifetimes.master)
}

pub(super) fn step(context: &Context, monitoring: &Monitoring) -> Result<Step> {
    let mount = |name, path| json!({ "name": name, "mountPath": path, "readOnly": true });
    let mut root = mount("root", "/host");
    root["mountPropagation"] = "HostToContainer".into();
    let container = json!({
        "name": "node-exporter",
        "image": monitoring.exporter_image,
        "args": [
            format!("--web.listen-address=$(NODE_IP):{PORT}"),
            format!("--web.config.file={FILES}/web.yml"),
            "--path.rootfs=/host",
            "--collector.textfile.directory=/health",
            "--collector.filesystem.mount-points-exclude=^/(dev|proc|run|sys|var/lib/(kubelet|containers|kubernetes)/.+)($|/)",
        ],
        "env": [pod::field("NODE_IP", "status.hostIP")],
        "securityContext": app::confined(),
        "readinessProbe": { "tcpSocket": { "port": PORT }, "periodSeconds": 5 },
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "resources": { "requests": { "cpu": "10m", "memory": "30Mi" } },
        "volumeMounts": [root, mount("health", "/health"), mount("files", FILES)],
    });
    let spec = json!({
        "hostNetwork": true,
        "hostPID": true,
        "automountServiceAccountToken": false,
        // Under the default type, SELinux would deny it the host's files.
        "securityContext": { "seLinuxOptions": { "type": "spc_t" } },
        "containers": [container],
        "volumes": [
            { "name": "root", "hostPath": { "path": "/" } },
            { "name": "health", "hostPath": { "path": health::folder(), "type": "DirectoryOrCreate" } },
            { "name": "files", "secret": { "secretName": NAME } },
        ],
    });
    let web = yaml::write(&json!({
        "tls_server_config": { "cert_file": "tls.crt", "key_file": "tls.key" },
        "basic_auth_users": { USER: app::password_hash(&password(context))? },
    }))?;
    let (chain, key) = app::certificate(context, None, &certificate(context.cluster))?;
    let mut pods = pod::daemon_set(context.cluster, Hosted::SYSTEM, NAME, spec, "");
    // Keyed, since what it sums up is secret.
    pods["spec"]["template"]["metadata"]["annotations"][pod::CHECKSUM] =
        context.trust.derive(&format!("inputs {web}{chain}")).into();
    pods["metadata"]["labels"][app::COMPONENT] = Monitoring::COMPONENT.label.into();
    let files = [("web.yml", &*web), ("tls.crt", &chain), ("tls.key", key)];
    let step = (on_api(StepName::new(HOSTED, "node-exporter")).follows(NODE_READY))
        .with(objects::service_account(Hosted::SYSTEM, NAME))
        .with(objects::secret(Hosted::SYSTEM, NAME, &files));
    Ok(app::deploy(step, Workload(Object::new(pods))))
}
