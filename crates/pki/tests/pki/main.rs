//! Tests of the public interface. The `openssl` command is the independent judge.
#![cfg(test)]

mod extension;
mod interop;
mod kubeconfig;
mod renewal;

use jiff::{SignedDuration, Timestamp};
use pki::{Authority, AuthoritySpec, KeyKind, LeafSpec, Name, Pair, Stored, Subject, Usage};

fn day(number: i64) -> Timestamp {
    "2030-01-01T00:00:00Z".parse::<Timestamp>().unwrap() + SignedDuration::from_hours(24 * number)
}

fn authority_spec() -> AuthoritySpec {
    AuthoritySpec { common_name: "openshift-signer@1".into(), key: KeyKind::EcdsaP256, days: 1000 }
}

fn authority() -> Authority {
    Authority::ensure(&authority_spec(), Stored::default(), day(0)).unwrap()
}

fn leaf_spec() -> LeafSpec {
    LeafSpec {
        subject: Subject::new("system:admin", ["system:masters", "system:cluster-admins"]),
        names: ["master.example.com", "192.0.2.1", "2001:db8::1"].map(Name::parse).into(),
        usage: Usage::Server,
        key: KeyKind::EcdsaP256,
        days: 365,
    }
}

fn issue(authority: &Authority, spec: &LeafSpec, now: Timestamp) -> Pair {
    authority.leaf(spec, Stored::default(), now).unwrap().pair
}

fn stored(pair: &Pair) -> Stored<'_> {
    Stored {
        certificate: Some(pair.certificate.pem().as_bytes()),
        key: Some(pair.key.pem().as_bytes()),
    }
}
