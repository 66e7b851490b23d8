//! Where the registry keeps its images.

use inventory::{Value, Var};
use serde_json::json;

use super::{Context, Selector};
use crate::{Finding, variables::*};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum StorageKind {
    Nfs,
    Hostpath,
    Dynamic,
    /// One that exists already.
    Claim,
    Object,
    Glusterfs,
    Openstack,
    Vsphere,
}

#[derive(Clone, Debug)]
pub struct AccessModes(pub Vec<String>);

impl FromVar for AccessModes {
    fn from_var(var: &Var) -> Result<Self, String> {
        const MODES: [&str; 3] = ["ReadWriteOnce", "ReadWriteMany", "ReadOnlyMany"];
        let modes = List::from_var(var).unwrap_or_default().0;
        let is_valid = !modes.is_empty() && modes.iter().all(|mode| MODES.contains(&mode.as_str()));
        is_valid.then_some(Self(modes)).ok_or_else(|| format!("a list of {}", MODES.join(", ")))
    }
}

#[derive(Clone, Debug)]
pub enum Storage {
    /// In the pod, and lost with it.
    Ephemeral,
    Claimed(Box<Claim>),
    /// The settings of the registry's S3 driver.
    S3(Value),
}

#[derive(Clone, Debug)]
pub struct Claim {
    pub name: String,
    /// False if it exists already.
    pub creates: bool,
    pub size: String,
    pub modes: AccessModes,
    /// `None` for the cluster's default.
    pub class: Option<String>,
    /// The volume to make for it.
    pub volume: Option<Volume>,
    /// What an NFS server must offer for it, whoever makes the volume.
    pub export: Option<Export>,
}

#[derive(Clone, Debug)]
pub struct Volume {
    pub name: String,
    pub labels: Selector,
    pub source: VolumeSource,
}

#[derive(Clone, Debug)]
pub enum VolumeSource {
    Nfs { server: String, path: String },
    HostPath(String),
}

#[derive(Clone, Debug)]
pub struct Export {
    pub path: String,
    /// As in `/etc/exports`.
    pub clients: String,
}

impl Storage {
    pub(super) fn read(context: Context) -> Option<Self> {
        let vars = context.vars;
        let Some(kind) = vars.get(&STORAGE_KIND) else {
            warn_of_unused(vars);
            return Some(Self::Ephemeral);
        };
        let stem = vars.get(&VOLUME_NAME).map_or_else(|| "registry".into(), |name| name.0);
        let is_ours = kind != StorageKind::Claim && vars.get(&CREATE_VOLUME).unwrap_or(true);
        let export = (kind == StorageKind::Nfs).then(|| export(vars, &stem));
        let source = match kind {
            StorageKind::Object if vars.get(&REGISTRY) == Some(false) => return None,
            StorageKind::Object => return s3(context),
            _ if !is_ours => None,
            StorageKind::Dynamic | StorageKind::Claim => None,
            StorageKind::Nfs => {
                Some(VolumeSource::Nfs { server: nfs_server(context)?, path: export.clone()?.path })
            }
            StorageKind::Hostpath => Some(VolumeSource::HostPath(
                vars.get(&HOST_PATH).map_or_else(|| "/var/lib/openshift_volumes".into(), |it| it.0),
            )),
            StorageKind::Glusterfs | StorageKind::Openstack | StorageKind::Vsphere => {
                return unsupported(context, kind);
            }
        };
        let size = context.word(&VOLUME_SIZE).unwrap_or_else(|| "5Gi".into());
        let unit = ["Ki", "Mi", "Gi", "Ti", "k", "M", "G", "T"]
            .iter()
            .find_map(|unit| size.strip_suffix(unit));
        if !unit
            .and_then(|number| number.parse::<f64>().ok())
            .is_some_and(|it| it.is_normal() && it > 0.0)
        {
            vars.reject(&VOLUME_SIZE, "must be a size such as 10Gi");
        }
        let mode = if kind == StorageKind::Hostpath { "ReadWriteOnce" } else { "ReadWriteMany" };
        let labels = vars.get(&VOLUME_LABELS).unwrap_or_default();
        Some(Self::Claimed(Box::new(Claim {
            name: vars.get(&CLAIM_NAME).map_or_else(|| format!("{stem}-claim"), |name| name.0),
            creates: vars.get(&CREATE_CLAIM).unwrap_or(is_ours),
            size,
            modes: vars.get(&ACCESS_MODES).unwrap_or_else(|| AccessModes(vec![mode.into()])),
            // A default class would provision another volume in place of ours.
            class: vars
                .get(&STORAGE_CLASS)
                .map(|it| it.0)
                .or((kind != StorageKind::Dynamic).then(String::new)),
            volume: source.map(|source| Volume { name: format!("{stem}-volume"), labels, source }),
            export,
        })))
    }

    pub fn claim(&self) -> Option<&Claim> {
        if let Self::Claimed(claim) = self { Some(claim) } else { None }
    }
}

impl Claim {
    pub fn source(&self) -> Option<&VolumeSource> {
        Some(&self.volume.as_ref()?.source)
    }
}

fn warn_of_unused(vars: Vars) {
    let is_storage = |name: &str| name.starts_with("openshift_hosted_registry_storage_");
    let unused = vars.inventory.assignments().find(|var| is_storage(&var.name));
    if let Some(var) = unused.filter(|_| vars.location(&STORAGE_KIND).is_none()) {
        let message = format!(
            "{} has no effect without {STORAGE_KIND}, so the registry keeps its images in its pod",
            var.name
        );
        vars.findings.push(Finding::warning("storage", message).at(&var.location));
    }
}

fn nfs_server(context: Context) -> Option<String> {
    let ours = context.hosts.iter().find(|host| host.roles.nfs).map(|host| host.name().to_string());
    let server = context.vars.get(&NFS_HOST).map(|name| name.0).or(ours);
    if server.is_none() {
        let finding =
            Finding::error("storage", "the registry is to use NFS, and there is no server");
        context
            .vars
            .report(&STORAGE_KIND, finding.help(format!("add a host to [nfs], or set {NFS_HOST}")));
    }
    server
}

fn export(vars: Vars, stem: &str) -> Export {
    let clients = vars
        .get(&NFS_OPTIONS)
        .filter(|it| !it.is_empty())
        .unwrap_or_else(|| "*(rw,root_squash)".into());
    // `host (rw)` would export to everyone, and to the host with other options.
    let is_client = |word: &str| {
        let (client, options) =
            word.strip_suffix(')').and_then(|it| it.split_once('(')).unwrap_or((word, ""));
        let plain = |text: &str| !text.contains(['(', ')', '"', '\\', '#']);
        !client.is_empty() && plain(client) && plain(options)
    };
    if !clients.split_whitespace().all(is_client) {
        vars.reject(&NFS_OPTIONS, "must be clients as in /etc/exports, such as *(rw,root_squash), with no space before a bracket");
    }
    let folder = vars.get(&NFS_DIRECTORY).map_or_else(|| "/exports".into(), |it| it.0);
    Export { path: format!("{folder}/{stem}"), clients }
}

fn s3(context: Context) -> Option<Storage> {
    let vars = context.vars;
    let need = |variable| {
        let value = context.word(variable);
        if value.is_none() {
            vars.reject(&STORAGE_KIND, format!("is object, which needs {variable}"));
        }
        value
    };
    let provider = need(&STORAGE_PROVIDER)?;
    if provider != "s3" {
        return unsupported(context, provider);
    }
    let chunk = vars.get(&S3_CHUNK_SIZE).unwrap_or(25 << 20);
    if chunk < 5 << 20 {
        vars.reject(&S3_CHUNK_SIZE, "must be at least 5242880, the least that S3 takes");
    }
    let mut driver = json!({
        "bucket": need(&S3_BUCKET),
        "region": need(&S3_REGION),
        "encrypt": vars.get(&S3_ENCRYPT).unwrap_or(false),
        "rootdirectory": context.word(&S3_ROOT).unwrap_or_else(|| "/registry".into()),
        "chunksize": chunk,
    });
    let optional = [
        ("accesskey", &S3_ACCESS_KEY),
        ("secretkey", &S3_SECRET_KEY),
        ("regionendpoint", &S3_ENDPOINT),
        ("keyid", &S3_KMS_KEY),
    ];
    for (name, variable) in optional {
        if let Some(value) = context.word(variable) {
            driver[name] = value.into();
        }
    }
    Some(Storage::S3(driver))
}

/// A registry that kept its images elsewhere than asked would lose them.
fn unsupported(context: Context, kind: impl std::fmt::Display) -> Option<Storage> {
    let message = format!("the registry is left out: install does not support storage on {kind}");
    let help = format!("make a claim yourself, and set {STORAGE_KIND}=claim and {CLAIM_NAME}");
    context.vars.report(&STORAGE_KIND, Finding::warning("unsupported", message).help(help));
    None
}
