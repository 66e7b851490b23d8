//! Secrecy on a running cluster whose only master is `master1`. Each part leaves it as it was.

use std::{
    fs::{self, File, Permissions},
    os::unix::fs::PermissionsExt as _,
    path::Path,
    process::Command,
};

use serde_json::json;

use super::{MARK, Planted, assert_none_in, assert_none_under};
use crate::{Installer, Run, TestLab, eventually};

/// Her password is `carol-pw`.
const CAROL: &str = "{SHA}hsAaMBat8aKiQgxhKhAqvbXOPbw=";

pub fn nothing_planted_is_shown(lab: &TestLab, install: &Installer) {
    let shown = |arguments: &str, code| {
        let run = install.run(arguments).exits(code);
        assert_none_in(arguments, &run.text());
        run
    };
    let everywhere = Planted::new('a').everywhere(lab.is_openshift.then_some("3.11"));
    // The hosts would be asked to reach their packages and images through the proxy.
    let unchecked = "-e openshift_disable_check=package_availability,docker_image_availability,memory_availability,disk_availability";
    let given = everywhere.give(install);
    shown(&format!("plan --diff -v --out planted {given} {unchecked}"), 0).says("colour");
    assert_none_under(&install.folder().join("planted"));

    let given = workable(lab, 'b').give(install);
    shown(&format!("apply --diff -v --output json {given}"), 0).says("cluster-name");
    let holders = lab.sh(
        "master1",
        &format!("grep -rl {MARK} /etc/yum.repos.d /etc/origin /etc/kubernetes -s || true"),
    );
    assert!(holders.lines().count() >= 2, "only these hold the secrets: {holders}");
    shown(&format!("status {given}"), 0);
    // Without the variables too, as by someone who does not know that the apply had them.
    for (name, given) in [("knowing", given.as_str()), ("unknowing", "")] {
        let token = lab.is_openshift.then(|| log_in_and_out(lab));
        let report = gather(install, name, given);
        assert!(report.contains("cluster-name") && report.contains("cluster-signing-cert-file"));
        assert!(token.iter().all(|token| !report.contains(token)), "the report holds {token:?}");
        assert!(token.is_none() || report.contains("oauthaccesstokens/(redacted)"));
    }

    // The old side of a diff: each secret is changed, and then each is gone.
    shown(&format!("plan --diff {}", workable(lab, 'c').give(install)), 0).says("cluster-name");
    shown("plan --diff", 0).says("cluster-name");

    // A server that refuses a flag quotes its value.
    let refused = workable(lab, 'd')
        .with(|it| json!({ "osm_controller_args": { "feature-gates": [it.word()] } }));
    let failed = shown(&format!("apply --phase masters {}", refused.give(install)), 1);
    failed.says("(redacted)");
    gather(install, "failed", "");

    shown("apply --diff", 0);
    assert_none_under(&install.state());
}

/// Settings that the servers accept, with their logs at the level at which they tell most.
fn workable(lab: &TestLab, generation: char) -> Planted {
    let planted = Planted::new(generation).with(|it| {
        let repository = json!({ "id": "own", "enabled": 0, "baseurl": "http://127.0.0.1:9/", "colour": it.text() });
        json!({
            "osm_controller_args": { "cluster-name": [it.word()], "v": ["2"] },
            "openshift_hosted_registry_env_vars": { "COLOUR": it.text(), "SHAPE": "{{ shape | upper }}" },
            "openshift_additional_repos": [repository],
        })
    });
    if !lab.is_openshift {
        return planted;
    }
    planted.with(|it| {
        let local = json!({ "name": "local", "kind": "HTPasswdPasswordIdentityProvider", "challenge": true });
        let github = json!({ "name": "github", "kind": "GitHubIdentityProvider", "clientID": "a", "clientSecret": it.text() });
        json!({
            "osm_controller_args": { "cluster-name": [it.word()] },
            "openshift_master_debug_level": 4,
            "openshift_master_identity_providers": [local, github],
            "openshift_master_htpasswd_users": { "carol": CAROL },
            "osm_project_request_message": "Ask for {{ colour }}",
        })
    })
}

/// Returns the access token, once the master has logged it.
fn log_in_and_out(lab: &TestLab) -> String {
    let oc = "oc --config=/tmp/secrecy";
    let server = "https://master1.lab.test:8443 --certificate-authority=/etc/origin/master/ca.crt";
    let session =
        format!("{oc} login {server} -u carol -p carol-pw >&2; {oc} whoami -t; {oc} logout >&2");
    let token = lab.sh("master1", &session);
    let search = format!("/usr/local/bin/master-logs api api 2>&1 | grep -cF -e {token}");
    eventually("the master to log the token", 10, || lab.holds("master1", &search));
    token
}

/// All that the archive holds, which has been searched.
fn gather(install: &Installer, name: &str, given: &str) -> String {
    let (folder, archive) = (install.folder().join(name), install.folder().join("report.tar.gz"));
    redirected(install, &format!("gather - {given}"), &archive).says("Wrote standard output");
    fs::create_dir(&folder).unwrap();
    let unpacked = Command::new("tar").arg("-xzf").arg(archive).arg("-C").arg(&folder).output();
    Run::from(unpacked.unwrap()).exits(0);
    assert_none_under(&folder)
}

pub fn keys_go_to_private_files(install: &Installer) {
    let [named, printed, backup] =
        ["named", "printed", "streamed.tar"].map(|name| install.folder().join(name));
    world_readable(&named);
    install.run("kubeconfig --out named").exits(0).never_says("client-key-data");
    assert_eq!(mode(&named), 0o600);
    redirected(install, "kubeconfig", &printed);
    let kubeconfig = fs::read_to_string(named).unwrap();
    assert!(kubeconfig.contains("client-key-data: LS0t"), "the kubeconfig has no key");
    assert_eq!(kubeconfig, fs::read_to_string(printed).unwrap());

    let personal = install.run("kubeconfig --user ann --group a --group b --days 2 -u root");
    let issued = pki::certificates_in(personal.exits(0).stdout.as_bytes());
    let issued = issued.iter().find(|it| !it.can_sign()).unwrap();
    assert_eq!(*issued.subject(), pki::Subject::new("ann", ["a", "b"]));
    assert_eq!(issued.not_after().duration_since(jiff::Timestamp::now()).as_hours(), 47);

    redirected(install, "etcd backup -", &backup).says("Wrote and verified standard output");
    assert!(!install.folder().join("-").exists());
    let mut restore = install.command("etcd restore - --dry-run -i hosts");
    Run::from(restore.stdin(File::open(backup).unwrap()).output().unwrap()).exits(0).says("Plan: ");
}

/// Runs `install ARGUMENTS >path` under the usual umask, which must leave the file private.
fn redirected(install: &Installer, arguments: &str, path: &Path) -> Run {
    let mut command = install.command(&format!("{arguments} -i hosts"));
    let run = Run::from(command.stdout(world_readable(path)).output().unwrap()).exits(0);
    assert_eq!(mode(path), 0o600, "after {arguments}");
    run
}

fn world_readable(path: &Path) -> File {
    let file = File::create(path).unwrap();
    file.set_permissions(Permissions::from_mode(0o644)).unwrap();
    file
}

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}
