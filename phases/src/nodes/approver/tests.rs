//! The script, with requests made by openssl and a client that answers from variables.

use std::process::Command;

use base64::{Engine as _, prelude::BASE64_STANDARD};

const NODE: &str = "/O=system:nodes/CN=system:node:n1";
const OWN: &str = "subjectAltName=DNS:n1,IP:192.0.2.1";

fn request(subject: &str, extensions: &[&str]) -> String {
    let mut openssl = Command::new("openssl");
    openssl.args("req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes".split(' '));
    openssl.args(["-keyout", "/dev/null", "-subj", subject]);
    let made = openssl.args(extensions.iter().flat_map(|it| ["-addext", it])).output().unwrap();
    assert!(made.status.success(), "{made:?}");
    String::from_utf8(made.stdout).unwrap()
}

/// What two reviews of these lines of `pending` print.
fn review(requests: &str) -> String {
    const DRIVER: &str = r#"
        pending() { echo "$REQUESTS"; }
        inventory() { printf '%s\n' 'n1 n1 192.0.2.1' 'n2 n2 192.0.2.2'; }
        api() { echo "$*"; REQUESTS=; }
        approve=(approved) told=
        review; review"#;
    let script = format!("{}{DRIVER}", include_str!("install-approver.sh"));
    let script = script.replace("${BASH_SOURCE[0]}", "sourced");
    let run =
        Command::new("bash").args(["-c", &script]).env("REQUESTS", requests).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&run.stderr), "");
    String::from_utf8(run.stdout).unwrap()
}

fn line(pem: &str) -> String {
    format!(
        "csr-a|system%3Anode%3An1|,system%3Anodes,|kubernetes.io%2Fkubelet-serving|digital+signature,server+auth,|{}",
        BASE64_STANDARD.encode(pem)
    )
}

#[test]
fn a_node_gets_its_own_names() {
    // The last has an empty name, as 3.11's kubelet adds.
    for names in [OWN, "subjectAltName=IP:192.0.2.1", "2.5.29.17=DER:300682026e318200"] {
        assert_eq!(review(&line(&request(NODE, &[names]))), "approved csr-a\n", "{names}");
    }
    let without_signer =
        line(&request(NODE, &[OWN])).replace("kubernetes.io%2Fkubelet-serving", "");
    assert_eq!(review(&without_signer), "approved csr-a\n");
}

#[test]
fn any_other_request_is_refused_and_named_once() {
    let cases: [(&str, &[&str], &str); 14] = [
        (NODE, &["subjectAltName=DNS:n1,DNS:n2"], "name or address n2"),
        (NODE, &["subjectAltName=DNS:n1,IP:192.0.2.2"], "name or address 192.0.2.2"),
        (NODE, &["subjectAltName=DNS:n"], "name or address n"),
        (NODE, &["subjectAltName=DNS:*"], "name or address ?"),
        (NODE, &["subjectAltName=DNS:n1 192.0.2.1"], "name or address n1?192.0.2.1"),
        (NODE, &["2.5.29.17=DER:300582036e3100"], "name or address n1?"),
        (
            NODE,
            &["subjectAltName=DNS:n1,IP:2001:db8::1"],
            "address 2001:0db8:0000:0000:0000:0000:0000:0001",
        ),
        (NODE, &["subjectAltName=DNS:n1,email:n1"], "nor an address"),
        (NODE, &[OWN, "basicConstraints=CA:TRUE"], "other than names and addresses"),
        (NODE, &[], "other than names and addresses"),
        ("/O=system:nodes/CN=system:node:n2", &[OWN], "other than the node's"),
        ("/O=system:masters/CN=system:node:n1", &[OWN], "other than the node's"),
        ("/O=system:nodes/CN=system:node:n1/O=system:masters", &[OWN], "other than the node's"),
        ("/O=system:nodes/CN=system:node:n1/CN=n2", &[OWN], "other than the node's"),
    ];
    for (subject, extensions, why) in cases {
        let said = review(&line(&request(subject, extensions)));
        let is_once = said.starts_with("csr-a of n1 is not approved") && said.lines().count() == 1;
        assert!(is_once && said.trim_end().ends_with(why), "{subject} {extensions:?}: {said}");
    }
    let own = request(NODE, &[OWN]);
    let cut = own.lines().enumerate().filter(|(number, _)| *number != 2);
    let cut: String = cut.map(|(_, line)| format!("{line}\n")).collect();
    for damaged in [own.repeat(2), cut, String::new()] {
        assert!(review(&line(&damaged)).ends_with("it cannot be read\n"), "{damaged}");
    }
    let stranger = line(&own).replace("%3An1", "%3An3");
    assert!(review(&stranger).ends_with("n3 is no node of the inventory\n"));
}

#[test]
fn only_a_nodes_request_for_a_serving_certificate_is_considered() {
    let own = line(&request(NODE, &[OWN]));
    for (part, other) in [
        ("csr-a", "--all"),
        ("system%3Anode%3An1", "system%3Abootstrap%3An1"),
        (",system%3Anodes,", ",system%3Aauthenticated,"),
        ("kubernetes.io%2Fkubelet-serving", "example.com%2Fother"),
        ("server+auth,", "server+auth,client+auth,"),
        ("server+auth,", ""),
    ] {
        assert_eq!(review(&own.replace(part, other)), "", "{other}");
    }
}
