//! What a host had from kubeadm and its operator when it was taken over. The host keeps this as a
//! record, since its files then mix those settings with ours and the inventory's.

use std::{collections::BTreeMap, path::Path};

use cluster::{Cluster, Host, Layout};
use resources::{
    api::{items, text},
    system::{HEADER, environment},
    yaml,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Files, marks};

const FORMAT: u32 = 1;
const LAYOUT: Layout = Layout::KUBERNETES;
pub(crate) const ADMIN: &str = "/etc/kubernetes/admin.conf";
/// Where install's masters have the keys that encrypt Secrets.
pub const ENCRYPTION: &str = "/etc/kubernetes/pki/encryption.yaml";
const KUBEADM_FLAGS: &str = "/var/lib/kubelet/kubeadm-flags.env";
const OPERATORS_FLAGS: &str = "/etc/sysconfig/kubelet";
const CONTAINERD: &str = "/etc/containerd/config.toml";

/// By name, without the dashes.
pub type Flags = BTreeMap<String, Vec<String>>;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Found {
    format: u32,
    /// The `spec` of each server's static pod, by the pod's name.
    pods: BTreeMap<String, Value>,
    pub kubelet: Value,
    /// Those that kubeadm gave the kubelet. They stay in their file.
    #[serde(skip)]
    pub kubelet_flags: Flags,
    /// So do those that the operator gave it.
    #[serde(skip)]
    pub extra_flags: Flags,
    pub containerd: Value,
}

/// A server's static pod, as it was found.
#[derive(Clone, Copy)]
pub struct Pod<'a>(pub &'a Value);

impl<'a> Pod<'a> {
    pub fn container(self) -> &'a Value {
        &self.0["containers"][0]
    }

    pub fn flags(self) -> Flags {
        let words = ["command", "args"].into_iter().flat_map(|it| items(&self.container()[it]));
        flags(words.map(|it| text(it, "")))
    }

    /// Each mount, with its volume.
    pub fn mounts(self) -> impl Iterator<Item = (&'a Value, &'a Value)> {
        items(&self.container()["volumeMounts"]).iter().filter_map(move |mount| {
            Some((mount, items(&self.0["volumes"]).iter().find(|it| it["name"] == mount["name"])?))
        })
    }

    /// Where the host has the file that the pod sees at `path`.
    pub fn on_host(self, path: &str) -> Option<String> {
        let through = self.mounts().filter_map(|(mount, volume)| {
            let rest = Path::new(path).strip_prefix(text(mount, "/mountPath")).ok()?;
            let whole = Path::new(volume["hostPath"]["path"].as_str()?).join(rest);
            Some((rest.as_os_str().len(), whole.to_str()?.trim_end_matches('/').to_owned()))
        });
        through.min().map(|(_, path)| path)
    }
}

/// A flag without a value is true, and a word without dashes is the value of the one before.
fn flags<'a>(words: impl Iterator<Item = &'a str>) -> Flags {
    let (mut words, mut all) = (words.peekable(), Flags::new());
    while let Some(word) = words.next() {
        let Some(flag) = word.strip_prefix('-').map(|it| it.trim_start_matches('-')) else {
            continue;
        };
        let (name, value) = flag
            .split_once('=')
            .unwrap_or_else(|| (flag, words.next_if(|it| !it.starts_with('-')).unwrap_or("true")));
        all.entry(name.to_owned()).or_default().push(value.to_owned());
    }
    all
}

/// The annotation by which our static pods are told from kubeadm's, on a host that it set up.
pub const OUR_POD: &str = "install.openshift.io/adopted";

pub(crate) fn is_ours(file: &[u8]) -> bool {
    let is_annotated = |pod: Value| pod["metadata"]["annotations"].get(OUR_POD).is_some();
    file.starts_with(HEADER.as_bytes()) || yaml::read(file).is_ok_and(is_annotated)
}

/// Whether kubeadm set the host up.
pub fn built(cluster: &Cluster, host: &Host) -> bool {
    cluster.config.is_from_kubeadm && host.survey.is_inherited()
}

impl Found {
    /// The files that it is read from, beside those of any host.
    pub(crate) fn paths() -> [String; 4] {
        [marks::FOUND.path(), KUBEADM_FLAGS.into(), OPERATORS_FLAGS.into(), CONTAINERD.into()]
    }

    /// A file that is still kubeadm's outranks the record, since the operator may have mended it
    /// after a failed run. `None` if the record is damaged, or a newer install wrote it.
    pub(crate) fn read(files: &Files) -> Option<Self> {
        let mut found = match files.get(&marks::FOUND.path()) {
            Some(it) => serde_json::from_slice(it).ok().filter(|it: &Self| it.format == FORMAT)?,
            None => Self { format: FORMAT, ..Self::default() },
        };
        let theirs = |path: &str| files.get(path).filter(|it| !is_ours(it));
        let document = |path: &str| yaml::read(theirs(path)?).ok();
        let manifests = [LAYOUT.api_manifest, LAYOUT.etcd_manifest].into_iter();
        for mut pod in
            manifests.chain(LAYOUT.controller_manifests.iter().copied()).filter_map(document)
        {
            let spec = pod.get_mut("spec").map(Value::take).unwrap_or_default();
            found.pods.insert(text(&pod, "/metadata/name").to_owned(), spec);
        }
        found.kubelet = document(LAYOUT.kubelet_config).unwrap_or(found.kubelet);
        let containerd = theirs(CONTAINERD).and_then(|it| toml::from_slice(it).ok());
        found.containerd = containerd.unwrap_or(found.containerd);
        let of_kubelet = |path, name| {
            let words = environment(files.get(path)?)?.remove(name)?;
            Some(flags(words.split_whitespace().map(|it| it.trim_matches(['"', '\'']))))
        };
        found.kubelet_flags = of_kubelet(KUBEADM_FLAGS, "KUBELET_KUBEADM_ARGS").unwrap_or_default();
        found.extra_flags = of_kubelet(OPERATORS_FLAGS, "KUBELET_EXTRA_ARGS").unwrap_or_default();
        Some(found)
    }

    pub fn pod(&self, name: &str) -> Option<Pod<'_>> {
        self.pods.get(name).map(Pod)
    }

    pub fn api(&self) -> Option<Pod<'_>> {
        self.pod("kube-apiserver")
    }

    /// The kubelet's setting that has both a flag and a field. The flag outranks the field.
    pub fn of_kubelet(&self, flag: &str, field: &str) -> Option<&str> {
        let flags = self.extra_flags.get(flag).or(self.kubelet_flags.get(flag));
        let value = flags.and_then(|it| it.last()).map(String::as_str);
        value.or(self.kubelet[field].as_str()).filter(|it| !it.is_empty())
    }

    /// What a master's [`ENCRYPTION`] is to have when it is first written.
    pub(crate) fn encryption(&self) -> Option<Encryption> {
        let api = self.api()?;
        let Some(path) = api.flags().remove("encryption-provider-config") else {
            // With a key, the first master to restart would write what the others cannot read.
            let config = json!({
                "apiVersion": "apiserver.config.k8s.io/v1",
                "kind": "EncryptionConfiguration",
                "resources": [{ "resources": ["secrets"], "providers": [{ "identity": {} }] }],
            });
            return yaml::write(&config).ok().map(Encryption::None);
        };
        api.on_host(path.last()?).map(Encryption::In)
    }
}

pub(crate) enum Encryption {
    /// The text of settings that encrypt nothing.
    None(String),
    /// The path of the host's own.
    In(String),
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_is_read_in_each_spelling_and_a_file_is_found_through_its_mount() {
        let spec = json!({
            "containers": [{
                "command": ["kube-apiserver", "--a=1=2", "--b", "-v", "3"],
                "args": ["--a=4"],
                "volumeMounts": [{ "name": "all", "mountPath": "/etc" }, { "name": "one", "mountPath": "/etc/k.yaml" }],
            }],
            "volumes": [{ "name": "all", "hostPath": { "path": "/srv" } }, { "name": "one", "hostPath": { "path": "/k" } }],
        });
        assert_eq!(
            json!(Pod(&spec).flags()),
            json!({ "a": ["1=2", "4"], "b": ["true"], "v": ["3"] })
        );
        let found = ["/etc/k.yaml", "/etc/a/b", "/etcd"].map(|it| Pod(&spec).on_host(it));
        assert_eq!(found, [Some("/k".into()), Some("/srv/a/b".into()), None]);
    }
}
