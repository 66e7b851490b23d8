//! The shape that the installer's own pods share.

use cluster::Cluster;
use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
}

/// Where a pod finds its account's token, and the cluster's CA.
pub const ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

/// A pod that changes iptables must share this file with the host.
pub const IPTABLES_LOCK: &str = "/run/xtables.lock";

/// Folders of the host, each mounted at its own path.
pub struct HostPaths<'a>(pub &'a [(&'a str, Access)]);

impl HostPaths<'_> {
    pub fn mounts(&self) -> Vec<Value> {
        let mount = |&(path, access): &(&str, Access)| json!({ "name": name(path), "mountPath": path, "readOnly": access == Access::Read });
        self.0.iter().map(mount).collect()
    }

    pub fn volumes(&self) -> Vec<Value> {
        let volume = |&(path, _): &(&str, Access)| {
            let kind = if path == IPTABLES_LOCK { "FileOrCreate" } else { "DirectoryOrCreate" };
            json!({ "name": name(path), "hostPath": { "path": path, "type": kind } })
        };
        self.0.iter().map(volume).collect()
    }
}

fn name(path: &str) -> String {
    path.trim_matches('/').replace(['/', '.'], "-")
}

/// The spec of a pod with one container, which runs before there is a pod network.
pub fn on_host_network(mut container: Value, paths: &HostPaths) -> Value {
    container["volumeMounts"] = paths.mounts().into();
    json!({
        "hostNetwork": true,
        "priorityClassName": "system-node-critical",
        "containers": [container],
        "volumes": paths.volumes(),
    })
}

/// Adds a ConfigMap to a spec made by [`on_host_network`], mounted at `path`.
pub fn mount_config(spec: &mut Value, config_map: &str, path: &str) {
    let volume = json!({ "name": "config", "configMap": { "name": config_map } });
    add_volume(spec, volume, json!({ "name": "config", "mountPath": path, "readOnly": true }));
}

/// Adds a folder of the host to a spec made by [`on_host_network`], writable at another path.
pub fn mount_folder(spec: &mut Value, folder: &str, path: &str) {
    let volume = json!({ "name": name(folder), "hostPath": { "path": folder, "type": "DirectoryOrCreate" } });
    add_volume(spec, volume, json!({ "name": name(folder), "mountPath": path }));
}

fn add_volume(spec: &mut Value, volume: Value, mount: Value) {
    for (list, item) in [("/volumes", volume), ("/containers/0/volumeMounts", mount)] {
        if let Some(Value::Array(items)) = spec.pointer_mut(list) {
            items.push(item);
        }
    }
}

/// A pod on every node, whatever its taints. A change of `settings` replaces the pods.
pub fn daemon_set(
    cluster: &Cluster,
    namespace: &str,
    name: &str,
    mut spec: Value,
    settings: &str,
) -> Value {
    if let Some(fields) =
        spec.as_object_mut().filter(|_| !cluster.config.release.components.has_priorities)
    {
        fields.shift_remove("priorityClassName");
    }
    spec["serviceAccountName"] = name.into();
    spec["tolerations"] = json!([{ "operator": "Exists" }]);
    spec["terminationGracePeriodSeconds"] = 1.into();
    json!({
        "apiVersion": "apps/v1",
        "kind": "DaemonSet",
        "metadata": { "namespace": namespace, "name": name },
        "spec": {
            "selector": { "matchLabels": { "app": name } },
            "updateStrategy": { "type": "RollingUpdate", "rollingUpdate": { "maxUnavailable": "10%" } },
            "template": {
                "metadata": { "labels": { "app": name }, "annotations": { CHECKSUM: checksum(settings) } },
                "spec": spec,
            },
        },
    })
}

pub const CHECKSUM: &str = "install.openshift.io/checksum";

/// The SHA-256 of `text`, as `sha256sum` prints it.
pub fn checksum(text: &str) -> String {
    hex::encode(aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, text.as_bytes()))
}

pub fn field(variable: &str, path: &str) -> Value {
    json!({ "name": variable, "valueFrom": { "fieldRef": { "fieldPath": path } } })
}

/// An entry of a container's `env`.
pub fn variable(name: impl AsRef<str>, value: impl ToString) -> Value {
    let (value, mut escaped) = (value.to_string(), String::new());
    for (at, character) in value.char_indices() {
        // The kubelet would expand `$(NAME)`, and halve `$$`.
        if character == '$' && value[at + 1..].starts_with(['(', '$']) {
            escaped.push('$');
        }
        escaped.push(character);
    }
    json!({ "name": name.as_ref(), "value": escaped })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_variable_reaches_its_container_as_it_is() {
        for (value, sent) in
            [("a$b$", "a$b$"), ("$(A)", "$$(A)"), ("a$$b", "a$$$b"), ("$$(", "$$$$(")]
        {
            assert_eq!(super::variable("A", value)["value"], sent);
        }
    }
}
