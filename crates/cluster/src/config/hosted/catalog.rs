//! The service catalog and its brokers.

use inventory::Value;
use serde_json::json;

use super::{Claim, Context, Pods, Stateful, StorageKind, claim::Claimant, placement::Usually};
use crate::{Finding, variables::*};

#[derive(Clone, Debug)]
pub enum Wanted<T> {
    On(T),
    /// Left as it is, if it was installed.
    Off,
    Removed,
}

impl<T> Wanted<T> {
    pub fn on(&self) -> Option<&T> {
        if let Self::On(settings) = self { Some(settings) } else { None }
    }

    /// `within` is how the catalog is wanted.
    fn read<U>(
        context: Context,
        [switch, remove]: [&Variable<bool>; 2],
        within: &Wanted<U>,
        settings: impl FnOnce() -> T,
    ) -> Self {
        let vars = context.vars;
        match within {
            Wanted::Removed => Self::Removed,
            _ if vars.get(remove) == Some(true) => {
                if vars.get(switch) == Some(true) {
                    let message = format!("{remove} and {switch} are both true, and removal wins");
                    vars.report(
                        remove,
                        Finding::warning("variable", message).help("drop one of them"),
                    );
                }
                Self::Removed
            }
            Wanted::On(_) if context.has(switch) => Self::On(settings()),
            Wanted::Off if vars.get(switch) == Some(true) => {
                let message = format!("{switch} has no effect without the service catalog");
                vars.report(switch, Finding::note("no_effect", message));
                Self::Off
            }
            Wanted::On(_) | Wanted::Off => Self::Off,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Catalog {
    pub pods: Pods,
    /// Those that the release has, each on or off.
    pub feature_gates: Vec<(&'static str, bool)>,
}

#[derive(Clone, Debug)]
pub struct TemplateBroker {
    pub pods: Pods,
    pub namespaces: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct AnsibleBroker {
    pub pods: Pods,
    pub sandbox_role: String,
    /// The part of its configuration that the inventory decides.
    pub settings: Settings,
    /// The user and password for its registry of bundles.
    pub login: Option<(String, secret::Secret)>,
    /// The volume of the etcd in which an older one keeps its state.
    pub etcd: Option<Claim>,
}

fn etcd_claim(context: Context) -> Option<Claim> {
    const CLAIM: Claimant = Claimant {
        what: "the Ansible broker",
        of: Stateful::Broker,
        kind: &BROKER_STORAGE_KIND,
        name: (&BROKER_VOLUME_NAME, "etcd"),
        size: (&BROKER_VOLUME_SIZE, "1Gi"),
        modes: (&BROKER_ACCESS_MODES, "ReadWriteOnce"),
        labels: &BROKER_VOLUME_LABELS,
        nfs_host: &BROKER_NFS_HOST,
        nfs_directory: &BROKER_NFS_DIRECTORY,
        nfs_options: &BROKER_NFS_OPTIONS,
    };
    match context.vars.get(CLAIM.kind) {
        Some(kind @ (StorageKind::Nfs | StorageKind::Dynamic | StorageKind::Claim)) => {
            Claim::read(context, &CLAIM, kind, kind != StorageKind::Claim)
        }
        Some(_) => {
            context.vars.reject(CLAIM.kind, "must be one of: nfs, dynamic, claim");
            None
        }
        None => Some(Claim::local(context, &CLAIM)),
    }
}

impl Catalog {
    pub(super) fn read(context: Context) -> Wanted<Self> {
        Wanted::read(context, [&CATALOG, &CATALOG_REMOVE], &Wanted::On(()), || Self {
            pods: Pods {
                image: context.image_in_parts(
                    [&CATALOG_IMAGE, &CATALOG_PREFIX, &CATALOG_VERSION],
                    "service-catalog",
                ),
                replicas: context.masters(),
                placement: context.place("the service catalog", None, Usually::EveryMaster),
            },
            feature_gates: [
                ("OriginatingIdentity", &CATALOG),
                ("AsyncBindingOperations", &CATALOG_ASYNC),
                ("NamespacedServiceBroker", &CATALOG_NAMESPACED),
            ]
            .into_iter()
            .filter(|(_, switch)| context.vars.applies(switch))
            .map(|(gate, switch)| (gate, context.has(switch)))
            .collect(),
        })
    }
}

impl TemplateBroker {
    pub(super) fn read(context: Context, catalog: &Wanted<Catalog>) -> Wanted<Self> {
        let (release, software) = (context.release, context.software);
        let whole = || software.image_beside(release.deployment.whole_image());
        let format = context
            .word(&TEMPLATE_BROKER_IMAGE)
            .or((!release.components.template_broker_is_apart).then(whole));
        let usually = if release.components.template_broker_on_masters {
            Usually::EveryMaster
        } else {
            Usually::EveryInfra
        };
        Wanted::read(context, [&TEMPLATE_BROKER, &TEMPLATE_BROKER_REMOVE], catalog, || Self {
            pods: Pods {
                image: software.image_by(format.as_deref(), "template-service-broker"),
                replicas: context.masters(),
                placement: context.place(
                    "the template broker",
                    context.selector(&TEMPLATE_BROKER_SELECTOR),
                    usually,
                ),
            },
            namespaces: list(context, &TEMPLATE_NAMESPACES, &["openshift"]),
        })
    }
}

impl AnsibleBroker {
    pub const NAMESPACE: &str = "openshift-ansible-service-broker";
    /// The Secret that holds [`AnsibleBroker::login`].
    pub const LOGIN: &str = "asb-registry-auth";
    /// The name of its etcd's default volume.
    pub const LOCAL_VOLUME: &str = "etcd-local-volume";

    pub(super) fn read(context: Context, catalog: &Wanted<Catalog>) -> Wanted<Self> {
        let vars = context.vars;
        Wanted::read(context, [&ANSIBLE_BROKER, &ANSIBLE_BROKER_REMOVE], catalog, || {
            let word =
                |variable, default: &str| context.word(variable).unwrap_or_else(|| default.into());
            let flag = |variable| vars.get(variable).unwrap_or(false);
            let login =
                context.word(&BUNDLE_REGISTRY_USER).zip(vars.get(&BUNDLE_REGISTRY_PASSWORD));
            let sandbox_role = word(&BUNDLE_ROLE, "edit");
            let settings = json!({
                "registry": bundle_registries(context, login.is_some()),
                "log": { "level": word(&ANSIBLE_BROKER_LOG_LEVEL, "info") },
                "openshift": {
                    "sandbox_role": sandbox_role,
                    "image_pull_policy": word(&BUNDLE_PULL_POLICY, "Always"),
                    "keep_namespace": flag(&BUNDLE_KEEP),
                    "keep_namespace_on_error": flag(&BUNDLE_KEEP_FAILED),
                },
                "broker": {
                    "refresh_interval": word(&BUNDLE_REFRESH, "600s"),
                    "dev_broker": flag(&BUNDLE_DEVELOPMENT),
                    "launch_apb_on_bind": flag(&BUNDLE_ON_BIND),
                    "auto_escalate": flag(&BUNDLE_ESCALATE),
                },
                "secrets": vars.get(&BUNDLE_SECRETS).unwrap_or_default(),
            });
            let pods = Pods {
                image: context
                    .word(&ANSIBLE_BROKER_IMAGE)
                    .unwrap_or_else(|| context.software.ansible_broker_image(context.release)),
                replicas: 1,
                placement: context.place(
                    "the Ansible broker",
                    context.selector(&ANSIBLE_BROKER_SELECTOR),
                    Usually::Anywhere,
                ),
            };
            let has_etcd = context.release.components.ansible_broker_has_etcd;
            let etcd = has_etcd.then(|| etcd_claim(context)).flatten();
            Self { pods, sandbox_role, settings: settings.into(), login, etcd }
        })
    }
}

/// A registry from which nothing is to be offered is not asked, so that no internet is needed.
fn bundle_registries(context: Context, logs_in: bool) -> Vec<Value> {
    let word = |variable, default: &str| context.word(variable).unwrap_or_else(|| default.into());
    let local = json!({
        "type": "local_openshift",
        "name": "localregistry",
        "white_list": list(context, &LOCAL_BUNDLES, &[]),
        "namespaces": list(context, &LOCAL_BUNDLE_NAMESPACES, &["openshift"]),
    });
    let offered = list(context, &REMOTE_BUNDLES, &[]);
    let remote = (!offered.is_empty()).then(|| {
        json!({
            "type": word(&BUNDLE_REGISTRY_TYPE, "dockerhub"),
            "name": word(&BUNDLE_REGISTRY_NAME, "dh"),
            "url": word(&BUNDLE_REGISTRY_URL, ""),
            "org": word(&BUNDLE_REGISTRY_ORG, "ansibleplaybookbundle"),
            "tag": word(&BUNDLE_REGISTRY_TAG, "latest"),
            "white_list": offered,
            "black_list": list(context, &REMOTE_BUNDLES_EXCEPT, &[".*automation-broker-apb$"]),
            "auth_type": if logs_in { "secret" } else { "" },
            "auth_name": if logs_in { AnsibleBroker::LOGIN } else { "" },
        })
    });
    remote.into_iter().chain([local]).collect()
}

fn list(context: Context, variable: &Variable<List>, default: &[&str]) -> Vec<String> {
    context
        .vars
        .get(variable)
        .map_or_else(|| default.iter().map(|&it| it.into()).collect(), |it| it.0)
}
