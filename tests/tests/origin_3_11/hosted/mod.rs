//! One cluster with every component: used, changed, broken and mended.

mod change;
mod faults;
mod usage;

use std::fs;

use tests::{Cluster, Installer, Story, TestLab, Topology, assert_no_secret};

/// alice's password is `wonderland`.
const SETTINGS: &str = "openshift_master_identity_providers=[{'name': 'local', 'login': 'true', 'challenge': 'true', 'kind': 'HTPasswdPasswordIdentityProvider'}]
openshift_master_htpasswd_users={'alice': '{SHA}tiY7sUhYKUwI5L3866kDY+ENcrQ='}
openshift_additional_projects={'edge': {'default_node_selector': ''}}
install_examples_directory=examples
";

const TEMPLATE: &str = "kind: Template
metadata: {name: greeting}
parameters: [{name: WORD}]
objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: greeting}, data: {word: '${WORD}'}}]
";

struct Site<'a> {
    lab: &'a TestLab,
    install: Installer,
    oc: Cluster<'a>,
}

#[test]
#[ignore = "needs ORIGIN_3_11"]
fn people_log_in_and_deploy() {
    let lab = &crate::lab(Topology::Small);
    let install = Installer::new(fs::read_to_string(lab.inventory()).unwrap() + SETTINGS);
    fs::create_dir(install.folder().join("examples")).unwrap();
    fs::write(install.folder().join("examples/greeting.yaml"), TEMPLATE).unwrap();
    let apply = install.json("apply --diff").exits(0);
    eprintln!("installed in {} s", apply.summary()["seconds"]);
    let (site, mut story) = (&Site { lab, install, oc: Cluster::new(lab, "oc") }, Story::default());

    story.part("an image is pushed, run and reached", || usage::push_run_and_reach(site));
    story.part("a template is provisioned through the catalog", || usage::provision(site));
    story.part("the consoles answer", || usage::consoles(site));
    story.part("a second apply does nothing, and additions stay", || change::second_apply(site));
    story.part("a selector or a replica count is one change", || change::one_change(site));
    story.part("a missing image", || faults::missing_image(site));
    story.part("a crash loop", || faults::crash_loop(site));
    story.part("no node to run on", || faults::no_node(site));
    story.part("the registry's console is accepted", || faults::registry_console(site));
    story.part("a second router, and supplied certificates", || change::routers(site));
    story.part("a claim on NFS binds", || change::nfs(site));
    story.part("images on a host path outlive their pod", || change::host_path(site));
    story.part("what is turned off stays until its removal is asked for", || change::removal(site));
    story.part("no secret was shown or logged", || {
        assert_no_secret("the output", &apply.text());
        site.install.assert_state_holds_no_secret();
    });
}
