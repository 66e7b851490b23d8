//! The commands of the walk-throughs in the docs. That of an adoption is among the tests of `kubeadm`.

use tests::{Flavour, Kubernetes, Options, TestLab, Topology, upgrade};

#[test]
#[ignore = "takes long; LONG_TESTS=1 runs it"]
fn a_first_cluster_is_run_for_a_year() {
    let options = Options { kubernetes: Some(Kubernetes::V1_33), ..Options::default() };
    let lab = &TestLab::up_with(Topology::Small, Flavour::Kubernetes, options);
    let install = &lab.installer_for_walkthroughs();
    install.follow("first-cluster.md");
    install.follow("a-year.md");
    assert_eq!(lab.cluster().ready_nodes(), ["master1", "node1"]);
    upgrade::assert_over(lab, install, "v1.34");
}
