//! Secret values, and hiding them in any text.
//!
//! A secret ends up in files, in API objects and in what other programs print, where no type can
//! follow it. So each is registered for the whole process when it is read or made, and all that is
//! shown passes through [`scrub`]. Text from other programs also holds secrets that we never saw,
//! which [`scrub_foreign`] finds by their shape.

mod plain;
mod registry;
mod shapes;
mod spellings;

use std::fmt;

pub use plain::{is_ordinary_word, is_plain, words};
pub use registry::{
    is_secret_variable, register, register_environments, register_variable, scrub,
    scrub_distinctive,
};
use serde::{Serialize, Serializer};
pub use shapes::{scrub_document, scrub_foreign, url_passwords};

/// What is shown in a secret's place.
pub const HIDDEN: &str = "(redacted)";

/// A password or key. It has neither `Display` nor `Serialize`, and making one registers it.
#[derive(Clone, Default)]
pub struct Secret<T = String>(T);

impl<T: AsRef<str>> Secret<T> {
    pub fn new(value: T) -> Self {
        register(value.as_ref());
        Self(value)
    }

    /// For a command's input, or a file or object that is sent to the cluster.
    pub fn expose(&self) -> &str {
        self.0.as_ref()
    }
}

impl<T> fmt::Debug for Secret<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(HIDDEN)
    }
}

/// For `#[serde(serialize_with = …)]`, on a field of a document that is sent to the cluster.
pub fn expose<S: Serializer>(secret: &Secret, serializer: S) -> Result<S::Ok, S::Error> {
    secret.expose().serialize(serializer)
}

/// [`expose`], for a field that may be unset.
pub fn expose_optional<S: Serializer>(
    secret: &Option<Secret>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    secret.as_ref().map(Secret::expose).serialize(serializer)
}
