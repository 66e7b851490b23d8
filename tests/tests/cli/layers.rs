//! The crates' dependencies run down `docs/architecture.md`, and never up.

use std::{collections::BTreeSet, fs};

/// From the top. A crate may use those after it.
const ORDER: &str = "install inspect runner operations phases checks addons distros trust manifests \
    live engine resources cluster pki host jinja inventory secret";

#[test]
fn no_crate_depends_on_one_above_it() {
    let (root, order) = (xtask::workspace(), Vec::from_iter(ORDER.split_whitespace()));
    let folders = fs::read_dir(root.join("crates")).unwrap().map(|it| it.unwrap().path());
    let mut seen = BTreeSet::new();
    for folder in folders.chain([root.join("phases")]) {
        let name = folder.file_name().unwrap().to_str().unwrap().to_owned();
        let manifest = fs::read_to_string(folder.join("Cargo.toml")).unwrap();
        for above in order.iter().take_while(|it| **it != name) {
            assert!(!manifest.contains(&format!("\n{above}.workspace")), "{name} uses {above}");
        }
        seen.insert(name);
    }
    assert_eq!(seen, order.iter().map(|it| it.to_string()).collect());
}
