//! Certificate signing requests, read to decide whether to approve them.

use x509_parser::certification_request::X509CertificationRequest;
use x509_parser::cri_attributes::ParsedCriAttribute;
use x509_parser::extensions::{ParsedExtension, X509Extension};
use x509_parser::oid_registry::OID_X509_EXT_SUBJECT_ALT_NAME;
use x509_parser::prelude::FromDer;

use crate::{Error, Key, Name, Subject, armor};

const WHAT: &str = "certificate request";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Csr {
    pub subject: Subject,
    /// Without the empty DNS name that the kubelet of 3.11 asks for.
    pub names: Vec<Name>,
    /// The request has a name that is unreadable or of another kind, such as an email or a URI.
    pub has_other_names: bool,
    public_key: Vec<u8>,
}

impl Csr {
    /// Reads a request, and verifies that it is signed by the key that it presents.
    pub fn parse(pem: &[u8]) -> Result<Csr, Error> {
        let (_, block) = armor::find(pem, WHAT, |label| label.ends_with("CERTIFICATE REQUEST"))?;
        let (_, request) = X509CertificationRequest::from_der(block.contents())
            .map_err(|_| Error::Damaged(WHAT))?;
        request.verify_signature().map_err(|_| Error::BadRequestSignature)?;

        let info = &request.certification_request_info;
        let mut csr = Csr {
            subject: Subject::from_x509(&info.subject),
            names: Vec::new(),
            has_other_names: false,
            public_key: info.subject_pki.subject_public_key.data.to_vec(),
        };
        // The signer honours every attribute, so a name in a second one must not go unseen.
        for attribute in info.iter_attributes() {
            if let ParsedCriAttribute::ExtensionRequest(requested) = attribute.parsed_attribute() {
                requested.extensions.iter().for_each(|extension| csr.add_names(extension));
            }
        }
        Ok(csr)
    }

    pub fn is_for(&self, key: &Key) -> bool {
        self.public_key == key.pair().public_key_raw()
    }

    fn add_names(&mut self, extension: &X509Extension) {
        let ParsedExtension::SubjectAlternativeName(alternative) = extension.parsed_extension()
        else {
            self.has_other_names |= extension.oid == OID_X509_EXT_SUBJECT_ALT_NAME;
            return;
        };
        for name in alternative.general_names.iter().map(Name::from_x509) {
            self.has_other_names |= name.is_none();
            self.names.extend(name.filter(|name| !name.is_empty()));
        }
    }
}
