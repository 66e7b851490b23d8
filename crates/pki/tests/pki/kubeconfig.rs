use base64::prelude::{BASE64_STANDARD, Engine};
use pki::{Credential, Kubeconfig};

use super::*;

fn kubeconfig(credential: Credential) -> Kubeconfig {
    Kubeconfig {
        server: "https://master:8443".into(),
        authority: "CA".into(),
        cluster_name: "master:8443".into(),
        user_name: "system:admin".into(),
        credential,
    }
}

#[test]
fn writes_one_context() {
    let expected = "\
apiVersion: v1
kind: Config
clusters:
- name: master:8443
  cluster:
    server: https://master:8443
    certificate-authority-data: Q0E=
users:
- name: system:admin
  user:
    token: '012345.0123456789012345'
contexts:
- name: default/master:8443/system:admin
  context:
    cluster: master:8443
    user: system:admin
    namespace: default
current-context: default/master:8443/system:admin
";
    let token = Credential::Token("012345.0123456789012345".into());
    assert_eq!(kubeconfig(token).to_yaml().unwrap(), expected);
}

#[test]
fn each_credential_is_read_back_and_never_shown() {
    for credential in [
        Credential::Embedded(issue(&authority(), &leaf_spec(), day(0))),
        Credential::Files { certificate: "a.crt".into(), key: "a.key".into() },
        Credential::Token("hunter2".into()),
    ] {
        let yaml = kubeconfig(credential).to_yaml().unwrap();
        let parsed = Kubeconfig::parse(yaml.as_bytes()).unwrap();
        assert_eq!(parsed.to_yaml().unwrap(), yaml);
        let shown = format!("{parsed:?}");
        assert!(!shown.contains("hunter2") && !shown.contains("PRIVATE"), "{shown}");
    }
}

#[test]
fn reads_the_current_context_of_several() {
    let yaml = format!(
        "preferences: {{}}
clusters:
- {{name: a, cluster: {{server: 'https://a', insecure-skip-tls-verify: true}}}}
- {{name: b, cluster: {{server: 'https://b', certificate-authority-data: {}}}}}
contexts:
- {{name: one, context: {{cluster: a, user: x}}}}
- {{name: two, context: {{cluster: b, user: y}}}}
users:
- {{name: x, user: {{}}}}
- {{name: y, user: {{token: t, as-user-extra: {{}}}}}}
current-context: ",
        BASE64_STANDARD.encode("CA")
    );
    let parse = |context: &str| Kubeconfig::parse(format!("{yaml}{context}").as_bytes());
    let two = parse("two").unwrap();
    assert_eq!([two.server, two.authority, two.user_name], ["https://b", "CA", "y"]);
    assert_eq!(parse("one").unwrap_err().to_string(), "the kubeconfig has no embedded CA");
    assert_eq!(parse("three").unwrap_err().to_string(), "the kubeconfig has no current context");
}
