//! A master's two servers, and the files that they read.

mod config;
mod console;
mod kept;
mod login;
mod scheduler;
mod settings;
#[cfg(test)]
mod tests;

use cluster::{Cluster, Host, MasterSettings, pair_paths};
pub(super) use config::document;
use engine::Resources;
use manifests::formats;
use resources::{
    Result,
    system::{Directory, Document, File, Provided, ShellCondition},
    yaml,
};
use serde_json::json;

use super::{CONTROLLERS_PORT, MASTER, MASTER_CONFIG, PODS, cloud, keys};
use crate::{Context, Role, common};

pub(super) const POLICY: &str = "/etc/origin/master/policy.json";
const SCHEDULER_POLICY: &str = "/etc/origin/master/scheduler.json";
const RECYCLER: &str = "/etc/origin/master/recycler_pod.yaml";

pub(super) fn files(context: &Context, host: &Host) -> Result<Resources> {
    let (cluster, settings) = (context.cluster, &context.cluster.config.api.master);
    let (mut document, signer) = (config::document(cluster, host), common::signer(context));
    if let Some(signer) = &signer {
        document["kubernetesMasterConfig"]["controllerArguments"]["cluster-signing-cert-file"] =
            json!([signer.path()]);
    }
    if let Some(installed) =
        context.live.file(host, MASTER_CONFIG).filter(|_| host.survey.is_inherited())
    {
        kept::defer_to(&yaml::read(installed).unwrap_or_default(), settings, &mut document);
    }
    let supplied = settings.files.supplied.iter();
    let named_by = "the inventory's master settings";
    let policy = formats::json(&scheduler::policy(cluster.config.release, settings));
    Ok(Resources::default()
        .with_all(settings.files.expected().map(|path| Provided { path: path.into(), named_by }))
        .with_all(supplied.map(|(path, text)| File::opaque(path.as_str(), text).mode(0o600)))
        .with_all(signer)
        .with_all(login::files(context)?)
        .with_all(console::script(cluster))
        .with_all(audit_folder(settings).map(|folder| Directory::new(folder, 0o700)))
        .with(File::new(SCHEDULER_POLICY, policy))
        .with(File::new(RECYCLER, yaml::write(&config::recycler(cluster))?))
        .with(Document::new(MASTER_CONFIG, document)))
}

fn audit_folder(settings: &MasterSettings) -> Option<&'static str> {
    settings.audit.as_ref()?.mount()
}

pub(super) fn log_level(cluster: &Cluster) -> u8 {
    cluster.config.api.master.log_level.unwrap_or(cluster.config.log_level)
}

/// One of the two servers that `openshift start master` runs: the API or the controllers.
pub(super) struct MasterServer {
    pub(super) role: Role,
    pub(super) port: u16,
    pub(super) flag: Option<String>,
    pub(super) audit_folder: Option<&'static str>,
    /// The files that it reads when it starts.
    pub(super) inputs: Vec<String>,
    goal: &'static str,
}

impl MasterServer {
    pub(super) fn healthy(&self, host: &Host) -> ShellCondition {
        let url = format!("https://{}:{}/healthz", host.ip, self.port);
        ShellCondition::answers(self.goal, &url, &["--cacert", &format!("{MASTER}/ca.crt")], "^ok$")
    }
}

pub(super) fn servers(cluster: &Cluster) -> [MasterServer; 2] {
    let settings = &cluster.config.api.master;
    let in_master = |name: &str| format!("{MASTER}/{name}");
    let pairs = |stems: &[&str]| {
        stems.iter().flat_map(|stem| pair_paths(&in_master(stem))).collect::<Vec<_>>()
    };
    let mut shared = vec![
        MASTER_CONFIG.into(),
        in_master("ca-bundle.crt"),
        in_master("openshift-master.kubeconfig"),
    ];
    shared.extend(cloud::inputs(cluster, cloud::User::Master));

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
        cluster.config.api.named_certificates.iter().flat_map(|named| PODS.named_paths(named)),
    );
    let mut controller_inputs = pairs(&["ca", "service-signer", "master.server"]);
    controller_inputs.extend([keys::ACCOUNT_KEY, SCHEDULER_POLICY, RECYCLER].map(str::to_owned));

    let [api_inputs, controller_inputs] = [api_inputs, controller_inputs]
        .map(|own| settings.files.all().map(Into::into).chain(shared.clone()).chain(own).collect());
    [
        MasterServer {
            role: Role::Api,
            port: cluster.config.api.port,
            flag: None,
            audit_folder: audit_folder(settings),
            inputs: api_inputs,
            goal: "the API to be healthy",
        },
        MasterServer {
            role: Role::Controllers,
            port: CONTROLLERS_PORT,
            flag: Some(format!("--listen=https://0.0.0.0:{CONTROLLERS_PORT}")),
            audit_folder: None,
            inputs: controller_inputs,
            goal: "the controllers to be healthy",
        },
    ]
}

/// The serial files that `oc adm ca` needs. Our own serial numbers are random, and far larger.
pub(super) fn serials() -> [File; 2] {
    ["ca", "frontproxy-ca"].map(|ca| File::new(format!("{MASTER}/{ca}.serial.txt"), "01\n").seed())
}
