//! Open ports and trusted networks in firewalld.

use std::{
    collections::{BTreeMap, BTreeSet},
    net::Ipv4Addr,
    sync::Arc,
};

use host::{Script, Words, sh};
use ipnet::Ipv4Net;

use super::{
    Port,
    state::{StateFile, note},
};
use crate::{Action, Actor, Change, Name, Probe, Resource, Result, Rewritten};

const LEDGER: StateFile = StateFile("ledger");
const TRUSTED: &str = "trusted";
/// Stands for the default zone, which commands and the ledger leave unnamed.
const DEFAULT: &str = "";

/// The IP protocol in which keepalived speaks to its peers.
pub const VRRP: &str = "112";

/// Sets both the runtime and the permanent configuration. Never reloads firewalld, since that would
/// drop the rules of the container runtime and the service proxy.
pub struct Firewalld {
    /// Opened in the default zone, and in each zone that has one of `interfaces` or `peers`.
    pub ports: Vec<Port>,
    /// In the same zones.
    pub admits_vrrp: bool,
    pub trusted: Vec<String>,
    pub interfaces: Vec<String>,
    /// The addresses of the cluster's hosts. Anything else in the set is passed over.
    pub peers: Arc<BTreeSet<String>>,
    /// False if some hosts' addresses are unknown, in which case no zone with sources is given up.
    pub is_complete: bool,
}

#[derive(Default)]
struct Zone {
    interfaces: Vec<String>,
    sources: Vec<String>,
    ports: Vec<Port>,
    has_vrrp: bool,
    /// The network's own settings put one of the interfaces here.
    is_assigned: bool,
}

type Zones = BTreeMap<String, Zone>;

#[derive(Default)]
pub struct Allowed {
    /// The runtime configuration, and the permanent one.
    scopes: [Zones; 2],
    /// The zones and ports that the ledger says we opened.
    opened: Vec<(String, Port)>,
    /// The zones in which it says that we admitted VRRP.
    admitted: BTreeSet<String>,
}

/// Reads the output of `zones` in `firewalld.bash`.
fn zones(listing: &str) -> Zones {
    let (mut zones, mut default, mut current) = (Zones::new(), "public", None);
    let mut assigned = Vec::new();
    for line in listing.lines() {
        let mut words = line.split_whitespace();
        match (words.next(), current.and_then(|name| zones.get_mut(name))) {
            (Some("default"), None) => default = words.next().unwrap_or(default),
            (Some("assigned"), None) => assigned.extend(words),
            (Some(name), _) if line.starts_with(name) => {
                let name = if name == default { DEFAULT } else { name };
                let is_assigned = assigned.contains(&name);
                zones.insert(name.to_owned(), Zone { is_assigned, ..Zone::default() });
                current = Some(name);
            }
            (Some("interfaces:"), Some(zone)) => zone.interfaces.extend(words.map(str::to_owned)),
            (Some("sources:"), Some(zone)) => zone.sources.extend(words.map(str::to_owned)),
            (Some("ports:"), Some(zone)) => zone.ports.extend(words.filter_map(Port::parse)),
            (Some("protocols:"), Some(zone)) => zone.has_vrrp = words.any(|it| it == VRRP),
            _ => {}
        }
    }
    if default == TRUSTED {
        let sources = zones.get(DEFAULT).map(|it| it.sources.clone()).unwrap_or_default();
        zones.insert(TRUSTED.to_owned(), Zone { sources, ..Zone::default() });
    }
    zones
}

fn opened(ledger: &str) -> Vec<(String, Port)> {
    noted(ledger, "--add-port=").filter_map(|(zone, it)| Some((zone, Port::parse(it)?))).collect()
}

/// Each value that the ledger has for `flag`, after its zone.
fn noted<'a>(ledger: &'a str, flag: &'a str) -> impl Iterator<Item = (String, &'a str)> {
    ledger.lines().flat_map(move |line| {
        let values = |flag| line.split(' ').filter_map(move |it| str::strip_prefix(it, flag));
        let zone = values("--zone=").next().unwrap_or(DEFAULT);
        values(flag).map(move |it| (zone.to_owned(), it))
    })
}

impl Firewalld {
    /// The zones through which the cluster's traffic arrives, but for the one that accepts all.
    fn zones<'a>(&self, allowed: &'a Allowed) -> BTreeSet<&'a str> {
        let has_peer = |source: &String| {
            let range = source.parse().or_else(|_| source.parse::<Ipv4Addr>().map(Ipv4Net::from));
            let mut peers = self.peers.iter().filter_map(|it| it.parse::<Ipv4Addr>().ok());
            range.is_ok_and(|range| peers.any(|peer| range.contains(&peer)))
        };
        let is_used = |zone: &Zone| {
            zone.is_assigned
                || zone.interfaces.iter().any(|it| self.interfaces.contains(it))
                || zone.sources.iter().any(has_peer)
        };
        let all = allowed.scopes.iter().flatten();
        let used = all.filter(|(name, zone)| *name != TRUSTED && is_used(zone));
        let may_have_peer = |name: &&String| {
            let mut zones = allowed.scopes.iter().filter_map(|it| it.get(*name));
            !self.is_complete && zones.any(|zone| !zone.sources.is_empty())
        };
        let kept = allowed.opened.iter().map(|(zone, _)| zone).filter(may_have_peer);
        used.map(|(name, _)| name).chain(kept).map(String::as_str).chain([DEFAULT]).collect()
    }

    /// The ports that we opened and no longer want, in whole or in part.
    fn unwanted<'a>(&self, allowed: &'a Allowed) -> Vec<&'a (String, Port)> {
        let (zones, mut unwanted) = (self.zones(allowed), Vec::new());
        for entry @ (zone, port) in &allowed.opened {
            let is_wanted = zones.contains(&**zone) && port.without(&self.ports).is_empty();
            if !is_wanted && !unwanted.contains(&entry) {
                unwanted.push(entry);
            }
        }
        unwanted
    }

    /// For each zone, only the numbers that are closed. firewalld merges ranges that overlap, so
    /// closing a wider one of ours later would close the operator's ports too.
    fn closed<'a>(&self, allowed: &'a Allowed) -> Vec<(&'a str, Vec<String>)> {
        let of_zone = |name| {
            let mut closed = Vec::new();
            for port in &self.ports {
                for zones in &allowed.scopes {
                    let open = zones.get(name).map_or(&[][..], |zone| &zone.ports);
                    for part in port.without(open) {
                        closed.extend(part.without(&closed));
                    }
                }
            }
            (name, closed.iter().map(Port::to_string).collect())
        };
        self.zones(allowed).into_iter().map(of_zone).collect()
    }

    /// The zones that must admit VRRP and do not, and those where we admitted it and no longer want it.
    fn vrrp<'a>(&self, allowed: &'a Allowed) -> [Vec<&'a str>; 2] {
        let wanted = if self.admits_vrrp { self.zones(allowed) } else { BTreeSet::new() };
        let has =
            |name: &str| allowed.scopes.iter().all(|it| it.get(name).is_some_and(|it| it.has_vrrp));
        let admitted = allowed.admitted.iter().map(String::as_str);
        [
            wanted.iter().copied().filter(|it| !has(it)).collect(),
            admitted.filter(|it| !wanted.contains(it)).collect(),
        ]
    }

    fn untrusted(&self, allowed: &Allowed) -> Vec<String> {
        let lacks = |zones: &Zones, source: &String| {
            zones.get(TRUSTED).is_none_or(|zone| !zone.sources.contains(source))
        };
        let is_missing = |source: &&String| allowed.scopes.iter().any(|it| lacks(it, source));
        self.trusted.iter().filter(is_missing).cloned().collect()
    }
}

impl Resource for Firewalld {
    type State = Allowed;

    fn name(&self) -> Name {
        Name::new("firewalld", "rules")
    }

    async fn observe(&self, probe: &Probe) -> Result<Allowed> {
        // In a plan, firewalld may not be installed yet.
        let list = async |scope: &str| -> Result<Zones> {
            let script = sh!("zones {} {}", scope, Words(&self.interfaces));
            Ok(zones(&probe.test(&script.using(include_str!("firewalld.bash"))).await?.text()))
        };
        let ledger = sh!("grep -s '^firewalld ' {}", LEDGER.path());
        let (running, permanent, ledger) =
            tokio::try_join!(list("runtime"), list("permanent"), probe.test(&ledger))?;
        let admitted = noted(&ledger.text(), "--add-protocol=").map(|(zone, _)| zone).collect();
        Ok(Allowed { scopes: [running, permanent], opened: opened(&ledger.text()), admitted })
    }

    fn diff(&self, allowed: &Allowed, _: &Rewritten) -> Result<Option<Change>> {
        let named = |zone: &str, port: String| match zone {
            DEFAULT => port,
            zone => format!("{zone}:{port}"),
        };
        let closed = self.closed(allowed).into_iter();
        let closed = closed.flat_map(|(zone, ports)| ports.into_iter().map(|it| named(zone, it)));
        let [lacks, spare] =
            self.vrrp(allowed).map(|zones| zones.into_iter().map(|it| named(it, "VRRP".into())));
        let missing = Vec::from_iter(closed.chain(lacks).chain(self.untrusted(allowed)));
        let unwanted = self.unwanted(allowed).into_iter();
        let unwanted =
            Vec::from_iter(unwanted.map(|(zone, port)| named(zone, port.to_string())).chain(spare));
        let action = if missing.is_empty() { Action::Update } else { Action::Create };
        let work = [("allow", missing.join(" ")), ("close", unwanted.join(" "))].into_iter();
        let work: Vec<_> = work
            .filter(|(_, rules)| !rules.is_empty())
            .map(|(verb, rules)| format!("{verb} {rules}"))
            .collect();
        Ok((!work.is_empty()).then(|| Change::new(action, work.join(", "))))
    }

    async fn apply(&self, allowed: &Allowed, actor: &Actor) -> Result<()> {
        let add = async |zone: &str, flag: &str, rules: Vec<String>| {
            let flags = Vec::from_iter(rules.iter().map(|rule| format!("{flag}={rule}")));
            if flags.is_empty() {
                return Ok(());
            }
            actor.run(noting(zone, &flags).then(configure(zone, &flags))).await.map(drop)
        };
        for (zone, ports) in self.closed(allowed) {
            add(zone, "--add-port", ports).await?;
        }
        let [lacks, spare] = self.vrrp(allowed);
        for zone in lacks {
            add(zone, "--add-protocol", vec![VRRP.into()]).await?;
        }
        for zone in spare {
            let close = configure(zone, &[format!("--remove-protocol={VRRP}")]);
            actor.run(close.then(forgetting(zone, &format!("--add-protocol={VRRP}")))).await?;
        }
        add(TRUSTED, "--add-source", self.untrusted(allowed)).await?;
        for (zone, port) in self.unwanted(allowed) {
            let mut script = configure(zone, &[format!("--remove-port={port}")]);
            // The part that is still wanted is opened again at once.
            let wanted = if self.zones(allowed).contains(&**zone) { &self.ports[..] } else { &[] };
            let kept = port.without(&port.without(wanted));
            let kept = Vec::from_iter(kept.iter().map(|it| format!("--add-port={it}")));
            if !kept.is_empty() {
                script = script.then(noting(zone, &kept)).then(configure(zone, &kept));
            }
            actor.run(script.then(forgetting(zone, &format!("--add-port={port}")))).await?;
        }
        Ok(())
    }
}

fn zone_flag(zone: &str) -> Vec<String> {
    Vec::from_iter((zone != DEFAULT).then(|| format!("--zone={zone}")))
}

fn noting(zone: &str, flags: &[String]) -> Script {
    note("firewalld", &format!("{} {}", zone_flag(zone).concat(), flags.join(" ")))
}

/// Drops `flag` from the ledger, so that we leave the port open if the operator reopens it.
fn forgetting(zone: &str, flag: &str) -> Script {
    let start = format!("^firewalld {} ", zone_flag(zone).concat());
    sh!("sed -i {} {}", format!("\\#{start}#{{s| {flag}||; /--add-/!d}}"), LEDGER.path())
}

fn configure(zone: &str, flags: &[String]) -> Script {
    sh!(
        "if systemctl -q is-active firewalld; then firewall-cmd {0} {1}; firewall-cmd --permanent {0} {1}; \
         else firewall-offline-cmd {0} {1}; fi",
        Words(&zone_flag(zone)),
        Words(flags)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn change(listing: &str, ledger: &str) -> Option<String> {
        let wanted = Firewalld {
            ports: ["2379/tcp", "9000-10000/tcp"].into_iter().flat_map(Port::parse).collect(),
            admits_vrrp: false,
            trusted: Vec::new(),
            interfaces: vec!["eth1".into()],
            peers: Arc::new(["192.0.2.7".into(), "10.128.0.0/14".into()].into()),
            is_complete: true,
        };
        let scopes = [zones(listing), zones(listing)];
        let allowed = Allowed { scopes, opened: opened(ledger), ..Allowed::default() };
        wanted.diff(&allowed, &Rewritten::new()).unwrap().map(|it| it.detail)
    }

    const OPEN: &str =
        "default public\npublic (active)\n  interfaces: eth0\n  ports: 1024-65535/tcp\n";

    #[test]
    fn ports_are_opened_in_the_zones_that_the_clusters_traffic_arrives_in() {
        let both = "allow work:2379/tcp work:9000-10000/tcp";
        for (zone, expected) in [
            ("work (active)\n  interfaces: eth2 eth1\n", Some(both)),
            ("work (active)\n  sources: ipset:staff 192.0.2.0/24\n", Some(both)),
            ("work (active)\n  interfaces: eth2\n  sources: 198.51.100.7\n", None),
            ("trusted (active)\n  interfaces: eth1\n", None),
        ] {
            assert_eq!(change(&format!("{OPEN}\n{zone}"), "").as_deref(), expected, "{zone}");
        }
        assert_eq!(change(&format!("assigned work\n{OPEN}\nwork\n"), "").unwrap(), both);
    }

    #[test]
    fn only_what_is_closed_is_opened_and_only_what_we_opened_is_closed() {
        let listing = "public\n  ports: 2000-3000/tcp 9090/tcp\n  source-ports: 9000-10000/tcp\n";
        assert_eq!(change(listing, "").unwrap(), "allow 9000-9089/tcp 9091-10000/tcp");
        let ledger = "firewalld  --add-port=9100/tcp --add-port=80/tcp\n\
                      firewalld --zone=work --add-port=2379/tcp\n";
        assert_eq!(change(OPEN, ledger).unwrap(), "close 80/tcp work:2379/tcp");
    }
}
