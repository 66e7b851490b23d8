//! When a stored CA or leaf is kept, reissued or refused.

use pki::{Error, Reason};

use super::*;

/// Why `before` is reissued, having checked that it changed only then, and that the result is kept.
#[track_caller]
fn verdict(
    authority: &Authority,
    spec: &LeafSpec,
    before: Stored,
    now: Timestamp,
) -> Option<Reason> {
    let leaf = authority.leaf(spec, before, now).unwrap();
    assert_eq!(stored(&leaf.pair).certificate == before.certificate, leaf.reissued.is_none());
    assert_eq!(authority.leaf(spec, stored(&leaf.pair), now).unwrap().reissued, None);
    leaf.reissued
}

#[test]
fn a_stored_authority_is_kept_or_completed() {
    let first = authority();
    let kept = Authority::ensure(&authority_spec(), stored(first.pair()), day(999)).unwrap();
    assert_eq!(kept.pair().certificate.pem(), first.pair().certificate.pem());

    let key_only = Stored { certificate: None, ..stored(first.pair()) };
    let completed = Authority::ensure(&authority_spec(), key_only, day(1)).unwrap();
    assert_eq!(completed.pair().key.pem(), first.pair().key.pem());
    assert!(completed.pair().is_matched());
}

#[test]
fn an_unfit_authority_is_never_replaced() {
    let (ca, other) = (authority(), authority());
    let leaf = issue(&ca, &leaf_spec(), day(0));
    let good = stored(ca.pair());
    let error = |stored, now| Authority::ensure(&authority_spec(), stored, day(now)).unwrap_err();
    assert!(matches!(error(Stored { key: None, ..good }, 0), Error::AuthorityKeyMissing));
    assert!(matches!(
        error(Stored { key: stored(other.pair()).key, ..good }, 0),
        Error::AuthorityKeyMismatch
    ));
    assert!(matches!(error(Stored { certificate: Some(b""), ..good }, 0), Error::NotFound(_)));
    assert!(matches!(error(Stored { certificate: None, key: Some(b"x") }, 0), Error::NotFound(_)));
    assert!(matches!(error(stored(&leaf), 0), Error::NotAnAuthority));
    assert!(matches!(error(good, 1000), Error::AuthorityExpired(_)));
}

#[test]
fn a_leaf_follows_its_spec() {
    let ca = authority();
    let pair = issue(&ca, &leaf_spec(), day(0));
    let with = |change: fn(&mut LeafSpec)| {
        let mut spec = leaf_spec();
        change(&mut spec);
        verdict(&ca, &spec, stored(&pair), day(1))
    };
    assert_eq!(with(|spec| spec.names = vec![Name::parse("MASTER.example.com")]), None);
    assert_eq!(with(|spec| spec.subject.organizations.reverse()), None);
    assert_eq!(with(|spec| spec.key = KeyKind::Rsa2048), None);
    assert_eq!(
        with(|spec| spec.names.push(Name::parse("x"))).unwrap().to_string(),
        "it lacks the name x"
    );
    assert_eq!(with(|spec| spec.usage = Usage::Both), Some(Reason::OtherUsage));
    assert_eq!(
        with(|spec| spec.subject.organizations.truncate(1)),
        Some(Reason::OtherSubject(leaf_spec().subject))
    );
}

#[test]
fn a_damaged_or_foreign_leaf_is_reissued_for_the_same_key() {
    let (ca, spec) = (authority(), leaf_spec());
    let (pair, other) = (issue(&ca, &spec, day(0)), issue(&ca, &spec, day(0)));
    let good = stored(&pair);
    for (before, reason) in [
        (Stored { certificate: Some(b"x"), ..good }, Reason::Unreadable),
        (Stored { key: Some(b"x"), ..good }, Reason::NoKey),
        (Stored { key: stored(&other).key, ..good }, Reason::KeyMismatch),
    ] {
        assert_eq!(verdict(&ca, &spec, before, day(1)), Some(reason));
    }
    let namesake = authority().leaf(&spec, good, day(1)).unwrap();
    assert_eq!(namesake.reissued, Some(Reason::OtherAuthority));
    assert_eq!(namesake.pair.key.pem(), pair.key.pem());
}

#[test]
fn a_leaf_is_renewed_before_it_ends() {
    let ca = authority();
    for (days, last_kept) in [(365, 335), (9, 6)] {
        let spec = LeafSpec { days, ..leaf_spec() };
        let pair = issue(&ca, &spec, day(0));
        let (start, end) = (day(0) - SignedDuration::from_hours(1), day(days.into()));
        let on = |number| verdict(&ca, &spec, stored(&pair), day(number));
        assert_eq!(on(-1), Some(Reason::NotYetValid(start)));
        assert_eq!(on(last_kept), None);
        assert_eq!(on(last_kept + 1), Some(Reason::Expiring(end)));
        assert_eq!(on(400), Some(Reason::Expired(end)));
    }
}

#[test]
fn a_leaf_that_ends_with_its_authority_is_kept_to_the_end() {
    let (ca, spec) = (authority(), leaf_spec());
    let pair = issue(&ca, &spec, day(900));
    assert_eq!(pair.certificate.not_after(), day(1000));
    assert_eq!(verdict(&ca, &spec, stored(&pair), day(999)), None);
    assert!(matches!(ca.leaf(&spec, stored(&pair), day(1001)), Err(Error::AuthorityExpired(_))));
}

#[test]
fn an_impossible_spec_is_an_error() {
    let error = |spec, now| authority().leaf(&spec, Stored::default(), now).unwrap_err();
    for days in [0, u32::MAX] {
        assert!(matches!(
            error(LeafSpec { days, ..leaf_spec() }, day(0)),
            Error::InvalidLifetime(_)
        ));
    }
    let names = vec![Name::parse("büro.example.com")];
    assert!(matches!(error(LeafSpec { names, ..leaf_spec() }, day(0)), Error::InvalidName(_)));
    assert!(matches!(error(leaf_spec(), Timestamp::MIN), Error::InvalidDate(_)));
}
