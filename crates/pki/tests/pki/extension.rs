//! New dates for what stays as it is.

use base64::prelude::*;
use pki::{Error, certificates_in, replace_in};

use super::*;

#[test]
fn an_expired_authority_is_extended_and_vouches_for_what_it_signed() {
    let old = authority();
    let leaf = issue(&old, &leaf_spec(), day(0)).certificate;
    let new = Authority::extend(old.pair().clone(), 1000, day(2000)).unwrap();
    let certificate = &new.pair().certificate;
    assert_eq!(certificate.not_after(), day(3000));
    assert!(
        certificate.has_same_identity(&old.pair().certificate) && leaf.is_signed_by(certificate)
    );
    assert!(!certificate.has_same_identity(&authority().pair().certificate));

    let renewed = new.renew(&leaf, 5000, day(2000)).unwrap();
    assert_eq!((renewed.not_after(), renewed.names()), (day(3000), leaf.names()));
    assert!(
        renewed.has_same_identity(&leaf)
            && renewed.is_signed_by(certificate)
            && !renewed.can_sign()
    );
}

#[test]
fn an_extension_never_shortens_and_needs_a_root() {
    let old = authority();
    let new = Authority::extend(old.pair().clone(), 10, day(1)).unwrap();
    assert_eq!(new.pair().certificate.not_after(), old.pair().certificate.not_after());
    let signed_by_another = issue(&old, &leaf_spec(), day(0));
    assert!(matches!(Authority::extend(signed_by_another, 10, day(1)), Err(Error::NotSelfSigned)));
}

#[test]
fn only_the_certificates_of_a_file_are_replaced() {
    let (old, other) = (authority(), authority());
    let new = Authority::extend(old.pair().clone(), 1000, day(500)).unwrap();
    let key = old.pair().key.pem().to_owned();
    let [old, other, new] = [old, other, new].map(|it| it.pair().certificate.clone());
    let file = |ours: &pki::Certificate| {
        let bundle = format!("{}{}", other.alone(), ours.alone());
        format!(
            "# kept\n{bundle}{key}  certificate-authority-data: \"{}\"\r\n",
            BASE64_STANDARD.encode(&bundle)
        )
    };
    let successor = |it: &pki::Certificate| it.has_same_identity(&new).then(|| new.clone());
    assert_eq!(certificates_in(file(&old).as_bytes()).len(), 4);
    assert_eq!(replace_in(file(&old).as_bytes(), successor), Some(file(&new)));
    assert_eq!(replace_in(file(&new).as_bytes(), successor), None);
}
