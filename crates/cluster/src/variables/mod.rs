//! The registry of variables: each is honoured, without effect here, or unsupported.

mod audit;
mod honoured;
mod others;
mod read;
mod references;
mod types;

pub(crate) use audit::audit;
pub use honoured::*;
pub(crate) use read::{Findings, Vars};
pub use types::{Arguments, DnsName, Folder, List, Pairs, Settings, Word};
pub(crate) use types::{FromVar, is_word, structure, text, truth};

use std::marker::PhantomData;

use crate::Product;

/// An honoured variable, whose value is read as a `T`.
pub struct Variable<T> {
    pub about: &'static About,
    kind: PhantomData<T>,
}

#[derive(Debug)]
pub struct About {
    /// Its name, then its old names.
    pub names: &'static [&'static str],
    pub description: &'static str,
    /// The one product for which it has a meaning, if there is only one.
    pub only: Option<Product>,
}

impl About {
    pub fn name(&self) -> &'static str {
        self.names.first().copied().unwrap_or_default()
    }
}

impl<T> std::fmt::Display for Variable<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.about.name())
    }
}
