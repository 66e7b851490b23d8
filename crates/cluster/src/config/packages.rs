//! Where a host's packages come from.

use inventory::Value;

use super::{Secret, fields::together};
use crate::variables::*;

#[derive(Clone, Debug)]
pub struct PackageConfig {
    /// Whether to add the projects' own repositories.
    pub default_repositories: bool,
    pub testing: bool,
    pub repositories: Vec<Repository>,
    /// For both excluders, `None` means the default for the kind of host.
    pub openshift_excluder: Option<bool>,
    pub docker_excluder: Option<bool>,
    pub subscription: Option<Subscription>,
}

/// How a RHEL host registers with Red Hat.
#[derive(Clone, Debug)]
pub struct Subscription {
    pub login: Registration,
    pub pool: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Registration {
    Account { user: String, password: Secret },
    Key { organisation: String, key: Secret },
}

impl Subscription {
    fn read(vars: Vars) -> Option<Self> {
        let account = together(vars, &SUBSCRIPTION_USER, &SUBSCRIPTION_PASSWORD)
            .map(|(user, password)| Registration::Account { user, password });
        let key = together(vars, &SUBSCRIPTION_ORGANISATION, &SUBSCRIPTION_KEY)
            .map(|(organisation, key)| Registration::Key { organisation, key });
        Some(Self {
            login: account.or(key)?,
            pool: vars.get(&SUBSCRIPTION_POOL).map(|pool| pool.0),
        })
    }
}

impl PackageConfig {
    pub(super) fn read(vars: Vars) -> Self {
        Self {
            default_repositories: vars
                .get(&ORIGIN_REPO)
                .or(vars.get(&UPSTREAM_REPOS))
                .unwrap_or(true),
            repositories: vars.each(&ADDITIONAL_REPOS, Repository::read).unwrap_or_default(),
            testing: vars.get(&TESTING_REPO).unwrap_or(false),
            openshift_excluder: vars.get(&OPENSHIFT_EXCLUDER).or(vars.get(&EXCLUDERS)),
            docker_excluder: vars.get(&DOCKER_EXCLUDER).or(vars.get(&EXCLUDERS)),
            subscription: Subscription::read(vars),
        }
    }
}

/// A section of a yum `.repo` file.
#[derive(Clone, Debug)]
pub struct Repository {
    pub id: String,
    pub options: Vec<(String, String)>,
}

impl Repository {
    fn read(item: &Value) -> Result<Self, String> {
        let is_name = |text: &str| {
            !text.is_empty()
                && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:".contains(c))
        };
        let id = item["id"].as_str().or(item["name"].as_str()).filter(|id| is_name(id));
        let id = id.ok_or("needs an `id` of letters, digits, `-`, `_` and `.`")?.to_owned();
        if ["baseurl", "mirrorlist", "metalink"].iter().all(|key| item[key].is_null()) {
            return Err("has no `baseurl`".into());
        }
        let mut options = Vec::new();
        for (key, value) in item.as_object().into_iter().flatten().filter(|(key, _)| *key != "id") {
            let value = text(value).filter(|_| is_name(key));
            options.push((
                key.clone(),
                value
                    .ok_or_else(|| format!("has an option `{key}` that is not one line of text"))?,
            ));
        }
        for (key, default) in [("name", id.as_str()), ("enabled", "1"), ("gpgcheck", "1")] {
            if item[key].is_null() {
                options.push((key.to_owned(), default.to_owned()));
            }
        }
        Ok(Self { id, options })
    }
}
