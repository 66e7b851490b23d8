//! What may be imported as an image, and how fast.

use inventory::Value;
use serde::Serialize;

use super::{
    fields::{Count, Field, Fields, Reading, checked, positive},
    files::{Files, MasterPath},
};
use crate::variables::*;

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ImagePolicy {
    max_images_bulk_imported_per_repository: Option<i32>,
    disable_scheduled_import: Option<bool>,
    scheduled_image_import_minimum_interval_seconds: Option<Count>,
    max_scheduled_image_imports_per_minute: Option<i32>,
    allowed_registries_for_import: Option<Vec<Allowed>>,
    internal_registry_hostname: Option<String>,
    external_registry_hostname: Option<String>,
    #[serde(rename = "additionalTrustedCA")]
    additional_trusted_ca: Option<MasterPath>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Allowed {
    domain_name: String,
    insecure: Option<bool>,
}

impl ImagePolicy {
    pub(super) fn read(vars: Vars, files: &mut Files) -> Self {
        let policy = checked(vars, &IMAGE_POLICY, |value| {
            Fields::read(value, |fields| Self {
                max_images_bulk_imported_per_repository: fields
                    .with("maxImagesBulkImportedPerRepository", limit),
                disable_scheduled_import: fields.get("disableScheduledImport"),
                scheduled_image_import_minimum_interval_seconds: fields
                    .with("scheduledImageImportMinimumIntervalSeconds", positive),
                max_scheduled_image_imports_per_minute: fields
                    .with("maxScheduledImageImportsPerMinute", limit),
                allowed_registries_for_import: fields.get("allowedRegistriesForImport"),
                internal_registry_hostname: fields.with("internalRegistryHostname", registry),
                external_registry_hostname: fields.with("externalRegistryHostname", registry),
                additional_trusted_ca: fields
                    .with("additionalTrustedCA", |value| files.path(value)),
            })
        });
        let listed = checked(vars, &IMPORT_REGISTRIES, |List(names)| {
            let allowed = |name: &String| {
                let domain_name = registry(&name.as_str().into())
                    .map_err(|why| format!("has an item that {why}"))?;
                Ok(Allowed { domain_name, insecure: None })
            };
            names.iter().map(allowed).collect::<Reading<Vec<_>>>()
        });
        let mut policy = policy.unwrap_or_default();
        if let Some(listed) = listed.filter(|listed| !listed.is_empty()) {
            policy.allowed_registries_for_import = Some(listed);
        }
        policy
    }
}

impl Field for Allowed {
    fn read(value: &Value) -> Reading<Self> {
        Fields::read(value, |fields| Self {
            domain_name: fields.need_with("domainName", registry),
            insecure: fields.get("insecure"),
        })
    }
}

fn limit(value: &Value) -> Reading<i32> {
    let number = text(value).and_then(|text| text.parse().ok());
    number
        .filter(|&number| number > 0 || number == -1)
        .ok_or_else(|| "must be a number above 0, or -1".into())
}

fn registry(value: &Value) -> Reading<String> {
    let name = String::read(value)?;
    let (host, port) = name.split_once(':').unwrap_or((&name, "443"));
    let is_plain = is_word(host) && !host.contains('/') && port.parse::<u16>().is_ok();
    is_plain.then_some(name).ok_or_else(|| "must be HOST or HOST:PORT".into())
}
