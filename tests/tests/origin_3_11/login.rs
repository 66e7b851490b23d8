//! Every kind of identity provider and every master setting at once, and logging in.

use std::fs;

use serde_json::json;
use tests::{Installer, Run, Starts, Story, TestLab, Topology, files_under, retry};

use crate::lab_without_components;

/// Each password is the user's name followed by `-pw`.
const ALICE: &str = "alice:$2y$05$abcdefghijklmnopqrstuujEI7PSP.y28xMPOv5lBoTSzRZgCP7le";
const BOB: &str = "bob:$apr1$12345678$J4Pp8JDxYD0nL/ni8PrXL/";
const CAROL: &str = "carol:{SHA}hsAaMBat8aKiQgxhKhAqvbXOPbw=";
const CONFIG: &str = "/etc/origin/master/master-config.yaml";
const SERVERS: [&str; 2] = ["master1 kube-system/api", "master1 kube-system/controllers"];

const HTPASSWD: &str = "{'name': 'local', 'kind': 'HTPasswdPasswordIdentityProvider', 'login': 'true', 'challenge': 'true', 'filename': '/etc/origin/master/htpasswd'}";
const OTHERS: &[&str] = &[
    "{'name': 'anyone', 'kind': 'AllowAllPasswordIdentityProvider', 'login': True, 'mappingMethod': 'lookup'}",
    "{'name': 'nobody', 'kind': 'DenyAllPasswordIdentityProvider'}",
    "{'name': 'corp ldap', 'kind': 'LDAPPasswordIdentityProvider', 'login': True, 'url': 'ldaps://ldap.lab.test/ou=Our People,dc=lab?uid?sub?(objectClass=person)', 'bind_dn': 'cn=reader', 'bindPassword': 'hunter2', 'attributes': {'id': ['dn'], 'preferred_username': ['uid']}}",
    "{'name': 'basic', 'kind': 'BasicAuthPasswordIdentityProvider', 'login': True, 'url': 'https://basic.lab.test/', 'ca': 'ca.crt', 'certFile': 'master.proxy-client.crt', 'keyFile': 'master.proxy-client.key'}",
    "{'name': 'keystone', 'kind': 'KeystonePasswordIdentityProvider', 'login': True, 'url': 'https://keystone.lab.test:5000', 'domain_name': 'default', 'useKeystoneIdentity': True}",
    "{'name': 'proxy', 'kind': 'RequestHeaderIdentityProvider', 'login': True, 'loginURL': 'https://sso.lab.test/authorize?${query}', 'headers': ['X-Remote-User'], 'clientCommonNames': ['sso'], 'email_headers': ['X-Email']}",
    "{'name': 'openid', 'kind': 'OpenIDIdentityProvider', 'login': True, 'client_id': 'a', 'client_secret': {'value': 'hunter2'}, 'claims': {'id': ['sub']}, 'urls': {'authorize': 'https://id.lab.test/a', 'token': 'https://id.lab.test/t', 'user_info': 'https://id.lab.test/u'}, 'extra_scopes': ['email'], 'extraAuthorizeParameters': {'prompt': True}}",
    "{'name': 'google', 'kind': 'GoogleIdentityProvider', 'login': True, 'clientID': 'a', 'clientSecret': 'hunter2', 'hostedDomain': 'lab.test'}",
    "{'name': 'github', 'kind': 'GitHubIdentityProvider', 'login': True, 'clientID': 'a', 'clientSecret': 'hunter2', 'hostname': 'github.lab.test', 'teams': ['a/b']}",
    "{'name': 'gitlab', 'kind': 'GitLabIdentityProvider', 'login': True, 'clientID': 'a', 'clientSecret': {'file': 'gitlab.txt'}, 'url': 'https://gitlab.lab.test', 'legacy': False}",
];
const SETTINGS: &str = r#"
openshift_master_htpasswd_file=users
openshift_master_ldap_ca_file=ca.pem
openshift_master_openid_ca_file=ca.pem
openshift_master_github_ca_file=ca.pem
openshift_master_request_header_ca_file=ca.pem
openshift_master_session_name=lab
openshift_master_session_max_seconds=600
openshift_master_session_auth_secrets=['hunter2-hunter2-hunter2-hunter2-']
openshift_master_session_encryption_secrets=['hunter2-hunter2-']
openshift_master_access_token_max_seconds=7200
openshift_master_auth_token_max_seconds=300
openshift_master_oauth_grant_method=prompt
openshift_master_oauth_templates={'login': 'login.html', 'providerSelection': 'select.html', 'error': '/etc/origin/master/error.html'}
openshift_master_oauth_always_show_provider_selection=true
openshift_master_public_api_url=https://master1.lab.test:8443/
openshift_master_public_console_url=https://console.lab.test/console
openshift_master_console_port=8443
osm_custom_cors_origins=['app.lab.test']
openshift_master_min_tls_version=VersionTLS12
openshift_master_cipher_suites=['TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256', 'TLS_RSA_WITH_AES_256_CBC_SHA']
openshift_master_debug_level=1
openshift_master_audit_config={"enabled": true, "auditFilePath": "/var/log/origin/api/audit.log", "maximumFileRetentionDays": 14, "maximumFileSizeMegabytes": 50, "maximumRetainedFiles": 2}
openshift_master_audit_policyfile=policy.yaml
osm_project_request_message=Ask the lab
osm_project_request_template=default/project-request
osm_uid_allocator_range=2000000-2999999/1000
osm_mcs_allocator_range=s0:/3,512
osm_mcs_labels_per_project=4
openshift_master_image_policy_config={"maxImagesBulkImportedPerRepository": 3, "disableScheduledImport": true}
openshift_master_image_policy_allowed_registries_for_import=["registry.lab.test:5000", "*.lab.test"]
openshift_master_admission_plugin_config={"ProjectRequestLimit": {"configuration": {"apiVersion": "v1", "kind": "ProjectRequestLimitConfig", "limits": [{"maxProjects": 1}]}}}
openshift_builddefaults_http_proxy=http://user:hunter2@proxy.lab.test:3128
openshift_builddefaults_git_no_proxy=git.lab.test
openshift_builddefaults_image_labels=[{'name': 'by', 'value': 'lab'}]
openshift_builddefaults_nodeselectors={'builds': 'here'}
openshift_builddefaults_annotations={'lab.test/default': 'yes'}
openshift_builddefaults_resources_requests_cpu=100m
openshift_builddefaults_resources_limits_memory=512Mi
openshift_buildoverrides_force_pull=true
openshift_buildoverrides_annotations={'lab.test/forced': 'yes'}
openshift_buildoverrides_tolerations=[{'key': 'builds', 'operator': 'Exists'}]
openshift_master_external_ip_network_cidrs=['192.0.2.0/24', '!192.0.2.0/28']
openshift_master_ingress_ip_network_cidr=198.51.100.0/24
openshift_master_dynamic_provisioning_enabled=false
openshift_master_scheduler_predicates=[{'name': 'GeneralPredicates'}, {'name': 'Rack', 'argument': {'labelsPresence': {'labels': ['retired'], 'presence': False}}}]
openshift_master_scheduler_priorities=[{'name': 'MostRequestedPriority', 'weight': 2}, {'name': 'Zone', 'weight': 1, 'argument': {'serviceAntiAffinity': {'label': 'zone'}}}]
"#;

#[test]
#[ignore = "needs ORIGIN_3_11"]
fn users_log_in_through_the_inventorys_providers() {
    let lab = lab_without_components(Topology::Single);
    let (lab, install) = (&lab, &lab.installer());
    install.json("apply").exits(0);
    let mut story = Story::default();

    let write = |name, text: &str| fs::write(install.folder().join(name), text).unwrap();
    write("users", &format!("\u{feff}{ALICE}\r\n{BOB}"));
    write("ca.pem", &lab.sh("master1", "cat /etc/origin/master/service-signer.crt"));
    write(
        "policy.yaml",
        "apiVersion: audit.k8s.io/v1beta1\nkind: Policy\nrules:\n- level: Metadata\n",
    );
    install.set(&[&providers(&[&[HTPASSWD], OTHERS].concat()), SETTINGS]);

    story.part("a file that is not on the master is named", || missing_files(lab, install));
    story.part("all is accepted, and no secret shown", || everything(lab, install));
    story.part("only the right password logs in", || {
        log_in(lab, "alice", "alice-pw").exits(0);
        log_in(lab, "bob", "bob-pw").exits(0);
        log_in(lab, "alice", "bob-pw").exits(1);
    });
    story.part("the audit log is on the host", || {
        lab.sh("master1", r#"grep -q '"username":"alice"' /var/log/origin/api/audit.log"#);
    });
    story.part("projects and builds follow the settings", || project_and_build(lab));
    story.part("a second apply does nothing", || {
        drop(install.json("apply").exits(0).changes_nothing())
    });
    story.part("a change of users restarts nothing", || {
        let before = Starts::of(lab);
        write("users", &format!("{ALICE}\n{CAROL}\n"));
        assert_eq!(
            install.json("apply").exits(0).changed(),
            ["master1 update /etc/origin/master/htpasswd"]
        );
        log_in(lab, "carol", "carol-pw").exits(0);
        log_in(lab, "bob", "bob-pw").exits(1);
        assert_eq!(before.since(lab), [""; 0]);
    });
    story.part("what is dropped goes, and users stay", || fewer(lab, install));
}

fn providers(items: &[&str]) -> String {
    format!("openshift_master_identity_providers=[{}]", items.join(", "))
}

fn log_in(lab: &TestLab, user: &str, password: &str) -> Run {
    let server = "https://master1.lab.test:8443 --certificate-authority=/etc/origin/master/ca.crt";
    lab.try_sh(
        "master1",
        &format!("oc --config=/tmp/{user} login {server} -u {user} -p {password}"),
    )
}

fn missing_files(lab: &TestLab, install: &Installer) {
    let before = lab.sh("master1", &format!("cat {CONFIG}"));
    install.run("apply").exits(1).says("/etc/origin/master/error.html, which is not on this host");
    assert_eq!(lab.sh("master1", &format!("cat {CONFIG}")), before);
    lab.sh(
        "master1",
        "cd /etc/origin/master; printf hunter2 >gitlab.txt
        oc adm create-login-template >login.html
        oc adm create-provider-selection-template >select.html
        oc adm create-error-template >error.html
        oc adm create-bootstrap-project-template -o yaml | oc -n default create -f -",
    );
}

fn everything(lab: &TestLab, install: &Installer) {
    let before = Starts::of(lab);
    let mut shown = install.run("plan --diff --out plan").exits(0).never_says("warning").text();
    shown += &install.json("apply --diff -vv").exits(0).text();
    assert_eq!(before.since(lab), SERVERS);
    for folder in [install.state(), install.folder().join("plan")] {
        shown.extend(files_under(&folder).into_values());
    }
    for secret in ["hunter2", &ALICE[12..], &BOB[12..]] {
        assert!(!shown.contains(secret), "{secret} was shown");
    }
    // At a field that it does not know, Origin carries on, and logs the whole file.
    let logs = lab.sh(
        "master1",
        "for part in api controllers; do /usr/local/bin/master-logs $part $part 2>&1; done",
    );
    assert!(!logs.contains("Encountered config error") && !logs.contains("hunter2"));
    assert!(!lab.holds("master1", &format!("grep deny_all {CONFIG}")));
    assert_eq!(
        lab.sh("master1", "cd /etc/origin/master; stat -c %a htpasswd 'corp ldap_ldap_ca.crt'"),
        "600\n600"
    );
}

fn project_and_build(lab: &TestLab) {
    let (oc, alice) = (lab.cluster(), lab.cluster().with_flags("--config=/tmp/alice"));
    alice.run("new-project one");
    let spec = json!({
        "source": { "dockerfile": "FROM scratch" },
        "strategy": { "dockerStrategy": {} },
    });
    let build = json!({ "apiVersion": "build.openshift.io/v1", "kind": "Build", "metadata": { "name": "b" }, "spec": spec });
    oc.create("-n one", &build);
    let pod = retry("the build's pod", 120, || {
        oc.try_run("-n one get pod b-build -o json")
            .ok_if(|run| run.code == Some(0))
            .map(|run| run.stdout)
    });
    for expected in ["proxy.lab.test:3128", "lab.test/default", "lab.test/forced", "512Mi"] {
        assert!(pod.contains(expected), "no {expected} in {pod}");
    }
    let uids = &oc.get("namespace one")["metadata"]["annotations"]["openshift.io/sa.scc.uid-range"];
    assert!(uids.as_str().unwrap().ends_with("/1000"), "{uids}");
    alice.try_run("new-project two").exits(1).says("cannot create more than 1 project");
}

fn fewer(lab: &TestLab, install: &Installer) {
    let other_kind = "{'name': 'corp ldap', 'kind': 'DenyAllPasswordIdentityProvider'}";
    install.set(&[&providers(&[other_kind, HTPASSWD])]);
    install.run("apply --diff").exits(0).never_says("hunter2");
    let config = lab.sh("master1", &format!("cat {CONFIG}"));
    for gone in ["hunter2", "ldaps", "gitlab", "auditConfig", "BuildDefaults", "cipherSuites"] {
        assert!(!config.contains(gone), "{gone} is left in {config}");
    }
    log_in(lab, "carol", "carol-pw").exits(0);

    install.set(&[]).json("apply").exits(0);
    log_in(lab, "carol", "carol-pw").exits(1);
    install.json("plan").exits(0).changes_nothing();
}
