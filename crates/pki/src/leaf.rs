//! Client and server certificates: kept while they are valid and suitable, otherwise reissued.

use jiff::Timestamp;

use crate::draft::{Draft, Role};
use crate::{Authority, Certificate, Error, Key, KeyKind, Name, Pair, Stored, Subject, Usage};

/// A certificate is renewed this long before its end, or a third of its lifetime if that is less.
pub const RENEWAL_DAYS: u16 = 30;

#[derive(Clone, Debug)]
pub struct LeafSpec {
    pub subject: Subject,
    pub names: Vec<Name>,
    pub usage: Usage,
    /// The kind of key to generate. A stored key is kept whatever its kind.
    pub key: KeyKind,
    pub days: u32,
}

#[derive(Clone, Debug)]
pub struct Leaf {
    pub pair: Pair,
    /// Why the stored certificate was replaced. `None` if it was kept, or there was none.
    pub reissued: Option<Reason>,
}

/// Why a stored certificate must be replaced.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Reason {
    #[error("it is unreadable")]
    Unreadable,
    #[error("its key is missing or unreadable")]
    NoKey,
    #[error("it does not match its key")]
    KeyMismatch,
    #[error("another CA signed it")]
    OtherAuthority,
    #[error("its subject is {0}")]
    OtherSubject(Subject),
    #[error("it is not meant for this use")]
    OtherUsage,
    #[error("it lacks the name {0}")]
    MissingName(Name),
    #[error("it is not valid before {0}")]
    NotYetValid(Timestamp),
    #[error("it expired at {0}")]
    Expired(Timestamp),
    #[error("it expires at {0}")]
    Expiring(Timestamp),
    #[error("that was asked for")]
    Requested,
}

impl Authority {
    /// The stored pair, byte for byte, if it meets `spec`; else a new certificate, for the stored
    /// key if that is readable. Names and usages beyond those wanted do no harm.
    pub fn leaf(&self, spec: &LeafSpec, stored: Stored, now: Timestamp) -> Result<Leaf, Error> {
        self.keep_or_issue(spec, stored, now, false)
    }

    /// Like [`Authority::leaf`], but a stored certificate is replaced even if it meets `spec`.
    pub fn fresh_leaf(
        &self,
        spec: &LeafSpec,
        stored: Stored,
        now: Timestamp,
    ) -> Result<Leaf, Error> {
        self.keep_or_issue(spec, stored, now, true)
    }

    fn keep_or_issue(
        &self,
        spec: &LeafSpec,
        stored: Stored,
        now: Timestamp,
        is_forced: bool,
    ) -> Result<Leaf, Error> {
        self.check_unexpired(now)?;
        let key = stored.key.and_then(|pem| Key::parse(pem).ok());
        let reissued = match stored.certificate.map(|pem| self.review(spec, pem, key.as_ref(), now))
        {
            Some(Ok(_)) if is_forced => Some(Reason::Requested),
            Some(Ok(pair)) => return Ok(Leaf { pair, reissued: None }),
            Some(Err(reason)) => Some(reason),
            None => None,
        };
        // Clients may know the server by a name that only the old certificate has.
        let old = stored.certificate.and_then(|pem| Certificate::parse(pem).ok());
        let old = old.filter(|old| old.is_signed_by(&self.pair().certificate));
        let names = [&spec.names[..], old.as_ref().map_or(&[], Certificate::names)].concat();
        let role = Role::Leaf { issuer: self.pair(), usage: spec.usage, names: &names };
        let draft = Draft { subject: &spec.subject, role, now, days: spec.days };
        let pair = draft.sign(key.map_or_else(|| Key::generate(spec.key), Ok)?)?;
        // If we cannot verify our own signature, every later run would reissue the certificate.
        if !pair.certificate.is_signed_by(&self.pair().certificate) {
            return Err(Error::AuthorityUnverifiable);
        }
        Ok(Leaf { pair, reissued })
    }

    fn review(
        &self,
        spec: &LeafSpec,
        pem: &[u8],
        key: Option<&Key>,
        now: Timestamp,
    ) -> Result<Pair, Reason> {
        let certificate = Certificate::parse(pem).map_err(|_| Reason::Unreadable)?;
        let pair = Pair { certificate, key: key.ok_or(Reason::NoKey)?.clone() };
        if !pair.is_matched() {
            return Err(Reason::KeyMismatch);
        }
        let issuer = &self.pair().certificate;
        if !pair.certificate.is_signed_by(issuer) || pair.certificate.is_tied_to_other(issuer) {
            return Err(Reason::OtherAuthority);
        }
        review_identity(spec, &pair.certificate)?;
        self.review_validity(spec, &pair.certificate, now)?;
        Ok(pair)
    }

    fn review_validity(
        &self,
        spec: &LeafSpec,
        certificate: &Certificate,
        now: Timestamp,
    ) -> Result<(), Reason> {
        let (start, end) = (certificate.not_before(), certificate.not_after());
        if now < start {
            Err(Reason::NotYetValid(start))
        } else if end <= now {
            Err(Reason::Expired(end))
        } else if self.is_due(certificate, spec.days, now) {
            Err(Reason::Expiring(end))
        } else {
            Ok(())
        }
    }
}

fn review_identity(spec: &LeafSpec, certificate: &Certificate) -> Result<(), Reason> {
    if !certificate.subject().is_equivalent(&spec.subject) {
        return Err(Reason::OtherSubject(certificate.subject().clone()));
    }
    if !certificate.allows(spec.usage) {
        return Err(Reason::OtherUsage);
    }
    let is_missing = |wanted: &&Name| {
        !wanted.is_empty() && !certificate.names().iter().any(|name| name.is_equivalent(wanted))
    };
    spec.names.iter().find(is_missing).map_or(Ok(()), |name| Err(Reason::MissingName(name.clone())))
}
