//! The `certificates` phase, with openssl as the judge.

use std::{collections::BTreeSet, fs, process::Command};

use tempfile::TempDir;
use tests::{Installer, Run, Story, TestLab, Topology, assert_no_secret};

use crate::{APPLY, lab};

const MASTER: &str = "/etc/origin/master";

#[test]
fn certificates_are_issued_once_and_as_openshift_ansible_lays_them_out() {
    let lab = lab(Topology::Small);
    let (lab, install) = (&lab, &lab.installer());
    let runs = [
        install.run("plan --phase certificates --diff").exits(0),
        install.json(&format!("{APPLY} --diff -v")).exits(0),
    ];
    let mut story = Story::default();
    story.part("layout", || {
        let rows = include_str!("certificates.tsv").lines().filter(|row| !row.starts_with('#'));
        rows.for_each(|row| assert_as_laid_out(lab, row));
    });
    story.part("secrets are root's alone", || {
        let secrets =
            "grep -rlE 'PRIVATE KEY|client-key-data|SessionSecrets' /etc/origin /etc/etcd";
        let modes = lab.sh("master1", &format!("{secrets} | xargs stat -c '%a %U %n'"));
        assert!(modes.contains("admin.kubeconfig") && modes.contains("ca.key"), "{modes}");
        assert!(modes.lines().all(|line| line.starts_with("600 root ")), "{modes}");
        assert!(!lab.holds("node1", "grep -r 'PRIVATE KEY' /etc/origin"));
    });
    story.part("a second run", || {
        install.json(APPLY).exits(0).changes_nothing();
    });
    story.part("a deleted leaf", || deleted_leaf(lab, install));
    story.part("expired ones are found beforehand", || expired(lab, install));
    story.part("a name from a host's facts", || {
        let name =
            "openshift_public_hostname={{ ansible_hostname }}-{{ ansible_eth0.ipv4.address }}.test";
        let run = install.set(&[name]).run(APPLY);
        install.set(&[]);
        run.exits(0).never_says("stand-in");
        let certificate = pki::Certificate::parse(
            lab.sh("master1", &format!("cat {MASTER}/master.server.crt")).as_bytes(),
        );
        let expected = format!("master1-{}.test", lab.address("master1").unwrap());
        assert!(certificate.unwrap().names().contains(&pki::Name::parse(&expected)));
    });
    story.part("a lost CA", || lost_authority(lab, install));
    story.part("no key is shown or logged", || {
        let key = lab.sh("master1", &format!("sed -n 5p {MASTER}/ca.key"));
        let state = tests::files_under(&install.state()).into_values();
        for text in runs.iter().map(Run::text).chain(state) {
            assert_no_secret("the output or the state", &text);
            assert!(!text.contains(&key));
        }
    });
}

fn deleted_leaf(lab: &TestLab, install: &Installer) {
    lab.sh("master1", &format!("rm {MASTER}/master.server.crt"));
    let run = install.json(&format!("{APPLY} --diff")).exits(0);
    assert_no_secret("the diff", &run.text());
    assert!(run.changed().iter().all(|change| change.contains("master.server.")), "{run}");
    let row = include_str!("certificates.tsv").lines().find(|row| row.contains("master.server"));
    assert_as_laid_out(lab, row.unwrap());
}

fn expired(lab: &TestLab, install: &Installer) {
    const ROTATED: &str = "/etc/origin/node/certificates/kubelet-client-current.pem";
    for name in ["ca.crt", "ca.key", "admin.crt", "admin.key"] {
        fs::write(install.folder().join(name), lab.sh("master1", &format!("cat {MASTER}/{name}")))
            .unwrap();
    }
    let sign = "openssl x509 -x509toreq -in admin.crt -signkey admin.key | openssl x509 -req -CA ca.crt -CAkey ca.key -days 0";
    let signed = Command::new("sh").args(["-c", sign]).current_dir(install.folder()).output();
    let expired = Run::from(signed.unwrap()).exits(0).stdout;
    lab.put("master1", &format!("{MASTER}/admin.crt"), "644", &expired);
    lab.sh("node1", "mkdir -p /etc/origin/node/certificates");
    lab.put("node1", ROTATED, "600", &expired);

    let checked = install.run("check");
    lab.sh("node1", &format!("rm {ROTATED}"));
    checked
        .exits(0)
        .says("admin.crt: it expired at")
        .says(&format!("node1.lab.test has not had {ROTATED} renewed"));
    install.run(APPLY).exits(0);
    install.run("check").exits(0).never_says("warning:");
}

fn lost_authority(lab: &TestLab, install: &Installer) {
    for lost in ["ca.crt ca.key", "ca.key"] {
        lab.sh("master1", &format!("cd {MASTER}; mkdir -p /root/aside; mv {lost} /root/aside"));
        let run = install.json(APPLY);
        lab.sh("master1", &format!("mv /root/aside/* {MASTER}"));
        run.exits(3).changes_nothing().says(&format!("{MASTER}/ca."));
    }
    install.json(APPLY).exits(0).changes_nothing();
}

/// The CA that must have signed a certificate. Two of them have names of the same form.
fn authority(path: &str, issuer: &str) -> String {
    match issuer.split('@').next().unwrap() {
        "CN=etcd-signer" => "/etc/etcd/ca/ca.crt".into(),
        "CN=aggregator-proxy-ca" => format!("{MASTER}/frontproxy-ca.crt"),
        "CN=openshift-service-serving-signer" => format!("{MASTER}/service-signer.crt"),
        _ if path.contains("front-proxy") => format!("{MASTER}/front-proxy-ca.crt"),
        _ => format!("{MASTER}/ca.crt"),
    }
}

fn assert_as_laid_out(lab: &TestLab, row: &str) {
    let address = lab.address("master1").unwrap().to_string();
    let row = row.replace("MASTER_IP", &address).replace("MASTER", "master1.lab.test");
    let fields: Vec<_> = row.split('\t').collect();
    let [host, path, subject, issuer, key, days, ref leaf @ ..] = fields[..] else {
        panic!("a short row: {row}")
    };

    let folder = TempDir::new().unwrap();
    let fetch = |host, path: &str, name| {
        fs::write(folder.path().join(name), lab.sh(host, &format!("cat {path}"))).unwrap();
    };
    let openssl = |arguments: &str| {
        let mut command = Command::new("openssl");
        Run::from(command.args(arguments.split(' ')).current_dir(&folder).output().unwrap())
    };
    let show = |what: &str| openssl(&format!("x509 -in it -noout {what}"));
    fetch(host, path, "it");
    fetch("master1", &authority(path, issuer), "ca");
    openssl("verify -CAfile ca it").exits(0);

    for (field, expected) in [("subject", subject), ("issuer", issuer)] {
        let name = show(&format!("-{field} -nameopt sep_comma_plus")).exits(0).stdout;
        let name = name.trim().strip_prefix(&format!("{field}=")).unwrap();
        let name = name.split_once('@').map_or(name.into(), |(stem, _)| format!("{stem}@TIME"));
        assert_eq!(name, expected, "the {field} of {path}");
    }
    let text = show("-text").says(&format!("Public-Key: ({} bit)", &key[3..])).stdout;
    let days: u64 = days.parse().unwrap();
    show(&format!("-checkend {}", (days - 1) * 86400)).exits(0);
    show(&format!("-checkend {}", (days + 1) * 86400)).exits(1);
    assert_eq!(text.contains("CA:TRUE"), leaf.is_empty(), "{path}");

    let Some(usages) = leaf.first() else { return };
    for usage in usages.split(", ") {
        openssl(&format!("verify -CAfile ca -purpose ssl{usage} it")).exits(0);
    }
    let purposes = text.matches("TLS Web ").count();
    assert_eq!(purposes, usages.split(", ").count(), "the usages of {path}");

    let names = show("-ext subjectAltName").stdout.replace("IP Address:", "IP:");
    let names: BTreeSet<_> = names.lines().skip(1).flat_map(|l| l.trim().split(", ")).collect();
    let expected: BTreeSet<_> = leaf.iter().skip(1).flat_map(|names| names.split(", ")).collect();
    assert_eq!(names, expected, "the names of {path}");

    fetch(host, &path.replace(".crt", ".key"), "key");
    assert_eq!(openssl("pkey -in key -pubout").exits(0).stdout, show("-pubkey").stdout, "{path}");
}
