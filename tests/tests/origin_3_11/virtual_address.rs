//! Three masters that need no balancer, behind iptables.

use tests::{Story, Topology, virtual_address::VirtualAddress};

#[test]
#[ignore = "needs ORIGIN_3_11"]
fn three_masters_share_an_address() {
    let lab = &crate::lab_without_components(Topology::Masters);
    VirtualAddress::new(lab).story(&mut Story::default(), &lab.installer(), &[]);
}
