//! The pod network, kube-proxy and proxies.

use inventory::Value;
use ipnet::Ipv6Net;
use serde_json::json;

use super::api::gates;
use crate::{
    Finding,
    variables::{HELM_CHARTS, POD_NETWORK, Variable, Vars, kubespray::*},
};

fn plugin(vars: Vars) -> String {
    vars.get(&PLUGIN).map_or_else(|| "calico".into(), |it| it.0)
}

/// `None` leaves it at install's own network.
pub(super) fn mode(vars: Vars) -> Option<Value> {
    let plugin = plugin(vars);
    let instead = format!("a new cluster gets install's own VXLAN network in place of {plugin}");
    let finding = match plugin.as_str() {
        "cni" | "custom_cni" | "none" => return Some("none".into()),
        "calico" | "flannel" => Finding::note("network", instead),
        "canal" | "weave" | "kube-router" => Finding::warning(Finding::UNSUPPORTED, instead),
        _ => Finding::error(
            Finding::UNSUPPORTED,
            format!("{PLUGIN} asks for {plugin}, which install does not install"),
        ),
    };
    let help = format!(
        "for {plugin} itself, set {POD_NETWORK}=none, and on a new cluster add it to {HELM_CHARTS}"
    );
    vars.report(&PLUGIN, finding.help(help));
    None
}

/// Only ever off: where the network is not install's, it enforces policies itself.
pub(super) fn policies(vars: Vars) -> Option<Value> {
    (plugin(vars) == "flannel" || vars.get(&POLICIES) == Some(false)).then_some(false.into())
}

pub(super) fn host_bits(vars: Vars) -> Option<Value> {
    Some(32_u8.saturating_sub(vars.get(&NODE_PREFIX).unwrap_or(24)).into())
}

fn ipv6(vars: Vars, range: &Variable<Ipv6Net>, default: &str) -> Option<Value> {
    let given = || vars.get(range).map_or_else(|| default.to_owned(), |it| it.to_string());
    vars.get(&DUAL_STACK)?.then(|| given().into())
}

pub(super) fn ipv6_pods(vars: Vars) -> Option<Value> {
    ipv6(vars, &PODS_6, "fd85:ee78:d8a6:8607::1:0/112")
}

pub(super) fn ipv6_services(vars: Vars) -> Option<Value> {
    ipv6(vars, &SERVICES_6, "fd85:ee78:d8a6:8607::1000/116")
}

pub(super) fn proxy_settings(vars: Vars) -> Option<Value> {
    let mut settings = json!({});
    match vars.get(&KUBE_PROXY_MODE).as_ref().map(|it| it.0.as_str()) {
        Some("nftables") => settings["mode"] = "nftables".into(),
        None | Some("iptables" | "ipvs") => {}
        Some(_) => vars.reject(&KUBE_PROXY_MODE, "must be iptables, nftables or ipvs"),
    }
    if let Some(address) = vars.get(&PROXY_METRICS) {
        settings["metricsBindAddress"] = address.0.into();
    }
    if let Some(gates) = gates(vars, &PROXY_GATES) {
        settings["featureGates"] = json!(gates);
    }
    Some(settings)
}

pub(super) fn bypass(vars: Vars) -> Option<Value> {
    Some(
        [&BYPASS, &MORE_BYPASS]
            .into_iter()
            .filter_map(|it| vars.get(it))
            .flat_map(|it| it.0)
            .collect(),
    )
}
