//! A cluster's life after its install.

use tests::{Flavour, TestLab, Topology, day_two};

#[test]
fn a_cluster_is_grown_rescued_restored_shrunk_and_removed() {
    day_two::live_through(&TestLab::up(Topology::Ha, Flavour::Kubernetes), "kubectl");
}
