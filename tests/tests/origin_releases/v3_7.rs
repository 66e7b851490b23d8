use tests::{Options, Story, TestLab, Topology, ha};

use crate::{apply, highly_available, with_the_sdn};

#[test]
#[ignore = "needs ORIGIN_3_7"]
fn a_highly_available_cluster_installs_and_settles() {
    highly_available("3.7");
}

#[test]
#[ignore = "needs ORIGIN_3_7"]
fn containers_run_the_cluster_and_its_sdn() {
    with_the_sdn("3.7", Options { containerized: true, ..Options::default() });
}

#[test]
#[ignore = "needs ORIGIN_3_7"]
fn three_masters_without_a_balancer() {
    let lab = &TestLab::origin("3.7", Topology::Masters, Options::default());
    let install =
        &lab.installer_for(include_str!("../cli/reports/three-masters-without-a-balancer/hosts"));
    let findings = apply(install).events("finding");
    let mut story = Story::default();
    story.part("the warning is given", || {
        let is_it = |it: &&serde_json::Value| {
            it["severity"] == "warning"
                && it.to_string().contains("openshift_master_cluster_hostname")
        };
        assert_eq!(findings.iter().filter(is_it).count(), 1, "{findings:#?}");
    });
    story.part("pods talk", || lab.cluster().assert_pods_talk("master2", "master3"));
    story.part("each master's loopback is itself", || {
        for host in lab.hosts() {
            let config = "--config /etc/origin/master/openshift-master.kubeconfig";
            let server = lab.sh(
                host.label(),
                &format!("oc whoami {config} >/dev/null; oc whoami {config} --show-server"),
            );
            let own =
                [host.name(), host.address().to_string()].map(|it| format!("https://{it}:8443"));
            assert!(own.contains(&server), "{} talks to {server}", host.label());
        }
    });
    story.part("certificates last 720 days", || certificates(lab));
    story.part("the host is set up as asked", || {
        lab.sh(
            "master2",
            "systemctl is-active firewalld; systemctl is-active chronyd; pgrep -x chronyd",
        );
        let node = lab.cluster().get("node m2.example.com");
        assert_eq!(node["metadata"]["labels"]["zone"], "a");
        let cores: u32 = lab.sh("master2", "nproc").parse().unwrap();
        assert_eq!(node["status"]["capacity"]["pods"], (10 * cores).min(250).to_string());
    });
    story.part("a second apply does nothing", || ha::assert_settled(lab, install));
}

fn certificates(lab: &TestLab) {
    let secret =
        "-n default get secret registry-certificates --template '{{index .data \"registry.crt\"}}'";
    lab.sh("master1", &format!("oc {secret} | base64 -d >/root/registry.crt"));
    let files = "/root/registry.crt /etc/etcd/{ca,server,peer}.crt /etc/origin/node/*.crt \
                 /etc/origin/master/{ca,admin,master.server,master.etcd-client,master.kubelet-client}.crt";
    for path in lab.sh("master1", &format!("ls {files}")).lines() {
        let lasts = |days: u32| {
            lab.holds(
                "master1",
                &format!("openssl x509 -noout -in {path} -checkend {}", days * 86400),
            )
        };
        assert!(lasts(719) && !lasts(721), "{path}");
    }
}
