use tests::{Options, TestLab, Topology};

use crate::install_and_use;

#[test]
#[ignore = "needs ORIGIN_3_6"]
fn three_hosts_are_installed_and_used() {
    let lab = &TestLab::origin("3.6", Topology::Small, Options::default());
    install_and_use(lab, &[], |story, install, alice| {
        story.part("the console answers", || alice.await_console("master1.lab.test:8443"));
        story.part("another release is refused", || {
            install.run("apply -e openshift_release=3.7").exits(3).says("runs origin 3.6");
        });
    });
}
