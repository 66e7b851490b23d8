use serde_json::{Value, json};

use super::*;

/// Merges `desired` into `live` as a run would whose predecessor wanted `before`.
fn paths(live: &mut Value, desired: &Value, before: &Value) -> Vec<String> {
    let owned = Owned::parse(Some(&Owned::of(before).record()));
    let edits = merge(live, desired, &owned);
    assert_eq!(merge(&mut live.clone(), desired, &Owned::of(desired)), [], "a merge must settle");
    edits.into_iter().map(|edit| edit.path).collect()
}

#[test]
fn what_others_added_is_not_drift() {
    let desired = json!({ "spec": {
        "hostPID": false,
        "ports": [{ "port": 53 }, { "port": 53, "protocol": "UDP" }],
        "subjects": [{ "kind": "Group" }],
        "resources": { "requests": { "cpu": 0.5, "memory": "1024Mi" } },
    }});
    let mut live = json!({ "status": {}, "spec": {
        "ports": [{ "port": 53, "protocol": "UDP" }, { "port": 80 }, { "port": 53, "protocol": "TCP" }],
        "subjects": [{ "kind": "Group", "apiGroup": "rbac" }],
        "resources": { "requests": { "cpu": "500m", "memory": "1Gi" } },
    }});
    assert_eq!(paths(&mut live, &desired, &desired), [""; 0]);
}

#[test]
fn only_what_we_owned_is_removed() {
    let before =
        json!({ "labels": { "ours": "1" }, "probe": { "port": 1 }, "env": [{ "name": "OURS" }] });
    let mut live = json!({
        "labels": { "ours": "1", "theirs": "2" },
        "probe": { "port": 1, "defaulted": 3 },
        "env": [{ "name": "OURS" }, { "name": "THEIRS" }],
    });
    assert_eq!(
        paths(&mut live, &json!({ "env": [] }), &before),
        ["labels.ours", "probe", "env[OURS]"]
    );
    assert_eq!(live, json!({ "labels": { "theirs": "2" }, "env": [{ "name": "THEIRS" }] }));
}

#[test]
fn a_changed_field_is_one_edit() {
    let desired = json!({ "containers": [{ "name": "a", "image": "new", "args": ["x"] }] });
    let mut live =
        json!({ "containers": [{ "name": "a", "image": "old", "args": ["x"], "tty": true }] });
    assert_eq!(paths(&mut live, &desired, &desired), ["containers[a].image"]);
}

#[test]
fn numbers_are_quantities_only_where_the_api_says_so() {
    let desired = json!({ "labels": { "release": "3.10" } });
    assert_eq!(
        paths(&mut json!({ "labels": { "release": "3.1" } }), &desired, &desired),
        ["labels.release"]
    );
}

#[test]
fn neither_the_record_nor_the_diff_holds_a_secret() {
    let desired = json!({ "provider": { "clientSecret": "new-secret" } });
    let edits = merge(
        &mut json!({ "provider": { "clientSecret": "old-secret" } }),
        &desired,
        &Owned::default(),
    );
    assert_eq!(
        diff("", &edits),
        "-provider.clientSecret: \"(redacted)\"\n+provider.clientSecret: \"(redacted)\"\n"
    );
    assert_eq!(Owned::of(&desired).record(), r#"{"provider":{"clientSecret":{}}}"#);
}

#[test]
fn an_operators_taint_outlives_ours() {
    let [ours, theirs] =
        ["ours", "theirs"].map(|key| json!({ "key": key, "effect": "NoSchedule" }));
    let mut live = json!({ "spec": { "podCIDR": "x", "taints": [ours, theirs] } });
    paths(&mut live, &json!({}), &json!({ "spec": { "taints": [ours] } }));
    assert_eq!(live, json!({ "spec": { "podCIDR": "x", "taints": [theirs] } }));
}

#[test]
fn a_changed_variable_that_is_a_secret_is_not_shown() {
    secret::register_variable("S3_SECRET_KEY");
    let pod = |key| json!({ "env": [{ "name": "S3_SECRET_KEY", "value": key }] });
    let edits = merge(&mut pod("hunter1"), &pod("hunter2"), &Owned::default());
    assert_eq!(
        diff("", &edits),
        "-env[S3_SECRET_KEY].value: \"(redacted)\"\n+env[S3_SECRET_KEY].value: \"(redacted)\"\n"
    );
}
