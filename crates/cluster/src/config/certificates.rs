//! The operator's own certificates, and how long ours last.

use inventory::{Location, Value};
use pki::{Certificate, Key, Pair};

use super::bastion;
use crate::{Release, variables::*};

#[derive(Clone, Debug)]
pub struct NamedCertificate {
    /// The certificate's file name, without its extension.
    pub stem: String,
    pub pair: Pair,
    pub authority: Option<Certificate>,
    pub names: Vec<String>,
    pub location: Option<Location>,
}

/// How long certificates are valid, in days.
#[derive(Clone, Copy, Debug)]
pub struct Lifetimes {
    pub authority: u32,
    pub master: u32,
    pub node: u32,
    pub etcd: u32,
}

impl NamedCertificate {
    pub fn read(vars: Vars, item: &Value) -> Result<Self, String> {
        let certificate = load(vars, item, "certfile", Certificate::parse)?;
        let key = load(vars, item, "keyfile", Key::parse)?;
        let authority = item
            .get("cafile")
            .map(|_| load(vars, item, "cafile", Certificate::parse))
            .transpose()?;
        let pair = Pair { certificate, key };
        if !pair.is_matched() {
            return Err("has a `keyfile` that does not belong to its `certfile`".into());
        }
        let names = match item.get("names") {
            None => pair.certificate.names().iter().map(ToString::to_string).collect(),
            Some(names) => {
                let words = names.as_array().and_then(|names| {
                    names.iter().map(|name| text(name).filter(|name| is_word(name))).collect()
                });
                words.ok_or("has `names` that is not a list of host names")?
            }
        };
        let file = std::path::Path::new(item["certfile"].as_str().unwrap_or_default())
            .file_stem()
            .unwrap_or_default();
        let stem = file
            .to_string_lossy()
            .replace(|c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c), "_");
        Ok(Self {
            stem,
            pair,
            authority,
            names,
            location: vars.location(&NAMED_CERTIFICATES).cloned(),
        })
    }
}

fn load<T>(
    vars: Vars,
    item: &Value,
    field: &str,
    parse: fn(&[u8]) -> Result<T, pki::Error>,
) -> Result<T, String> {
    let path = item[field].as_str().ok_or_else(|| format!("has no `{field}`"))?;
    bastion::load(vars, path, |pem| {
        parse(pem.as_bytes()).map_err(|error| format!("cannot be used: {error}"))
    })
}

impl Lifetimes {
    pub(super) fn read(vars: Vars) -> Self {
        let days = |variable, default| {
            vars.get(variable).map_or(default, |days: std::num::NonZeroU16| days.get().into())
        };
        Self {
            authority: days(&CA_DAYS, 1825),
            master: days(&MASTER_CERT_DAYS, 730),
            // Up to 3.9 a kubelet does not renew its own certificate, so it lasts longer.
            node: days(
                &NODE_CERT_DAYS,
                if vars.release.and_then(Release::units).is_some() { 730 } else { 365 },
            ),
            etcd: days(&ETCD_CERT_DAYS, 1825),
        }
    }
}
