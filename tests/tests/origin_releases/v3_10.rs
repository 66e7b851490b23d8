use tests::{Options, TestLab, Topology};

use crate::install_and_use;

#[test]
#[ignore = "needs ORIGIN_3_10"]
fn three_hosts_are_installed_and_used() {
    let lab = &TestLab::origin("3.10", Topology::Small, Options::default());
    install_and_use(lab, &[], |story, _, alice| {
        story.part("a template is provisioned", || alice.provision());
    });
}
