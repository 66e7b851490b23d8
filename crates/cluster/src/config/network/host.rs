//! What the inventory says of one host's part in the network.

use std::{fs::File, io::Read as _};

use super::OpenPorts;
use crate::{Roles, variables::*};

const MAX_CONFIG_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug)]
pub struct HostNetwork {
    /// The operator's own, for the host's roles.
    pub open_ports: Vec<OpenPorts>,
    /// The operator's own settings for dnsmasq.
    pub dnsmasq_config: String,
    /// Interfaces beside loopback on which dnsmasq does not listen.
    pub dnsmasq_except: Vec<String>,
}

impl HostNetwork {
    pub(crate) fn read(vars: Vars, roles: Roles) -> Self {
        let lists = [(roles.master, &MASTER_OPEN_PORTS), (roles.node, &NODE_OPEN_PORTS)];
        let lists = lists.into_iter().filter(|(has, _)| *has);
        let items = lists.filter_map(|(_, list)| vars.each(list, OpenPorts::read)).flatten();
        let open_ports = items.flatten().collect();
        let config = vars.get(&DNSMASQ_CONFIG).filter(|path| !path.is_empty()).and_then(|path| {
            let reject = |why| vars.reject(&DNSMASQ_CONFIG, format!("names {path}, which {why}"));
            load(&path).map_err(reject).ok()
        });
        let mut dnsmasq_except = vars.get(&DNSMASQ_EXCEPT).unwrap_or_default().0;
        dnsmasq_except.retain(|name| name != "lo");
        Self { open_ports, dnsmasq_config: config.unwrap_or_default(), dnsmasq_except }
    }
}

fn load(path: &str) -> Result<String, String> {
    let mut text = String::new();
    let bytes = File::open(path)
        .and_then(|file| file.take(MAX_CONFIG_BYTES + 1).read_to_string(&mut text))
        .map_err(|error| format!("cannot be read: {error}"))?;
    if bytes as u64 > MAX_CONFIG_BYTES {
        Err("is larger than 1 MiB".into())
    } else if text.contains("{{") || text.contains("{%") {
        Err("is a Jinja template; install does not render those".into())
    } else {
        Ok(text)
    }
}
