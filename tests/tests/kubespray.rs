//! An inventory of kubespray's, on bare hosts.

use std::{fs, process::Command};

use serde_json::Value;
use tests::{Flavour, Installer, Story, TestLab, Topology, release_of, retry};
use xtask::lab::Service;

const HOSTS: &str = "
[kube_control_plane]
master1.lab.test
[etcd:children]
kube_control_plane
[kube_node]
node1.lab.test
node2.lab.test node_labels=\"{'zone': 'b'}\" kubelet_max_pods=50
";

/// What the lab needs, in kubespray's variables where it has them.
fn for_the_lab(lab: &TestLab) -> String {
    let mut all: Value = serde_json::from_slice(&fs::read(lab.overrides()).unwrap()).unwrap();
    let (fields, registry) = (all.as_object_mut().unwrap(), Service::Registry.authority());
    let repository = fields.remove("kubernetes_image_repository").unwrap();
    fields.remove("openshift_docker_insecure_registries");
    all["kube_image_repo"] = repository;
    all["containerd_registries_mirrors"] = serde_json::json!([
        { "prefix": registry, "mirrors": [{ "host": format!("http://{registry}"), "skip_verify": true }] },
    ]);
    all["kube_version"] = "1.34.3".into();
    all["ansible_user"] = "root".into();
    all.to_string()
}

#[test]
#[ignore = "needs KUBESPRAY, a checkout of kubespray"]
fn kubesprays_sample_installs() {
    let lab = &TestLab::up(Topology::Small, Flavour::Kubernetes);
    let (install, mut story) = (&Installer::new(HOSTS), Story::default());
    let sample = release_of("KUBESPRAY").join("inventory/sample/group_vars");
    assert!(
        Command::new("cp").arg("-r").arg(sample).arg(install.folder()).status().unwrap().success()
    );
    let put = |name: &str, text: &str| {
        fs::write(install.folder().join("group_vars").join(name), text).unwrap()
    };
    put("all/offline.yml", &for_the_lab(lab));
    install.run("check --offline").exits(0).says("0 warnings");
    install.run("apply").exits(0);
    story.part("it works, and stays as it is", || {
        install.run("verify").exits(0);
        install.json("apply").exits(0).changes_nothing();
        retry("the cluster to be healthy", 120, || {
            install.run("status").ok_if(|it| it.code == Some(0))
        });
    });
    story.part("it has kubespray's ranges, and the node its settings", || {
        let node = lab.cluster().get("node node2.lab.test");
        assert_eq!(node["metadata"]["labels"]["zone"], "b");
        assert_eq!(node["status"]["capacity"]["pods"], "50");
        assert!(node["spec"]["podCIDR"].as_str().unwrap().starts_with("10.233.6"), "{node}");
    });
    story.part("a node reaches the API through its own haproxy, and users by an address", || {
        let server = "grep -o 'https://.*' /etc/kubernetes/kubelet.conf";
        assert_eq!(lab.sh("node1", server), "https://127.0.0.1:6443");
        let master = lab.address("master1").unwrap();
        install.run("kubeconfig").exits(0).says(&format!("https://{master}:6443"));
    });
    story.part("its add-ons are turned on by its variables", || {
        put("k8s_cluster/zz.yml", "registry_enabled: true\ningress_nginx_enabled: true\n");
        install.run("apply").exits(0).says("gives Traefik");
        install.run("verify").exits(0);
    });
    story.part("it is uninstalled", || {
        install.run("uninstall --yes").exits(0);
        assert!(!lab.holds("node1", "systemctl is-active haproxy"));
    });
}
