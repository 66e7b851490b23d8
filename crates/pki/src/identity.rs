//! Whom a certificate is for: its subject and its alternative names.

use std::collections::BTreeSet;
use std::fmt;
use std::net::IpAddr;

use x509_parser::extensions::GeneralName;
use x509_parser::x509::{AttributeTypeAndValue, X509Name};
use yasna::{Tag, models::ObjectIdentifier};

use crate::Error;

const COMMON_NAME: &[u64] = &[2, 5, 4, 3];
const ORGANIZATION: &[u64] = &[2, 5, 4, 10];
const UNIT: &[u64] = &[2, 5, 4, 11];
const ALTERNATIVE_NAMES: &[u64] = &[2, 5, 29, 17];

/// To Kubernetes, a user and the groups it is in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subject {
    pub common_name: String,
    pub organizations: Vec<String>,
    /// The organizational unit, to which Kubernetes gives no meaning.
    pub unit: Option<String>,
}

impl Subject {
    pub fn new<'a>(
        common_name: impl Into<String>,
        organizations: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let organizations = organizations.into_iter().map(str::to_owned).collect();
        Self { common_name: common_name.into(), organizations, unit: None }
    }

    /// Of several common names the last counts, as in Go.
    pub(crate) fn from_x509(name: &X509Name) -> Self {
        let text = |attribute: &AttributeTypeAndValue| {
            String::from_utf8_lossy(attribute.as_slice()).into_owned()
        };
        Self {
            common_name: name.iter_common_name().last().map(text).unwrap_or_default(),
            organizations: name.iter_organization().map(text).collect(),
            unit: name.iter_organizational_unit().last().map(text),
        }
    }

    /// Equality but for the unit, and the order of organizations, which Go's encoder does not keep.
    pub(crate) fn is_equivalent(&self, other: &Self) -> bool {
        self.common_name == other.common_name
            && BTreeSet::from_iter(&self.organizations) == BTreeSet::from_iter(&other.organizations)
    }

    /// A common name may exceed X.509's 64 characters, as `system:node:FQDN` often does.
    pub(crate) fn to_der(&self) -> Vec<u8> {
        let organizations = self.organizations.iter().map(|name| (ORGANIZATION, name));
        let parts = organizations.chain(self.unit.iter().map(|name| (UNIT, name)));
        yasna::construct_der(|writer| {
            writer.write_sequence(|name| {
                for (oid, value) in parts.chain([(COMMON_NAME, &self.common_name)]) {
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
        self.unit.iter().try_for_each(|unit| write!(f, "OU={unit},"))?;
        write!(f, "CN={}", self.common_name)
    }
}

/// A subject alternative name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Name {
    Dns(String),
    Ip(IpAddr),
    /// An object identifier, by which Elasticsearch knows its own nodes.
    Registered(Vec<u64>),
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
            GeneralName::RegisteredID(ref id) => Some(Self::Registered(id.iter()?.collect())),
            _ => None,
        }
    }

    /// The extension that lists `names`. rcgen has no registered identifiers.
    pub(crate) fn extension(names: &[&Self]) -> Result<rcgen::CustomExtension, Error> {
        if let Some(odd) = names.iter().find(|it| !it.is_encodable()) {
            return Err(Error::InvalidName(odd.to_string()));
        }
        let content = yasna::construct_der(|writer| {
            writer.write_sequence(|list| names.iter().for_each(|it| it.write(list.next())));
        });
        Ok(rcgen::CustomExtension::from_oid_content(ALTERNATIVE_NAMES, content))
    }

    fn is_encodable(&self) -> bool {
        match self {
            Self::Dns(name) => name.is_ascii(),
            Self::Ip(_) => true,
            Self::Registered(id) => matches!(id[..], [0..=2, 0..40, ..]),
        }
    }

    /// With the tags of RFC 5280's `GeneralName`.
    fn write(&self, writer: yasna::DERWriter) {
        let tag = match self {
            Self::Dns(_) => 2,
            Self::Ip(_) => 7,
            Self::Registered(_) => 8,
        };
        writer.write_tagged_implicit(Tag::context(tag), |writer| match self {
            Self::Dns(name) => writer.write_bytes(name.as_bytes()),
            Self::Ip(IpAddr::V4(address)) => writer.write_bytes(&address.octets()),
            Self::Ip(IpAddr::V6(address)) => writer.write_bytes(&address.octets()),
            Self::Registered(id) => writer.write_oid(&ObjectIdentifier::from_slice(id)),
        });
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
            Self::Registered(id) => write!(f, "RID:{}", ObjectIdentifier::from_slice(id)),
        }
    }
}
