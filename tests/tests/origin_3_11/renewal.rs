//! Kubelets' certificates between applies. The test mostly sleeps.

use tests::{Topology, renewal};

#[test]
#[ignore = "needs ORIGIN_3_11"]
fn a_cluster_left_alone_outlives_its_kubelets_certificates() {
    renewal::outlive_certificates(&crate::lab(Topology::Small));
}
