//! What several kinds of provider are made of.

use inventory::Value;
use serde::Serialize;

use super::Context;
use crate::config::api::{
    fields::{Field, Fields, Reading, Secret, some_words},
    files::MasterPath,
    url,
};

/// Origin's string source: a secret, or where it is. `keyFile` decrypts it.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum StringSource {
    Plain(#[serde(serialize_with = "secret::expose")] Secret),
    Source {
        #[serde(serialize_with = "secret::expose_optional")]
        value: Option<Secret>,
        file: Option<MasterPath>,
        key_file: Option<MasterPath>,
    },
}

impl Default for StringSource {
    fn default() -> Self {
        Self::Plain(Secret::default())
    }
}

impl StringSource {
    pub(super) fn read(value: &Value, context: &mut Context) -> Reading<Self> {
        if !value.is_object() {
            return Secret::read(value).map(Self::Plain);
        }
        if value.get("env").is_some() {
            return Err(
                "cannot come from `env`, as master.env is the installer's; use `file`".into()
            );
        }
        Fields::read(value, |fields| {
            let (value, file) = (fields.get("value"), context.path(fields, "file"));
            fields.refuse_if(value.is_some() == file.is_some(), "needs either `value` or `file`");
            Self::Source { value, file, key_file: context.path(fields, "keyFile") }
        })
    }
}

/// The cluster's registration with an OAuth server.
#[derive(Clone, Debug, Serialize)]
pub struct Client {
    #[serde(rename = "clientID")]
    id: String,
    #[serde(rename = "clientSecret")]
    secret: StringSource,
}

impl Client {
    pub(super) fn read(fields: &mut Fields, context: &mut Context) -> Self {
        Self {
            id: fields.need("clientID|client_id"),
            secret: fields.need_with("clientSecret|client_secret", |value| {
                StringSource::read(value, context)
            }),
        }
    }
}

/// A server that checks passwords.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Remote {
    url: String,
    ca: Option<MasterPath>,
    cert_file: Option<MasterPath>,
    key_file: Option<MasterPath>,
}

impl Remote {
    pub(super) fn read(fields: &mut Fields, context: &mut Context) -> Self {
        let [ca, cert_file, key_file] =
            ["ca", "certFile|cert_file", "keyFile|key_file"].map(|key| context.path(fields, key));
        fields.refuse_if(
            cert_file.is_some() != key_file.is_some(),
            "needs both `certFile` and `keyFile`, or neither",
        );
        Self { url: fields.need_with("url", url::web), ca, cert_file, key_file }
    }
}

/// The LDAP attributes or OpenID claims that make an identity.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Identity {
    id: Vec<String>,
    email: Option<Vec<String>>,
    name: Option<Vec<String>>,
    preferred_username: Option<Vec<String>>,
}

impl Field for Identity {
    fn read(value: &Value) -> Reading<Self> {
        Fields::read(value, |fields| Self {
            id: fields.need_with("id", some_words),
            email: fields.get("email"),
            name: fields.get("name"),
            preferred_username: fields.get("preferredUsername|preferred_username"),
        })
    }
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Endpoints {
    authorize: String,
    token: String,
    user_info: Option<String>,
}

impl Field for Endpoints {
    fn read(value: &Value) -> Reading<Self> {
        Fields::read(value, |fields| Self {
            authorize: fields.need_with("authorize", url::secure),
            token: fields.need_with("token", url::secure),
            user_info: fields.with("userInfo|user_info", url::secure),
        })
    }
}
