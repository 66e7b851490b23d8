use std::{collections::HashSet, fmt, ops::RangeInclusive};

use async_trait::async_trait;
use host::{Words, sh};

use super::command::Test;
use super::state::note;
use crate::{Action, Actor, Change, Name, Probe, Resource, Result, Rewritten};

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

/// Open ports and trusted networks in firewalld, now and permanently. It takes no reload,
/// which would drop the rules of the container runtime and the service proxy.
pub struct Firewalld {
    pub ports: Vec<Port>,
    pub trusted: Vec<String>,
}

/// What both the running and the permanent configuration allow.
type Allowed = HashSet<String>;

impl Firewalld {
    fn missing(&self, allowed: &Allowed) -> (Vec<String>, Vec<String>) {
        let ports = self.ports.iter().map(Port::to_string);
        let absent = |rule: &String| !allowed.contains(rule);
        (
            ports.filter(absent).collect(),
            self.trusted.iter().filter(|&rule| absent(rule)).cloned().collect(),
        )
    }
}

#[async_trait]
impl Resource for Firewalld {
    type State = Allowed;

    fn name(&self) -> Name {
        Name::new("firewalld", "rules")
    }

    async fn observe(&self, probe: &Probe) -> Result<Allowed> {
        let list = async |scope: &[&str]| -> Result<Allowed> {
            let script = sh!(
                "systemctl -q is-active firewalld; firewall-cmd {0} --list-ports; firewall-cmd {0} --zone=trusted --list-sources",
                Words(scope)
            );
            Ok(probe
                .ask(Test(&script))
                .await?
                .text()
                .split_whitespace()
                .map(str::to_owned)
                .collect())
        };
        let (running, permanent) = tokio::try_join!(list(&[]), list(&["--permanent"]))?;
        Ok(&running & &permanent)
    }

    fn diff(&self, allowed: &Allowed, _: &Rewritten) -> Result<Option<Change>> {
        let (ports, trusted) = self.missing(allowed);
        let missing = [ports, trusted].concat();
        Ok((!missing.is_empty())
            .then(|| Change::new(Action::Create, format!("allow {}", missing.join(" ")))))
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
                actor
                    .run(sh!(
                        "if systemctl -q is-active firewalld; then firewall-cmd {0} {1}; firewall-cmd --permanent {0} {1}; \
                     else firewall-offline-cmd {0} {1}; fi",
                        Words(zone),
                        Words(&flags)
                    ))
                    .await?;
            }
        }
        Ok(())
    }
}
