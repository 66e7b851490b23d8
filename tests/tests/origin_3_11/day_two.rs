//! A cluster's life after its install.

use tests::{Topology, day_two};

#[test]
#[ignore = "needs ORIGIN_3_11"]
fn a_cluster_is_grown_rescued_restored_shrunk_and_removed() {
    day_two::live_in_full(&crate::lab_without_components(Topology::Ha));
}
