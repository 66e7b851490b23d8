use tests::{Options, TestLab, Topology};

use crate::install_and_use;

#[test]
#[ignore = "needs ORIGIN_3_6"]
fn three_hosts_are_installed_and_used() {
    let lab = &TestLab::origin("3.6", Topology::Small, Options::default());
    install_and_use(lab, &[], |story, install, alice| {
        story.part("the console answers", || alice.await_console("master1.lab.test:8443"));
        story.part("the excluder hides the release from yum, and not from us", || {
  lab.sh("node1", "origin-excluder status; origin-docker-excluder status; rpm -e --nodeps origin-clients");
  assert!(!lab.holds("node1", "yum -y install origin-clients"));
  assert_eq!(install.json("apply").exits(0).changed(), ["node1 create from the repositories"]);
  lab.sh("node1", "origin-excluder status; rpm -q origin-clients");
});
        story.part("another release is refused", || {
            install.run("apply -e openshift_release=3.7").exits(3).says("runs origin 3.6");
        });
    });
}
