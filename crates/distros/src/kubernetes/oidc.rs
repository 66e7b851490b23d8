//! Logins with the ID tokens of an OpenID Connect provider.

use cluster::{Cluster, Host, Oidc};
use host::sh;
use resources::system::{File, ShellCondition};

const OWN_CA: &str = "/etc/kubernetes/install-oidc-ca.crt";
/// The CAs that a host trusts, among which a company has its own.
const HOSTS_CAS: &str = "/etc/pki/ca-trust/extracted/pem";

fn authority(oidc: &Oidc) -> String {
    match oidc.authority {
        Some(_) => OWN_CA.into(),
        None => format!("{HOSTS_CAS}/tls-ca-bundle.pem"),
    }
}

pub(super) fn api_flags(cluster: &Cluster) -> Vec<(&'static str, String)> {
    let Some(oidc) = &cluster.config.api.oidc else { return Vec::new() };
    vec![
        ("oidc-issuer-url", oidc.issuer.clone()),
        ("oidc-client-id", oidc.client.clone()),
        ("oidc-ca-file", authority(oidc)),
        // The default is RS256 alone. None of these uses a shared secret.
        ("oidc-signing-algs", "RS256,RS384,RS512,PS256,PS384,PS512,ES256,ES384,ES512".into()),
        ("oidc-username-claim", oidc.user_claim.clone()),
        ("oidc-username-prefix", oidc.prefix.clone()),
        ("oidc-groups-claim", oidc.groups_claim.clone()),
        ("oidc-groups-prefix", oidc.prefix.clone()),
    ]
}

/// The folder that the API server must see beside its usual ones.
pub(super) fn folder(cluster: &Cluster) -> Option<&'static str> {
    cluster.config.api.oidc.as_ref().filter(|it| it.authority.is_none()).map(|_| HOSTS_CAS)
}

pub(super) fn file(cluster: &Cluster) -> Option<File> {
    Some(File::opaque(OWN_CA, cluster.config.api.oidc.as_ref()?.authority.as_ref()?))
}

/// The API server starts without its provider, and then refuses every token with a bare 401.
/// For a plan, it passes while the files that it reads are yet to be written.
pub fn provider_answers(cluster: &Cluster, master: &Host, is_plan: bool) -> Option<ShellCondition> {
    let oidc = cluster.config.api.oidc.as_ref()?;
    let url = format!("{}/.well-known/openid-configuration", oidc.issuer.trim_end_matches('/'));
    // The runtime has the API server's proxy settings.
    let proxy = format!("/etc/sysconfig/{}", super::runtime(master).unit());
    let test = sh!("provider_answers {} {} {} {}", oidc.issuer, url, authority(oidc), proxy)
        .using(include_str!("oidc.bash"));
    let is_early = sh!("test ! -e {} -o ! -e {}", authority(oidc), proxy);
    let test = if is_plan { is_early.or(test) } else { test };
    Some(ShellCondition::new("the OIDC provider to answer", test))
}
