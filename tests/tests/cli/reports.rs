//! Each folder of `reports/` holds an inventory that is rewritten from a public bug report, and
//! the right outcome of checking it.

use std::fs;

use serde_json::Value;
use tests::Installer;

#[test]
fn each_report_has_its_verdict() {
    let folder = xtask::workspace().join("tests/tests/cli/reports");
    let cases: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!cases.is_empty());
    for case in cases {
        let read = |name| fs::read_to_string(case.join(name)).unwrap();
        let expected: Value = serde_json::from_str(&read("expected.json")).unwrap();
        let run = Installer::new(read("hosts")).json("check --offline");
        let findings = run.findings();
        let of = |severity| Vec::from_iter(findings.iter().filter(|it| it["severity"] == severity));
        let verdict =
            ["error", "warning"].into_iter().find(|&it| !of(it).is_empty()).unwrap_or("ok");
        let is_any_problem = expected["verdict"] == "problem" && verdict != "ok";
        assert!(is_any_problem || verdict == expected["verdict"], "{case:?}: {findings:#?}");
        run.exits(if verdict == "error" { 2 } else { 0 });

        let worst = of(verdict);
        if let Some(lines) = expected["lines"].as_array() {
            assert!(worst.iter().any(|it| lines.contains(&it["line"])), "{case:?}: {worst:#?}");
        }
        let said: String =
            worst.iter().map(|it| format!("{} {}", it["message"], it["help"])).collect();
        for words in expected["mentions"].as_array().into_iter().flatten() {
            assert!(said.contains(words.as_str().unwrap()), "{case:?}: no {words} in {said}");
        }
    }
}

#[test]
fn an_unquoted_3_10_is_planned_as_3_10() {
    let install = Installer::new(include_str!("reports/release-3-10-unquoted/hosts"));
    install.run("plan --offline").exits(0).says("origin 3.10");
}
