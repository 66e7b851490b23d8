//! What takes a kernel: modules, cgroup v2, SELinux labels, NFS and a reboot.

use serde_json::json;
use tests::{
    Cluster, Flavour, Installer, Options, PushedImage, Story, TestLab, Topology, eventually, retry,
};

use crate::storage;

const SETTINGS: &[&str] = &[
    "os_firewall_use_firewalld=true",
    "openshift_hosted_registry_storage_kind=nfs",
    "kubernetes_storage_class=nfs",
    "[nfs]",
    "master1.lab.test",
];

/// What the ledger says that the installer made or replaced, and all in the folders that it fills.
/// The copies of what it replaced keep the labels that they are to be put back with.
const WRITTEN: &str = r"{
    sed -n 's/^\(file\|folder\) //p' /var/lib/install/v1/ledger
    find /var/lib/install/v1/original ! -type d -printf '/%P\n'
    find /etc/kubernetes /var/lib/install /var/lib/etcd ! -path '*/v1/original/*'
} | sort -u";

#[test]
#[ignore = "takes long; LONG_TESTS=1 runs it"]
fn a_master_with_its_own_kernel_is_installed_and_rebooted() {
    let options = Options { vm: true, ..Options::default() };
    let lab = &TestLab::up_with(Topology::Single, Flavour::Kubernetes, options);
    assert!(!lab.holds("master1", "grep -qE '^(br_netfilter|overlay) ' /proc/modules"));
    let install = lab.installer();
    install.set(SETTINGS).run("apply").exits(0);
    let (cluster, mut story) = (lab.cluster(), Story::default());

    story.part("the kernel is set up", || the_kernel_is_set_up(lab));
    story.part("all that was written has the policy's label", || {
        labels_are_the_policys(lab, &install)
    });
    story.part("the cluster survives a reboot", || {
        reboot(lab);
        retry("the registry to run again", 600, || registry_has_restarted(lab));
        assert_eq!(cluster.ready_nodes(), ["master1"]);
        the_kernel_is_set_up(lab);
        cluster.assert_pods_talk("master1", "master1");
    });
    story.part("a pod writes to an NFS volume", || a_pod_writes_to_nfs(lab));
    story.part("the registry keeps an image on NFS", || {
        PushedImage::push(lab);
        assert!(lab.holds("master1", "find /exports/registry -path '*/kept/web/*' | grep -c ."));
    });
    story.part_with("LOCAL_PATH_PROVISIONER", "a claim gets a folder of the export", || {
        storage::outlives_its_pod(lab, ["master1"; 2]);
        install.run("apply -e kubernetes_storage_class=local-path").exits(3).says("default/kept");
        storage::goes_with_its_claim(lab, "master1", "/exports/volumes");
    });
    story.part("the plan is empty", || drop(install.run("plan --exit-code").exits(0)));
}

fn the_kernel_is_set_up(lab: &TestLab) {
    let sh = |script| lab.sh("master1", script);
    assert_eq!(sh("grep -cE '^(br_netfilter|overlay) ' /proc/modules"), "2");
    assert_eq!(sh("cat /proc/sys/net/{bridge/bridge-nf-call-iptables,ipv4/ip_forward}"), "1\n1");
    assert!(sh("cat /proc/$(pgrep -x kube-apiserver)/cgroup").starts_with("0::/kubepods.slice/"));
    assert_eq!(sh("systemctl is-active firewalld NetworkManager"), "active\nactive");
}

fn labels_are_the_policys(lab: &TestLab, install: &Installer) {
    let written = lab.sh("master1", WRITTEN);
    assert!(written.lines().any(|path| path == "/etc/containerd/config.toml"), "{written}");
    let mislabelled = || lab.sh("master1", &format!("{WRITTEN} | restorecon -nvi -f -"));
    assert_eq!(mislabelled(), "");

    lab.sh("master1", "chcon -t etc_t /etc/kubernetes/pki");
    assert!(mislabelled().contains("/etc/kubernetes/pki "));
    install.run("apply --phase prerequisites").exits(0);
    assert_eq!(mislabelled(), "");
}

fn reboot(lab: &TestLab) {
    const BOOT: &str = "cat /proc/sys/kernel/random/boot_id";
    let before = lab.sh("master1", BOOT);
    lab.sh("master1", "systemd-run --on-active=1 systemctl reboot");
    retry("another boot", 600, || {
        lab.try_sh("master1", BOOT).ok_if(|run| run.code == Some(0) && run.stdout.trim() != before)
    });
}

/// The API goes on saying "ready" of a pod from before the reboot, so its process must exist too.
fn registry_has_restarted(lab: &TestLab) -> Result<(), String> {
    let wait =
        "kubectl -n kube-system wait --for=condition=Available --timeout=5s deployment --all";
    let run = lab.try_sh("master1", &format!("pgrep -x registry; {wait}"));
    run.ok_if(|run| run.code == Some(0)).map(drop)
}

fn a_pod_writes_to_nfs(lab: &TestLab) {
    let cluster = lab.cluster();
    let script = "grep ' /data nfs4 ' /proc/mounts >/data/mount; exec sleep 86400";
    let export = json!({ "server": "master1.lab.test", "path": "/exports/registry" });
    let pod = json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": { "name": "writer", "namespace": "default" },
        "spec": {
            "containers": [{
                "name": "writer",
                "image": Cluster::IMAGE,
                "command": ["sh", "-c", script],
                "volumeMounts": [{ "name": "data", "mountPath": "/data" }],
            }],
            "volumes": [{ "name": "data", "nfs": export }],
        },
    });
    cluster.create("", &pod);
    cluster.await_pod("writer");
    eventually("the pod's file on the server", 60, || {
        lab.holds("master1", "grep -q nfs4 /exports/registry/mount")
    });
}
