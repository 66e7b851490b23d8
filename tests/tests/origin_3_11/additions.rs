//! The operator's own additions, merged by us: this API has no server-side apply.

use tests::{
    Helm, Story, Topology,
    additions::{Additions, write},
};

use crate::lab_without_components;

/// As `oc export` writes it.
const EXPORTED: &str = "apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Route
  metadata: { name: web, namespace: farm, creationTimestamp: null }
  spec: { host: '', to: { kind: Service, name: web } }
  status: { ingress: null }
";

#[test]
#[ignore = "needs ORIGIN_3_11"]
fn manifests_a_chart_and_files_are_applied_by_one_run() {
    let lab = &lab_without_components(Topology::Single);
    let install = &lab.installer().with_helm(Helm::V3);
    write(install, "addons/farm/exported.yaml", EXPORTED);
    Additions { lab, install, settings: &[] }.story(&mut Story::default());
}
