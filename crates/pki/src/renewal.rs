//! New dates for a certificate that otherwise stays as it is, its key included.

use jiff::Timestamp;

use crate::draft::{self, Draft, Role};
use crate::{Authority, Certificate, Error, Pair, leaf};

impl Pair {
    /// `old`, signed by this CA's key to last from `now` until `end`.
    pub fn sign_again(
        &self,
        old: &Certificate,
        now: Timestamp,
        end: Timestamp,
    ) -> Result<Certificate, Error> {
        let draft = Draft { subject: old.subject(), role: Role::Authority, now, days: 1 };
        draft.redate(old, end, &self.key)
    }
}

impl Authority {
    /// Extends the CA of `pair`, expired or not, to `days` from now. Its lifetime never shrinks.
    /// The key and subject stay the same, so the certificates that it signed stay valid.
    pub fn extend(pair: Pair, days: u32, now: Timestamp) -> Result<Self, Error> {
        let old = &pair.certificate;
        if !old.is_signed_by(old) {
            return Err(Error::NotSelfSigned);
        }
        let certificate = pair.sign_again(old, now, end(now, days)?.max(old.not_after()))?;
        Self::adopt(Pair { certificate, key: pair.key }, now)
    }

    /// `old`, which this CA signed, made to last `days` from now, or as long as the CA does.
    pub fn renew(
        &self,
        old: &Certificate,
        days: u32,
        now: Timestamp,
    ) -> Result<Certificate, Error> {
        self.pair().sign_again(old, now, end(now, days)?.min(self.pair().certificate.not_after()))
    }

    /// Whether a certificate meant to last `days` is near expiry, and the CA outlasts it.
    pub fn is_due(&self, certificate: &Certificate, days: u32, now: Timestamp) -> bool {
        let margin = draft::days(leaf::RENEWAL_DAYS.into()).min(draft::days(days) / 3);
        let end = certificate.not_after();
        end.duration_since(now) < margin && end < self.pair().certificate.not_after()
    }
}

fn end(now: Timestamp, days: u32) -> Result<Timestamp, Error> {
    now.checked_add(draft::days(days)).map_err(|_| Error::InvalidLifetime(days))
}
