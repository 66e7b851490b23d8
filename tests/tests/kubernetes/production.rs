//! One cluster with what a company turns on: both address families, logins, mirrors, storage and monitoring.

use std::fs;

use tests::{Flavour, Installer, Story, TestLab, Topology, retry, verify};

use crate::{dual_stack, monitoring, oidc, registries, storage};

const AUDIT_POLICY: &str = "apiVersion: audit.k8s.io/v1
kind: Policy
omitManagedFields: true
rules:
- level: Request
  verbs: [create]
  resources: [{group: '', resources: [configmaps]}]
";

#[test]
#[ignore = "takes long; LONG_TESTS=1 runs it"]
fn a_cluster_has_what_production_needs() {
    let lab = &TestLab::up(Topology::Small, Flavour::Kubernetes);
    let (install, cluster, mut story) = (&lab.installer(), lab.cluster(), Story::default());
    fs::write(install.folder().join("audit.yaml"), AUDIT_POLICY).unwrap();
    oidc::start_provider(lab, install);
    registries::start_mirror(lab);
    let own = ["os_firewall_use_firewalld=true", "openshift_master_audit_policyfile=audit.yaml"];
    let settings =
        &[&own, dual_stack::SETTINGS, oidc::SETTINGS, registries::SETTINGS, monitoring::SETTINGS]
            .concat();
    install.set(settings);
    story.part("a node without IPv6 is refused", || dual_stack::give_addresses(lab, install));
    story.part("a wrong login and a missing image are found", || {
        registries::faults_are_found(install)
    });
    let apply = install.run("apply --diff").exits(0);
    apply.never_says(registries::PASSWORD).never_says(monitoring::SECRET).never_says("OIDC token");

    story.part("a second run changes nothing", || {
        drop(install.json("apply").exits(0).changes_nothing())
    });
    story.part("pods and Services have both families", || dual_stack::works(lab, install));
    story.part("a token of the provider logs in", || oidc::logs_in(lab, install));
    story.part("the operator's audit policy holds", || {
        cluster.run("create configmap audited --from-literal=a=must-be-logged");
        retry("the entry", 30, || {
            let log = lab.try_sh("master1", "cat /var/log/kubernetes/audit.log");
            log.ok_if(|it| {
                it.stdout.contains("must-be-logged") && !it.stdout.contains(r#""verb":"get""#)
            })
        });
    });
    story.part("a pod's image comes from the mirror", || registries::a_pod_pulls(lab));
    story.part_with("CRICTL", "so does one that install pulls", || {
        registries::install_pulls(lab, install)
    });
    story.part_with("METRICS_SERVER", "`kubectl top` answers", || top_answers(lab));
    story.part_with(
        "LOCAL_PATH_PROVISIONER",
        "a claim's data outlives its pod and keeps its node",
        || {
            storage::outlives_its_pod(lab, ["node1", "node1"]);
            lab.sh("node1", "test $(stat -c %a /var/lib/install-data/volumes) = 700");
            install.run("remove node1.lab.test --yes").exits(3).says("default/kept");
            storage::goes_with_its_claim(lab, "node1", "/var/lib/install-data/volumes");
        },
    );
    story.part("verify and status pass", || {
        let steps = verify::passes(lab, install);
        for (variable, step) in [
            ("LONG_TESTS", "monitoring "),
            ("METRICS_SERVER", "metrics "),
            ("LOCAL_PATH_PROVISIONER", "storage "),
        ] {
            assert!(!tests::is_set(variable) || steps.contains(&step.into()), "{steps:?}");
        }
        install.run("status").exits(0);
    });
    story
        .part("a stopped node raises an alert", || monitoring::a_stopped_node_raises_an_alert(lab));
    story.part("what is turned off goes", || turned_off(lab, install, settings));
    story.part("an uninstall takes the rest", || {
        install.run("uninstall --yes").exits(0);
        assert!(!lab.holds("node1", "ip -6 route | grep fd77:1 || test -e /var/lib/install-data"));
    });
}

fn top_answers(lab: &TestLab) {
    let cluster = lab.cluster();
    retry("each node's usage", 120, || {
        cluster.try_run("top nodes --no-headers").ok_if(|it| it.stdout.matches("Mi ").count() == 3)
    });
}

fn turned_off(lab: &TestLab, install: &Installer, settings: &[&str]) {
    let off = [
        "kubernetes_monitoring=false",
        "kubernetes_storage=false",
        "kubernetes_metrics_server=false",
        "openshift_additional_registry_credentials=[]",
    ];
    install
        .set(&[settings, &off].concat())
        .run("apply --diff")
        .exits(0)
        .never_says(registries::PASSWORD);
    let left = lab.cluster().run(
        "get -A -o name deployments,daemonsets,secrets,clusterroles,storageclasses,apiservices",
    );
    for name in ["install-monitoring", "node-exporter", "install-storage", "local-path", "metrics"]
    {
        assert!(!left.contains(name), "{name} in {left}");
    }
    assert!(!lab.holds(
        "master1",
        "systemctl is-active install-health || firewall-cmd --query-port 9110/tcp"
    ));
    assert!(!lab.holds("node2", &format!("grep -r {} /etc", registries::PASSWORD)));
    install.json("apply").exits(0).changes_nothing();
}
