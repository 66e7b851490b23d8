//! Turns what a certificate should say into a signed one.
//!
//! rcgen keeps a name as a map by attribute type, so it can neither write `O=` any number of
//! times nor repeat an issuer such as `DC=example,DC=com`. It therefore lays out everything but
//! the two names, which are put in as exact bytes before the signature is made.

use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp};
use rcgen::{
    BasicConstraints, CertificateParams, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyIdMethod,
    KeyPair, KeyUsagePurpose, PublicKeyData, SignatureAlgorithm, SigningKey,
};
use time::OffsetDateTime;

use crate::{Certificate, Error, Key, Name, Pair, Subject, Usage, armor, certificate, random};

/// Lets a host whose clock is behind accept a new certificate.
pub const BACKDATING: SignedDuration = SignedDuration::from_hours(1);

/// Positions in RFC 5280's `TBSCertificate`.
const SERIAL_FIELD: usize = 1;
const ALGORITHM_FIELD: usize = 2;
const ISSUER_FIELD: usize = 3;
const VALIDITY_FIELD: usize = 4;
const SUBJECT_FIELD: usize = 5;

pub(crate) enum Role<'a> {
    /// A self-signed CA.
    Authority,
    Leaf {
        issuer: &'a Pair,
        usage: Usage,
        names: &'a [Name],
    },
}

pub(crate) struct Draft<'a> {
    pub subject: &'a Subject,
    pub role: Role<'a>,
    pub now: Timestamp,
    pub days: u32,
}

pub(crate) fn days(count: u32) -> SignedDuration {
    SignedDuration::from_hours(24 * i64::from(count))
}

impl Draft<'_> {
    /// Certifies `key`.
    pub fn sign(&self, key: Key) -> Result<Pair, Error> {
        let subject = self.subject.to_der();
        let mut issuer_params = CertificateParams::default();
        let mut params = self.params(&key)?;
        let (issuer_name, signer) = match self.role {
            Role::Authority => (subject.as_slice(), key.pair()),
            Role::Leaf { issuer, .. } => {
                // A CA without a key identifier is found by its name alone.
                if let Some(id) = issuer.certificate.key_id() {
                    issuer_params.key_identifier_method = KeyIdMethod::PreSpecified(id.to_vec());
                    params.use_authority_key_identifier_extension = true;
                }
                (issuer.certificate.subject_der(), issuer.key.pair())
            }
        };
        let der =
            (params.signed_by(key.pair(), &Issuer::new(issuer_params, Unsigned(signer))).ok())
                .and_then(|layout| name_and_sign(layout.der(), issuer_name, &subject, signer))
                .ok_or(Error::Crypto("sign a certificate"))?;
        let certificate = Certificate::parse(armor::encode(certificate::LABEL, &der).as_bytes())?;
        Ok(Pair { certificate, key })
    }

    /// `old` with a new serial number and these dates, under the signature of `signer`.
    pub fn redate(
        &self,
        old: &Certificate,
        end: Timestamp,
        signer: &Key,
    ) -> Result<Certificate, Error> {
        let mut params = self.params(signer)?;
        params.not_after = date(end)?;
        let issuer = Issuer::new(CertificateParams::default(), Unsigned(signer.pair()));
        let spliced = || {
            let model =
                elements(elements(params.signed_by(signer.pair(), &issuer).ok()?.der())?.first()?)?;
            let mut fields = elements(elements(old.der())?.first()?)?;
            // A certificate of version 1 leaves out the first field, which is the version.
            let shift = usize::from(fields.first() != model.first());
            // Keep the serial number if the CA's own authority key identifier refers to it.
            let serial = (!old.names_own_serial()).then_some(SERIAL_FIELD);
            for field in serial.into_iter().chain([ALGORITHM_FIELD, VALIDITY_FIELD]) {
                fields.get_mut(field - shift)?.clone_from(model.get(field)?);
            }
            signed(&fields, model.get(ALGORITHM_FIELD)?.clone(), signer.pair())
        };
        let der = spliced().ok_or(Error::Crypto("sign a certificate"))?;
        Certificate::parse(armor::encode(certificate::LABEL, &der).as_bytes())
    }

    fn params(&self, key: &Key) -> Result<CertificateParams, Error> {
        let mut params = CertificateParams::default();
        params.serial_number = Some(random::bytes::<16>()?.to_vec().into());
        params.not_before = date(self.now.checked_sub(BACKDATING).unwrap_or(self.now))?;
        params.not_after = date(self.end()?)?;
        params.key_usages.push(KeyUsagePurpose::DigitalSignature);
        if key.is_rsa() {
            params.key_usages.push(KeyUsagePurpose::KeyEncipherment);
        }
        match self.role {
            Role::Authority => {
                params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
                params.key_usages.extend([KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign]);
            }
            Role::Leaf { usage, names, .. } => {
                params.is_ca = IsCa::ExplicitNoCa;
                params.extended_key_usages = purposes(usage);
                let mut seen = HashSet::new();
                let names = names.iter().filter(|it| !it.is_empty() && seen.insert(*it));
                let names = Vec::from_iter(names);
                if !names.is_empty() {
                    params.custom_extensions.push(Name::extension(&names)?);
                }
            }
        }
        Ok(params)
    }

    fn end(&self) -> Result<Timestamp, Error> {
        let end = self.now.checked_add(days(self.days)).ok().filter(|&end| end > self.now);
        let end = end.ok_or(Error::InvalidLifetime(self.days))?;
        Ok(match self.role {
            Role::Authority => end,
            Role::Leaf { issuer, .. } => end.min(issuer.certificate.not_after()),
        })
    }
}

fn purposes(usage: Usage) -> Vec<ExtendedKeyUsagePurpose> {
    use ExtendedKeyUsagePurpose::{ClientAuth, ServerAuth};
    match usage {
        Usage::Client => vec![ClientAuth],
        Usage::Server => vec![ServerAuth],
        Usage::Both => vec![ServerAuth, ClientAuth],
    }
}

fn date(time: Timestamp) -> Result<OffsetDateTime, Error> {
    // rcgen panics on a negative year.
    let date = OffsetDateTime::from_unix_timestamp(time.as_second()).ok();
    date.filter(|date| date.year() >= 0).ok_or(Error::InvalidDate(time))
}

fn name_and_sign(
    layout: &[u8],
    issuer: &[u8],
    subject: &[u8],
    signer: &KeyPair,
) -> Option<Vec<u8>> {
    let [body, algorithm, _signature] = <[_; 3]>::try_from(elements(layout)?).ok()?;
    let mut fields = elements(&body)?;
    *fields.get_mut(ISSUER_FIELD)? = issuer.to_vec();
    *fields.get_mut(SUBJECT_FIELD)? = subject.to_vec();
    signed(&fields, algorithm, signer)
}

fn signed(fields: &[Vec<u8>], algorithm: Vec<u8>, signer: &KeyPair) -> Option<Vec<u8>> {
    let body = sequence(fields);
    let signature = signer.sign(&body).ok()?;
    let signature =
        yasna::construct_der(|writer| writer.write_bitvec_bytes(&signature, signature.len() * 8));
    Some(sequence(&[body, algorithm, signature]))
}

fn elements(sequence: &[u8]) -> Option<Vec<Vec<u8>>> {
    yasna::parse_der(sequence, |reader| reader.collect_sequence_of(|element| element.read_der()))
        .ok()
}

fn sequence(elements: &[Vec<u8>]) -> Vec<u8> {
    yasna::construct_der(|writer| {
        writer.write_sequence(|writer| {
            elements.iter().for_each(|element| writer.next().write_der(element))
        });
    })
}

/// Stands in for the signer while rcgen lays out a certificate, to save a signature.
struct Unsigned<'a>(&'a KeyPair);

impl PublicKeyData for Unsigned<'_> {
    fn der_bytes(&self) -> &[u8] {
        self.0.der_bytes()
    }

    fn algorithm(&self) -> &'static SignatureAlgorithm {
        self.0.algorithm()
    }
}

impl SigningKey for Unsigned<'_> {
    fn sign(&self, _message: &[u8]) -> Result<Vec<u8>, rcgen::Error> {
        Ok(Vec::new())
    }
}
