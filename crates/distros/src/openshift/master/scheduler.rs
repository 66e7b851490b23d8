//! The scheduler's policy.

use cluster::{MasterSettings, Release};
use serde_json::{Value, json};

pub(super) fn policy(release: &Release, settings: &MasterSettings) -> Value {
    let priorities = [
        ("SelectorSpreadPriority", 1),
        ("InterPodAffinityPriority", 1),
        ("LeastRequestedPriority", 1),
        ("BalancedResourceAllocation", 1),
        ("NodePreferAvoidPodsPriority", 10000),
        ("NodeAffinityPriority", 1),
        ("TaintTolerationPriority", 1),
    ];
    let mut predicates =
        Vec::from_iter(release.predicates.iter().map(|name| json!({ "name": name })));
    let mut priorities =
        Vec::from(priorities.map(|(name, weight)| json!({ "name": name, "weight": weight })));
    // A service's pods stay in one region, and spread over its zones.
    predicates.push(
        json!({ "name": "Region", "argument": { "serviceAffinity": { "labels": ["region"] } } }),
    );
    priorities.push(json!({ "name": "Zone", "weight": 2, "argument": { "serviceAntiAffinity": { "label": "zone" } } }));
    let predicates = settings.scheduler.predicates.as_ref().unwrap_or(&predicates);
    let priorities = settings.scheduler.priorities.as_ref().unwrap_or(&priorities);
    json!({ "apiVersion": "v1", "kind": "Policy", "predicates": predicates, "priorities": priorities })
}
