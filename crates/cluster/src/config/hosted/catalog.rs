//! The service catalog and its brokers.

use inventory::Value;
use serde_json::json;

use super::{Claim, Pods, Reader, Stateful, StorageKind, claim::Claimant, placement::Usually};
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

    /// `within` is the catalog's own state, on which the brokers depend.
    fn read<U>(
        reader: Reader,
        [switch, remove]: [&Variable<bool>; 2],
        within: &Wanted<U>,
        settings: impl FnOnce() -> T,
    ) -> Self {
        let vars = reader.vars;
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
            Wanted::On(_) if reader.is_on(switch, true) => Self::On(settings()),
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
    /// The feature gates that the release has, each on or off.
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
    /// The claim for the broker's own etcd, in the releases where it has one.
    pub etcd: Option<Claim>,
}

fn etcd_claim(reader: Reader) -> Option<Claim> {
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
    match reader.vars.get(CLAIM.kind) {
        Some(kind @ (StorageKind::Nfs | StorageKind::Dynamic | StorageKind::Claim)) => {
            Claim::read(reader, &CLAIM, kind, kind != StorageKind::Claim)
        }
        Some(_) => {
            reader.vars.reject(CLAIM.kind, "must be one of: nfs, dynamic, claim");
            None
        }
        None => Some(Claim::local(reader, &CLAIM)),
    }
}

impl Catalog {
    pub(super) fn read(reader: Reader) -> Wanted<Self> {
        Wanted::read(reader, [&CATALOG, &CATALOG_REMOVE], &Wanted::On(()), || Self {
            pods: Pods {
                image: reader.image_in_parts(
                    [&CATALOG_IMAGE, &CATALOG_PREFIX, &CATALOG_VERSION],
                    "service-catalog",
                ),
                replicas: reader.masters(),
                placement: reader.place("the service catalog", None, Usually::EveryMaster),
            },
            feature_gates: [
                ("OriginatingIdentity", &CATALOG),
                ("AsyncBindingOperations", &CATALOG_ASYNC),
                ("NamespacedServiceBroker", &CATALOG_NAMESPACED),
            ]
            .into_iter()
            .filter(|(_, switch)| reader.vars.applies(switch))
            .map(|(gate, switch)| (gate, reader.is_on(switch, true)))
            .collect(),
        })
    }
}

impl TemplateBroker {
    pub(super) fn read(reader: Reader, catalog: &Wanted<Catalog>) -> Wanted<Self> {
        let (release, software) = (reader.release, reader.software);
        let whole = || software.image_beside(release.deployment.whole_image());
        let format = reader
            .word(&TEMPLATE_BROKER_IMAGE)
            .or((!release.components.template_broker_is_apart).then(whole));
        let usually = if release.components.template_broker_on_masters {
            Usually::EveryMaster
        } else {
            Usually::EveryInfra
        };
        // Where openshift-ansible ignores the variable, working inventories still carry an old value.
        let selector = || {
            let given = reader.selector(&TEMPLATE_BROKER_SELECTOR)?;
            if usually == Usually::EveryMaster && !reader.may_run(&given.0) {
                let complaint = "matches no node, so the broker runs on the masters";
                crate::config::fields::warn(reader.vars, &TEMPLATE_BROKER_SELECTOR, complaint);
                return None;
            }
            Some(given)
        };
        Wanted::read(reader, [&TEMPLATE_BROKER, &TEMPLATE_BROKER_REMOVE], catalog, || Self {
            pods: Pods {
                image: software.image_by(format.as_deref(), "template-service-broker"),
                replicas: reader.masters(),
                placement: reader.place("the template broker", selector(), usually),
            },
            namespaces: list(reader, &TEMPLATE_NAMESPACES, &["openshift"]),
        })
    }
}

impl AnsibleBroker {
    pub const NAMESPACE: &str = "openshift-ansible-service-broker";
    /// The Secret that holds [`AnsibleBroker::login`].
    pub const LOGIN: &str = "asb-registry-auth";
    /// The name of its etcd's default volume.
    pub const LOCAL_VOLUME: &str = "etcd-local-volume";

    pub(super) fn read(reader: Reader, catalog: &Wanted<Catalog>) -> Wanted<Self> {
        let vars = reader.vars;
        Wanted::read(reader, [&ANSIBLE_BROKER, &ANSIBLE_BROKER_REMOVE], catalog, || {
            let word =
                |variable, default: &str| reader.word(variable).unwrap_or_else(|| default.into());
            let flag = |variable| vars.get(variable).unwrap_or(false);
            let login = reader.word(&BUNDLE_REGISTRY_USER).zip(vars.get(&BUNDLE_REGISTRY_PASSWORD));
            let sandbox_role = word(&BUNDLE_ROLE, "edit");
            let settings = json!({
                "registry": bundle_registries(reader, login.is_some()),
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
                image: reader
                    .word(&ANSIBLE_BROKER_IMAGE)
                    .unwrap_or_else(|| reader.software.ansible_broker_image(reader.release)),
                replicas: 1,
                placement: reader.place(
                    "the Ansible broker",
                    reader.selector(&ANSIBLE_BROKER_SELECTOR),
                    Usually::Anywhere,
                ),
            };
            let has_etcd = reader.release.components.ansible_broker_has_etcd;
            let etcd = has_etcd.then(|| etcd_claim(reader)).flatten();
            Self { pods, sandbox_role, settings: settings.into(), login, etcd }
        })
    }
}

/// The remote registry is left out unless it has a whitelist, so that no internet is needed.
fn bundle_registries(reader: Reader, logs_in: bool) -> Vec<Value> {
    let word = |variable, default: &str| reader.word(variable).unwrap_or_else(|| default.into());
    let local = json!({
        "type": "local_openshift",
        "name": "localregistry",
        "white_list": list(reader, &LOCAL_BUNDLES, &[]),
        "namespaces": list(reader, &LOCAL_BUNDLE_NAMESPACES, &["openshift"]),
    });
    let offered = list(reader, &REMOTE_BUNDLES, &[]);
    let remote = (!offered.is_empty()).then(|| {
        json!({
            "type": word(&BUNDLE_REGISTRY_TYPE, "dockerhub"),
            "name": word(&BUNDLE_REGISTRY_NAME, "dh"),
            "url": word(&BUNDLE_REGISTRY_URL, ""),
            "org": word(&BUNDLE_REGISTRY_ORG, "ansibleplaybookbundle"),
            "tag": word(&BUNDLE_REGISTRY_TAG, "latest"),
            "white_list": offered,
            "black_list": list(reader, &REMOTE_BUNDLES_EXCEPT, &[".*automation-broker-apb$"]),
            "auth_type": if logs_in { "secret" } else { "" },
            "auth_name": if logs_in { AnsibleBroker::LOGIN } else { "" },
        })
    });
    remote.into_iter().chain([local]).collect()
}

fn list(reader: Reader, variable: &Variable<List>, default: &[&str]) -> Vec<String> {
    reader
        .vars
        .get(variable)
        .map_or_else(|| default.iter().map(|&it| it.into()).collect(), |it| it.0)
}
