use tests::{Options, TestLab, Topology};

use crate::{REGISTRY_ON_A_NODE, take_over};

#[test]
#[ignore = "needs ORIGIN_3_11 and RELEASED_INSTALL"]
fn one_apply_takes_a_cluster_over() {
    let lab = &TestLab::origin("3.11", Topology::Small, Options::default());
    let install = &lab.installer();
    install.set(&[REGISTRY_ON_A_NODE, "openshift_enable_service_catalog=false"]);
    take_over(lab, install, "expose service web --hostname web.apps.lab.test", |story, image| {
        story.part("its images outlive a renewal, a drain and a power cut", || {
            image.outlives_a_renewal_a_drain_and_a_power_cut(install)
        });
    });
}
