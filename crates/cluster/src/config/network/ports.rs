//! Ports as inventories spell them.

use std::{fmt, num::NonZeroU16, ops::RangeInclusive};

use inventory::{Value, Var};

use crate::variables::{FromVar, text};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PortRange(pub RangeInclusive<u16>);

impl PortRange {
    fn parse(text: &str) -> Option<Self> {
        let (first, last) = text.split_once(['-', ':']).unwrap_or((text, text));
        let number = |text: &str| text.trim().parse::<NonZeroU16>().ok().map(u16::from);
        Some(Self(number(first)?..=number(last)?)).filter(|range| !range.0.is_empty())
    }
}

impl fmt::Display for PortRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.0.start(), self.0.end())
    }
}

impl FromVar for PortRange {
    fn from_var(var: &Var) -> Result<Self, String> {
        let range = text(&var.value).and_then(|text| Self::parse(&text));
        range.ok_or_else(|| "a range of ports such as 30000-32767".into())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OpenPorts {
    Tcp(PortRange),
    Udp(PortRange),
}

impl OpenPorts {
    /// `None` for an item that its `cond` turns off.
    pub(super) fn read(item: &Value) -> Result<Option<Self>, String> {
        let ports = item["port"].as_str().and_then(|port| match port.split_once('/')? {
            (range, "tcp") => PortRange::parse(range).map(Self::Tcp),
            (range, "udp") => PortRange::parse(range).map(Self::Udp),
            _ => None,
        });
        let ports = ports.ok_or("has no `port` such as 11/tcp or 12-13/udp")?;
        let Some(condition) = item.get("cond") else { return Ok(Some(ports)) };
        let holds = text(condition).as_deref().and_then(crate::variables::truth);
        Ok(holds.ok_or("has a `cond` that is neither true nor false")?.then_some(ports))
    }
}
