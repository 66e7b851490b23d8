//! The openshift-ansible inventory of a lab.

use serde_json::Value;

use super::edition::{Edition, UNITS};
use super::variables::Variable;
use super::{Host, Role};

const GROUPS: [&str; 5] = ["masters", "nodes", "etcd", "lb", "nfs"];

pub fn render(hosts: &[Host], edition: Edition, variables: &[Variable]) -> String {
    let members = |group| hosts.iter().filter(move |host| host.role().groups().contains(&group));
    let groups = GROUPS.into_iter().filter(|&group| members(group).next().is_some());

    let mut lines = vec!["[OSEv3:children]".to_owned()];
    lines.extend(groups.clone().map(str::to_owned));
    for group in groups {
        lines.push(format!("\n[{group}]"));
        lines.extend(members(group).map(|host| match group {
            "nodes" => format!("{} {}", host.name(), node_variables(host.role(), edition)),
            _ => host.name(),
        }));
    }
    lines.push("\n[OSEv3:vars]".to_owned());
    lines.extend(variables.iter().map(|(name, value)| format!("{name}={}", text(value))));
    lines.join("\n") + "\n"
}

fn node_variables(role: Role, edition: Edition) -> String {
    let labels = |region| format!("openshift_node_labels=\"{{'region': '{region}'}}\"");
    let group = |name| format!("openshift_node_group_name=node-config-{name}");
    match (role, edition.is_in(&UNITS)) {
        (Role::AllInOne | Role::Master, true) => labels("infra") + " openshift_schedulable=true",
        (_, true) => labels("primary"),
        (Role::AllInOne, false) => group("all-in-one"),
        (Role::Master, false) => group("master-infra"),
        (_, false) => group("compute"),
    }
}

/// A value as operators write it.
fn text(value: &Value) -> String {
    match value {
        Value::String(text) if text.starts_with(char::is_numeric) => format!("\"{text}\""),
        Value::String(text) if !text.contains(' ') => text.clone(),
        Value::Bool(value) => value.to_string(),
        _ => python(value),
    }
}

fn python(value: &Value) -> String {
    let list = |items: Vec<String>| items.join(", ");
    match value {
        Value::Null => "None".into(),
        Value::Bool(true) => "True".into(),
        Value::Bool(false) => "False".into(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => format!("'{text}'"),
        Value::Array(items) => format!("[{}]", list(items.iter().map(python).collect())),
        Value::Object(members) => {
            let members = members.iter().map(|(key, value)| format!("'{key}': {}", python(value)));
            format!("{{{}}}", list(members.collect()))
        }
    }
}
