//! The routers, which for Kubernetes are ingress controllers.

use std::{collections::HashSet, num::NonZeroU16};

use inventory::{Location, Value};

use super::{Context, Edit, Pods, Selector, is_label, placement::Usually, supplied};
use crate::{Finding, NamedCertificate, Severity, variables::*};

const KEYS: [&str; 11] = [
    "name",
    "namespace",
    "serviceaccount",
    "selector",
    "replicas",
    "ports",
    "stats_port",
    "images",
    "certificate",
    "extended_validation",
    "edits",
];

#[derive(Clone, Debug)]
pub struct Router {
    pub name: String,
    pub namespace: String,
    pub account: String,
    pub pods: Pods,
    /// On its nodes' own addresses: HTTP's, HTTPS's, and any that its template adds.
    pub ports: Vec<u16>,
    pub stats_port: u16,
    /// `None` for a wildcard from the cluster's CA.
    pub certificate: Option<NamedCertificate>,
    pub validates_routes: bool,
    pub edits: Vec<Edit>,
}

impl Router {
    pub(super) fn read_all(context: Context) -> Vec<Self> {
        let vars = context.vars;
        if vars.get(&ROUTER) == Some(false) {
            return Vec::new();
        }
        let listed = vars.each(&ROUTERS, |item| Self::read(context, item));
        let one = || Vec::from_iter(Self::read(context, &serde_json::json!({})));
        let mut routers = listed.unwrap_or_else(one);
        let location = [
            vars.location(&ROUTERS),
            vars.location(&ROUTER_REPLICAS),
            vars.location(&ROUTER_SELECTOR),
            vars.location(&ROUTER),
        ];
        let location = location.into_iter().flatten().next();
        routers.retain(|router| router.has_its_ports(context, location));
        for (index, router) in routers.iter().enumerate() {
            if routers[..index].iter().any(|other| other.name == router.name) {
                vars.reject(&ROUTERS, format!("has two routers called {}", router.name));
            }
            router.check_room(context, &routers[..index], location);
        }
        routers
    }

    /// What `item` leaves out is taken from the single router's variables.
    fn read(context: Context, item: &Value) -> Result<Self, String> {
        let vars = context.vars;
        let fields = item.as_object().ok_or("is not a mapping")?;
        if let Some(key) = fields.keys().find(|key| !KEYS.contains(&key.as_str())) {
            return Err(format!("has the unknown key `{key}`"));
        }
        let label = |key, default: &str| {
            let name =
                field(item, key, "a name in lower case", |it| text(it).filter(|it| is_label(it)));
            name.map(|name| name.unwrap_or_else(|| default.to_owned()))
        };
        let port = |text: &str| text.parse::<NonZeroU16>().ok().map(u16::from);
        // On the host's network, a port cannot be mapped to another.
        let mapping = |it: &Value| {
            let text = text(it)?;
            let (outer, inner) = text.split_once(':').unwrap_or((&text, &text));
            port(outer).filter(|_| outer == inner)
        };
        let ports = field(item, "ports", "a list such as ['80:80', '443:443']", |it| {
            it.as_array().filter(|ports| ports.len() >= 2)?.iter().map(mapping).collect()
        })?;
        let name = label("name", "router")?;
        let selector = field(item, "selector", "KEY=VALUE,…", Selector::parse)?
            .map(|selector| (selector, vars.location(&ROUTERS)))
            .or_else(|| context.selector(&ROUTER_SELECTOR));
        let what =
            if name == "router" { "the router".to_owned() } else { format!("the router {name}") };
        let placement = context.place(&what, selector, Usually::Edge);
        let replicas = field(item, "replicas", "a number", |it| text(it)?.parse().ok())?
            .or(vars.get(&ROUTER_REPLICAS))
            .unwrap_or(placement.nodes.len().clamp(1, u16::MAX.into()) as u16);
        let image =
            field(item, "images", "an image's name", |it| text(it).filter(|it| is_word(it)))?;
        let image = if context.is_openshift() {
            context
                .software
                .image_by(image.or(context.word(&ROUTER_IMAGE)).as_deref(), "haproxy-router")
        } else {
            image
                .or(context.word(&INGRESS_IMAGE))
                .unwrap_or_else(|| context.software.library("traefik", "v3.7.1"))
        };
        let mut edits = vars.each(&ROUTER_EDITS, Edit::read).unwrap_or_default();
        for edit in field(item, "edits", "a list", |it| it.as_array().cloned())?.unwrap_or_default()
        {
            edits.push(Edit::read(&edit).map_err(|why| format!("has an edit that {why}"))?);
        }
        let validates = field(item, "extended_validation", "true or false", |it| {
            text(it)?.to_lowercase().parse().ok()
        })?;
        Ok(Self {
            name,
            namespace: label("namespace", "default")?,
            account: label("serviceaccount", "router")?,
            pods: Pods { image, replicas, placement },
            ports: ports.unwrap_or_else(|| vec![80, 443]),
            stats_port: field(item, "stats_port", "a port", |it| port(&text(it)?))?.unwrap_or(1936),
            certificate: supplied(&item["certificate"])
                .map_err(|why| format!("has a `certificate` that {why}"))?
                .or_else(|| context.certificate(&ROUTER_CERTIFICATE)),
            validates_routes: validates.or(vars.get(&ROUTER_VALIDATION)).unwrap_or(true),
            edits,
        })
    }

    fn all_ports(&self) -> impl Iterator<Item = u16> {
        self.ports.iter().copied().chain([self.stats_port])
    }

    /// The scheduler does not know of the API's port. A router that nobody asked for gives way.
    fn has_its_ports(&self, context: Context, asked_at: Option<&Location>) -> bool {
        let port = context.api.port;
        let master = context.hosts.iter().find(|host| {
            (host.roles.master || host.roles.balancer)
                && self.pods.placement.nodes.contains(host.name())
        });
        let Some(master) = master.filter(|_| self.all_ports().any(|own| own == port)) else {
            return true;
        };
        let clash = format!("would need port {port} on {}, where the API listens", master.name());
        let finding = match asked_at {
            Some(at) => Finding::error("router", format!("{} {clash}", self.name)).at(at),
            None => Finding::warning("router", format!("the router is left out: it {clash}")),
        };
        let help =
            format!("give it nodes of its own with {ROUTER_SELECTOR}, or set {ROUTER}=false");
        context.vars.findings.push(finding.help(help));
        false
    }

    /// A node takes one pod of all the routers that share a port.
    fn check_room(&self, context: Context, earlier: &[Self], location: Option<&Location>) {
        let nodes = &self.pods.placement.nodes;
        let is_rival = |other: &&Self| {
            other.all_ports().any(|port| self.all_ports().any(|own| own == port))
                && other.pods.placement.nodes.iter().any(|node| nodes.contains(node))
        };
        for group in [vec![self], earlier.iter().filter(is_rival).chain([self]).collect()] {
            let pods: usize = group.iter().map(|router| usize::from(router.pods.replicas)).sum();
            let room =
                group.iter().flat_map(|it| &it.pods.placement.nodes).collect::<HashSet<_>>().len();
            if !nodes.is_empty() && pods > room {
                let names: Vec<_> = group.iter().map(|router| router.name.as_str()).collect();
                let message = format!(
                    "{pods} pods of {} need the same ports, and so {pods} nodes; the selector gives {room}",
                    names.join(" and ")
                );
                return context.misplaced(
                    Severity::Error,
                    message,
                    "lower the replicas, or add nodes",
                    location,
                );
            }
        }
    }
}

/// `None` if the key is absent or `None`.
fn field<T>(
    item: &Value,
    key: &str,
    expected: &str,
    read: impl Fn(&Value) -> Option<T>,
) -> Result<Option<T>, String> {
    let value = Some(&item[key]).filter(|value| !value.is_null());
    value.map(|value| read(value).ok_or(format!("has `{key}` that is not {expected}"))).transpose()
}
