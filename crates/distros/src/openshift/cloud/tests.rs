//! The providers' files, which the golden files redact.

/// The master's file without its header, from variables that lack the provider's prefix.
fn file(kind: &str, release: &str, settings: &[&str]) -> String {
    let own = settings.iter().map(|it| format!("openshift_cloudprovider_{kind}_{it}\n"));
    let vars = format!(
        "deployment_type=origin\nopenshift_release='{release}'\nopenshift_cloudprovider_kind={kind}\n{}",
        String::from_iter(own)
    );
    let cluster = fixtures::cluster("[masters]\nm1\n[nodes]\nm1", &vars);
    let text = super::text(&cluster, cluster.config.cloud.as_ref().unwrap());
    let lines = text.lines().filter(|it| !it.is_empty() && !it.starts_with('#'));
    Vec::from_iter(lines).join("\n")
}

#[test]
fn openstack_gets_its_password_whole() {
    let settings = ["auth_url=https://a", "username=u", r#"password=a;b#c\t"d"#, "tenant_name=t"];
    let expected = r#"[Global]
auth-url = "https://a"
username = "u"
password = "a;b#c\\t\"d"
tenant-name = "t""#;
    assert_eq!(file("openstack", "3.11", &settings), expected);
}

#[test]
fn a_release_gets_no_key_that_it_would_exit_at() {
    let settings =
        ["auth_url=https://a", "username=u", "password=p", "tenant_name=t", "lb_subnet_id=s"];
    let has_it = |release| file("openstack", release, &settings).contains("use-octavia");
    assert_eq!(["3.7", "3.11"].map(has_it), [false, true]);
}

#[test]
fn vcenters_certificate_is_verified_unless_that_is_turned_off() {
    let settings =
        ["host=v", "username=u", "password=p", "datacenter=d", "datastore=s", "insecure=true"];
    let expected = r#"[Global]
insecure-flag = "false"
server = "v"
port = "443"
user = "u"
password = "p"
datacenter = "d"
datastore = "s"
working-dir = "/d/vm/"
[Disk]
scsicontrollertype = "pvscsi"
[Network]
public-network = "VM Network""#;
    assert_eq!(file("vsphere", "3.11", &settings[..5]), expected);
    assert_eq!(file("vsphere", "3.11", &settings), expected.replace("false", "true"));
}

#[test]
fn azures_file_is_json() {
    let settings = [
        "tenant_id=t",
        "subscription_id=s",
        "client_id=c",
        r#"client_secret=a"b"#,
        "resource_group=g",
        "location=l",
    ];
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&file("azure", "3.11", &settings)).unwrap(),
        serde_json::json!({
            "tenantId": "t", "subscriptionId": "s", "aadClientId": "c", "aadClientSecret": "a\"b",
            "resourceGroup": "g", "location": "l",
        })
    );
}
