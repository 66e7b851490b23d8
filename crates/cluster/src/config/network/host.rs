//! What the inventory says of one host's part in the network.

use super::{OpenPorts, PortRange};
use crate::{Roles, SystemConfig, config::bastion::from_bastion, variables::*};

#[derive(Clone, Debug)]
pub struct HostNetwork {
    pub ipv6: Option<std::net::Ipv6Addr>,
    /// The extra ports that the inventory opens for the host's roles.
    pub open_ports: Vec<OpenPorts>,
    /// Whether the ports that monitoring scrapes are opened, as openshift-ansible does from 3.9.
    pub opens_metrics: bool,
    /// The same for the routers' statistics.
    pub opens_router_stats: bool,
    /// The operator's own settings for dnsmasq.
    pub dnsmasq_config: String,
    /// Interfaces beside loopback on which dnsmasq does not listen.
    pub dnsmasq_except: Vec<String>,
}

impl HostNetwork {
    pub(crate) fn read(vars: Vars, roles: Roles, system: &SystemConfig) -> Self {
        let lists = [(roles.master, &MASTER_OPEN_PORTS), (roles.node, &NODE_OPEN_PORTS)];
        let lists = lists.into_iter().filter(|(has, _)| *has);
        let items = lists.filter_map(|(_, list)| vars.each(list, OpenPorts::read)).flatten();
        let cockpit =
            OpenPorts::Tcp(PortRange(SystemConfig::COCKPIT_PORT..=SystemConfig::COCKPIT_PORT));
        let open_ports = items.flatten().chain(system.cockpit.as_ref().map(|_| cockpit)).collect();
        let config = from_bastion(vars, &DNSMASQ_CONFIG, |text| {
            let is_template = text.contains("{{") || text.contains("{%");
            if is_template {
                Err("is a Jinja template; install renders only variables".into())
            } else {
                let settings = text.lines().filter(|it| it.contains('=') && !secret::is_plain(it));
                settings.for_each(secret::register);
                Ok(text)
            }
        });
        let mut dnsmasq_except = vars.get(&DNSMASQ_EXCEPT).unwrap_or_default().0;
        dnsmasq_except.retain(|name| name != "lo");
        let opens_metrics = roles.node && vars.applies(&ROUTER_STATS_OPEN);
        Self {
            ipv6: vars.get(&IP_6),
            open_ports,
            opens_metrics,
            opens_router_stats: vars.get(&ROUTER_STATS_OPEN).unwrap_or(true) && opens_metrics,
            dnsmasq_config: config.unwrap_or_default(),
            dnsmasq_except,
        }
    }
}
