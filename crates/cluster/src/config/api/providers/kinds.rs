//! Each kind of identity provider, as Origin reads it. `parts` has what several kinds share.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{
    Context,
    authorities::Of,
    parts::{Client, Endpoints, Identity, Remote, StringSource},
};
use crate::{
    config::api::{
        fields::{Fields, some_words},
        files::{MasterPath, Reach},
        url,
    },
    variables::DnsName,
};

type Words = Option<Vec<String>>;

#[derive(Clone, Debug, Serialize, strum::EnumDiscriminants)]
#[serde(tag = "kind", rename_all_fields = "camelCase")]
#[strum_discriminants(name(KindName), derive(strum::EnumString, strum::VariantNames))]
pub enum Kind {
    #[serde(rename = "AllowAllPasswordIdentityProvider")]
    #[strum_discriminants(strum(serialize = "AllowAllPasswordIdentityProvider"))]
    AllowAll,
    #[serde(rename = "DenyAllPasswordIdentityProvider")]
    #[strum_discriminants(strum(serialize = "DenyAllPasswordIdentityProvider"))]
    DenyAll,
    #[serde(rename = "HTPasswdPasswordIdentityProvider")]
    #[strum_discriminants(strum(serialize = "HTPasswdPasswordIdentityProvider"))]
    Htpasswd {
        file: MasterPath,
        /// Whether the inventory names another file, as it could before 3.10.
        #[serde(skip)]
        elsewhere: bool,
    },
    #[serde(rename = "LDAPPasswordIdentityProvider")]
    #[strum_discriminants(strum(serialize = "LDAPPasswordIdentityProvider"))]
    Ldap {
        url: String,
        #[serde(rename = "bindDN")]
        bind_dn: Option<String>,
        bind_password: Option<StringSource>,
        insecure: bool,
        ca: Option<MasterPath>,
        attributes: Identity,
    },
    #[serde(rename = "BasicAuthPasswordIdentityProvider")]
    #[strum_discriminants(strum(serialize = "BasicAuthPasswordIdentityProvider"))]
    BasicAuth(Remote),
    #[serde(rename = "KeystonePasswordIdentityProvider")]
    #[strum_discriminants(strum(serialize = "KeystonePasswordIdentityProvider"))]
    Keystone {
        #[serde(flatten)]
        remote: Remote,
        domain_name: String,
        use_keystone_identity: Option<bool>,
    },
    #[serde(rename = "RequestHeaderIdentityProvider")]
    #[strum_discriminants(strum(serialize = "RequestHeaderIdentityProvider"))]
    RequestHeader {
        #[serde(rename = "challengeURL")]
        challenge_url: Option<String>,
        #[serde(rename = "loginURL")]
        login_url: Option<String>,
        #[serde(rename = "clientCA")]
        client_ca: MasterPath,
        client_common_names: Words,
        headers: Vec<String>,
        email_headers: Words,
        name_headers: Words,
        preferred_username_headers: Words,
    },
    #[serde(rename = "OpenIDIdentityProvider")]
    #[strum_discriminants(strum(serialize = "OpenIDIdentityProvider"))]
    OpenId {
        #[serde(flatten)]
        client: Client,
        ca: Option<MasterPath>,
        urls: Endpoints,
        claims: Identity,
        extra_scopes: Words,
        extra_authorize_parameters: Option<BTreeMap<String, String>>,
    },
    #[serde(rename = "GoogleIdentityProvider")]
    #[strum_discriminants(strum(serialize = "GoogleIdentityProvider"))]
    Google {
        #[serde(flatten)]
        client: Client,
        hosted_domain: Option<String>,
    },
    #[serde(rename = "GitHubIdentityProvider")]
    #[strum_discriminants(strum(serialize = "GitHubIdentityProvider"))]
    GitHub {
        #[serde(flatten)]
        client: Client,
        organizations: Words,
        teams: Words,
        hostname: Option<String>,
        ca: Option<MasterPath>,
    },
    #[serde(rename = "GitLabIdentityProvider")]
    #[strum_discriminants(strum(serialize = "GitLabIdentityProvider"))]
    GitLab {
        #[serde(flatten)]
        client: Client,
        url: String,
        ca: Option<MasterPath>,
        legacy: Option<bool>,
    },
}

impl Kind {
    pub(super) fn read(kind: KindName, fields: &mut Fields, mut context: Context) -> Self {
        let context = &mut context;
        fields.refuse_if(
            context.challenge && matches!(kind, KindName::Google | KindName::GitHub),
            "has `challenge`, which this kind cannot answer",
        );
        match kind {
            KindName::AllowAll => Self::AllowAll,
            KindName::DenyAll => Self::DenyAll,
            KindName::Htpasswd => htpasswd(fields, context.files.reach),
            KindName::Ldap => ldap(fields, context),
            KindName::BasicAuth => Self::BasicAuth(Remote::read(fields, context)),
            KindName::Keystone => Self::Keystone {
                remote: Remote::read(fields, context),
                domain_name: fields.need("domainName|domain_name"),
                use_keystone_identity: fields.get("useKeystoneIdentity"),
            },
            KindName::RequestHeader => request_header(fields, context),
            KindName::OpenId => Self::OpenId {
                client: Client::read(fields, context),
                ca: context.authority(Of::Openid, fields, "ca"),
                urls: fields.need("urls"),
                claims: fields.need("claims"),
                extra_scopes: fields.get("extraScopes|extra_scopes"),
                extra_authorize_parameters: fields
                    .get("extraAuthorizeParameters|extra_authorize_parameters"),
            },
            KindName::Google => Self::Google {
                client: Client::read(fields, context),
                hosted_domain: fields.get("hostedDomain|hosted_domain"),
            },
            KindName::GitHub => github(fields, context),
            KindName::GitLab => Self::GitLab {
                client: Client::read(fields, context),
                url: fields.need_with("url", url::secure),
                ca: context.path(fields, "ca"),
                legacy: fields.get("legacy"),
            },
        }
    }
}

/// From 3.10, openshift-ansible too keeps the users in the usual file, whatever is named.
fn htpasswd(fields: &mut Fields, reach: Reach) -> Kind {
    let (key, usual) = ("filename|file|fileName|file_name", MasterPath::of("htpasswd"));
    if reach == Reach::Pod {
        let elsewhere = fields.get::<String>(key).is_some_and(|named| named != usual.as_str());
        return Kind::Htpasswd { file: usual, elsewhere };
    }
    let file = fields.with(key, |value| reach.readable(value)).unwrap_or(usual);
    fields.refuse_if(
        file.is_setting() || ["/etc/passwd", "/etc/shadow"].contains(&file.as_str()),
        "has a `filename` that would overwrite another of the master's files",
    );
    Kind::Htpasswd { file, elsewhere: false }
}

fn ldap(fields: &mut Fields, context: &mut Context) -> Kind {
    let url = fields.need_with("url", url::ldap);
    let insecure = fields.get("insecure").unwrap_or(false);
    let bind_dn = fields.get("bindDN|bind_dn");
    let bind_password =
        fields.with("bindPassword|bind_password", |value| StringSource::read(value, context));
    fields.refuse_if(
        bind_dn.is_some() != bind_password.is_some(),
        "needs both `bindDN` and `bindPassword`, or neither",
    );
    let ca = if insecure {
        context.path(fields, "ca")
    } else {
        context.authority(Of::Ldap, fields, "ca")
    };
    fields.refuse_if(
        insecure && (ca.is_some() || url.to_lowercase().starts_with("ldaps:")),
        "is `insecure`, which turns TLS off and so rules out `ca` and ldaps://",
    );
    Kind::Ldap { url, bind_dn, bind_password, insecure, ca, attributes: fields.need("attributes") }
}

fn request_header(fields: &mut Fields, context: &mut Context) -> Kind {
    let mut redirect = |key, needed| {
        if needed { Some(fields.need_with(key, url::web)) } else { fields.with(key, url::web) }
    };
    Kind::RequestHeader {
        challenge_url: redirect("challengeURL|challenge_url", context.challenge),
        login_url: redirect("loginURL|login_url", context.login),
        // Without a CA, whoever sends the header would be believed.
        client_ca: context
            .authority(Of::RequestHeader, fields, "clientCA|client_ca")
            .unwrap_or_else(|| context.files.name(context.usual_path(Of::RequestHeader))),
        client_common_names: fields.get("clientCommonNames|client_common_names"),
        headers: fields.need_with("headers", some_words),
        email_headers: fields.get("emailHeaders|email_headers"),
        name_headers: fields.get("nameHeaders|name_headers"),
        preferred_username_headers: fields
            .get("preferredUsernameHeaders|preferred_username_headers"),
    }
}

fn github(fields: &mut Fields, context: &mut Context) -> Kind {
    let [organizations, teams] = ["organizations", "teams"]
        .map(|key| fields.get(key).filter(|words: &Vec<String>| !words.is_empty()));
    fields.refuse_if(
        organizations.is_some() && teams.is_some(),
        "has both `organizations` and `teams`",
    );
    fields.refuse_if(
        teams.iter().flatten().any(|team| team.split('/').count() != 2),
        "has one of `teams` that is not ORGANIZATION/TEAM",
    );
    let hostname = fields.with("hostname", |value| {
        let name = value.as_str().and_then(DnsName::parse).map(|name| name.0);
        name.filter(|name| !format!(".{name}").ends_with(".github.com"))
            .ok_or_else(|| "must be the host name of a GitHub Enterprise server".into())
    });
    let ca = if hostname.is_some() {
        context.authority(Of::Github, fields, "ca")
    } else {
        context.path(fields, "ca")
    };
    fields.refuse_if(hostname.is_none() && ca.is_some(), "has `ca` without `hostname`");
    Kind::GitHub { client: Client::read(fields, context), organizations, teams, hostname, ca }
}
