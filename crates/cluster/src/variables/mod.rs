//! The registry of variables: each is honoured, without effect here, or unsupported.

mod audit;
pub(crate) mod copies;
mod facts;
mod findings;
mod honoured;
mod kind;
pub mod kubespray;
mod labels;
mod others;
mod read;
mod schema;
mod secrets;
mod templates;
mod types;
mod unknown;

use std::marker::PhantomData;

pub(crate) use audit::{audit, later_variables};
pub(crate) use findings::Findings;
pub use honoured::*;
pub use kind::Kind;
pub use labels::Selector;
pub(crate) use labels::{is_label_key, is_label_value};
pub use others::{OTHERS, Other, Support};
pub(crate) use read::Reach;
pub use read::Vars;
pub(crate) use schema::AnyConfig;
pub use schema::{AddonConfig, Schema};
pub use secrets::Masks;
pub(crate) use secrets::{register_decrypted, sounds_secret};
pub(crate) use templates::Templates;
pub use types::{
    Arguments, DnsName, Folder, FromVar, Lines, List, OneOf, Pairs, Parent, Quantity, SecretLines,
    Settings, Word, truth,
};
pub(crate) use types::{is_word, structure, text};

use crate::{Product, Release};

/// An honoured variable, whose value is read as a `T`.
pub struct Variable<T> {
    pub about: &'static About,
    pub kind: PhantomData<T>,
}

#[derive(Debug)]
pub struct About {
    /// Its name, then its old names.
    pub names: &'static [&'static str],
    pub description: &'static str,
    /// Its type, in words.
    pub kind: &'static str,
    /// The one product for which it has a meaning, if there is only one.
    pub only: Option<Product>,
    /// The first and the last minor release of OpenShift 3 that have it.
    pub minors: (u32, u32),
}

impl About {
    /// Whether the variable exists in the product and release. An unknown one rules nothing out.
    fn applies(&self, product: Option<Product>, release: Option<&Release>) -> bool {
        let (first, last) = self.minors;
        let has_it = |release: &Release| {
            release.product != Product::OpenShift || (first..=last).contains(&release.minor.1)
        };
        self.only.zip(product).is_none_or(|(only, product)| only == product)
            && release.is_none_or(has_it)
    }

    pub fn is_in(&self, release: &Release) -> bool {
        self.applies(Some(release.product), Some(release))
    }

    /// The description without the sentence that gives the default, and that default.
    pub fn purpose_and_default(&self) -> (String, Option<&'static str>) {
        let Some((purpose, rest)) = self.description.split_once(" Default: ") else {
            return (self.description.to_owned(), None);
        };
        match rest.split_once(". ") {
            Some((default, more)) => (format!("{purpose} {more}"), Some(default)),
            None => (purpose.to_owned(), Some(rest.trim_end_matches('.'))),
        }
    }

    /// The releases in which it has a meaning, in words.
    pub fn releases(&self) -> String {
        let openshift = match self.minors {
            (0, _) => "OpenShift".to_owned(),
            (first, last) if first == last => format!("3.{first}"),
            (first, last) => format!("3.{first} to 3.{last}"),
        };
        match self.only {
            Some(Product::Kubernetes) => "Kubernetes".to_owned(),
            Some(Product::OpenShift) => openshift,
            None if self.minors.0 == 0 => "all".to_owned(),
            None => format!("{openshift}, Kubernetes"),
        }
    }

    pub fn name(&self) -> &'static str {
        self.names.first().copied().unwrap_or_default()
    }
}

impl<T> std::fmt::Display for Variable<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.about.name())
    }
}

#[cfg(test)]
mod tests;
