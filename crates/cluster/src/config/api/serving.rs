//! How the API is reached, and the addresses that it gives to services.

use ipnet::{IpNet, Ipv4Net};
use serde::Serialize;
use strum::{EnumString, VariantNames};

use super::fields::{Reading, checked, choice, near, shown};
use crate::{Network, variables::*};

/// Go's HTTP/2 server does not start without this cipher suite.
const REQUIRED_CIPHER: &str = "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256";
const CIPHERS: &[&str] = &[
    REQUIRED_CIPHER,
    "TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA",
    "TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256",
    "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256",
    "TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA",
    "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384",
    "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305",
    "TLS_ECDHE_ECDSA_WITH_RC4_128_SHA",
    "TLS_ECDHE_RSA_WITH_3DES_EDE_CBC_SHA",
    "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA",
    "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256",
    "TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA",
    "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384",
    "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305",
    "TLS_ECDHE_RSA_WITH_RC4_128_SHA",
    "TLS_RSA_WITH_3DES_EDE_CBC_SHA",
    "TLS_RSA_WITH_AES_128_CBC_SHA",
    "TLS_RSA_WITH_AES_128_CBC_SHA256",
    "TLS_RSA_WITH_AES_128_GCM_SHA256",
    "TLS_RSA_WITH_AES_256_CBC_SHA",
    "TLS_RSA_WITH_AES_256_GCM_SHA384",
    "TLS_RSA_WITH_RC4_128_SHA",
];

#[derive(Clone, Debug)]
pub struct Serving {
    /// Hosts, each perhaps with a port.
    pub cors_origins: Vec<String>,
    pub min_tls_version: Option<TlsVersion>,
    pub cipher_suites: Option<Vec<String>>,
}

#[derive(Clone, Copy, Debug, Serialize, EnumString, VariantNames)]
pub enum TlsVersion {
    VersionTLS10,
    VersionTLS11,
    VersionTLS12,
}
choice!(TlsVersion);

impl Serving {
    pub(super) fn read(vars: Vars) -> Self {
        let origins = checked(vars, &CORS_ORIGINS, |List(hosts)| {
            hosts.iter().map(|host| origin(host)).collect()
        });
        Self {
            cors_origins: origins.unwrap_or_default(),
            min_tls_version: vars.get(&MASTER_MIN_TLS),
            cipher_suites: checked(vars, &MASTER_CIPHERS, ciphers)
                .filter(|names| !names.is_empty()),
        }
    }
}

fn origin(given: &str) -> Reading<String> {
    let origin = given.strip_prefix("https://").unwrap_or(given).trim_end_matches('/');
    let (host, port) = origin.split_once(':').unwrap_or((origin, "443"));
    let is_plain = DnsName::parse(host).is_some()
        && port.starts_with(char::is_numeric)
        && port.parse::<u16>().is_ok();
    is_plain
        .then(|| origin.to_owned())
        .ok_or_else(|| "must hold host names, each perhaps with a port, and no patterns".into())
}

fn ciphers(List(names): &List) -> Reading<Vec<String>> {
    if let Some(unknown) = names.iter().find(|name| !CIPHERS.contains(&name.as_str())) {
        return Err(format!("has the unknown suite {}", near(unknown, CIPHERS)));
    }
    if !names.is_empty() && !names.iter().any(|name| name == REQUIRED_CIPHER) {
        return Err(format!("must include {REQUIRED_CIPHER}, which HTTP/2 requires"));
    }
    let suits_http2 = |name: &&String| {
        name.contains("ECDHE") && (name.contains("GCM") || name.contains("CHACHA"))
    };
    match names.iter().skip_while(suits_http2).find(suits_http2) {
        Some(late) => Err(format!("must have {late} before the suites that HTTP/2 forbids")),
        None => Ok(names.clone()),
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct ServiceAddresses {
    #[serde(rename = "externalIPNetworkCIDRs")]
    external: Option<Vec<String>>,
    #[serde(rename = "ingressIPNetworkCIDR")]
    ingress: Option<Ipv4Net>,
}

impl ServiceAddresses {
    pub(super) fn read(vars: Vars, network: &Network) -> Self {
        let external = checked(vars, &EXTERNAL_IP_RANGES, |List(ranges)| {
            let is_range =
                |range: &&String| range.strip_prefix('!').unwrap_or(range).parse::<IpNet>().is_ok();
            match ranges.iter().find(|range| !is_range(range)) {
                Some(other) => {
                    Err(format!("has {}, which is not a range such as 192.0.2.0/24", shown(other)))
                }
                None => Ok(ranges.clone()),
            }
        });
        let ingress = checked(vars, &INGRESS_IP_RANGE, |&range| {
            let overlaps = |(_, other): &(_, Ipv4Net)| crate::overlap(range, *other);
            match [("pod", network.pods), ("service", network.services)].into_iter().find(overlaps)
            {
                Some((name, other)) => Err(format!("overlaps the {name} network {other}")),
                None => Ok(range),
            }
        });
        Self { external: external.filter(|ranges| !ranges.is_empty()), ingress }
    }
}
