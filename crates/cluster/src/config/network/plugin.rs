//! Which pod network the inventory asks for.

use strum::VariantNames as _;

use crate::{Finding, Product, Release, variables::*};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum PodNetwork {
    /// OpenShift SDN: Open vSwitch on each node, and VXLAN between them.
    Sdn,
    /// A bridge on each node, and a route to every other node's range.
    Routed,
    /// The same, with pods' packets inside the hosts' UDP, which any network carries.
    Vxlan,
    /// The operator brings a CNI plugin.
    None,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr, strum::VariantNames,
)]
pub enum SdnPlugin {
    #[strum(serialize = "redhat/openshift-ovs-subnet")]
    Subnet,
    #[strum(serialize = "redhat/openshift-ovs-multitenant")]
    Multitenant,
    #[strum(serialize = "redhat/openshift-ovs-networkpolicy")]
    NetworkPolicy,
}

#[derive(Clone, Copy, Debug)]
pub struct Sdn {
    pub plugin: SdnPlugin,
    pub port: u16,
}

impl Sdn {
    pub const DEFAULT_PORT: u16 = 4789;
    /// What VXLAN adds to a packet.
    pub const OVERHEAD: u32 = 50;

    pub(super) fn read(vars: Vars) -> Self {
        let plugin = vars.get(&NETWORK_PLUGIN).and_then(|name| {
            let expected = format!("must be one of: {}", SdnPlugin::VARIANTS.join(", "));
            name.0.parse().map_err(|_| vars.reject(&NETWORK_PLUGIN, expected)).ok()
        });
        Self {
            plugin: plugin.unwrap_or(SdnPlugin::Subnet),
            port: vars.get(&VXLAN_PORT).map_or(Self::DEFAULT_PORT, u16::from),
        }
    }
}

impl PodNetwork {
    /// Whether it is one of ours, with the CNI plugin `bridge` on each node.
    pub fn has_bridge(self) -> bool {
        matches!(self, Self::Routed | Self::Vxlan)
    }

    /// Its CNI configuration, by which a node is also known to have it. Older kubelets cannot chain plugins.
    pub fn cni_file(self, release: &Release) -> String {
        let chains = release.units().is_none_or(|it| it.chains_network_plugins);
        format!("/etc/cni/net.d/10-{self}.{}", if chains { "conflist" } else { "conf" })
    }

    pub(super) fn read(vars: Vars) -> Self {
        let (plugin, use_sdn) = (vars.get(&NETWORK_PLUGIN), vars.get(&USE_SDN));
        let own_cni = plugin.as_ref().is_some_and(|plugin| plugin.0 == "cni");
        let is_origin = vars.product == Some(Product::OpenShift);
        let mode = vars.get(&POD_NETWORK).unwrap_or(match is_origin {
            _ if own_cni || (is_origin && use_sdn == Some(false)) => Self::None,
            true => Self::Sdn,
            false => Self::Vxlan,
        });
        if vars.product.is_none() {
            return mode;
        }
        if mode == Self::Sdn && !is_origin {
            vars.reject(&POD_NETWORK, "asks for OpenShift SDN, which Kubernetes does not have");
        } else if mode == Self::Sdn && use_sdn == Some(false) {
            vars.reject(&USE_SDN, format!("is false, and {POD_NETWORK} asks for OpenShift SDN"));
        } else if mode != Self::Sdn && plugin.is_some() && !own_cni {
            let why = if is_origin { "is turned off" } else { "Kubernetes does not have" };
            let finding = Finding::warning(
                Finding::UNSUPPORTED,
                format!("{NETWORK_PLUGIN} names OpenShift SDN, which {why}"),
            );
            vars.report(&NETWORK_PLUGIN, finding.help("this network does not isolate projects"));
        }
        mode
    }
}
