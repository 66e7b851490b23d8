//! An OpenID Connect provider of two files, and logins with its tokens.

use std::{fs, process::Command};

use base64::{Engine as _, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use serde_json::{Value, json};
use tests::{Installer, TestLab, retry};

const ISSUER: &str = "https://master1.lab.test:8443/";
pub const SETTINGS: &[&str] = &[
    "kubernetes_oidc_issuer_url=https://master1.lab.test:8443/",
    "kubernetes_oidc_client_id=cluster",
    "kubernetes_oidc_ca_file=provider.crt",
];

fn openssl(install: &Installer, arguments: &str) -> Vec<u8> {
    let mut openssl = Command::new("openssl");
    let output = openssl.current_dir(install.folder()).args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    output.stdout
}

/// One key serves for its TLS and for its tokens.
pub fn start_provider(lab: &TestLab, install: &Installer) {
    install.certificate("provider", "master1.lab.test");
    let modulus =
        String::from_utf8(openssl(install, "rsa -in provider.key -noout -modulus")).unwrap();
    let modulus =
        BASE64.encode(hex::decode(modulus.trim().trim_start_matches("Modulus=")).unwrap());
    let keys = json!({ "keys": [{ "kty": "RSA", "alg": "RS256", "n": modulus, "e": "AQAB" }] });
    let discovery = json!({ "issuer": ISSUER, "jwks_uri": format!("{ISSUER}keys") });
    lab.sh("master1", "mkdir -p /srv/.well-known");
    lab.put("master1", "/srv/keys", "644", keys.to_string());
    lab.put("master1", "/srv/.well-known/openid-configuration", "644", discovery.to_string());
    for file in ["provider.crt", "provider.key"] {
        lab.put(
            "master1",
            &format!("/root/{file}"),
            "600",
            fs::read(install.folder().join(file)).unwrap(),
        );
    }
    lab.sh("master1", "systemd-run --working-directory=/srv openssl s_server -WWW -accept 8443 -cert /root/provider.crt -key /root/provider.key");
}

fn token(install: &Installer, audience: &str) -> String {
    let expires = jiff::Timestamp::now().as_second() + 3600;
    let claims = json!({ "iss": ISSUER, "aud": audience, "sub": "ada", "groups": ["system:masters"], "exp": expires });
    let signed =
        [json!({ "alg": "RS256" }), claims].map(|it| BASE64.encode(it.to_string())).join(".");
    fs::write(install.folder().join("unsigned"), &signed).unwrap();
    format!(
        "{signed}.{}",
        BASE64.encode(openssl(install, "dgst -sha256 -sign provider.key unsigned"))
    )
}

pub fn logs_in(lab: &TestLab, install: &Installer) {
    let as_bearer = |audience, command: &str| {
        let server =
            "--certificate-authority /etc/kubernetes/pki/ca.crt -s https://master1.lab.test:6443";
        lab.cluster().try_run(&format!(
            "--kubeconfig /dev/null {server} --token {} {command}",
            token(install, audience)
        ))
    };
    let who: Value = retry("the login", 60, || {
        as_bearer("cluster", "auth whoami -o json").ok_if(|it| it.code == Some(0))
    })
    .document();
    let user = &who["status"]["userInfo"];
    assert_eq!([&user["username"], &user["groups"][0]], ["oidc:ada", "oidc:system:masters"]);
    as_bearer("cluster", "get secrets").exits(1).says("Forbidden");
    as_bearer("another", "get secrets").exits(1).says("must be logged in");

    let misspelt = format!("plan -e kubernetes_oidc_issuer_url={}", ISSUER.trim_end_matches('/'));
    install.run(&misspelt).exits(0).says(&format!("the provider calls itself {ISSUER}"));
}
