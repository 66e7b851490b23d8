use serde_json::{Value, json};

const PROXY: &str = "openshift_https_proxy=http://proxy:3128";
const PROVIDER: &str = "openshift_master_identity_providers=[{'name': 'a', 'login': True, 'kind': 'HTPasswdPasswordIdentityProvider'}]";

fn document(lines: &[&str]) -> Value {
    let vars = format!("deployment_type=origin\ninstall_pod_network=routed\n{}", lines.join("\n"));
    let cluster = fixtures::cluster("[masters]\nm1\n[nodes]\nm1", &vars);
    super::config::document(&cluster, &cluster.hosts[0])
}

#[test]
fn providers_take_the_place_of_deny_all() {
    assert_eq!(document(&[])["oauthConfig"]["identityProviders"][0]["name"], "deny_all");
    let provider = json!({ "apiVersion": "v1", "kind": "HTPasswdPasswordIdentityProvider", "file": "/etc/origin/master/htpasswd" });
    assert_eq!(
        document(&[PROVIDER])["oauthConfig"]["identityProviders"],
        json!([{ "name": "a", "challenge": false, "login": true, "mappingMethod": "claim", "provider": provider }])
    );
}

#[test]
fn builds_inherit_the_proxies() {
    assert!(document(&[PROVIDER]).get("admissionConfig").is_none());
    let document = document(&[PROXY, "openshift_builddefaults_git_https_proxy=git:1"]);
    let defaults = &document["admissionConfig"]["pluginConfig"]["BuildDefaults"]["configuration"];
    assert_eq!(defaults["env"][1], json!({ "name": "https_proxy", "value": "http://proxy:3128" }));
    assert_eq!(defaults["gitHTTPSProxy"], "git:1");
    assert!(defaults["gitNoProxy"].as_str().unwrap().contains(".svc"));
}
