//! The container runtime, and where it gets images.

use std::collections::BTreeMap;

use inventory::Value;
use serde_json::json;

use crate::{
    config::fields::warn,
    variables::{About, USE_CRIO, Vars, kubespray::*, text, truth},
};

pub(super) const MIRRORING: &[&About] = &[
    CONTAINERD_MIRRORS.about,
    CRIO_MIRRORS.about,
    CRIO_INSECURE.about,
    DOCKER_IMAGES.about,
    QUAY_IMAGES.about,
    GITHUB_IMAGES.about,
];

pub(super) fn uses_crio(vars: Vars) -> Option<Value> {
    let runtime = vars.get(&RUNTIME)?.0;
    if !["containerd", "crio"].contains(&runtime.as_str()) {
        vars.reject(&RUNTIME, "must be containerd or crio; install supports no other");
    }
    Some((runtime == "crio").into())
}

fn is_crio(vars: Vars) -> bool {
    vars.get(&USE_CRIO) == Some(true)
}

pub(super) fn repository(vars: Vars) -> Option<Value> {
    /// Where the images are, and where older samples have them.
    const HOMES: [&str; 3] = ["registry.k8s.io", "k8s.gcr.io", "gcr.io/google-containers"];
    vars.get(&KUBE_IMAGES).map(|it| it.0).filter(|it| !HOMES.contains(&&**it)).map(Value::from)
}

struct Mirror {
    of: String,
    at: String,
    is_unchecked: bool,
}

fn is_set(flag: &Value) -> bool {
    text(flag).as_deref().and_then(truth) == Some(true)
}

fn listed(vars: Vars) -> Vec<Mirror> {
    let (variable, place, flag) = match is_crio(vars) {
        true => (&CRIO_MIRRORS, "location", "insecure"),
        false => (&CONTAINERD_MIRRORS, "host", "skip_verify"),
    };
    let of_registry = |item: &Value| {
        let of = text(&item["prefix"]).or(text(&item["location"])).ok_or("has no `prefix`")?;
        let own_server = text(&item["server"])
            .filter(|it| ![&*of, "registry-1.docker.io"].contains(&host_of(it)));
        for (key, _) in [("blocked", is_set(&item["blocked"])), ("server", own_server.is_some())]
            .iter()
            .filter(|it| it.1)
        {
            warn(vars, variable, format!("has a registry's `{key}`, which is not acted on"));
        }
        let mirrors = item["mirrors"].as_array().into_iter().flatten();
        let mirror = |it: &Value| {
            if let Some(key) =
                ["ca", "client", "header"].into_iter().find(|key| it.get(key).is_some())
            {
                warn(vars, variable, format!("has a mirror's `{key}`, which is not acted on"));
            }
            let at = text(&it[place]).ok_or(format!("has a mirror without a `{place}`"))?;
            let path = at.split_once(host_of(&at)).map_or("", |it| it.1).trim_end_matches('/');
            if place == "host" && !path.is_empty() && !path.starts_with("/v2") {
                warn(
                    vars,
                    variable,
                    format!("has a mirror at {path}, which is asked for at /v2{path}"),
                );
            }
            Ok(Mirror { of: of.clone(), at, is_unchecked: is_set(&it[flag]) })
        };
        // CRI-O tries the registry's own `location` last.
        let own = item.get(place).map(|_| item);
        mirrors.chain(own).map(mirror).collect::<Result<Vec<_>, String>>()
    };
    vars.each(variable, of_registry).into_iter().flatten().flatten().collect()
}

pub(super) fn mirrors(vars: Vars) -> Option<Value> {
    let named =
        [("docker.io", &DOCKER_IMAGES), ("quay.io", &QUAY_IMAGES), ("ghcr.io", &GITHUB_IMAGES)];
    let named = named.into_iter().filter_map(|(of, at)| Some((of.to_owned(), vars.get(at)?.0)));
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for (of, at) in named.chain(listed(vars).into_iter().map(|it| (it.of, it.at))) {
        if of != at {
            all.entry(of).or_default().push(at);
        }
    }
    Some(json!(all))
}

fn host_of(place: &str) -> &str {
    let rest = place.split_once("://").map_or(place, |it| it.1);
    rest.split('/').next().unwrap_or(rest)
}

pub(super) fn insecure(vars: Vars) -> Option<Value> {
    let unchecked = listed(vars).into_iter().filter(|it| it.is_unchecked);
    let named = vars.get(&CRIO_INSECURE).filter(|_| is_crio(vars)).unwrap_or_default().0;
    Some(unchecked.map(|it| it.at).chain(named).map(|it| host_of(&it).to_owned()).collect())
}

pub(super) fn logins(vars: Vars) -> Option<Value> {
    let login = |item: &Value| {
        let [registry, user, password] = ["registry", "username", "password"]
            .map(|key| text(&item[key]).ok_or(format!("has no `{key}`")));
        Ok(json!({ "host": host_of(&registry?), "user": user?, "password": password? }))
    };
    let variable = if is_crio(vars) { &CRIO_LOGINS } else { &CONTAINERD_LOGINS };
    vars.each(variable, login).map(Value::from)
}
