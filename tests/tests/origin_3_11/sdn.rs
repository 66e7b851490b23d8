//! OpenShift SDN on one host, with Open vSwitch in userspace.

use std::{env, path::Path};

use serde_json::json;
use tests::{Cluster, Installer, Story, TestLab, Topology, eventually, retry, verify};

use crate::lab;

const MULTITENANT: &str = "redhat/openshift-ovs-multitenant";
const HOST: &str = "master1";

#[test]
#[ignore = "needs ORIGIN_3_11"]
fn the_sdn_connects_and_isolates_pods() {
    let release = env::var_os("ORIGIN_3_11").unwrap_or_default();
    let has_plugin = Path::new(&release).join("sdn-cni-plugin").exists();
    assert!(has_plugin, "ORIGIN_3_11 must be a folder that also holds sdn-cni-plugin");
    let lab = &lab(Topology::Single);
    let install = &lab.installer_with_sdn(&format!("os_sdn_network_plugin_name={MULTITENANT}\n"));
    let cluster = &lab.cluster();
    let mut story = Story::default();

    story.part("a kernel without Open vSwitch is named", || no_module(lab, install, cluster));
    install.run("apply --phase network").exits(0);
    install.run("apply").exits(0);
    story.part("pods talk", || cluster.assert_pods_talk(HOST, HOST));
    story.part("verify passes", || verify::passes_with_components(lab, install));
    story.part("projects are isolated", || isolation(cluster));
    story.part("a second apply does nothing", || {
        install.json("apply").exits(0).changes_nothing();
    });
    story.part("another network is refused", || {
        for line in [
            "os_sdn_network_plugin_name=redhat/openshift-ovs-subnet",
            "install_pod_network=routed",
            "openshift_sdn_vxlan_port=4889",
        ] {
            install.set(&[line]).run("apply").exits(3).says("cannot be changed on a live cluster");
        }
    });
    story.part("another MTU replaces the pods", || another_mtu(lab, install, cluster));
    story.part("a vanished pod of the catalog's is let go", || vanished(lab, install, cluster));
    story.part("the host resolves names", || resolver(lab));
    story.part("the host trusts the cluster, and has the plugin by its pod's name", || {
        let bundle = "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem";
        lab.sh(HOST, &format!("curl -fsS --cacert {bundle} https://$(hostname):8443/healthz"));
        let pod = &cluster.get("-n openshift-sdn pods -l app=sdn")["items"][0]["metadata"]["name"];
        let plugin = format!("/opt/cni/bin/openshift-sdn-{}", pod.as_str().unwrap());
        assert_eq!(lab.sh(HOST, "ls /opt/cni/bin/openshift-sdn-*"), plugin);
    });
    story.part("a reboot is survived", || {
        let born = || lab.sh(HOST, "stat -c %w /etc/origin/openvswitch/conf.db");
        let before = born();
        lab.stop(HOST).unwrap();
        lab.start(HOST).unwrap();
        eventually("a Service's name", 300, || lab.holds(HOST, "getent hosts web.red.svc"));
        eventually("pods to talk", 300, || reaches(cluster, "red", "red"));
        assert_ne!(born(), before, "Open vSwitch's database outlived the boot");
    });
}

/// The lab's modprobe finds the module only where there are tap devices.
fn no_module(lab: &TestLab, install: &Installer, cluster: &Cluster) {
    lab.sh(HOST, "mv /dev/net/tun /root/tun");
    let run = install.run("apply");
    lab.sh(HOST, "mv /root/tun /dev/net/tun");
    cluster.run("-n openshift-sdn delete pod -l app=ovs");
    run.exits(1).says("cannot load its openvswitch module");
    assert_eq!(cluster.get("clusternetwork default")["pluginName"], MULTITENANT);
}

fn isolation(cluster: &Cluster) {
    for project in ["red", "blue"] {
        let serve = "echo hello >/tmp/index.html; exec httpd -f -p 8080 -h /tmp";
        let image = "registry.lab.test:5000/lab/busybox:latest";
        let pod = json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": { "name": "web", "namespace": project, "labels": { "app": "web" } },
            "spec": { "containers": [{ "name": "web", "image": image, "command": ["sh", "-c", serve] }] },
        });
        cluster.run(&format!("create namespace {project}"));
        let token = format!("-n {project} sa get-token default");
        eventually("the project's account", 60, || cluster.try_run(&token).code == Some(0));
        cluster.create("", &pod);
        cluster.run(&format!("-n {project} expose pod web --port=80 --target-port=8080"));
        eventually("a project to reach itself", 120, || reaches(cluster, project, project));
    }
    assert!(!reaches(cluster, "red", "blue") && !reaches(cluster, "blue", "red"));
    cluster.run("adm pod-network make-projects-global blue");
    eventually("a global project to be reached", 60, || reaches(cluster, "red", "blue"));
}

fn reaches(cluster: &Cluster, from: &str, to: &str) -> bool {
    let fetch = format!("-n {from} exec web -- timeout 5 wget -qO- http://web.{to}.svc/");
    cluster.try_run(&fetch).stdout.trim() == "hello"
}

fn another_mtu(lab: &TestLab, install: &Installer, cluster: &Cluster) {
    install.set(&["openshift_node_sdn_mtu=1400"]);
    install.run("plan").exits(0).says("pod of DaemonSet openshift-sdn/ovs");
    install.run("apply").exits(0);
    assert_eq!(lab.sh(HOST, "cat /sys/class/net/tun0/mtu"), "1400");
    retry("a pod to have the new MTU", 180, || {
        cluster
            .try_run("-n red exec web -- cat /sys/class/net/eth0/mtu")
            .ok_if(|run| run.stdout.trim() == "1400")
    });
    eventually("pods to talk again", 120, || reaches(cluster, "red", "red"));
    install.json("apply").exits(0).changes_nothing();
}

/// The pod's link goes first, so that its connections are never closed.
fn vanished(lab: &TestLab, install: &Installer, cluster: &Cluster) {
    const PODS: &str = "-n kube-service-catalog pods -l app=apiserver";
    let brokers = "get clusterservicebrokers --request-timeout=5s";
    cluster.run(brokers);
    let sandbox = "docker ps -qf name=k8s_POD_apiserver.*_kube-service-catalog";
    let process = format!("$(docker inspect -f '{{{{.State.Pid}}}}' $({sandbox}))");
    lab.sh(HOST, &format!("nsenter -t {process} --net ip link set eth0 down"));
    cluster.run(&format!("delete {PODS}"));
    eventually("a new pod", 120, || {
        cluster.get(PODS)["items"][0]["status"]["containerStatuses"][0]["ready"] == true
    });
    assert_ne!(cluster.try_run(brokers).code, Some(0), "the API let go of the pod by itself");
    install.run("apply").exits(0);
    cluster.run(brokers);
}

fn resolver(lab: &TestLab) {
    lab.sh(HOST, "getent hosts kubernetes.default.svc");
    lab.sh(
        HOST,
        "systemctl stop dnsmasq; timeout 2 getent hosts registry; systemctl start dnsmasq",
    );
    // As a DHCP client would.
    lab.sh(HOST, "{ echo search lab.test; cat /etc/resolv.conf.upstream; } >/etc/resolv.conf");
    eventually("resolv.conf to be mended", 20, || {
        lab.holds(HOST, "getent hosts kubernetes.default.svc && getent hosts registry")
    });
}
