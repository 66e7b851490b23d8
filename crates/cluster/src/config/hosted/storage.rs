//! Where the registry keeps its images.

use inventory::Value;
use serde_json::json;

use super::{Claim, Reader, Stateful, claim::Claimant};
use crate::{Finding, variables::*};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum StorageKind {
    Nfs,
    Hostpath,
    Dynamic,
    /// A PersistentVolumeClaim that exists already.
    Claim,
    Object,
    Glusterfs,
    Openstack,
    Vsphere,
}

#[derive(Clone, Debug)]
pub enum Storage {
    Claimed(Box<Claim>),
    /// The settings of the registry's S3 driver.
    S3(Value),
}

const CLAIM: Claimant = Claimant {
    what: "the registry",
    of: Stateful::Registry,
    kind: &STORAGE_KIND,
    name: (&VOLUME_NAME, "registry"),
    size: (&VOLUME_SIZE, "5Gi"),
    modes: (&ACCESS_MODES, "ReadWriteMany"),
    labels: &VOLUME_LABELS,
    nfs_host: &NFS_HOST,
    nfs_directory: &NFS_DIRECTORY,
    nfs_options: &NFS_OPTIONS,
};

impl Storage {
    pub(super) fn read(reader: Reader) -> Option<Self> {
        let vars = reader.vars;
        let Some(kind) = vars.get(&STORAGE_KIND) else {
            warn_of_unused(vars);
            return Some(Self::Claimed(Box::new(Claim::local(reader, &CLAIM))));
        };
        let is_ours = kind != StorageKind::Claim && vars.get(&CREATE_VOLUME).unwrap_or(true);
        let mut claim = match kind {
            StorageKind::Object if vars.get(&REGISTRY) == Some(false) => return None,
            StorageKind::Object => return s3(reader),
            StorageKind::Glusterfs | StorageKind::Openstack | StorageKind::Vsphere if is_ours => {
                return unsupported(reader, kind);
            }
            _ => Claim::read(reader, &CLAIM, kind, is_ours)?,
        };
        claim.name = vars.get(&CLAIM_NAME).map_or(claim.name, |name| name.0);
        claim.creates = vars.get(&CREATE_CLAIM).unwrap_or(is_ours);
        claim.class = vars.get(&STORAGE_CLASS).map(|it| it.0).or(claim.class);
        Some(Self::Claimed(Box::new(claim)))
    }

    pub fn claim(&self) -> Option<&Claim> {
        if let Self::Claimed(claim) = self { Some(claim) } else { None }
    }
}

fn warn_of_unused(vars: Vars) {
    let is_storage = |name: &str| name.starts_with("openshift_hosted_registry_storage_");
    let unused = vars.inventory.assignments().find(|var| is_storage(&var.name));
    if let Some(var) = unused.filter(|_| vars.location(&STORAGE_KIND).is_none()) {
        let message = format!(
            "{} has no effect without {STORAGE_KIND}, so the registry keeps its images on one node",
            var.name
        );
        vars.findings.push(Finding::warning("storage", message).at(&var.location));
    }
}

fn s3(reader: Reader) -> Option<Storage> {
    let vars = reader.vars;
    let need = |variable| {
        let value = reader.word(variable);
        if value.is_none() {
            vars.reject(&STORAGE_KIND, format!("is object, which needs {variable}"));
        }
        value
    };
    let provider = need(&STORAGE_PROVIDER)?;
    if provider != "s3" {
        return unsupported(reader, provider);
    }
    let chunk = vars.get(&S3_CHUNK_SIZE).unwrap_or(25 << 20);
    if chunk < 5 << 20 {
        vars.reject(&S3_CHUNK_SIZE, "must be at least 5242880, the least that S3 takes");
    }
    let mut driver = json!({
        "bucket": need(&S3_BUCKET),
        "region": need(&S3_REGION),
        "encrypt": vars.get(&S3_ENCRYPT).unwrap_or(false),
        "rootdirectory": reader.word(&S3_ROOT).unwrap_or_else(|| "/registry".into()),
        "chunksize": chunk,
    });
    let optional = [
        ("accesskey", &S3_ACCESS_KEY),
        ("secretkey", &S3_SECRET_KEY),
        ("regionendpoint", &S3_ENDPOINT),
        ("keyid", &S3_KMS_KEY),
    ];
    for (name, variable) in optional {
        if let Some(value) = reader.word(variable) {
            driver[name] = value.into();
        }
    }
    Some(Storage::S3(driver))
}

/// Leaves the registry out, since images kept on other storage than asked for would be lost.
fn unsupported(reader: Reader, kind: impl std::fmt::Display) -> Option<Storage> {
    let message = format!("the registry is left out: install does not support storage on {kind}");
    let help = format!("make a claim yourself, and set {STORAGE_KIND}=claim and {CLAIM_NAME}");
    reader.vars.report(&STORAGE_KIND, Finding::warning(Finding::UNSUPPORTED, message).help(help));
    None
}
