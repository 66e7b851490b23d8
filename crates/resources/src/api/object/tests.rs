use serde_json::json;

use super::*;

#[test]
fn nothing_stays_of_a_workload_that_is_superseded_but_later_edits_do() {
    let ours = json!({ "kind": "DaemonSet", "metadata": {}, "spec": { "ours": 1 } });
    let ours = Object::new(ours).superseding_if(true);
    let metadata = json!({ "annotations": { IMAGE_TRIGGERS: "[]" } });
    let theirs = json!({ "kind": "DaemonSet", "metadata": metadata, "spec": { "theirs": 1 } });
    let (merged, _) = ours.merged(&theirs).unwrap().unwrap();
    assert_eq!(merged["spec"], json!({ "ours": 1 }));
    assert_eq!(merged["metadata"]["annotations"], json!({}));
    let mut live = ours.recorded(merged).unwrap();
    live["spec"]["edited"] = 1.into();
    assert!(ours.merged(&live).unwrap().is_none());
}

#[test]
fn a_port_without_a_name_gives_way_to_ours() {
    let service = |ports| json!({ "kind": "Service", "metadata": {}, "spec": { "ports": ports } });
    let ours = service(json!([{ "name": "secure", "port": 443 }]));
    let merged = Object::new(ours.clone()).merged(&service(json!([{ "port": 6443 }])));
    assert_eq!(merged.unwrap().unwrap().0, ours);
}

#[test]
fn a_field_is_yielded_only_to_another_who_has_set_it() {
    let map = |file| json!({ "kind": "ConfigMap", "metadata": {}, "data": { "c": file } });
    let ours = Object::new(map(json!({ "a": 1 }))).with_document("c").yielding("a");
    let after = |live: &Value| {
        let merged = ours.against(live).merged(live).unwrap().unwrap().0;
        merged["data"]["c"]["a"].clone()
    };
    assert_eq!(after(&map(json!("a: 2"))), 2);
    assert_eq!(after(&map(json!("b: 2"))), 1);
    assert_eq!(after(&ours.recorded(map(json!({ "a": 2 }))).unwrap()), 1);
}

#[test]
fn an_operators_settings_in_a_config_map_stay() {
    let map = |url: &str| {
        let data = json!({ "c.yaml": { "url": url } });
        Object::new(json!({ "kind": "ConfigMap", "metadata": {}, "data": data }))
            .with_document("c.yaml")
    };
    let mut live = map("a").recorded(map("a").desired).unwrap();
    live["data"]["c.yaml"] = "# mine\nown: 1\nurl: a\n".into();
    assert!(map("a").merged(&live).unwrap().is_none());
    let (merged, _) = map("b").merged(&live).unwrap().unwrap();
    assert_eq!(map("b").recorded(merged).unwrap()["data"]["c.yaml"], "own: 1\nurl: b\n");
}
