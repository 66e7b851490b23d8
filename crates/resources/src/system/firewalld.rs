use std::{
    collections::{BTreeSet, HashSet},
    fmt,
    ops::RangeInclusive,
};

use host::{Script, Words, sh};

use super::state::{StateFile, note};
use crate::{Action, Actor, Change, Name, Probe, Resource, Result, Rewritten};

const LEDGER: StateFile = StateFile("ledger");

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Protocol {
    Tcp,
    Udp,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Port {
    pub numbers: RangeInclusive<u16>,
    pub protocol: Protocol,
}

impl Port {
    pub fn tcp(number: u16) -> Self {
        Self { numbers: number..=number, protocol: Protocol::Tcp }
    }

    pub fn udp(number: u16) -> Self {
        Self { numbers: number..=number, protocol: Protocol::Udp }
    }

    /// The number, or the first and last with `separator` between them.
    pub fn span(&self, separator: char) -> String {
        match (self.numbers.start(), self.numbers.end()) {
            (first, last) if first == last => first.to_string(),
            (first, last) => format!("{first}{separator}{last}"),
        }
    }
}

/// As firewalld spells it.
impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.span('-'), self.protocol)
    }
}

/// Open ports and trusted networks in firewalld, both runtime and permanent. Never reloads
/// firewalld, since that would drop the rules of the container runtime and the service proxy.
pub struct Firewalld {
    pub ports: Vec<Port>,
    pub trusted: Vec<String>,
}

type Rules = HashSet<String>;

#[derive(Default)]
pub struct Allowed {
    /// The rules that are in both the runtime and the permanent configuration.
    rules: Rules,
    /// The ports that the ledger says we opened.
    opened: Vec<String>,
}

impl Firewalld {
    fn unwanted<'a>(&self, allowed: &'a Allowed) -> Vec<&'a str> {
        let is_unwanted = |port: &&str| !self.ports.iter().any(|it| it.to_string() == *port);
        let opened = BTreeSet::from_iter(allowed.opened.iter().map(String::as_str));
        opened.into_iter().filter(is_unwanted).collect()
    }

    fn missing(&self, allowed: &Allowed) -> (Vec<String>, Vec<String>) {
        let ports = self.ports.iter().map(Port::to_string);
        let absent = |rule: &String| !allowed.rules.contains(rule);
        (
            ports.filter(absent).collect(),
            self.trusted.iter().filter(|&rule| absent(rule)).cloned().collect(),
        )
    }
}

impl Resource for Firewalld {
    type State = Allowed;

    fn name(&self) -> Name {
        Name::new("firewalld", "rules")
    }

    async fn observe(&self, probe: &Probe) -> Result<Allowed> {
        let list = async |scope: &[&str]| -> Result<Rules> {
            let script = sh!(
                "systemctl -q is-active firewalld; firewall-cmd {0} --list-ports; firewall-cmd {0} --zone=trusted --list-sources",
                Words(scope)
            );
            Ok(probe.test(&script).await?.text().split_whitespace().map(str::to_owned).collect())
        };
        let noted = sh!("grep -s '^firewalld ' {}", LEDGER.path());
        let (running, permanent, noted) =
            tokio::try_join!(list(&[]), list(&["--permanent"]), probe.test(&noted))?;
        let noted = noted.text();
        let opened = noted.split_whitespace().filter_map(|flag| flag.strip_prefix("--add-port="));
        Ok(Allowed { rules: &running & &permanent, opened: opened.map(str::to_owned).collect() })
    }

    fn diff(&self, allowed: &Allowed, _: &Rewritten) -> Result<Option<Change>> {
        let (ports, trusted) = self.missing(allowed);
        let (missing, unwanted) = ([ports, trusted].concat(), self.unwanted(allowed));
        let action = if missing.is_empty() { Action::Update } else { Action::Create };
        let work = [("allow", missing.join(" ")), ("close", unwanted.join(" "))].into_iter();
        let work: Vec<_> = work
            .filter(|(_, rules)| !rules.is_empty())
            .map(|(verb, rules)| format!("{verb} {rules}"))
            .collect();
        Ok((!work.is_empty()).then(|| Change::new(action, work.join(", "))))
    }

    async fn apply(&self, allowed: &Allowed, actor: &Actor) -> Result<()> {
        let (ports, trusted) = self.missing(allowed);
        for (zone, flag, rules) in
            [(&[][..], "--add-port", ports), (&["--zone=trusted"], "--add-source", trusted)]
        {
            let flags: Vec<_> = rules.iter().map(|rule| format!("{flag}={rule}")).collect();
            if !flags.is_empty() {
                actor
                    .run(note("firewalld", &format!("{} {}", zone.concat(), flags.join(" "))))
                    .await?;
                actor.run(configure(zone, &flags)).await?;
            }
        }
        for port in self.unwanted(allowed) {
            // Drop the port from the ledger, so that we leave it open if the operator reopens it.
            let forget = format!("/^firewalld /{{s| --add-port={port}||; /--add-/!d}}");
            let close = configure(&[], &[format!("--remove-port={port}")]);
            actor.run(close.then(sh!("sed -i {} {}", forget, LEDGER.path()))).await?;
        }
        Ok(())
    }
}

fn configure(zone: &[&str], flags: &[String]) -> Script {
    sh!(
        "if systemctl -q is-active firewalld; then firewall-cmd {0} {1}; firewall-cmd --permanent {0} {1}; \
         else firewall-offline-cmd {0} {1}; fi",
        Words(zone),
        Words(flags)
    )
}
