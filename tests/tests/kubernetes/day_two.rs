//! A cluster's life after its install.

use tests::{Flavour, TestLab, Topology, day_two};

#[test]
fn a_cluster_is_grown_rescued_restored_shrunk_and_removed() {
    day_two::live_briefly(&TestLab::up(Topology::Ha, Flavour::Kubernetes));
}

#[test]
#[ignore = "takes long; LONG_TESTS=1 runs it"]
fn three_masters_live_through_the_same() {
    day_two::live_in_full(&TestLab::up(Topology::Ha, Flavour::Kubernetes));
}
