//! Each folder of `cases/` holds an inventory and Ansible's reading of it: `expected.json`, or
//! `rejected` with the line at fault.
#![cfg(test)]

mod support;

use std::fs;

use inventory::{Inventory, Value};
use support::cases;

#[test]
fn reads_each_case_as_ansible_does() {
    for (case, hosts) in cases::all() {
        let loaded = Inventory::load(&[hosts], &[], &cases::vault(&case));
        if let Ok(line) = fs::read_to_string(case.join("rejected")) {
            let errors = loaded.expect_err(&format!("{case:?} is to be rejected"));
            let lines: Vec<_> =
                errors.iter().map(|error| error.location.as_ref().unwrap().line).collect();
            assert_eq!(lines, [line.trim().parse::<usize>().unwrap()], "{case:?}");
        } else {
            let expected: Value =
                serde_json::from_slice(&fs::read(case.join("expected.json")).unwrap()).unwrap();
            let inventory = loaded.unwrap_or_else(|errors| panic!("{case:?}: {errors:?}"));
            assert_eq!(inventory.to_json(), expected, "{case:?}");
        }
    }
}
