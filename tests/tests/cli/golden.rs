//! Golden files: every step, edge, file and object that `plan --offline` gives, for each release.
//!
//! A change to one of them changes clusters at their next apply. To accept it, run the tests with
//! `INSTA_UPDATE=always`, and read the diff.

use std::{collections::HashMap, fmt::Write as _};

use regex::{Captures, Regex};
use tests::{Installer, files_under};

const SMALL: &str = include_str!("golden/small");
const APART: &str = include_str!("golden/apart");

/// Named texts, in a stable order.
type Rendered = Vec<(String, String)>;

/// `variables` are separated by spaces.
fn render(inventory: &str, variables: &str) -> Rendered {
    let install = Installer::new(inventory);
    let extra = String::from_iter(variables.split(' ').map(|it| format!(" -e {it}")));
    let run = |flags: &str| install.run(&format!("plan --offline {flags}{extra}")).exits(0).stdout;
    let (plan, graph) = (run("--out out"), run("--graph mermaid"));
    let files = files_under(&install.folder().join("out")).into_iter();
    let files = files.map(|(path, text)| (path.display().to_string(), without_keys(&text)));
    steps(&plan, &graph).into_iter().chain(files).collect()
}

/// Each step with those before it, and with its changes.
fn steps(plan: &str, graph: &str) -> Rendered {
    let mut changes: HashMap<&str, String> = HashMap::new();
    let mut step = "";
    for line in plan.lines() {
        match line.strip_prefix("    ") {
            Some(change) => writeln!(changes.entry(step).or_default(), "{change}").unwrap(),
            None => step = line,
        }
    }
    let node = Regex::new(r#"(s\d+)\["(.*)"\]"#).unwrap();
    let nodes = Vec::from_iter(node.captures_iter(graph).map(|it| it.extract().1));
    let name = |id: &str| nodes.iter().find(|[it, _]| *it == id).unwrap()[1];
    let edge = Regex::new(r"(s\d+) (\S+) (s\d+)").unwrap();
    let edges = Vec::from_iter(edge.captures_iter(graph).map(|it| it.extract::<3>().1));
    let describe = |&[id, step]: &[&str; 2]| {
        let before = edges.iter().filter(|[.., to]| *to == id).map(|[from, arrow, _]| {
            format!("{} {}\n", if *arrow == "-->" { "needs" } else { "follows" }, name(from))
        });
        let mut before = Vec::from_iter(before);
        before.sort();
        (format!("step {step}"), before.concat() + changes.get(step).map_or("", String::as_str))
    };
    nodes.iter().map(describe).collect()
}

/// Keys are made anew for each plan, so a certificate is given by what it says.
fn without_keys(text: &str) -> String {
    if !text.contains("-----BEGIN") && !text.contains("LS0tLS1CRUdJTi") {
        return text.to_owned();
    }
    let block = Regex::new(r"(?s)-----BEGIN ([A-Z ]+)-----.*?-----END [A-Z ]+-----").unwrap();
    let text = block.replace_all(text, |found: &Captures| {
        let pem = String::from_iter(found[0].lines().flat_map(|line| [line.trim(), "\n"]));
        let Ok(it) = pki::Certificate::parse(pem.as_bytes()) else {
            return format!("({})", &found[1]);
        };
        let names = Vec::from_iter(it.names().iter().map(ToString::to_string)).join(" ");
        let days = it.not_after().duration_since(it.not_before()).as_hours() / 24;
        format!("(certificate of {}, for {days} days) {names}", it.subject()).trim_end().to_owned()
    });
    let text = Regex::new(r"@\d{10}").unwrap().replace_all(&text, "@TIME");
    Regex::new(r"LS0tLS1CRUdJTi\S*").unwrap().replace_all(&text, "(PEM in base64)").into_owned()
}

/// Leaves out what `base` has too, and gives a text that repeats by its first name.
fn check(name: &str, rendered: &Rendered, base: &Rendered) {
    let (mut text, mut first) = (String::new(), HashMap::new());
    for (name, content) in rendered.iter().filter(|it| !base.contains(it)) {
        match *first.entry(content).or_insert(name) {
            same if same != name && !content.is_empty() => writeln!(text, "=== {name}: as {same}"),
            _ => writeln!(text, "=== {name}\n{}", content.trim_end()),
        }
        .unwrap();
    }
    for (name, _) in base.iter().filter(|(name, _)| rendered.iter().all(|it| it.0 != *name)) {
        writeln!(text, "=== {name}: absent").unwrap();
    }
    insta::with_settings!({ snapshot_path => "golden", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}

/// The first case whole, and the others as far as they differ from it.
fn family(inventory: &str, shared: &str, cases: &[(&str, &str)]) {
    let mut base = Rendered::new();
    for (name, variables) in cases {
        let rendered = render(inventory, &format!("{shared} {variables}"));
        check(name, &rendered, &base);
        if base.is_empty() {
            base = rendered;
        }
    }
}

const ORIGIN: &str = "openshift_deployment_type=origin";
const KUBERNETES: &str = "openshift_deployment_type=kubernetes";
const ENTERPRISE: &str =
    "openshift_deployment_type=openshift-enterprise oreg_auth_user=u oreg_auth_password=hunter2";

const COMPANY: &str = "kubernetes_version=1.34 install_api_virtual_address=198.18.0.99 \
    kubernetes_pod_cidr_ipv6=fd12:1::/55 kubernetes_service_cidr_ipv6=fd12:2::/112 \
    kubernetes_oidc_issuer_url=https://login.example.com/ kubernetes_oidc_client_id=cluster \
    kubernetes_monitoring=true kubernetes_storage_class=nfs kubernetes_storage_nfs_host=nas";
const REGISTRIES: &str = r#"kubernetes_version=1.34 oreg_auth_user=u oreg_auth_password=hunter2 openshift_docker_insecure_registries=b.example.com '{"kubernetes_registry_mirrors":{"docker.io":["a.example.com/hub","b.example.com"]}}'"#;

const STACKS: &str = "openshift_metrics_install_metrics=true openshift_logging_install_logging=true \
    openshift_node_problem_detector_install=true";
const ON_VOLUMES: &str = "openshift_metrics_cassandra_replicas=2 openshift_metrics_storage_kind=nfs \
    openshift_metrics_storage_host=nas openshift_logging_es_cluster_size=3 openshift_logging_es_pvc_dynamic=true \
    openshift_cluster_monitoring_operator_prometheus_storage_enabled=true";

#[test]
fn metrics_and_logging() {
    let cases = [
        ("origin-3.11-stacks", "openshift_release=3.11", STACKS),
        ("origin-3.10-stacks", "openshift_release=3.10", STACKS),
        (
            "origin-3.9-stacks",
            "openshift_release=3.9",
            &format!("{STACKS} deployment_subtype=registry"),
        ),
        (
            "enterprise-3.11-stacks",
            &format!("openshift_release=3.11 {ENTERPRISE}"),
            &format!("{STACKS} {ON_VOLUMES}"),
        ),
    ];
    for (name, plain, more) in cases {
        let [with, without] = [format!("{plain} {more}"), plain.into()]
            .map(|it| render(SMALL, &format!("{ORIGIN} {it}")));
        check(name, &with, &without);
    }
}

#[test]
fn cloud_providers() {
    let cases = [
        ("aws", "3.11", "access_key=AKIAEXAMPLE secret_key=hunter2"),
        (
            "azure",
            "3.11",
            "tenant_id=t subscription_id=s client_id=c client_secret=hunter2 resource_group=g location=l",
        ),
        ("gce", "3.6", ""),
        ("openstack", "3.7", "auth_url=https://a username=u password=hunter2 tenant_name=t"),
        ("vsphere", "3.9", "host=v username=u password=hunter2 datacenter=d datastore=s"),
    ];
    for (kind, release, settings) in cases {
        let plain =
            format!("{ORIGIN} openshift_release={release} containerized={}", release == "3.7");
        let own =
            settings.split_whitespace().map(|it| format!(" openshift_cloudprovider_{kind}_{it}"));
        let all = format!("{plain} openshift_cloudprovider_kind={kind}{}", String::from_iter(own));
        check(&format!("origin-{release}-{kind}"), &render(SMALL, &all), &render(SMALL, &plain));
    }
}

#[test]
fn kubernetes() {
    let cases = [
        ("kubernetes-1.34", "kubernetes_version=1.34"),
        ("kubernetes-1.32", "kubernetes_version=1.32"),
        ("kubernetes-1.33", "kubernetes_version=1.33"),
        ("kubernetes-1.35", "kubernetes_version=1.35"),
        ("kubernetes-1.36", "kubernetes_version=1.36"),
        ("kubernetes-1.37", "kubernetes_version=1.37"),
        ("kubernetes-1.34-crio", "kubernetes_version=1.34 openshift_use_crio=true"),
        ("kubernetes-1.34-own-network", "kubernetes_version=1.34 install_pod_network=none"),
        ("kubernetes-1.34-company", COMPANY),
        ("kubernetes-1.34-registries-crio", &format!("{REGISTRIES} openshift_use_crio=true")),
        ("kubernetes-1.34-registries", REGISTRIES),
    ];
    family(SMALL, KUBERNETES, &cases);
    family(APART, KUBERNETES, &[("kubernetes-1.34-apart", "kubernetes_version=1.34")]);
}

#[test]
fn openshift_with_static_pods() {
    let removed = "openshift_service_catalog_remove=true template_service_broker_remove=true \
        ansible_service_broker_remove=true";
    let cases = [
        ("origin-3.11", "openshift_release=3.11"),
        ("origin-3.10", "openshift_release=3.10"),
        ("origin-3.11-crio", "openshift_release=3.11 openshift_use_crio=true"),
        ("origin-3.11-catalog-removed", &format!("openshift_release=3.11 {removed}")),
        ("enterprise-3.11", &format!("openshift_release=3.11 {ENTERPRISE}")),
        ("enterprise-3.10", &format!("openshift_release=3.10 {ENTERPRISE}")),
    ];
    family(SMALL, ORIGIN, &cases);
    family(APART, ORIGIN, &[("origin-3.11-apart", "openshift_release=3.11")]);
}

#[test]
fn openshift_with_units() {
    let cases = [
        ("origin-3.9", "openshift_release=3.9"),
        ("origin-3.7", "openshift_release=3.7"),
        ("origin-3.6", "openshift_release=3.6"),
        ("origin-3.9-containerized", "openshift_release=3.9 containerized=true"),
        ("enterprise-3.9", &format!("openshift_release=3.9 {ENTERPRISE}")),
        (
            "enterprise-3.9-containerized",
            &format!("openshift_release=3.9 containerized=true {ENTERPRISE}"),
        ),
        ("enterprise-3.7", &format!("openshift_release=3.7 {ENTERPRISE}")),
        ("enterprise-3.6", &format!("openshift_release=3.6 {ENTERPRISE}")),
    ];
    family(SMALL, ORIGIN, &cases);
    let cases = [
        ("origin-3.9-apart", "openshift_release=3.9"),
        ("origin-3.9-apart-containerized", "openshift_release=3.9 containerized=true"),
    ];
    family(APART, ORIGIN, &cases);
}
