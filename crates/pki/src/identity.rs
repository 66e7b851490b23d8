//! Whom a certificate is for: its subject and its alternative names.

use std::collections::BTreeSet;
use std::fmt;
use std::net::IpAddr;

use rcgen::SanType;
use x509_parser::extensions::GeneralName;
use x509_parser::x509::{AttributeTypeAndValue, X509Name};
use yasna::models::ObjectIdentifier;

use crate::Error;

const COMMON_NAME: &[u64] = &[2, 5, 4, 3];
const ORGANIZATION: &[u64] = &[2, 5, 4, 10];

/// To Kubernetes, a user and the groups it is in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subject {
    pub common_name: String,
    pub organizations: Vec<String>,
}

impl Subject {
    pub fn new<'a>(
        common_name: impl Into<String>,
        organizations: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let organizations = organizations.into_iter().map(str::to_owned).collect();
        Self { common_name: common_name.into(), organizations }
    }

    /// Of several common names the last counts, as in Go.
    pub(crate) fn from_x509(name: &X509Name) -> Self {
        let text = |attribute: &AttributeTypeAndValue| {
            String::from_utf8_lossy(attribute.as_slice()).into_owned()
        };
        Self {
            common_name: name.iter_common_name().last().map(text).unwrap_or_default(),
            organizations: name.iter_organization().map(text).collect(),
        }
    }

    /// Equality but for the order of organizations, which Go's encoder does not keep.
    pub(crate) fn is_equivalent(&self, other: &Self) -> bool {
        self.common_name == other.common_name
            && BTreeSet::from_iter(&self.organizations) == BTreeSet::from_iter(&other.organizations)
    }

    /// A common name may exceed X.509's 64 characters, as `system:node:FQDN` often does.
    pub(crate) fn to_der(&self) -> Vec<u8> {
        let organizations = self.organizations.iter().map(|name| (ORGANIZATION, name));
        yasna::construct_der(|writer| {
            writer.write_sequence(|name| {
                for (oid, value) in organizations.chain([(COMMON_NAME, &self.common_name)]) {
                    name.next().write_set(|set| {
                        set.next().write_sequence(|attribute| {
                            attribute.next().write_oid(&ObjectIdentifier::from_slice(oid));
                            attribute.next().write_utf8_string(value);
                        });
                    });
                }
            });
        })
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for organization in &self.organizations {
            write!(f, "O={organization},")?;
        }
        write!(f, "CN={}", self.common_name)
    }
}

/// A subject alternative name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Name {
    Dns(String),
    Ip(IpAddr),
}

impl Name {
    /// An address if `text` is one, else a DNS name.
    pub fn parse(text: &str) -> Self {
        text.parse().map_or_else(|_| Self::Dns(text.to_owned()), Self::Ip)
    }

    /// `None` for the other kinds of name.
    pub(crate) fn from_x509(name: &GeneralName) -> Option<Self> {
        match *name {
            GeneralName::DNSName(name) => Some(Self::Dns(name.to_owned())),
            GeneralName::IPAddress(octets) => {
                let v4 = <[u8; 4]>::try_from(octets).map(IpAddr::from);
                v4.or_else(|_| <[u8; 16]>::try_from(octets).map(IpAddr::from)).ok().map(Self::Ip)
            }
            _ => None,
        }
    }

    pub(crate) fn to_rcgen(&self) -> Result<SanType, Error> {
        match self {
            Self::Dns(name) => name
                .as_str()
                .try_into()
                .map(SanType::DnsName)
                .map_err(|_| Error::InvalidName(name.clone())),
            Self::Ip(address) => Ok(SanType::IpAddress(*address)),
        }
    }

    /// Equality as TLS sees it, where the case of a DNS name does not matter.
    pub(crate) fn is_equivalent(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Dns(ours), Self::Dns(theirs)) => ours.eq_ignore_ascii_case(theirs),
            _ => self == other,
        }
    }

    /// The kubelet of 3.11 asks for an empty DNS name, which names nothing.
    pub(crate) fn is_empty(&self) -> bool {
        matches!(self, Self::Dns(name) if name.is_empty())
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dns(name) => name.fmt(f),
            Self::Ip(address) => address.fmt(f),
        }
    }
}
