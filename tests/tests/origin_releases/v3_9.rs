use tests::{LocalInstaller, Options, Starts, Story, TestLab, Topology, files_under, nodes};

use crate::{guard_registry, highly_available, install_and_use, with_the_sdn};

#[test]
#[ignore = "needs ORIGIN_3_9"]
fn a_highly_available_cluster_installs_and_settles() {
    highly_available("3.9");
}

#[test]
#[ignore = "needs ORIGIN_3_9"]
fn the_sdn_runs_from_packages_under_the_enterprise_names() {
    with_the_sdn("3.9", Options { enterprise: true, ..Options::default() });
}

#[test]
#[ignore = "needs ORIGIN_3_9"]
fn a_containerized_cluster_is_installed_and_used() {
    let options = Options { containerized: true, enterprise: true, ..Options::default() };
    let lab = &TestLab::origin("3.9", Topology::Single, options);
    install_and_use(
        lab,
        &[&guard_registry(lab), "osn_image=master1.lab.test:5001/openshift3/node"],
        |story, install, alice| {
            story.part("the password was not logged", || {
                assert!(files_under(&install.state()).values().all(|text| !text.contains("pa$$")));
            });
            story.part("a template is provisioned", || alice.provision());
            story.part("the console answers", || alice.await_console("master1.lab.test:8443"));
            story.part("no package of OpenShift is installed", || {
                assert_eq!(lab.sh("master1", "rpm -qa 'atomic-openshift*'"), "");
            });
            story.part("a reboot keeps the router", || nodes::a_reboot_keeps_the_routers_pod(lab));
            story.part("a change to packages is refused", || {
                install.run("apply -e containerized=false").exits(3).says("in containers");
            });
        },
    );
}

#[test]
#[ignore = "needs ORIGIN_3_9"]
fn rerun_on_local_fedora() {
    const INVENTORY: &str = include_str!("../cli/reports/rerun-on-local-fedora/hosts");
    const NAME: &str = "openshift_master_cluster_public_hostname=console.example.com\n";
    let lab =
        &TestLab::origin("3.9", Topology::Single, Options { fedora: true, ..Options::default() });
    assert!(INVENTORY.contains(NAME));
    let install = LocalInstaller::new(lab, "master1", &INVENTORY.replace(NAME, ""));
    eprintln!("installed in {} s", install.json("apply").exits(0).summary()["seconds"]);
    let (oc, mut story) = (lab.cluster(), Story::default());
    story.part("pods talk, under the cgroup driver that was asked for", || {
        oc.assert_pods_talk("master1", "master1");
        assert_eq!(lab.sh("master1", "docker info -f {{.CgroupDriver}}"), "cgroupfs");
    });
    story.part("a second apply does nothing, whatever the server added", || {
        let service = oc.get("-n default service docker-registry")["spec"].take();
        assert!(service["sessionAffinityConfig"].is_object() && service["clusterIP"].is_string());
        install.json("apply").exits(0).changes_nothing();
    });
    story.part("a public name reissues the master's certificate, and restarts its users", || {
        let before = Starts::of(lab);
        let mut changed = install.set_inventory(INVENTORY).json("apply").exits(0).changed();
        changed.retain(|change| change.ends_with(".crt"));
        let with_its_names = ["etcd", "master"]
            .map(|it| format!("localhost update /etc/origin/master/{it}.server.crt"));
        assert_eq!(changed, with_its_names);
        let mut units = before.since(lab);
        units.retain(|name| name.ends_with(".service"));
        assert_eq!(
            units,
            ["master1 origin-master-api.service", "master1 origin-master-controllers.service"]
        );
        let trust = "--cacert /etc/origin/master/ca.crt";
        oc.await_route("https://console.example.com:8443/healthz", trust, "ok");
        install.json("apply").exits(0).changes_nothing();
    });
}

#[test]
#[ignore = "needs ORIGIN_3_9"]
fn a_stand_alone_registry_takes_metrics_and_logging() {
    let always = "deployment_subtype=registry\nopenshift_enable_service_catalog=false";
    let lab = &TestLab::origin("3.9", Topology::Single, Options::default());
    let (install, oc, mut story) = (&lab.installer(), lab.cluster(), Story::default());
    install.set(&[always]).json("apply").exits(0);
    story.part("it has a registry, and neither builds nor a web console", || {
        install.run("verify").exits(0).says("registry");
        oc.try_run("get builds").exits(1).says("builds");
        oc.try_run("get namespace openshift-web-console").exits(1).says("not found");
    });
    let stacks = tests::stacks::Stacks { lab, install, always, more: "" };
    stacks.turn_on(&mut story);
    story.part("Elasticsearch writes to its folder", || {
        lab.sh("master1", "test -s /var/lib/install-data/logging/logging-es/starts");
    });
    stacks.turn_off(&mut story, "");
}
