//! The scheduler's policy. An unknown name in it would stop the controllers.

use inventory::Value;
use serde_json::json;

use super::fields::{Fields, Reading, near, positive, some_words};
use crate::variables::*;

const PREDICATES: &[&str] = &[
    "CheckNodeCondition",
    "CheckNodeDiskPressure",
    "CheckNodeMemoryPressure",
    "CheckNodePIDPressure",
    "CheckVolumeBinding",
    "GeneralPredicates",
    "HostName",
    "MatchInterPodAffinity",
    "MatchNodeSelector",
    "MaxAzureDiskVolumeCount",
    "MaxCinderVolumeCount",
    "MaxEBSVolumeCount",
    "MaxGCEPDVolumeCount",
    "NoDiskConflict",
    "NoVolumeZoneConflict",
    "PodFitsHostPorts",
    "PodFitsPorts",
    "PodFitsResources",
    "PodToleratesNodeTaints",
];
const PRIORITIES: &[&str] = &[
    "BalancedResourceAllocation",
    "EqualPriority",
    "ImageLocalityPriority",
    "InterPodAffinityPriority",
    "LeastRequestedPriority",
    "MostRequestedPriority",
    "NodeAffinityPriority",
    "NodePreferAvoidPodsPriority",
    "RequestedToCapacityRatioPriority",
    "SelectorSpreadPriority",
    "ServiceSpreadingPriority",
    "TaintTolerationPriority",
];

/// `None` leaves the default.
#[derive(Clone, Debug)]
pub struct Scheduler {
    pub predicates: Option<Vec<Value>>,
    pub priorities: Option<Vec<Value>>,
}

impl Scheduler {
    pub(super) fn read(vars: Vars) -> Self {
        let predicate = |fields: &mut Fields| rule(fields, PREDICATES, predicate_argument);
        let priority = |fields: &mut Fields| {
            let mut rule = rule(fields, PRIORITIES, priority_argument);
            rule["weight"] = json!(fields.need_with("weight", positive));
            rule
        };
        Self {
            predicates: vars.each(&SCHEDULER_PREDICATES, |item| Fields::read(item, predicate)),
            priorities: vars.each(&SCHEDULER_PRIORITIES, |item| Fields::read(item, priority)),
        }
    }
}

/// A rule with an `argument` may have any name. Otherwise the name must be in `known`.
fn rule(fields: &mut Fields, known: &[&str], read: fn(&mut Fields) -> Vec<Option<Value>>) -> Value {
    let mut is_own = false;
    let argument = fields.with("argument", |value| {
        is_own = true;
        let mut given = Fields::read(value, read)?.into_iter().flatten();
        given.next().filter(|_| given.next().is_none()).ok_or_else(|| "must have one key".into())
    });
    let name = fields.need_with("name", |value| {
        let name = value.as_str().unwrap_or_default();
        let is_plain = name.len() > 1 && !name.contains('.') && DnsName::parse(name).is_some();
        match (is_own, is_plain) {
            (true, false) => Err("must be two or more letters, digits and `-`".into()),
            (false, _) if !known.contains(&name) => {
                Err(format!("is the unknown {}", near(name, known)))
            }
            _ => Ok(name.to_owned()),
        }
    });
    argument
        .map_or(json!({ "name": name }), |argument| json!({ "name": name, "argument": argument }))
}

fn argument(
    fields: &mut Fields,
    key: &'static str,
    read: fn(&mut Fields) -> Value,
) -> Option<Value> {
    fields.with(key, |value| -> Reading<_> { Ok(json!({ key: Fields::read(value, read)? })) })
}

fn presence(fields: &mut Fields) -> bool {
    fields.get("presence").unwrap_or(false)
}

fn predicate_argument(fields: &mut Fields) -> Vec<Option<Value>> {
    vec![
        argument(
            fields,
            "serviceAffinity",
            |it| json!({ "labels": it.need_with("labels", some_words) }),
        ),
        argument(
            fields,
            "labelsPresence",
            |it| json!({ "labels": it.need_with("labels", some_words), "presence": presence(it) }),
        ),
    ]
}

fn priority_argument(fields: &mut Fields) -> Vec<Option<Value>> {
    vec![
        argument(
            fields,
            "serviceAntiAffinity",
            |it| json!({ "label": it.need::<String>("label") }),
        ),
        argument(
            fields,
            "labelPreference",
            |it| json!({ "label": it.need::<String>("label"), "presence": presence(it) }),
        ),
        argument(
            fields,
            "requestedToCapacityRatioArguments",
            |it| json!({ "shape": it.need_with("shape", |shape| Ok(shape.clone())) }),
        ),
    ]
}
