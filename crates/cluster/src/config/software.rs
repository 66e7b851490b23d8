//! The release, and where its packages and images come from.

use inventory::Value;

use crate::{Finding, Product, Release, Version, variables::*};

#[derive(Clone, Debug)]
pub struct Software {
    /// The leading parts of the packages' `VERSION-RELEASE`.
    pub package_version: String,
    /// With `${component}` in it.
    pub image_format: String,
    pub etcd_image: String,
    /// Whether to add the project's own repository.
    pub default_repository: bool,
}

/// A section of a yum `.repo` file.
#[derive(Clone, Debug)]
pub struct Repository {
    pub id: String,
    pub options: Vec<(String, String)>,
}

impl Software {
    pub(super) fn read(vars: Vars) -> Option<(&'static Release, Self)> {
        if vars.location(&DEPLOYMENT_TYPE).is_none() {
            let finding =
                Finding::error("variable", format!("{DEPLOYMENT_TYPE} is not set for the masters"));
            vars.findings.push(
                finding.help("set it under [OSEv3:vars], with masters among [OSEv3:children]"),
            );
        }
        let product = vars.get(&DEPLOYMENT_TYPE)?;
        let (release, version) = release(vars, product)?;
        let tag = vars.get(&IMAGE_TAG).map_or_else(|| format!("v{version}"), |word| word.0);
        let format = vars.get(&IMAGE_FORMAT).map(|word| word.0);
        if format.as_ref().is_some_and(|format| !format.contains("${component}")) {
            vars.reject(
                &IMAGE_FORMAT,
                format!("must contain ${{component}}, as in {}", release.image_format),
            );
        }
        // A mirror of OpenShift's images is taken to hold etcd's too.
        let mirror = format
            .as_ref()
            .and_then(|format| format.rsplitn(3, '/').last())
            .filter(|host| host.contains('.'));
        let etcd_image = match (mirror, release.etcd_image.split_once('/')) {
            (Some(mirror), Some((_, image))) => format!("{mirror}/{image}"),
            _ => release.etcd_image.to_owned(),
        };
        let pinned = vars.get(&PKG_VERSION).map(|word| word.0.trim_matches(['-', '*']).to_owned());
        let software = Self {
            package_version: pinned.unwrap_or_else(|| version.to_string()),
            image_format: format
                .as_deref()
                .unwrap_or(release.image_format)
                .replace("${version}", &tag),
            etcd_image: vars.get(&ETCD_IMAGE).map_or(etcd_image, |word| word.0),
            default_repository: vars.get(&ORIGIN_REPO).unwrap_or(true),
        };
        Some((release, software))
    }

    pub fn image(&self, component: &str) -> String {
        self.image_format.replace("${component}", component)
    }
}

fn release(vars: Vars, product: Product) -> Option<(&'static Release, Version)> {
    let implied = [&PKG_VERSION, &IMAGE_TAG].map(|variable| {
        Some((
            variable,
            vars.get(variable)?.0.trim_end_matches(['*', '.']).parse::<Version>().ok()?,
        ))
    });
    let first = implied.iter().flatten().next();
    let (version, location) = match (vars.get(&RELEASE), first) {
        (Some(version), _) => (version, vars.location(&RELEASE)),
        (None, Some((variable, version))) => {
            (Version { patch: None, ..*version }, vars.location(variable))
        }
        (None, None) => {
            let newest = Release::of(product).last()?;
            vars.findings.push(Finding::note(
                "release",
                format!("{RELEASE} is not set, so {newest}, the newest, is installed"),
            ));
            (newest.version(), None)
        }
    };
    for (variable, other) in
        implied.iter().flatten().filter(|(_, other)| other.minor != version.minor)
    {
        vars.reject(variable, format!("is of {other}, but the release is {version}"));
    }
    let release = Release::of(product).find(|release| release.minor == version.minor);
    if release.is_none() {
        let known: Vec<_> =
            Release::of(product).map(|release| release.version().to_string()).collect();
        let finding =
            Finding::error("release", format!("install does not support {product} {version}"));
        vars.findings.push(finding.help(format!("it installs {}", known.join(", "))).at(location));
    }
    Some((release?, version))
}

impl Repository {
    pub(super) fn read(item: &Value) -> Result<Self, String> {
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
