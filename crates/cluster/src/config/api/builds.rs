//! Build defaults, which a build may override, and build overrides, which it may not.

use std::collections::{BTreeMap, HashSet};

use inventory::Value;
use serde_json::{Map, json};

use super::{
    admission::{Plugin, Plugins},
    fields::{Count, Field, Fields, Reading, checked, items, one_of, shown, warn},
    url,
};
use crate::variables::*;

pub(super) const DEFAULTS: &str = "BuildDefaults";
pub(super) const OVERRIDES: &str = "BuildOverrides";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BuildProxies {
    pub http: Option<String>,
    pub https: Option<String>,
    pub bypass: Option<String>,
}

impl BuildProxies {
    fn read(vars: Vars, proxies: [&Variable<Word>; 2], bypass: &Variable<List>) -> Self {
        let [http, https] = proxies.map(|variable| {
            checked(vars, variable, |Word(proxy)| url::proxy(&proxy.as_str().into()))
        });
        Self { http, https, bypass: vars.get(bypass).map(|List(names)| names.join(",")) }
    }

    /// These, with `others` for those that are unset.
    pub fn or(&self, others: &Self) -> Self {
        let Self { http, https, bypass } = self.clone();
        let others = others.clone();
        Self {
            http: http.or(others.http),
            https: https.or(others.https),
            bypass: bypass.or(others.bypass),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BuildDefaults {
    pub proxies: BuildProxies,
    pub git_proxies: BuildProxies,
    /// The other fields of `BuildDefaultsConfig`.
    pub rest: Map<String, Value>,
}

impl BuildDefaults {
    /// There are defaults even if none is set, to carry the cluster's proxies.
    pub(super) fn read(vars: Vars, plugins: &Plugins) -> Option<Self> {
        let mut rest = settings(
            vars,
            &[
                ("imageLabels", &BUILD_IMAGE_LABELS, image_labels),
                ("nodeSelector", &BUILD_NODE_SELECTOR, node_selector),
                ("annotations", &BUILD_ANNOTATIONS, annotations),
            ],
        );
        for (bound, cpu, memory) in [
            ("requests", &BUILD_CPU_REQUEST, &BUILD_MEMORY_REQUEST),
            ("limits", &BUILD_CPU_LIMIT, &BUILD_MEMORY_LIMIT),
        ] {
            let amounts = settings(vars, &[("cpu", cpu, quantity), ("memory", memory, quantity)]);
            if !amounts.is_empty() {
                rest.entry("resources").or_insert(Value::Null)[bound] = amounts.into();
            }
        }
        let defaults = Self {
            proxies: BuildProxies::read(
                vars,
                [&BUILD_HTTP_PROXY, &BUILD_HTTPS_PROXY],
                &BUILD_NO_PROXY,
            ),
            git_proxies: BuildProxies::read(
                vars,
                [&BUILD_GIT_HTTP_PROXY, &BUILD_GIT_HTTPS_PROXY],
                &BUILD_GIT_NO_PROXY,
            ),
            rest,
        };
        let is_set = defaults != Self::default();
        if plugins.contains_key(DEFAULTS) {
            return is_set.then(|| outranked(vars, DEFAULTS, &BUILD_DEFAULTS_JSON)).and(None);
        }
        Some(defaults)
    }
}

pub(super) fn add_overrides(vars: Vars, plugins: &mut Plugins) {
    let mut overrides = settings(
        vars,
        &[
            ("forcePull", &FORCED_PULL, |value| bool::read(value).map(Value::Bool)),
            ("imageLabels", &FORCED_IMAGE_LABELS, image_labels),
            ("nodeSelector", &FORCED_NODE_SELECTOR, node_selector),
            ("annotations", &FORCED_ANNOTATIONS, annotations),
            ("tolerations", &FORCED_TOLERATIONS, tolerations),
        ],
    );
    if overrides.is_empty() {
        return;
    }
    if plugins.contains_key(OVERRIDES) {
        return outranked(vars, OVERRIDES, &BUILD_OVERRIDES_JSON);
    }
    overrides.extend([
        ("apiVersion".into(), "v1".into()),
        ("kind".into(), "BuildOverridesConfig".into()),
    ]);
    plugins.insert(OVERRIDES.into(), Plugin::Configuration(overrides.into()));
}

fn outranked(vars: Vars, plugin: &str, whole: &Variable<Value>) {
    let source = if vars.location(whole).is_some() { whole } else { &ADMISSION_PLUGINS };
    let prefix = whole.about.name().trim_end_matches("json");
    warn(
        vars,
        source,
        format!("gives the whole of {plugin}, so the other {prefix}* are not acted on"),
    );
}

type Setting<'a> = (&'a str, &'a Variable<Value>, fn(&Value) -> Reading<Value>);

fn settings(vars: Vars, settings: &[Setting]) -> Map<String, Value> {
    let read =
        |&(key, variable, read): &Setting| Some((key.to_owned(), checked(vars, variable, read)?));
    settings.iter().filter_map(read).collect()
}

fn image_labels(value: &Value) -> Reading<Value> {
    let label = |fields: &mut Fields| json!({ "name": fields.need::<String>("name"), "value": fields.get::<String>("value").unwrap_or_default() });
    let labels = items(value, |item| Fields::read(item, label))?;
    let names: HashSet<_> = labels.iter().map(|label| &label["name"]).collect();
    if names.len() < labels.len() {
        Err("has two labels of one name".into())
    } else {
        Ok(labels.into())
    }
}

fn annotations(value: &Value) -> Reading<Value> {
    let pairs = BTreeMap::<String, String>::read(value)?;
    match pairs.keys().find(|key| !is_label_key(key)) {
        Some(key) => Err(format!("has the key {}, which is not [DOMAIN/]NAME", shown(key))),
        None => Ok(json!(pairs)),
    }
}

fn node_selector(value: &Value) -> Reading<Value> {
    let pairs = annotations(value)?;
    let mut values = pairs.as_object().into_iter().flat_map(Map::values).filter_map(Value::as_str);
    if values.all(is_label_value) {
        Ok(pairs)
    } else {
        Err("has a value that no label can have".into())
    }
}

fn tolerations(value: &Value) -> Reading<Value> {
    let toleration = |fields: &mut Fields| {
        let mut toleration = json!({
            "key": fields.get::<String>("key").unwrap_or_default(),
            "operator": fields.with("operator", one_of(&["Equal", "Exists"])).unwrap_or("Equal"),
            "value": fields.get::<String>("value").unwrap_or_default(),
            "effect": fields.with("effect", one_of(&["NoSchedule", "PreferNoSchedule", "NoExecute"])).unwrap_or_default(),
        });
        if let Some(seconds) = fields.get::<Count>("tolerationSeconds") {
            toleration["tolerationSeconds"] = json!(seconds);
        }
        toleration
    };
    items(value, |item| Fields::read(item, toleration)).map(Value::Array)
}

fn quantity(value: &Value) -> Reading<Value> {
    const UNITS: [&str; 12] = ["", "m", "k", "M", "G", "T", "P", "Ki", "Mi", "Gi", "Ti", "Pi"];
    let amount = String::read(value)?;
    let unit = amount.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let is_number = amount.strip_suffix(unit).is_some_and(|number| number.parse::<f64>().is_ok());
    if is_number && UNITS.contains(&unit) {
        Ok(amount.into())
    } else {
        Err("must be a quantity such as 500m or 256Mi".into())
    }
}
