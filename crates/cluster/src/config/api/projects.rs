//! What new projects are given.

use std::num::NonZeroU16;

use inventory::Var;
use serde::Serialize;

use super::fields::checked;
use crate::variables::*;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Projects {
    project_request_message: Option<String>,
    project_request_template: Option<String>,
    security_allocator: Allocator,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Allocator {
    mcs_allocator_range: McsRange,
    mcs_labels_per_project: u16,
    uid_allocator_range: UidRange,
}

impl Projects {
    pub(super) fn read(vars: Vars) -> Self {
        let template = checked(vars, &PROJECT_REQUEST_TEMPLATE, |Word(name)| {
            let parts = name
                .split_once('/')
                .and_then(|(namespace, name)| DnsName::parse(namespace).zip(DnsName::parse(name)));
            parts.map(|_| name.clone()).ok_or_else(|| "must be NAMESPACE/NAME".into())
        });
        Self {
            project_request_message: vars
                .get(&PROJECT_REQUEST_MESSAGE)
                .filter(|text| !text.is_empty()),
            project_request_template: template,
            security_allocator: Allocator {
                mcs_allocator_range: vars
                    .get(&MCS_RANGE)
                    .unwrap_or_else(|| McsRange("s0:/2".into())),
                mcs_labels_per_project: vars.get(&MCS_LABELS).map_or(5, NonZeroU16::get),
                uid_allocator_range: vars
                    .get(&UID_RANGE)
                    .unwrap_or_else(|| UidRange("1000000000-1999999999/10000".into())),
            },
        }
    }
}

/// `FIRST-LAST/BLOCK`.
#[derive(Clone, Debug, Serialize)]
pub struct UidRange(String);

impl FromVar for UidRange {
    fn from_var(var: &Var) -> Result<Self, String> {
        let read = |text: &str| {
            let (first, rest) = text.split_once('-')?;
            let (last, block) = rest.split_once('/')?;
            let [first, last, block] =
                [first, last, block].map(|number| number.parse::<u32>().ok());
            (1..=last?.checked_sub(first?)?).contains(&block?).then(|| Self(text.to_owned()))
        };
        var.value
            .as_str()
            .and_then(read)
            .ok_or_else(|| "FIRST-LAST/BLOCK, such as 1000000000-1999999999/10000".into())
    }
}

/// `PREFIX/LABELS[,CATEGORIES]`.
#[derive(Clone, Debug, Serialize)]
pub struct McsRange(String);

impl FromVar for McsRange {
    fn from_var(var: &Var) -> Result<Self, String> {
        let read = |text: &str| {
            let (_, sizes) = text.split_once('/').filter(|_| is_word(text))?;
            let (labels, categories) = sizes.split_once(',').unwrap_or((sizes, "1024"));
            matches!((labels.parse(), categories.parse()), (Ok(1..=5_u8), Ok(1..=1024_u16)))
                .then(|| Self(text.to_owned()))
        };
        var.value.as_str().and_then(read).ok_or_else(|| {
            "PREFIX/LABELS[,CATEGORIES], such as s0:/2, with at most 5 and 1024".into()
        })
    }
}
