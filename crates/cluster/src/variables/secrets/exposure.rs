//! Which parts of each variable are secret.

use inventory::{Value, Var};
use secret::{HIDDEN, is_plain};

use crate::variables::*;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Exposure {
    /// All of it is secret.
    Password,
    /// A mapping of an environment's variables.
    Environment,
    /// It goes to another program unread, so any value in it may be a credential.
    Passed,
    /// Mappings that we read, with secrets in these fields only.
    Within(&'static [&'static str]),
    /// kubespray's registries, whose mirrors may have a login in a `header`.
    Mirrors,
    /// Mappings of yum's options.
    Repositories,
    /// Charts, whose values are masked.
    Charts,
    /// Files, whose content is secret unless their mode lets anyone read it.
    Files,
    DockerFlags,
    SshArguments,
}

pub(super) enum Part<'a> {
    Password(&'a str),
    Passed(&'a str),
    /// The name of an environment's variable or of a header, whose value is secret.
    Variable(&'a str),
}

type Found<'a> = dyn FnMut(Part) + 'a;

/// Every other list or mapping is [`Exposure::Passed`], so that a new one is safe by default.
const PUBLIC_STRUCTURES: &[&About] = &[
    NAMED_CERTIFICATES.about,
    ROUTER_CERTIFICATE.about,
    REGISTRY_CERTIFICATE.about,
    LDAP_CA.about,
    OPENID_CA.about,
    GITHUB_CA.about,
    REQUEST_HEADER_CA.about,
    OAUTH_TEMPLATES.about,
    OAUTH_LOGIN_TEMPLATE.about,
    AUDIT_CONFIG.about,
    IMAGE_POLICY.about,
    SCHEDULER_PREDICATES.about,
    SCHEDULER_PRIORITIES.about,
    BUILD_NODE_SELECTOR.about,
    FORCED_NODE_SELECTOR.about,
    FORCED_TOLERATIONS.about,
    ADDITIONAL_PROJECTS.about,
    DEFAULT_PROJECTS.about,
    MASTER_OPEN_PORTS.about,
    NODE_OPEN_PORTS.about,
    MIN_DISK.about,
    MANIFESTS.about,
    REGISTRY_MIRRORS.about,
    kubespray::BALANCER.about,
    kubespray::CRIO_MIRRORS.about,
    kubespray::EVICTION.about,
];

/// A field is matched in lower case and without `_`.
const PROVIDER_FIELDS: &[&str] = &["bindpassword", "clientsecret", "extraauthorizeparameters"];

const LISTED: &[(&About, Exposure)] = &[
    (HTPASSWD_USERS.about, Exposure::Password),
    (SESSION_AUTH_SECRETS.about, Exposure::Password),
    (SESSION_ENCRYPTION_SECRETS.about, Exposure::Password),
    (S3_ACCESS_KEY.about, Exposure::Password),
    (S3_SECRET_KEY.about, Exposure::Password),
    (REGISTRY_ENVIRONMENT.about, Exposure::Environment),
    (DOCKER_LOG_OPTIONS.about, Exposure::DockerFlags),
    (DOCKER_OPTIONS.about, Exposure::DockerFlags),
    (IDENTITY_PROVIDERS.about, Exposure::Within(PROVIDER_FIELDS)),
    (REGISTRY_LOGINS.about, Exposure::Within(&["password"])),
    (kubespray::CONTAINERD_LOGINS.about, Exposure::Within(&["password", "auth"])),
    (kubespray::CRIO_LOGINS.about, Exposure::Within(&["password"])),
    (kubespray::CONTAINERD_MIRRORS.about, Exposure::Mirrors),
    (NODE_GROUPS.about, Exposure::Within(&["edits"])),
    (ROUTERS.about, Exposure::Within(&["edits"])),
    (ADDITIONAL_REPOS.about, Exposure::Repositories),
    (HELM_CHARTS.about, Exposure::Charts),
    (FILES.about, Exposure::Files),
    (SSH_ARGS.about, Exposure::SshArguments),
    (SSH_COMMON_ARGS.about, Exposure::SshArguments),
    (SSH_EXTRA_ARGS.about, Exposure::SshArguments),
];

impl Exposure {
    /// `None` for a variable that is public.
    pub(crate) fn classify(about: &About) -> Option<Self> {
        let listed = LISTED.iter().find(|(it, _)| it.name() == about.name());
        let is_public = PUBLIC_STRUCTURES.iter().any(|it| it.name() == about.name());
        listed.map(|(_, exposure)| *exposure).or(match about.kind {
            "password" | "secret text" => Some(Self::Password),
            "list" | "mapping" | "as described" if !is_public => Some(Self::Passed),
            _ => None,
        })
    }

    /// The variable's value with its secret parts masked. Each of those is given to `found`.
    pub(super) fn mask(self, var: &Var, found: &mut Found) -> Value {
        match (self, structure(var)) {
            (Self::Password, value @ (Value::Array(_) | Value::Object(_))) => {
                password(&value, found)
            }
            // Use the text as written, since `0123` and `1.10` would change if read as numbers.
            (Self::Password, _) if !var.value.is_null() => {
                password(&var.value.as_str().unwrap_or(&var.text).into(), found)
            }
            (Self::DockerFlags, value) => docker_flags(&value, found),
            (Self::SshArguments, _) => ssh_arguments(&var.value, found),
            (Self::Environment, Value::Object(variables)) => {
                let mask = |(name, it): (&String, _)| (name.clone(), variable(name, it, found));
                variables.iter().map(mask).collect()
            }
            (Self::Within(fields), Value::Array(items)) => {
                let mask = |name: &str, value: &Value, found: &mut Found| match name
                    .to_lowercase()
                    .replace('_', "")
                {
                    name if !fields.contains(&name.as_str()) => value.clone(),
                    name if name.ends_with('s') => passed(value, Place::Settings, found),
                    _ => password(value, found),
                };
                each_field(&items, found, mask)
            }
            (Self::Mirrors, Value::Array(items)) => {
                let of_mirror = |name: &str, value: &Value, found: &mut Found| match name {
                    "header" => password(value, found),
                    _ => value.clone(),
                };
                each_field(&items, found, |_, value, found| match value {
                    Value::Array(mirrors) => each_field(mirrors, found, of_mirror),
                    other => other.clone(),
                })
            }
            (Self::Repositories, Value::Array(items)) => each_field(&items, found, yum_option),
            // Which of them are registered is known once the chart has been rendered.
            (Self::Charts, Value::Array(items)) => {
                each_field(&items, &mut |_| (), |name, value, found| match name {
                    "values" if !value.is_string() => passed(value, Place::Settings, found),
                    _ => value.clone(),
                })
            }
            (Self::Files, Value::Array(items)) => items.iter().map(added_file).collect(),
            (_, value) => passed(&value, Place::Settings, found),
        }
    }
}

/// Fields that say what kind of thing a mapping is.
pub(super) fn is_type_field(name: &str) -> bool {
    ["kind", "apiVersion"].contains(&name)
}

/// `{{ name }}`, which says where a value is and not what it is.
fn is_reference(text: &str) -> bool {
    let inner = text.strip_prefix("{{").and_then(|it| it.strip_suffix("}}"));
    inner.is_some_and(|it| it.trim().chars().all(|c| c.is_alphanumeric() || "_.".contains(c)))
}

fn each_field(
    items: &[Value],
    found: &mut Found,
    mask: impl Fn(&str, &Value, &mut Found) -> Value,
) -> Value {
    let item = |item: &Value| match item {
        Value::Object(fields) => {
            fields.iter().map(|(name, it)| (name.clone(), mask(name, it, found))).collect()
        }
        other => passed(other, Place::Settings, found),
    };
    items.iter().map(item).collect()
}

fn password(value: &Value, found: &mut Found) -> Value {
    match value {
        Value::Array(items) => items.iter().map(|item| password(item, found)).collect(),
        Value::Object(fields) => {
            let mask = |(name, inner): (&String, &Value)| {
                let is_path = inner.as_str().is_some_and(|it| it.starts_with('/'));
                let names_file = is_path && ["file", "keyFile"].contains(&name.as_str());
                (name.clone(), if names_file { inner.clone() } else { password(inner, found) })
            };
            fields.iter().map(mask).collect()
        }
        Value::Null => Value::Null,
        Value::String(text) if text.is_empty() || is_reference(text) => value.clone(),
        other => {
            found(Part::Password(&other.as_str().map_or_else(|| other.to_string(), Into::into)));
            HIDDEN.into()
        }
    }
}

fn variable(name: &str, value: &Value, found: &mut Found) -> Value {
    found(Part::Variable(name));
    match passed(value, Place::Settings, found) {
        Value::String(text) if is_reference(&text) => text.into(),
        _ => HIDDEN.into(),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Settings,
    /// Within an item of a list, where some fields say which thing is meant.
    Item,
}

/// What is set under such a name is published on nodes and pods, for anyone to list.
fn is_published(name: &str) -> bool {
    let name = name.to_lowercase();
    ["node-labels", "taints", "nodeselector", "tolerations"].iter().any(|end| name.ends_with(end))
        || name.ends_with("].image")
}

fn passed(value: &Value, place: Place, found: &mut Found) -> Value {
    const NAMES: &str = "name key var action mountPath secretName claimName secret title apb_name";
    match value {
        Value::Array(items) => items.iter().map(|it| passed(it, Place::Item, found)).collect(),
        Value::Object(_) if value["key"].as_str().is_some_and(is_published) => value.clone(),
        Value::Object(fields) => {
            let mask = |(name, inner): (&String, &Value)| {
                let is_name = place == Place::Item
                    && !inner.is_object()
                    && NAMES.split(' ').any(|it| it == name)
                    // A bundle's `secret` names a Secret.
                    && (name != "secret" || fields.contains_key("apb_name"));
                let masked = match value["name"].as_str() {
                    _ if is_name || is_type_field(name) || is_published(name) => inner.clone(),
                    Some(holder) if name == "value" => variable(holder, inner, found),
                    _ => passed(inner, place, found),
                };
                (name.clone(), masked)
            };
            fields.iter().map(mask).collect()
        }
        Value::String(text) => passed_text(text, found).into(),
        Value::Number(number) if passed_text(&number.to_string(), found) == HIDDEN => HIDDEN.into(),
        Value::Null | Value::Bool(_) | Value::Number(_) => value.clone(),
    }
}

fn passed_text<'a>(text: &'a str, found: &mut Found) -> &'a str {
    if is_plain(text) || is_reference(text) {
        return text;
    }
    found(Part::Passed(text));
    HIDDEN
}

/// Such a file is written and compared unseen, so its content need not be registered.
fn added_file(item: &Value) -> Value {
    let is_private = crate::config::file_mode(&item["mode"]).is_ok_and(|it| it & 0o004 == 0);
    let mut shown = item.clone();
    if let Some(content) = shown.get_mut("content").filter(|_| is_private) {
        *content = HIDDEN.into();
    }
    shown
}

fn yum_option(name: &str, value: &Value, found: &mut Found) -> Value {
    match (name, value.as_str()) {
        ("id" | "name" | "description" | "includepkgs" | "exclude", _) => value.clone(),
        ("baseurl" | "mirrorlist" | "metalink" | "gpgkey" | "proxy", Some(url)) => {
            let Some((address, query)) = url.split_once('?') else { return value.clone() };
            format!("{address}?{}", passed_text(query, found)).into()
        }
        ("password" | "proxy_password", _) => password(value, found),
        _ => passed(value, Place::Settings, found),
    }
}

/// Masks a command line or `NAME=VALUE` options. Registry names are public: images carry them.
fn docker_flags(value: &Value, found: &mut Found) -> Value {
    const PUBLIC: [&str; 4] = ["-registry", "-mirror", "-driver", "cgroupdriver"];
    let Value::String(line) = value else {
        let items =
            value.as_array().map(|it| it.iter().map(|it| docker_flags(it, found)).collect());
        return items.unwrap_or_else(|| passed(value, Place::Settings, found));
    };
    if is_reference(line) {
        return value.clone();
    }
    let (mut shown, mut previous) = (Vec::new(), "");
    for word in line.split([' ', ',']) {
        // The value of `--log-opt=NAME=VALUE` follows two names.
        let flag = word.split_inclusive('=').next().filter(|it| it.starts_with('-')).unwrap_or("");
        let rest = &word[flag.len()..];
        let is_name = |(name, value): &(&str, &str)| {
            !value.trim_matches('=').is_empty() && secret::words(name).all(secret::is_ordinary_word)
        };
        let (name, given) = word.split_at(
            flag.len() + rest.split_once('=').filter(is_name).map_or(0, |(name, _)| name.len() + 1),
        );
        let holder = if name.is_empty() { previous } else { name.trim_end_matches('=') };
        let is_public = PUBLIC.iter().any(|end| holder.ends_with(end));
        let bare = given.trim_matches(['"', '\'']);
        let is_hidden = !is_public && passed_text(bare, found) == HIDDEN;
        shown.push(if is_hidden { format!("{name}{HIDDEN}") } else { word.to_owned() });
        previous = word;
    }
    if shown.iter().any(|it| it.ends_with(HIDDEN)) { shown.join(" ").into() } else { value.clone() }
}

/// Only ProxyCommand and SetEnv may hold a secret. Other options name hosts and files.
pub(super) fn ssh_arguments(value: &Value, found: &mut Found) -> Value {
    let mut masked = value.clone();
    for word in value.as_str().and_then(shlex::split).unwrap_or_default() {
        let option = word.trim_start_matches("-o").split_once(['=', ' ']);
        if let Some((name, given)) = option
            && ["proxycommand", "setenv"].contains(&name.to_lowercase().as_str())
        {
            found(Part::Passed(given));
            masked = HIDDEN.into();
        }
    }
    masked
}
