//! Three masters that need no balancer.

use tests::{Flavour, Story, TestLab, Topology, virtual_address::VirtualAddress};

#[test]
#[ignore = "takes long; LONG_TESTS=1 runs it"]
fn three_masters_share_an_address() {
    let lab = &TestLab::up(Topology::Masters, Flavour::Kubernetes);
    let settings = ["os_firewall_use_firewalld=true", "openshift_hosted_manage_registry=false"];
    VirtualAddress::new(lab).story(&mut Story::default(), &lab.installer(), &settings);
}
