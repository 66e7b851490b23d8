//! The API's names, flags and certificates.

use std::{fs::File, io::Read as _};

use inventory::Value;
use pki::{Certificate, Key, Pair};

use super::HostConfig;
use crate::{Finding, Release, variables::*};

const MAX_PEM_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug)]
pub struct Api {
    pub hostname: Option<String>,
    pub public_hostname: Option<String>,
    pub port: u16,
    pub server_arguments: Arguments,
    pub controller_arguments: Arguments,
    pub scheduler_arguments: Arguments,
    pub default_node_selector: String,
    pub subdomain: String,
    pub named_certificates: Vec<NamedCertificate>,
}

#[derive(Clone, Debug)]
pub struct NamedCertificate {
    /// The certificate's file name, without its extension.
    pub stem: String,
    pub pair: Pair,
    pub authority: Option<Certificate>,
    pub names: Vec<String>,
}

/// In days.
#[derive(Clone, Copy, Debug)]
pub struct Lifetimes {
    pub authority: u32,
    pub master: u32,
    pub node: u32,
    pub etcd: u32,
}

impl Api {
    pub(super) fn read(vars: Vars, release: &Release, hosts: &[HostConfig]) -> Self {
        let hostname = vars.get(&CLUSTER_HOSTNAME).map(|name| name.0);
        let has_balancer = hosts.iter().any(|host| host.roles.balancer);
        if hostname.is_none()
            && !has_balancer
            && hosts.iter().filter(|host| host.roles.master).count() > 1
        {
            let finding = Finding::warning(
                "topology",
                "the cluster reaches its API at the first master alone, and stops with it",
            );
            vars.findings.push(
                finding
                    .help(format!(
                        "add a host to [lb], or point {CLUSTER_HOSTNAME} at a balancer of your own"
                    ))
                    .at(&vars.host.location),
            );
        }
        let named_certificates =
            vars.each(&NAMED_CERTIFICATES, NamedCertificate::read).unwrap_or_default();
        for (index, named) in named_certificates.iter().enumerate() {
            if named_certificates[..index].iter().any(|other| other.stem == named.stem) {
                vars.reject(
                    &NAMED_CERTIFICATES,
                    format!("has two certificate files called {}", named.stem),
                );
            }
        }
        Self {
            hostname,
            public_hostname: vars.get(&CLUSTER_PUBLIC_HOSTNAME).map(|name| name.0),
            port: vars.get(&API_PORT).map_or(release.api_port, u16::from),
            server_arguments: vars.get(&API_SERVER_ARGS).unwrap_or_default(),
            controller_arguments: vars.get(&CONTROLLER_ARGS).unwrap_or_default(),
            scheduler_arguments: vars.get(&SCHEDULER_ARGS).unwrap_or_default(),
            default_node_selector: vars
                .get(&DEFAULT_NODE_SELECTOR)
                .unwrap_or_else(|| "node-role.kubernetes.io/compute=true".into()),
            subdomain: vars
                .get(&DEFAULT_SUBDOMAIN)
                .map_or_else(|| "router.default.svc.cluster.local".into(), |name| name.0),
            named_certificates,
        }
    }
}

impl NamedCertificate {
    pub(super) fn read(item: &Value) -> Result<Self, String> {
        let certificate = load(item, "certfile", Certificate::parse)?;
        let key = load(item, "keyfile", Key::parse)?;
        let authority =
            item.get("cafile").map(|_| load(item, "cafile", Certificate::parse)).transpose()?;
        let pair = Pair { certificate, key };
        if !pair.is_matched() {
            return Err("has a `keyfile` that does not belong to its `certfile`".into());
        }
        let names = match item.get("names") {
            None => pair.certificate.names().iter().map(ToString::to_string).collect(),
            Some(names) => {
                let words = names.as_array().and_then(|names| {
                    names.iter().map(|name| text(name).filter(|name| is_word(name))).collect()
                });
                words.ok_or("has `names` that is not a list of host names")?
            }
        };
        let file = std::path::Path::new(item["certfile"].as_str().unwrap_or_default())
            .file_stem()
            .unwrap_or_default();
        let stem = file
            .to_string_lossy()
            .replace(|c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c), "_");
        Ok(Self { stem, pair, authority, names })
    }
}

fn load<T>(
    item: &Value,
    field: &str,
    parse: fn(&[u8]) -> Result<T, pki::Error>,
) -> Result<T, String> {
    let path = item[field].as_str().ok_or_else(|| format!("has no `{field}`"))?;
    let mut pem = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_PEM_BYTES).read_to_end(&mut pem));
    read.map_err(|error| format!("names {path}, which cannot be read: {error}"))?;
    parse(&pem).map_err(|error| format!("names {path}, which cannot be used: {error}"))
}

impl Lifetimes {
    pub(super) fn read(vars: Vars) -> Self {
        let days = |variable, default| {
            vars.get(variable).map_or(default, |days: std::num::NonZeroU16| days.get().into())
        };
        Self {
            authority: days(&CA_DAYS, 1825),
            master: days(&MASTER_CERT_DAYS, 730),
            node: days(&NODE_CERT_DAYS, 365),
            etcd: days(&ETCD_CERT_DAYS, 1825),
        }
    }
}
