//! The operator's own additions, with a pod network among them.

use tests::{
    Flavour, Helm, Story, TestLab, Topology,
    additions::{self, Additions},
};

#[test]
fn a_network_manifests_a_chart_and_files_are_applied_by_one_run() {
    let lab = &TestLab::up(Topology::Single, Flavour::Kubernetes);
    let (install, mut story) = (&lab.installer().with_helm(Helm::V3), Story::default());
    additions::write(install, "addons/network.yaml", additions::NETWORK);
    let settings = &[
        "install_pod_network=none",
        "openshift_hosted_manage_registry=false",
        "kubernetes_metrics_server=false",
    ];
    Additions { lab, install, settings }.story(&mut story);

    story.long_part("a new file that stops the kubelet is taken away", || {
        const PATH: &str = "/etc/systemd/system/kubelet.service.d/90-own.conf";
        let content = r"[Service]\nExecStart=\nExecStart=/bin/false\n";
        let file = format!(
            "install_files=[{{'content': '{content}', 'dest': '{PATH}', 'restart': 'kubelet'}}]"
        );
        install.set(&[settings, &["install_manifests=addons", &file][..]].concat());
        install.run("apply").exits(1).says("the change was undone");
        lab.sh("master1", &format!("test ! -e {PATH}; systemctl is-active kubelet"));
    });
}
