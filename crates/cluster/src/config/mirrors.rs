//! The mirrors from which a Kubernetes node pulls other registries' images.

use std::collections::BTreeMap;

use inventory::Value;

use super::{
    RegistryLogin,
    fields::{Field, Reading, checked, items, mapping, shown},
};
use crate::variables::*;

#[derive(Clone, Debug)]
pub struct Mirror {
    /// With its port, if it has one.
    pub host: String,
    /// Empty, or the project in which it keeps the images, after a `/`.
    pub folder: String,
    pub is_plain_http: bool,
}

/// By the registry that they mirror.
#[derive(Clone, Debug, Default)]
pub struct Mirrors(pub BTreeMap<String, Vec<Mirror>>);

fn is_registry(text: &str) -> bool {
    let (name, port) = text.split_once(':').unwrap_or((text, "1"));
    DnsName::parse(name).is_some_and(|it| it.0 == name) && port.parse::<u16>().is_ok()
}

impl Mirror {
    fn read(value: &Value) -> Reading<Self> {
        let given = String::read(value)?;
        let plain = given.strip_prefix("http://");
        let rest = plain.or(given.strip_prefix("https://")).unwrap_or(&given).trim_end_matches('/');
        let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        // containerd's own files name the API's root too.
        let folder = path.strip_prefix("/v2").filter(|it| it.is_empty() || it.starts_with('/'));
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "/._-".contains(c);
        if !is_registry(host) || !path.chars().all(is_plain) {
            return Err("is not HOST[:PORT][/PROJECT] in lower case, without a login".into());
        }
        let folder = folder.unwrap_or(path).to_owned();
        Ok(Self { host: host.to_owned(), folder, is_plain_http: plain.is_some() })
    }
}

impl Mirrors {
    pub(super) fn read(vars: Vars) -> Self {
        let entry = |(registry, mirrors): (&String, &Value)| {
            let fault = |why| format!("has {}, which {why}", shown(registry));
            if !is_registry(registry) {
                return Err(fault("is not HOST or HOST:PORT in lower case".into()));
            }
            let mirrors = match mirrors {
                Value::String(_) => Mirror::read(mirrors).map(|it| vec![it]),
                _ => items(mirrors, Mirror::read),
            };
            Ok((registry.clone(), mirrors.map_err(fault)?))
        };
        let all = checked(vars, &REGISTRY_MIRRORS, |it| mapping(it)?.iter().map(entry).collect());
        Self(all.unwrap_or_default())
    }

    /// The mirrors of an image's registry, each with the name that the image has there.
    pub fn of(&self, image: &str) -> impl Iterator<Item = (&Mirror, String)> {
        let registry = RegistryLogin::registry_of(image);
        let name = image.strip_prefix(&format!("{registry}/")).unwrap_or(image);
        let library =
            if registry == RegistryLogin::HUB && !name.contains('/') { "library/" } else { "" };
        let name = format!("{library}{name}");
        let mirrors = self.0.get(registry).into_iter().flatten();
        mirrors.map(move |it| (it, format!("{}{}/{name}", it.host, it.folder)))
    }
}
