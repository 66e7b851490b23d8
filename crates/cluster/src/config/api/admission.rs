//! Admission plugins' settings.

use std::collections::BTreeMap;

use inventory::Value;
use serde::Serialize;

use super::{
    builds,
    fields::{Field, Fields, Reading, checked, mapping, shown},
    files::{Files, MasterPath},
};
use crate::variables::*;

pub type Plugins = BTreeMap<String, Plugin>;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Plugin {
    Configuration(Value),
    Location(MasterPath),
}

pub(super) fn read(vars: Vars, files: &mut Files) -> Plugins {
    let variables = [&ADMISSION_PLUGINS, &BUILD_DEFAULTS_JSON, &BUILD_OVERRIDES_JSON];
    let read = |variable| {
        checked(vars, variable, |value| {
            let named = |(name, value): (&String, _)| {
                let plugin = plugin(name, value, files)
                    .map_err(|why| format!("has {}, which {why}", shown(name)))?;
                Ok((name.clone(), plugin))
            };
            mapping(value)?.iter().map(named).collect::<Reading<Plugins>>()
        })
    };
    variables.into_iter().filter_map(read).flatten().collect()
}

fn plugin(name: &str, value: &Value, files: &mut Files) -> Reading<Plugin> {
    let given = Fields::read(value, |fields| {
        let configuration = fields.with("configuration", |value| configuration(name, value));
        (configuration, fields.with("location", |value| files.path(value)))
    })?;
    match given {
        (Some(configuration), None) => Ok(Plugin::Configuration(configuration)),
        (None, Some(path)) => Ok(Plugin::Location(path)),
        _ => Err("needs either `configuration` or `location`".into()),
    }
}

/// Only the fields below are checked. The rest goes to the plugin as it is.
fn configuration(name: &str, value: &Value) -> Reading<Value> {
    let mut fields = mapping(value)?.clone();
    if let Some(key) = ["apiVersion", "kind"].into_iter().find(|key| !value[key].is_string()) {
        return Err(format!("has no `{key}`"));
    }
    if [builds::DEFAULTS, builds::OVERRIDES].contains(&name) {
        if value["kind"] != format!("{name}Config") {
            return Err(format!("must have the `kind` {name}Config"));
        }
        if let Some(force) = fields.get_mut("forcePull") {
            let read = bool::read(force);
            *force = read.map_err(|why| format!("has `forcePull`, which {why}"))?.into();
        }
    }
    Ok(fields.into())
}
