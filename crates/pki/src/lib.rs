//! Keys, certificate authorities, leaves and kubeconfigs, and the decision to keep or reissue.
//!
//! Nothing here does I/O or reads the clock: what is stored, and the time, are arguments.

mod armor;
mod authority;
mod certificate;
mod csr;
mod draft;
mod embedded;
mod error;
mod identity;
pub mod jks;
mod key;
mod kubeconfig;
mod leaf;
mod random;
mod renewal;

pub use crate::authority::{Authority, AuthoritySpec};
pub use crate::certificate::{Certificate, Pair, Stored, Usage};
pub use crate::csr::Csr;
pub use crate::embedded::{certificates_in, replace_in};
pub use crate::error::Error;
pub use crate::identity::{Name, Subject};
pub use crate::key::{Key, KeyKind};
pub use crate::kubeconfig::{Credential, Kubeconfig};
pub use crate::leaf::{Leaf, LeafSpec, Reason};
pub use crate::random::random_token;
pub use {draft::BACKDATING, leaf::RENEWAL_DAYS};
