//! Upgrading a cluster that openshift-ansible installed, with its SDN and its components.

use std::{env, fs, path::Path};

use tests::{
    Developer, Installer, Options, Story, TestLab, Topology, release, retry,
    upgrade::{self, assert_over},
    verify,
};
use xtask::lab::OpenshiftAnsible;

/// openshift-ansible asks for packages in a way that dnf refuses while they are excluded.
const LINES: &str = "enable_openshift_excluder=false
openshift_hosted_manage_router=true
openshift_hosted_manage_registry=true
openshift_web_console_install=true
openshift_enable_service_catalog=true
template_service_broker_install=true
";

/// Its users are in a file that 3.10 does not read, and its components do not follow `oreg_url`.
const UNITS: &str = "openshift_node_kubelet_args={'cgroup-driver': ['cgroupfs']}
openshift_master_identity_providers=[{'name': 'htpasswd_auth', 'login': 'true', 'challenge': 'true', 'kind': 'HTPasswdPasswordIdentityProvider', 'filename': '/etc/origin/users'}]
openshift_web_console_prefix=registry.lab.test:5000/openshift/origin-
template_service_broker_prefix=registry.lab.test:5000/openshift/origin-
openshift_service_catalog_image_prefix=registry.lab.test:5000/openshift/origin-
";

/// Rewrites the lab's inventory for both installers.
fn describe(lab: &TestLab, release: &str) -> String {
    let lines = match release {
        "3.9" => UNITS,
        _ => "ansible_service_broker_install=true\n",
    };
    let driver = "'edits': [{'key': 'kubeletArguments.cgroup-driver', 'value': ['cgroupfs']}, ";
    let inventory = lab.inventory_with_sdn(&[LINES, lines].concat()).replace("'edits': [", driver);
    fs::write(lab.inventory(), inventory).unwrap();
    OpenshiftAnsible::inventory(lab).unwrap()
}

/// openshift-ansible 3.9 leaves Docker's trust to `update-ca-trust`, which here does nothing.
fn await_registry(lab: &TestLab) {
    const REGISTRY: &str = "docker-registry.default.svc:5000";
    let folder = format!("/etc/docker/certs.d/{REGISTRY}");
    lab.sh("master1", &format!("install -D /etc/origin/master/ca.crt {folder}/lab.crt"));
    retry("the registry to ask for a login", 60, || {
        let pull = lab.try_sh("master1", &format!("docker pull {REGISTRY}/no/image"));
        pull.ok_if(|it| it.stderr.contains("unauthorized"))
    });
}

fn story(from: &str, to: &str) {
    let variable = format!("OPENSHIFT_ANSIBLE_{}", from.replace('.', "_"));
    let checkout = env::var(&variable).unwrap_or_else(|_| panic!("{variable} names a checkout"));
    let lab = &TestLab::origin(from, Topology::Single, Options::default());
    let (old, oc, mut story) =
        (&Installer::new(describe(lab, from)), lab.cluster(), Story::default());
    OpenshiftAnsible::new(Path::new(&checkout)).unwrap().install(lab).unwrap();
    oc.run("-n default set env dc/router OWN=kept");
    oc.run("-n default rollout status dc/router");
    let alice = Developer::log_in(lab);
    await_registry(lab);
    alice.push("before");
    old.json("apply --adopt").exits(0);

    lab.restock(&[from, to].map(release)).unwrap();
    let new = &Installer::new(describe(lab, to));
    new.set(&["openshift_master_manage_htpasswd=false"]);
    story.part("the images in the registry's pod stop it, and the advice saves them", || {
        new.json("upgrade --yes").exits(3).changes_nothing().says("delete dc/docker-registry");
        oc.run("-n default delete dc/docker-registry");
        old.json("apply").exits(0);
        alice.pull("before");
    });
    upgrade::killed_in(new, &["take over", "kubelet"], |_| {});
    story.part("it is over", || assert_over(lab, new, &format!("v1.{}.", &to[2..])));
    story.part("every pod has the new release, and the router its own setting", || {
        let running = "get pods --all-namespaces --field-selector status.phase=Running";
        let images = oc.run(&format!("{running} -o jsonpath={{..spec.containers[*].image}}"));
        let is_current = |it: &&str| it.contains(&format!(":v{to}")) || it.contains("etcd");
        assert_eq!(Vec::from_iter(images.split(' ').filter(|it| !is_current(it))), [""; 0]);
        assert!(oc.run("-n default set env dc/router --list").contains("OWN=kept"));
    });
    story.part("alice logs in, and has her image", || {
        Developer::returning(lab).pull("before");
    });
    story.part("verify passes", || verify::passes_with_components(lab, new));
}

#[test]
#[ignore = "needs ORIGIN_3_9, ORIGIN_3_10 and OPENSHIFT_ANSIBLE_3_9"]
fn from_3_9() {
    story("3.9", "3.10");
}

#[test]
#[ignore = "needs ORIGIN_3_10, ORIGIN_3_11 and OPENSHIFT_ANSIBLE_3_10"]
fn from_3_10() {
    story("3.10", "3.11");
}
