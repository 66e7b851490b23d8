//! Flags that are passed through to a server, checked against its release.

use tests::Installer;

/// The worst finding about the variable, as `SEVERITY: MESSAGE HELP`.
fn verdict(release: &str, line: &str) -> String {
    let product = match release.starts_with("1.") {
        true => "kubernetes\nkubernetes_version",
        false => "origin\nopenshift_release",
    };
    let install = Installer::new(format!(
        "[masters]\nm\n[etcd]\nm\n[nodes]\nm openshift_node_group_name=node-config-all-in-one\n\
         [all:vars]\nopenshift_deployment_type={product}='{release}'\n{line}\n"
    ));
    let run = install.json("check --offline").never_says("hunter3");
    let mut findings = run.findings();
    findings.retain(|it| it["line"] == 10);
    let said = |it: &serde_json::Value| {
        ["severity", "message", "help"]
            .map(|field| it[field].as_str().unwrap_or_default())
            .join(": ")
    };
    findings.iter().map(said).collect()
}

fn group(key: &str, value: &str) -> String {
    format!(
        "openshift_node_groups=[{{'name': 'node-config-all-in-one', 'labels': ['node-role.kubernetes.io/compute=true'], \
         'edits': [{{'key': '{key}', 'value': {value}}}]}}]"
    )
}

#[test]
fn a_flag_is_held_against_its_release() {
    let api = |flags: &str| format!("osm_api_server_args={{{flags}}}");
    for (release, line, severity, words) in [
        ("1.34", api("'event-tll': ['1h']"), "error", "did you mean `event-ttl`?"),
        ("1.36", api("'event-tll': ['1h']"), "warning", "did you mean `event-ttl`?"),
        ("3.11", api("'event-tll': ['1h']"), "error", "no flag of kube-apiserver in 3.11"),
        ("1.34", api("'event-ttl': ['hunter3']"), "error", "must be a time with a unit"),
        ("1.34", api("'event-ttl': [60]"), "error", "must be a time with a unit"),
        ("1.34", api("'profiling': ['no']"), "error", "must be true or false"),
        ("1.34", api("'insecure-port': ['0']"), "warning", "does not list in 1.34"),
        ("1.34", api("'secure-port': ['443']"), "error", "openshift_master_api_port"),
        ("1.34", api("'anonymous-auth': [False]"), "error", "health probes"),
        ("1.34", api("'audit-log-path': ['/srv/a.log']"), "warning", "/var/log/kubernetes"),
        ("3.11", api("'oidc-ca-file': ['/root/ca.crt']"), "error", "/etc/origin/master"),
        (
            "1.34",
            "osm_controller_args={'cluster-cidr': ['10.0.0.0/8']}".into(),
            "warning",
            "osm_cluster_network_cidr",
        ),
        (
            "1.34",
            "osm_scheduler_args={'bind-address': ['192.0.2.1']}".into(),
            "error",
            "out of reach",
        ),
        ("1.34", group("kubeletArguments.max-pods", "'many'"), "error", "must be a whole number"),
        ("3.11", group("kubeletArguments.max-pod", "['4']"), "error", "did you mean `max-pods`?"),
        ("3.11", group("kubeletArguments", "{'max-pods': [4]}"), "error", "a list of strings"),
        (
            "3.9",
            "openshift_node_kubelet_args={'--max-pods': ['4']}".into(),
            "error",
            "write `max-pods`",
        ),
    ] {
        let said = verdict(release, &line);
        assert!(said.starts_with(severity) && said.contains(words), "{release} {line}: {said}");
    }
    for (release, line) in [
        (
            "1.34",
            api("'event_ttl': ['1h30m'], 'profiling': [True], 'v': [2], 'bind-address': ['::']"),
        ),
        ("1.34", api("'audit-policy-file': ['/etc/kubernetes/a.yaml'], 'audit-log-path': ['-']")),
        ("1.36", api("'a-flag-of-tomorrow': ['1']")),
        ("1.34", group("kubeletArguments.max-pods", "40")),
        ("3.11", group("kubeletArguments.kube-reserved", "['cpu=1']")),
        ("3.9", api("'oidc-ca-file': ['/root/ca.crt']")),
    ] {
        assert_eq!(verdict(release, &line), "", "{release} {line}");
    }
}
