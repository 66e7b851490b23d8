//! The flags that each release's servers have, and their types.

use std::{str::FromStr, sync::LazyLock};

use regex::Regex;
use strum::{Display, EnumString};

use crate::{Product, Release};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
pub enum Server {
    #[strum(serialize = "kube-apiserver")]
    Api,
    #[strum(serialize = "kube-controller-manager")]
    Controllers,
    #[strum(serialize = "kube-scheduler")]
    Scheduler,
    #[strum(serialize = "kubelet")]
    Kubelet,
}

impl Server {
    /// The flags that our health probes depend on, each with the values under which they pass.
    pub fn probed_flags(self) -> &'static [(&'static str, &'static [&'static str])] {
        const LOOPBACK: &[&str] = &["0.0.0.0", "::", "127.0.0.1"];
        match self {
            Self::Api => &[
                ("anonymous-auth", &["true", "True", "TRUE", "t", "T", "1"]),
                ("bind-address", &["0.0.0.0", "::"]),
            ],
            Self::Controllers => &[("bind-address", LOOPBACK), ("secure-port", &["10257"])],
            Self::Scheduler => &[("bind-address", LOOPBACK), ("secure-port", &["10259"])],
            Self::Kubelet => &[],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Kind {
    Bool,
    Duration,
    Float,
    Int,
    Text,
}

impl Kind {
    /// What a value must be, if Go would not parse this one.
    pub fn objection(self, value: &str) -> Option<&'static str> {
        static DURATION: LazyLock<Option<Regex>> = LazyLock::new(|| {
            Regex::new(r"^[-+]?(0|(([0-9]+\.?[0-9]*|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$").ok()
        });
        const BOOLEANS: [&str; 12] =
            ["1", "t", "T", "true", "True", "TRUE", "0", "f", "F", "false", "False", "FALSE"];
        let (is_sound, expected) = match self {
            Self::Bool => (BOOLEANS.contains(&value), "true or false"),
            Self::Duration => (
                DURATION.as_ref().is_none_or(|it| it.is_match(value)),
                "a time with a unit, such as 30s, 5m or 24h",
            ),
            Self::Float => (value.parse::<f64>().is_ok(), "a number"),
            Self::Int => {
                (value.parse::<i128>().is_ok() || value.starts_with("0x"), "a whole number")
            }
            Self::Text => (true, ""),
        };
        (!is_sound).then_some(expected)
    }
}

struct Row {
    server: Server,
    kind: Kind,
    releases: &'static str,
    names: &'static str,
}

static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let row = |paragraph: &'static str| {
        let (head, names) = paragraph.split_once(":\n")?;
        let [server, kind, releases] = Vec::from_iter(head.split(' ')).try_into().ok()?;
        let (server, kind) = (Server::from_str(server).ok()?, Kind::from_str(kind).ok()?);
        Some(Row { server, kind, releases, names })
    };
    include_str!("known.txt").split("\n\n").filter_map(row).collect()
});

/// One server's flags in the listed release that is nearest to the cluster's.
pub(super) struct Known {
    server: Server,
    pub listed: &'static str,
    /// Whether that is the cluster's own release.
    pub is_exact: bool,
}

impl Known {
    pub fn of(server: Server, release: &Release) -> Self {
        let listed = match (release.product, release.minor.1) {
            (Product::OpenShift, _) => "3.11",
            (Product::Kubernetes, ..=32) => "1.32",
            (Product::Kubernetes, 33) => "1.33",
            (Product::Kubernetes, _) => "1.34",
        };
        let is_exact = listed == format!("{}.{}", release.minor.0, release.minor.1);
        Self { server, listed, is_exact }
    }

    pub fn flags(&self) -> impl Iterator<Item = (&'static str, Kind)> {
        let rows = ROWS.iter().filter(|it| it.server == self.server);
        let rows = rows.filter(|it| it.releases.split(',').any(|it| it == self.listed));
        rows.flat_map(|row| row.names.split_whitespace().map(|name| (name, row.kind)))
    }
}

#[test]
fn every_paragraph_is_read() {
    assert_eq!(ROWS.len(), include_str!("known.txt").matches(":\n").count());
}
