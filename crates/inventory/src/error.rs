//! What is wrong, where, and what to do about it.

use std::fmt;
use std::sync::Arc;

use crate::Location;

/// A fault in an inventory or a pattern. Its words never quote a value, which may be a password.
#[derive(Clone, Debug)]
pub struct Error {
    pub message: String,
    pub help: Option<String>,
    pub location: Option<Location>,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), help: None, location: None }
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Whether it gives the same advice about the same line.
    pub(crate) fn repeats(&self, earlier: &Self) -> bool {
        let places = self.location.as_ref().zip(earlier.location.as_ref());
        self.help.is_some()
            && self.help == earlier.help
            && places.is_some_and(|(a, b)| a.line == b.line && Arc::ptr_eq(&a.source, &b.source))
    }

    pub(crate) fn at(self, location: &Location) -> Self {
        Self { location: Some(location.clone()), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.location {
            Some(location) => write!(f, "{location}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}
