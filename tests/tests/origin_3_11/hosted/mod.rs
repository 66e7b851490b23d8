//! One cluster with every component: used, changed, broken and mended.

mod change;
mod faults;

use std::fs;

use tests::{
    Cluster, Developer, Installer, PushedImage, Story, TestLab, Topology, assert_no_secret,
};

const PROJECTS: &str = "openshift_additional_projects={'edge': {'default_node_selector': ''}}\n";

struct Site<'a> {
    lab: &'a TestLab,
    install: Installer,
    oc: Cluster<'a>,
    alice: Developer<'a>,
}

#[test]
#[ignore = "needs ORIGIN_3_11"]
fn people_log_in_and_deploy() {
    let lab = &crate::lab(Topology::Small);
    let install = Installer::new(
        fs::read_to_string(lab.inventory()).unwrap() + Developer::SETTINGS + PROJECTS,
    );
    Developer::supply(&install);
    let apply = install.json("apply --diff").exits(0);
    eprintln!("installed in {} s", apply.summary()["seconds"]);
    let (site, mut story) = (
        &Site { lab, install, oc: lab.cluster(), alice: Developer::log_in(lab) },
        Story::default(),
    );

    story.part("an image is pushed, run and reached", || {
        site.alice.push_run_and_reach("apps.lab.test")
    });
    story.part("a template is provisioned through the catalog", || site.alice.provision());
    story.part("the consoles answer", || consoles(site));
    story.part("a second apply does nothing, and additions stay", || change::second_apply(site));
    story.part("a replica count is one change", || change::one_change(site));
    story.part("a missing image", || faults::missing_image(site));
    story.part("a crash loop", || faults::crash_loop(site));
    story.part("no node to run on", || faults::no_node(site));
    story.part("the registry's console is accepted", || faults::registry_console(site));
    story.part("a second router, and supplied certificates", || change::routers(site));
    // The drain ends alice's pod, which the parts above need.
    story.part("an image outlives a renewal, a drain and a power cut", || {
        PushedImage::push(lab).outlives_a_renewal_a_drain_and_a_power_cut(&site.install)
    });
    story.part("a claim on NFS binds", || change::nfs(site));
    story.part("images on a host path outlive their pod", || change::host_path(site));
    story.part("what is turned off stays until its removal is asked for", || change::removal(site));
    story.part("no secret was shown or logged", || {
        assert_no_secret("the output", &apply.text());
        site.install.assert_state_holds_no_secret();
    });
}

fn consoles(site: &Site) {
    site.alice.await_console("https://console.apps.lab.test/");
    let sent_to = format!("{} -w '%{{redirect_url}}'", site.alice.trust());
    site.oc.await_route(
        "https://console.apps.lab.test/auth/login",
        &sent_to,
        "/oauth/authorize?client_id=openshift-console",
    );
}
