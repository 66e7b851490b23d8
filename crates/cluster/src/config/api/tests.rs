use std::fs;

use inventory::Inventory;
use serde_json::json;
use tempfile::NamedTempFile;

use crate::*;

const BASE: &str = "[masters]\nm1\n[etcd]\nm1\n[nodes]\nm1 openshift_node_group_name=node-config-all-in-one\n\
    [all:vars]\nopenshift_deployment_type=origin\ninstall_pod_network=routed\nopenshift_release=3.11\n";
const LOCAL: &str = r#"openshift_master_identity_providers=[{"name": "local", "login": true, "kind": "HTPasswdPasswordIdentityProvider"}]"#;
const HASH: &str = "$apr1$12345678$J4Pp8JDxYD0nL/ni8PrXL/";

/// The settings, and the findings that `more`, from line 11 on, draws.
fn read(more: &str) -> (Option<Config>, Vec<String>) {
    let inventory = Inventory::parse("hosts", &format!("{BASE}{more}\n")).unwrap();
    let (config, findings) = Config::read(inventory, &Default::default(), &Login::default());
    let line = |it: &Finding| {
        format!("{} {}: {}", it.location.as_ref().map_or(0, |at| at.line), it.severity, it.message)
    };
    let findings: Vec<_> = findings.iter().filter(|it| it.id != "left_out").map(line).collect();
    assert!(!findings.concat().contains("hunter2"), "{findings:?}");
    (config, findings)
}

#[track_caller]
fn assert_draws(more: &str, start: &str, words: &str) {
    let findings = read(more).1;
    assert!(
        matches!(&findings[..], [only] if only.starts_with(start) && only.contains(words)),
        "{more}\n{findings:#?}"
    );
}

fn provider(kind: &str, keys: &str) -> String {
    format!(
        "openshift_master_identity_providers=[{{'name': 'p', 'kind': '{kind}IdentityProvider', {keys}}}]"
    )
}

fn file(content: impl AsRef<[u8]>) -> (NamedTempFile, String) {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, content).unwrap();
    let path = file.path().display().to_string();
    (file, path)
}

#[test]
fn aliases_and_defaults_become_origins_fields() {
    let keys = "'login': 'true', 'insecure': 'yes', 'ca': '', 'bind_dn': '', 'bindPassword': '', \
        'url': 'ldap://l:389/ou=a b?uid', 'attributes': {'id': ['dn'], 'preferred_username': ['uid']}";
    let (config, findings) = read(&provider("LDAPPassword", keys));
    assert_eq!(findings, [""; 0]);
    let item = json!(config.unwrap().api.master.oauth.providers[0]);
    assert_eq!(
        [&item["login"], &item["challenge"], &item["mappingMethod"]],
        [&json!(true), &json!(false), &json!("claim")]
    );
    assert_eq!(item["provider"]["attributes"]["preferredUsername"], json!(["uid"]));
    assert!(item["provider"]["bindDN"].is_null());
}

#[test]
fn a_provider_that_origin_would_refuse_is_an_error() {
    let misnamed = provider("AllowAllPassword", "").replace("'p'", "'a:b'");
    assert_draws(&misnamed, "11 error: openshift_master_identity", "`name`, which must be");
    let ldap = |more: &str| format!("'attributes': {{'id': ['dn']}}, {more}");
    let oauth = |more: &str| format!("'clientID': 'a', 'clientSecret': 'hunter2', {more}");
    for (kind, keys, words) in [
        ("HtpasswdPassword", "".into(), "did you mean `HTPasswdPasswordIdentityProvider`?"),
        (
            "AllowAllPassword",
            "'mappingMethod': 'own'".into(),
            "one of: add, claim, generate, lookup",
        ),
        ("AllowAllPassword", "'login': 'ture'".into(), "`login`, which must be true or false"),
        ("AllowAllPassword", "'pw: hunter2': ''".into(), "unknown key (not shown)"),
        (
            "LDAPPassword",
            ldap("'ulr': 'ldap://l'"),
            "key `ulr` (did you mean `url`?), and has no `url`",
        ),
        ("LDAPPassword", ldap("'url': 'https://u:hunter2@l'"), "begins ldap:// or ldaps://"),
        ("LDAPPassword", ldap("'url': 'ldap://l/?uid?all'"), "scope"),
        ("LDAPPassword", ldap("'url': 'ldap://l/?uid??(a=b)(c=d)'"), "filter"),
        ("LDAPPassword", ldap("'url': 'ldaps://l', 'insecure': True"), "rules out"),
        ("LDAPPassword", ldap("'url': 'ldap://l', 'bindPassword': 'hunter2'"), "or neither"),
        ("LDAPPassword", ldap("'url': 'ldap://l', 'ca': '/etc/origin/ca.crt'"), "out of reach"),
        ("LDAPPassword", ldap("'url': 'ldap://l', 'ca': '../ca.crt'"), "without `..`"),
        (
            "LDAPPassword",
            "'url': 'ldap://l', 'attributes': {'id': []}".into(),
            "`id`, which is empty",
        ),
        ("BasicAuthPassword", "'url': 'https://b:port'".into(), "must be a URL"),
        ("BasicAuthPassword", "'url': 'https://b', 'certFile': 'a'".into(), "`keyFile`"),
        ("KeystonePassword", "'url': 'https://k'".into(), "has no `domainName`"),
        ("RequestHeader", "'headers': ['X'], 'login': True".into(), "has no `loginURL`"),
        ("RequestHeader", "'headers': 'X'".into(), "must be a list"),
        ("Google", oauth("'challenge': True"), "cannot answer"),
        ("Google", oauth("'client_secret': 'hunter2'"), "both `clientSecret` and `client_secret`"),
        ("Google", "'clientID': 'a', 'clientSecret': {'env': 'A'}".into(), "use `file`"),
        ("GitHub", oauth("'teams': ['a']"), "ORGANIZATION/TEAM"),
        ("GitHub", oauth("'teams': ['a/b'], 'organizations': ['a']"), "has both"),
        ("GitHub", oauth("'hostname': 'api.github.com'"), "Enterprise"),
        ("GitHub", oauth("'ca': 'a.crt'"), "without `hostname`"),
        ("GitLab", oauth("'url': 'http://g'"), "begins https://"),
        (
            "OpenID",
            oauth("'claims': {'id': ['sub']}, 'urls': {'token': 'https://t'}"),
            "no `authorize`",
        ),
    ] {
        assert_draws(
            &provider(kind, &keys),
            "11 error: openshift_master_identity_providers",
            words,
        );
    }
}

#[test]
fn providers_must_agree_with_each_other() {
    let deny = "{'name': 'a', 'kind': 'DenyAllPasswordIdentityProvider', 'challenge': True}";
    let proxy = "{'name': 'b', 'kind': 'RequestHeaderIdentityProvider', 'challenge': True, 'challengeURL': 'https://p/?${query}', 'headers': ['X']}";
    for (other, words) in [(deny, "two providers called `a`"), (proxy, "redirects challenges")] {
        assert_draws(
            &format!("openshift_master_identity_providers=[{deny}, {other}]"),
            "11 error",
            words,
        );
    }
}

#[test]
fn a_faulty_setting_is_an_error_at_its_line() {
    for (line, words) in [
        ("openshift_master_identity_providers=[{'name': 'a, 'clientSecret': 'hunter2'}]", "quote"),
        ("openshift_master_ldap_ca=hunter2", "is not a CA in PEM"),
        ("openshift_master_openid_ca_file=/", "is not a regular file"),
        ("openshift_master_session_max_seconds=-1", "from 0"),
        ("openshift_master_session_auth_secrets=['hunter2']", "at least 32"),
        ("openshift_master_session_encryption_secrets=['hunter2-hunter2-']", "as many"),
        ("openshift_master_oauth_grant_method=ask", "auto, prompt, deny"),
        ("openshift_master_oauth_template=/root/login.html", "out of reach"),
        ("openshift_master_public_api_url=master:8443", "a URL"),
        ("osm_custom_cors_origins=['.*']", "no patterns"),
        ("openshift_master_min_tls_version=VersionTLS13", "VersionTLS12"),
        ("openshift_master_cipher_suites=TLS_RSA_WITH_AES_128_CBC_SHA", "HTTP/2 requires"),
        (
            "openshift_master_cipher_suites=TLS_RSA_WITH_AES_128_CBC_SHA,TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
            "before",
        ),
        (
            "openshift_master_audit_config={'enabled': True, 'auditFilePath': '/var/log/a.log'}",
            "/var/log/origin",
        ),
        ("openshift_master_audit_config={'enable': True}", "did you mean `enabled`?"),
        ("openshift_master_audit_config={'policyConfiguration': {'rules': []}}", "is empty"),
        ("osm_project_request_template=mine", "NAMESPACE/NAME"),
        ("osm_uid_allocator_range=9-1/1", "FIRST-LAST/BLOCK"),
        ("osm_mcs_allocator_range=s0:/6", "at most 5"),
        ("openshift_master_image_policy_config={'maxScheduledImageImportsPerMinute': 0}", "or -1"),
        ("openshift_master_image_policy_allowed_registries_for_import=https://r", "HOST:PORT"),
        ("openshift_master_admission_plugin_config={'A': {}}", "either"),
        (
            "openshift_buildoverrides_json={'BuildOverrides': {'configuration': {'apiVersion': 'v1', 'kind': 'A'}}}",
            "BuildOverridesConfig",
        ),
        ("openshift_builddefaults_resources_limits_memory=1GB", "a quantity"),
        ("openshift_builddefaults_nodeselectors={'a b': 'c'}", "[DOMAIN/]NAME"),
        ("openshift_master_external_ip_network_cidrs=['192.0.2.1']", "not a range"),
        ("openshift_master_ingress_ip_network_cidr=172.16.0.0/12", "overlaps the service network"),
        ("openshift_master_scheduler_predicates=[{'name': 'GeneralPredicate'}]", "did you mean"),
        ("openshift_master_scheduler_priorities=[{'name': 'EqualPriority'}]", "no `weight`"),
    ] {
        assert_draws(line, &format!("11 error: {}", line.split('=').next().unwrap()), words);
    }
}

#[test]
fn what_would_have_no_effect_is_a_warning() {
    let users = format!("openshift_master_htpasswd_users={{'a': '{HASH}'}}");
    for (more, words) in [
        (format!("{users}\nopenshift_master_identity_providers="), "has no htpasswd provider"),
        (format!("{users}\n{LOCAL}\nopenshift_master_manage_htpasswd=false"), "is false"),
        (format!("openshift_master_htpasswd_file=a\n{users}\n{LOCAL}"), "is not read"),
        (
            format!("openshift_master_htpasswd_users={{'a': 'hunter2'}}\n{LOCAL}"),
            "`a`, who cannot log in",
        ),
        (provider("AllowAllPassword", ""), "nobody can use"),
        (provider("HTPasswdPassword", "'login': True, 'filename': '/etc/htpasswd'"), "no effect"),
        ("openshift_master_console_port=443".into(), "not the API's port"),
    ] {
        assert_draws(&more, "11 warning", words);
    }
}

#[test]
fn older_masters_read_files_where_the_inventory_names_them() {
    let older = |more: &str| {
        let text = BASE.replace(" openshift_node_group_name=node-config-all-in-one", "");
        let inventory = Inventory::parse("hosts", &(text.replace("3.11", "3.9") + more)).unwrap();
        let (config, findings) = Config::read(inventory, &Default::default(), &Login::default());
        let errors = findings.into_iter().filter(|it| it.severity == Severity::Error);
        config.ok_or(errors.map(|it| it.message).collect::<String>())
    };
    let users =
        |file| provider("HTPasswdPassword", &format!("'login': True, 'filename': '{file}'"));
    let files = older(&users("/etc/openshift/users")).unwrap().api.master.oauth.htpasswd.files;
    assert_eq!(json!(files), json!(["/etc/openshift/users"]));
    assert!(older(&users("ca.key")).unwrap_err().contains("would overwrite"));
    let contained = users("/etc/openshift/users") + "\ncontainerized=true";
    assert!(older(&contained).unwrap_err().contains("must be in /etc/origin"));
    let log = "openshift_master_audit_config={'enabled': True, 'auditFilePath': '/srv/a/b.log'}";
    assert_eq!(json!(older(log).unwrap().api.master.audit)["auditFilePath"], "/srv/a/b.log");
}

#[test]
fn an_htpasswd_file_is_read_however_it_was_saved() {
    for text in
        [format!("a:{HASH}\nb:{HASH}\n"), format!("\u{feff}b:{HASH} \r\n\r\n# old\r\na:{HASH}")]
    {
        let (_file, path) = file(text);
        let (config, findings) = read(&format!("openshift_master_htpasswd_file={path}\n{LOCAL}"));
        assert_eq!(findings, [""; 0]);
        let htpasswd = config.unwrap().api.master.oauth.htpasswd;
        assert!(!format!("{htpasswd:?}").contains(HASH));
        let users = htpasswd.users.unwrap();
        let users = Vec::from_iter(users.iter().map(|(name, hash)| (name.as_str(), hash.expose())));
        assert_eq!(users, [("a", HASH), ("b", HASH)]);
    }
    for (content, words) in [
        (&b"\xff\xfea\0:\0"[..], "not UTF-8"),
        (b"caf\xe9:x", "not UTF-8"),
        (b"a:x\nhunter2", "number 2"),
        (&vec![b'\n'; (4 << 20) + 1], "larger than 4 MiB"),
    ] {
        let (_file, path) = file(content);
        assert_draws(&format!("openshift_master_htpasswd_file={path}\n{LOCAL}"), "11 error", words);
    }
}

#[test]
fn an_audit_policy_cannot_overwrite_the_masters_own_files() {
    let (_file, path) =
        file("{apiVersion: audit.k8s.io/v1beta1, kind: Policy, rules: [{level: None}]}");
    let config = "openshift_master_audit_config={'enabled': True, 'policyFile': './ca.key'}";
    assert_draws(
        &format!("{config}\nopenshift_master_audit_policyfile={path}"),
        "11 error",
        "overwrite",
    );
}

#[test]
fn a_public_url_implies_its_name_and_the_consoles_address() {
    let config = read("openshift_master_public_api_url=https://Api.example.com/").0.unwrap();
    let cluster = Cluster::assumed(config).unwrap();
    assert_eq!(cluster.public_api_hostname, "api.example.com");
    assert_eq!(cluster.console_url(), "https://Api.example.com/console");
}

#[test]
fn an_audit_log_may_be_beside_the_masters_files_but_not_one_of_them() {
    let log = |name| {
        format!(
            "openshift_master_audit_config={{'enabled': True, 'auditFilePath': '/etc/origin/master/{name}'}}"
        )
    };
    assert_eq!(read(&log("audit.log")).1, [""; 0]);
    assert_draws(&log("ca.key"), "11 error", "would overwrite");
}
