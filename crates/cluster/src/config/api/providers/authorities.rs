//! The CAs that the inventory gives for its providers.

use inventory::Value;
use pki::Certificate;

use super::Context;
use crate::{
    config::api::{
        bastion::{from_bastion, unix_lines},
        fields::{Fields, Reading, checked, warn},
        files::MasterPath,
    },
    variables::*,
};

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Of {
    Ldap,
    Openid,
    Github,
    RequestHeader,
}

impl Of {
    fn variables(self) -> (&'static Variable<Value>, &'static Variable<String>) {
        match self {
            Self::Ldap => (&LDAP_CA, &LDAP_CA_FILE),
            Self::Openid => (&OPENID_CA, &OPENID_CA_FILE),
            Self::Github => (&GITHUB_CA, &GITHUB_CA_FILE),
            Self::RequestHeader => (&REQUEST_HEADER_CA, &REQUEST_HEADER_CA_FILE),
        }
    }
}

struct Authority {
    of: Of,
    pem: String,
    used: bool,
}

pub(super) struct Authorities(Vec<Authority>);

impl Authorities {
    pub(super) fn read(vars: Vars) -> Self {
        let read = |of: Of| {
            let (inline, file) = of.variables();
            // Outside quotes, an INI inventory keeps `\n` as two characters.
            let text = |value: &Value| {
                unix_lines(&value.as_str().unwrap_or_default().replace(r"\n", "\n"))
            };
            let given = checked(vars, inline, |value| certificates(text(value)));
            if given.is_some() && vars.location(file).is_some() {
                warn(vars, file, format!("is not read, since {inline} is set"));
            }
            let pem = given.or_else(|| from_bastion(vars, file, certificates))?;
            Some(Authority { of, pem, used: false })
        };
        Self(
            [Of::Ldap, Of::Openid, Of::Github, Of::RequestHeader]
                .into_iter()
                .filter_map(read)
                .collect(),
        )
    }

    pub(super) fn report_unused(&self, vars: Vars) {
        let complaint = "is used by no identity provider";
        for authority in self.0.iter().filter(|authority| !authority.used) {
            match authority.of.variables() {
                (inline, _) if vars.location(inline).is_some() => warn(vars, inline, complaint),
                (_, file) => warn(vars, file, complaint),
            }
        }
    }
}

pub(in crate::config) fn certificates(pem: String) -> Reading<String> {
    Certificate::parse(pem.as_bytes()).map_err(|error| format!("is not a CA in PEM: {error}"))?;
    if pem.contains("PRIVATE KEY-----") {
        return Err("holds a private key; give the certificates alone".into());
    }
    Ok(pem)
}

impl Context<'_> {
    /// Where openshift-ansible keeps this provider's CA.
    pub(super) fn usual_path(&self, of: Of) -> MasterPath {
        MasterPath::of(&format!("{}_{of}_ca.crt", self.name))
    }

    /// The inventory's CA outranks the provider's own key, as it does in openshift-ansible.
    pub(super) fn authority(
        &mut self,
        of: Of,
        fields: &mut Fields,
        key: &'static str,
    ) -> Option<MasterPath> {
        let path = self.usual_path(of);
        let Some(given) = self.authorities.0.iter_mut().find(|given| given.of == of) else {
            return self.path(fields, key);
        };
        fields.get::<String>(key);
        given.used = true;
        Some(self.files.supply(path, given.pem.clone()))
    }

    pub(super) fn path(&mut self, fields: &mut Fields, key: &'static str) -> Option<MasterPath> {
        fields.with(key, |value| self.files.path(value))
    }
}
