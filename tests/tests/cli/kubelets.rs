//! Kubelets' settings, and the labels and taints that they give their Nodes.

use std::fs;

use serde_json::{Value, json};
use tests::{Installer, files_under};

const KUBERNETES: &str = "openshift_deployment_type=kubernetes\nkubernetes_version='1.34'";
const ORIGIN: &str = "openshift_deployment_type=origin\nopenshift_release=3.11";

/// One host with every role. The next line is the tenth.
fn one_host(product: &str) -> Installer {
    let hosts = ["masters", "etcd", "nodes"].map(|group| format!("[{group}]\nm1\n")).concat();
    Installer::new(format!("{hosts}[all:vars]\n{product}\n"))
}

fn in_group<'a>(install: &'a Installer, fields: &str) -> &'a Installer {
    let groups = format!("openshift_node_groups=[{{'name': 'own', {fields}}}]");
    install.set(&[&groups, "openshift_node_group_name=own", "openshift_hosted_manage_router=false"])
}

fn edit(key: &str, value: &str) -> String {
    format!("'edits': [{{'key': '{key}', 'value': {value}}}]")
}

/// The first file of the offline plan whose text `has` these words, as YAML.
fn planned(install: &Installer, has: &str) -> Value {
    install.run("plan --offline --out out").exits(0);
    let files = files_under(&install.folder().join("out"));
    resources::yaml::read(files.values().find(|text| text.contains(has)).unwrap().as_bytes())
        .unwrap()
}

#[test]
fn a_field_that_the_kubelet_would_pass_over_is_refused() {
    for (product, fields, complaint) in [
        (KUBERNETES, edit("maxPod", "9"), "did you mean `maxPods`?"),
        (KUBERNETES, edit("memorySwap.swapBehaviour", "'a'"), "`memorySwap.swapBehavior`?"),
        (KUBERNETES, edit("authorization", "{'mod': 'a'}"), "`authorization.mode`?"),
        (KUBERNETES, edit("tlsCurvePreferences", "[23]"), "no field"),
        (KUBERNETES, edit("registerWithTaints", "[{'key': 'a', 'efect': 'NoSchedule'}]"), "taint"),
        (ORIGIN, edit("kubeletArgs.max-pods", "['9']"), "`kubeletArgs`"),
        (ORIGIN, edit("networkConfig.MTU", "1400"), "did you mean `networkConfig.mtu`?"),
        (ORIGIN, edit("kubeletArguments.register-with-taints", "['a=b:NoShedule']"), "taint"),
        (ORIGIN, "'lables': ['a=b']".into(), "did you mean `labels`?"),
        (ORIGIN, "'taints': ['a=b:NoSchedule']".into(), "register-with-taints"),
    ] {
        let refused = in_group(&one_host(product), &fields).json("check --offline").exits(2);
        let says = |finding: &&Value| finding.to_string().contains(complaint);
        let line = refused.findings().iter().find(says).map(|finding| finding["line"].clone());
        assert_eq!(line, Some(json!(10)), "{fields}\n{refused}");
    }
    let older = one_host("openshift_deployment_type=origin\nopenshift_release=3.9");
    older.set(&["install_node_config_edits=[{'key': 'dnsDomian', 'value': 'a'}]"]);
    older.run("check --offline").exits(2).says("hosts:10").says("did you mean `dnsDomain`?");
}

#[test]
fn a_misspelt_field_is_shown_at_its_own_line() {
    let install = one_host(KUBERNETES);
    let edits = ["featureGates.Any", "evictionHard.any", "podPidLimit"]
        .map(|key| format!("      - {{key: {key}, value: 1}}\n"));
    let groups = "openshift_node_groups:\n  - name: node-config-master\n    edits:\n";
    fs::create_dir(install.folder().join("group_vars")).unwrap();
    fs::write(install.folder().join("group_vars/all.yml"), groups.to_owned() + &edits.concat())
        .unwrap();
    let refused = install.run("check --offline").exits(2).says("all.yml:6").says("podPidsLimit");
    refused.never_says("sets `featureGates").never_says("sets `evictionHard");
}

#[test]
fn a_node_is_given_the_taints_and_labels_that_its_kubelet_registers() {
    let fields = "'labels': ['zone=a'], 'edits': [\
        {'key': 'kubeletArguments.node-labels', 'value': ['disk=ssd']}, \
        {'key': 'kubeletArguments.register-with-taints', 'value': ['a=b:NoExecute,node.cilium.io/agent-not-ready:NoSchedule']}]";
    for product in [KUBERNETES, ORIGIN] {
        let node = planned(in_group(&one_host(product), fields), "kind: Node\n");
        let labels = &node["metadata"]["labels"];
        assert_eq!([&labels["zone"], &labels["disk"]], ["a", "ssd"]);
        assert_eq!(
            node["spec"]["taints"],
            json!([{ "key": "a", "value": "b", "effect": "NoExecute" }])
        );
    }
}

/// Without them, a kubelet that starts before the API ends the router's pod.
#[test]
fn an_older_kubelets_configuration_has_its_labels() {
    for (release, labels) in [
        ("3.6", "region=infra"),
        ("3.7", "region=infra"),
        (
            "3.9",
            "node-role.kubernetes.io/compute=true,node-role.kubernetes.io/master=true,region=infra",
        ),
    ] {
        let install =
            one_host(&format!("openshift_deployment_type=origin\nopenshift_release={release}"));
        install.set(&["openshift_node_labels={'region': 'infra'}"]);
        let config = planned(&install, "kind: NodeConfig");
        assert_eq!(config["kubeletArguments"]["node-labels"], json!([labels]), "{release}");
    }
}
