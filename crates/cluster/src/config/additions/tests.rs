use std::fs;

use inventory::Inventory;
use serde_json::json;

use crate::*;

const HOSTS: &str = "[masters]\nm\n[etcd]\nm\n[nodes]\nm openshift_node_group_name=node-config-all-in-one\n\
    n openshift_node_group_name=node-config-compute\n[gpu]\nn\n\
    [all:vars]\nopenshift_deployment_type=origin\nopenshift_release=3.11\n";
const HEAD: &str = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\n";

/// With `text` in the file `a.yaml` beside the inventory. Errors are given as `LINE MESSAGE`.
fn read(variable: &str, text: &str) -> Result<Config, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.yaml"), text).unwrap();
    fs::create_dir(folder.path().join("empty")).unwrap();
    let name = folder.path().join("hosts").display().to_string();
    let inventory = Inventory::parse(&name, &format!("{HOSTS}{variable}\n")).unwrap();
    let (config, findings) = Config::read(inventory, &Default::default(), &Login::default());
    let show = |it: &Finding| format!("{} {}", it.location.as_ref().unwrap().line, it.message);
    config.ok_or_else(|| findings.iter().filter(|it| it.is_error()).map(show).collect())
}

fn manifests(text: &str) -> Result<Vec<Manifest>, String> {
    read("install_manifests=a.yaml", text).map(|it| it.additions.manifests.clone())
}

#[test]
fn a_manifest_is_read_as_kubectl_reads_it() {
    let text = format!(
        "\u{feff}# One\r\n---\r\n{HEAD}  uid: u\nstringData: {{ a: b }}\nx: [0644, yes, '0644']\nstatus: {{}}\n---\n"
    );
    let [it] = &manifests(&text).unwrap()[..] else { panic!() };
    let metadata = json!({ "name": "a", "namespace": "default" });
    let expected = json!({ "apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": { "a": "Yg==" }, "x": [420, true, "0644"] });
    assert_eq!((&it.object, it.location.line), (&expected, 3));
}

#[test]
fn lists_are_opened_and_each_kind_gets_its_group_and_scope() {
    let text = "kind: List\nitems:
- { apiVersion: v1, kind: Route, metadata: { name: a } }
- { apiVersion: v1, kind: Namespace, metadata: { name: a, namespace: b } }
- { apiVersion: v1, kind: Namespace, metadata: { name: a } }
- { apiVersion: farm.test/v1, kind: Goose, metadata: { name: a } }
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: { name: d }
  spec: { group: farm.test, scope: Cluster, names: { kind: Goose } }";
    let all = manifests(text).unwrap();
    assert_eq!(
        Vec::from_iter(all.iter().map(ToString::to_string)),
        ["Route default/a", "Namespace a", "Goose a", "CustomResourceDefinition d"]
    );
    assert_eq!(all[0].group(), "route.openshift.io");
}

#[test]
fn another_projects_kind_is_not_taken_for_ours() {
    let text = "{ apiVersion: longhorn.io/v1, kind: Node, metadata: { name: a } }
---
{ apiVersion: v1, kind: Project, metadata: { name: a } }";
    let all = manifests(text).unwrap();
    assert_eq!([all[0].to_string(), all[1].to_string()], ["Node default/a", "Namespace a"]);
}

#[test]
fn a_pod_on_the_hosts_network_need_not_be_a_pod_network() {
    let is_network = |kind: &str, more: &str| {
        let pod = format!(
            "{{ hostNetwork: true, containers: [], tolerations: [{{ operator: Exists }}], {more} }}"
        );
        let text = format!(
            "{{ apiVersion: apps/v1, kind: {kind}, metadata: {{ name: a }}, spec: {{ template: {{ spec: {pod} }} }} }}"
        );
        manifests(&text).unwrap()[0].installs_a_network()
    };
    assert!(is_network("DaemonSet", "volumes: [{ hostPath: { path: /etc/cni/net.d } }]"));
    assert!(is_network("Deployment", "") && !is_network("DaemonSet", ""));
}

#[test]
fn a_broken_manifest_is_refused_at_its_line() {
    let bomb = String::from_iter(
        (1..30).map(|it| format!("k{it}: &k{it} [*k{0}, *k{0}, *k{0}]\n", it - 1)),
    );
    for (rest, line, words) in [
        ("data:\n  a: b: hunter2", Some(6), "is not valid YAML"),
        ("commit: 12e45678", Some(5), "needs quotes"),
        ("  name: hunter2", Some(5), "has a key twice"),
        ("data: { a: hunter2! }", Some(1), "`a` in `data`, which is not base64"),
        ("stringData: { pin: 1234 }", Some(1), "`pin` in `stringData`, whose value needs quotes"),
        (
            "  labels: { version: 1.10 }",
            Some(1),
            "`version` in `metadata.labels`, whose value needs quotes",
        ),
        ("  namespace: a/../b", Some(1), "invalid `metadata.namespace`"),
        ("---\nkind: Secret", Some(6), "has no `apiVersion`"),
        ("---\n- hosts: all", Some(6), "is not a mapping"),
        (
            "---\napiVersion: v1\nkind: Secret\nmetadata: { name: 'a?b' }",
            Some(6),
            "invalid `metadata.name`",
        ),
        (&format!("---\n{HEAD}type: other"), Some(6), "Secret default/a is given twice"),
        (&format!("x: {}", "[".repeat(100_000)), Some(5), "a.yaml"),
        (&format!("k0: &k0 a\n{bomb}"), None, "a.yaml"),
    ] {
        let error = manifests(&format!("{HEAD}{rest}\n")).err().unwrap();
        let is_at_line = line.is_none_or(|it| error.starts_with(&format!("{it} ")));
        assert!(
            is_at_line && error.contains(words) && !error.contains("hunter2"),
            "{words}: {error}"
        );
    }
}

#[test]
fn a_faulty_variable_is_refused_at_its_line() {
    let file = |fields: &str| format!("install_files=[{{'content': 'a', 'dest': '/a', {fields}}}]");
    let chart = |fields: &str| format!("install_helm_charts=[{{'name': 'a', {fields}}}]");
    for (variable, words) in [
        ("install_manifests=['absent']".into(), "absent, which cannot be read"),
        ("install_manifests=a.yaml".into(), "a.yaml, which is empty"),
        ("install_manifests=['empty']".into(), "holds no .yaml"),
        ("install_manifests=https://example.com/a.yaml".into(), "names a URL"),
        (file("'src': 'a.yaml'"), "one of `src` and `content`"),
        (file("'mode': 644"), "octal digits in quotes"),
        (file("'mode': 400"), "octal digits in quotes"),
        (file("'groups': 'node'"), "did you mean `nodes`"),
        (file("'restart': 'a; reboot'"), "must name systemd units"),
        (file("'restart': True"), "must name the systemd units"),
        (file("}, {'content': 'b', 'dest': '//a'"), "gives a host /a twice"),
        (file("").replace("/a", "/etc/../a"), "absolute path"),
        (file("").replace("/a", "/var/lib/install/v1/ledger"), "may not be in"),
        (chart("'chart': 'stable/a'"), "needs `version`"),
        (chart("'chart': 'stable/a', 'version': '^1.2.3'"), "must be exact"),
        (chart("'chart': 'a', 'repo': 'https://u:hunter2@example.com'"), "has a login"),
    ] {
        let error = read(&variable, "").err().unwrap();
        assert!(
            error.starts_with("13 ") && error.contains(words) && !error.contains("hunter2"),
            "{words}: {error}"
        );
    }
}

#[test]
fn a_file_goes_to_its_groups_as_it_is() {
    let variable = "install_files=[{'src': 'a.yaml', 'dest': '/a', 'groups': ['gpu'], 'mode': 384}, \
        {'content': '{{ inventory_hostname }}', 'dest': '/b'}, {'content': '', 'dest': '/c', 'groups': 'masters'}]";
    let config = read(variable, "one\r\ntwo").unwrap();
    let of = |host: &HostConfig| {
        Vec::from_iter(
            host.files.iter().map(|it| format!("{} {:o} {}", it.dest, it.mode, it.content)),
        )
    };
    assert_eq!(
        Vec::from_iter(config.hosts.iter().map(of)),
        [["/b 644 m", "/c 644 "], ["/a 600 one\r\ntwo", "/b 644 n"]]
    );
}

#[test]
fn a_file_with_a_key_is_private_by_default() {
    let key = "-----BEGIN PRIVATE KEY-----\nYWJj\n-----END PRIVATE KEY-----\n";
    let config = read("install_files=[{'src': 'a.yaml', 'dest': '/a'}]", key).unwrap();
    assert_eq!(config.hosts[0].files[0].mode, 0o600);
}
