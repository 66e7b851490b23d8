//! etcd on a host of its own, with the variables that Kubernetes shares with OpenShift.

use std::fs;

use tests::{
    Flavour, PushedImage, Story, TestLab, Topology,
    chaos::{Fault, Trial},
    retry, secrecy, verify,
};

use crate::hosted;

const SETTINGS: &[&str] = &[
    "os_firewall_use_firewalld=true",
    "openshift_schedulable=true",
    "osm_cluster_network_cidr=10.132.0.0/16",
    "osm_host_subnet_length=8",
    "openshift_portal_net=172.31.0.0/20",
    "openshift_master_cert_expire_days=90",
    "openshift_master_cluster_public_hostname=api.example.test",
    "openshift_master_named_certificates=[{'certfile': 'named.crt', 'keyfile': 'named.key'}]",
    // Nothing listens there, so whatever is not bypassed fails.
    "openshift_https_proxy=http://user:hunter2@127.0.0.1:9",
    "openshift_http_proxy=http://user:hunter2@127.0.0.1:9",
    "openshift_node_groups=[{'name': 'node-config-master-infra'}, {'name': 'node-config-compute', 'labels': ['zone=a'], \
     'edits': [{'key': 'maxPods', 'value': 42}, {'key': 'kubeletArguments.eviction-hard', 'value': ['nodefs.available<1%']}]}]",
];

#[test]
fn etcd_runs_apart_and_shared_variables_are_honoured() {
    let lab = &TestLab::up(Topology::Small, Flavour::Kubernetes);
    let install = &lab.installer_with_etcd_apart();
    install.set(SETTINGS);
    install.certificate("named", "api.example.test");
    // The short selection of `cargo xtask chaos`.
    let mut trial = Trial::new(lab, install, 1);
    [Fault::SecondApply, Fault::KillAtRandom(4)].into_iter().for_each(|it| trial.suffer(it));
    trial.finish();
    let (cluster, mut story) = (lab.cluster(), Story::default());

    story.part("the cluster works behind firewalld", || {
        assert_eq!(cluster.ready_nodes(), ["master1", "node1"]);
        cluster.assert_pods_talk("master1", "node1");
        let server = cluster.get("pod server-master1-node1")["status"]["podIP"].take();
        assert_eq!(
            lab.sh("master1", &format!("curl -sS -m 5 http://{}:8080/", server.as_str().unwrap())),
            "hello"
        );
        // node2 has a route, and is no node.
        let (server, node) = (server.as_str().unwrap(), lab.address("node1").unwrap());
        lab.sh("node2", &format!("ip route add {server} via {node}"));
        assert!(!lab.holds("node2", &format!("curl -sS -m 3 http://{server}:8080/")));
        assert!(lab.holds("node2", "pgrep -x etcd") && !lab.holds("master1", "pgrep -x etcd"));
        install.json("apply").exits(0).changes_nothing();
    });
    story.part("verify passes", || verify::passes_with_components(lab, install));
    story.part("verify cleans up after a kill", || verify::cleans_up_after_a_kill(lab, install));
    story.part("verify names two nodes that cannot talk", || {
        verify::names_both_ends(lab, install, ["master1", "node1"])
    });
    story.part("with no release named, the installed one is taken", || {
        let plan =
            install.set(&[SETTINGS, &["kubernetes_version="]].concat()).run("plan --exit-code");
        install.set(SETTINGS);
        plan.exits(0).says("kubernetes 1.34, which the hosts have").never_says("1.37");
    });
    story.part("networks and node groups", || {
        let node = cluster.get("node node1.lab.test");
        let range = node["spec"]["podCIDR"].as_str().unwrap();
        assert!(range.starts_with("10.132.") && range.ends_with("/24"), "{range}");
        assert_eq!(
            [&node["metadata"]["labels"]["zone"], &node["status"]["capacity"]["pods"]],
            ["a", "42"]
        );
        assert!(lab.holds("node1", "pgrep -f '[-]-eviction-hard=nodefs.available<1%$'"));
        assert_eq!(
            cluster.get("-n kube-system service kube-dns")["spec"]["clusterIP"],
            "172.31.0.10"
        );
    });
    story.part("certificates", || {
        lab.put("node1", "/root/named.crt", "644", fs::read(install.folder().join("named.crt")).unwrap());
        let resolve = format!("api.example.test:6443:{}", lab.address("master1").unwrap());
        assert_eq!(lab.sh("node1", &format!("curl -sS --cacert /root/named.crt --resolve {resolve} https://api.example.test:6443/readyz")), "ok");
        assert!(lab.holds("master1", "kubeadm certs check-expiration | grep '^apiserver .* 89d'"));
    });
    story.part("keys go to private files", || secrecy::keys_go_to_private_files(install));
    story.part("planted secrets are not shown", || secrecy::nothing_planted_is_shown(lab, install));
    // At once, since that has just replaced the registry's pod.
    story.part("an image is pushed, run and reached", || hosted::push_run_and_reach(lab));
    story.part("a pod that has gone costs no request", || hosted::passes_over_a_dead_pod(lab));
    story.part("nor does a router that is replaced", || hosted::answers_all_that_it_accepts(lab));
    story.part("the components are out of users' reach", || hosted::out_of_reach(lab));
    story.part("no user's Ingress gets a push", || hosted::pushes_are_not_diverted(lab));
    story.long_part("the image outlives a renewal, a drain and a power cut", || {
        PushedImage::push(lab).outlives_a_renewal_a_drain_and_a_power_cut(install)
    });
    story.long_part("a stalled router is explained and resumed", || {
        hosted::stalled_router(lab, install, SETTINGS)
    });
    story.part("a claim on NFS binds", || hosted::nfs(lab, install, SETTINGS));
    story.part("a runtime that cannot serve the kubelet stops the roll", || {
        let broken = "kubernetes_runtime_settings={'plugins': {'io.containerd.grpc.v1.cri': {'containerd': {'default_runtime_name': 'none'}}}}";
        let run = install.set(&[SETTINGS, &[broken]].concat()).run("apply").exits(1).says("CRI plugin is not loaded");
        let spoilt = lab.labels().filter(|host| lab.holds(host, "grep none /etc/containerd/config.toml")).count();
        install.set(SETTINGS).run("apply").exits(0);
        // Any host may get the first turn, and one of the control plane is put back.
        assert_eq!(spoilt, usize::from(!run.text().contains("the change was undone")), "{run}");
    });
    story.part("a registry that is no longer insecure is forgotten", || {
        let other = "openshift_docker_insecure_registries=other.lab.test";
        install.set(&[SETTINGS, &[other]].concat()).run("apply --phase prerequisites").exits(0);
        assert_eq!(
            lab.sh("node1", "find /etc/containerd/certs.d -type f -printf '%P\\n' | sort"),
            "docker-registry.default.svc:5000/hosts.toml\nother.lab.test/hosts.toml"
        );
    });
    story.part("a port that has left the inventory is closed", || {
        assert!(!lab.holds("node2", "firewall-cmd --query-port 2049/tcp"));
    });
    story.long_part("the images' node is removed only without them", || {
        PushedImage::push(lab).leaves_with_no_node(install.set(SETTINGS), "node1")
    });
    // Last, since a kubelet reports pressure for five minutes after it has ended.
    story.part("a full disk is named", || {
        lab.sh("master1", "fallocate -l 56G /var/full");
        retry("status to name the pressure", 60, || {
            install
                .run("status")
                .ok_if(|it| it.text().contains("master1.lab.test has DiskPressure"))
        })
        .exits(1);
    });
}
