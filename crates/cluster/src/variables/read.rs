//! Reading variables as their types. A fault becomes a finding, and reading goes on.

use std::borrow::Cow;

use inventory::{Host, Inventory, Location, Value, Var};

use super::{About, Findings, FromVar, Schema, Templates, Variable, copies};
use crate::{Finding, Product, Release, config::from_kubespray};

/// What a variable is being read for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// The whole cluster, which goes by its first master.
    Cluster,
    Host,
    /// Logging in, which comes before any fact.
    Login,
}

/// The variables as one host sees them.
#[derive(Clone, Copy)]
pub struct Vars<'a> {
    pub(crate) inventory: &'a Inventory,
    pub(crate) schema: &'a Schema,
    pub(crate) templates: &'a Templates,
    pub(crate) host: &'a Host,
    pub(crate) reach: Reach,
    pub(crate) findings: &'a Findings,
    /// Variables that do not apply to this product or release count as unset.
    pub(crate) product: Option<Product>,
    pub(crate) release: Option<&'static Release>,
    /// Whether a variable of ours that is unset follows kubespray's.
    pub(crate) is_kubespray: bool,
}

impl<'a> Vars<'a> {
    /// `None` if it is unset, empty or faulty.
    pub fn get<T: FromVar>(&self, variable: &Variable<T>) -> Option<T> {
        let guesses = self.templates.guesses();
        let var = &*self.value_of(variable.about)?;
        if var.value.is_null() || (var.value == "" && !T::MAY_BE_EMPTY) {
            return None;
        }
        let read = T::from_var(var).or_else(|expected| self.before_comment(var).ok_or(expected));
        // The real facts may give a sound value where stand-ins do not.
        if self.templates.guesses() > guesses {
            return read.ok();
        }
        read.map_err(|expected| self.reject(variable, format!("must be {expected}"))).ok()
    }

    pub(crate) fn value_of(&self, about: &About) -> Option<Cow<'a, Var>> {
        match self.raw(about) {
            Some(var) => self.rendered(var),
            None => from_kubespray::rule(*self, about)?.apply(*self).map(Cow::Owned),
        }
    }

    /// The assignment that a variable has its value from.
    pub(crate) fn source(&self, about: &About) -> Option<&'a Var> {
        let theirs =
            || from_kubespray::rule(*self, about)?.theirs.iter().find_map(|it| self.raw(it));
        self.raw(about).or_else(theirs)
    }

    /// `None` if it cannot be rendered, or not yet.
    fn rendered<'v>(&self, var: &'v Var) -> Option<Cow<'v, Var>> {
        if !jinja::has_template(var) {
            return Some(Cow::Borrowed(var));
        }
        let rendered = self.templates.render(self.host, self.reach, var);
        let rendered = rendered.map_err(|finding| self.findings.push(*finding)).ok()??;
        self.count_copy(copies::size(&rendered.value), &var.name, &var.location);
        Some(Cow::Owned(rendered))
    }

    /// Counts what this host keeps a copy of, beyond the text of its variables.
    pub(crate) fn count_copy(&self, bytes: usize, name: &str, location: &Location) {
        if self.reach != Reach::Cluster
            && let Some(excess) = self.findings.copies.of_one_host(bytes, name, location)
        {
            self.findings.push(excess);
        }
    }

    /// Whether it has a value, even a faulty one.
    pub fn is_given<T>(&self, variable: &Variable<T>) -> bool {
        let is_empty = |var: Cow<Var>| var.value.is_null() || var.value == "";
        match self.value_of(variable.about) {
            Some(var) => !is_empty(var),
            None => self.raw(variable.about).is_some(),
        }
    }

    /// Ansible keeps a comment as part of a value that is no Python literal.
    fn before_comment<T: FromVar>(&self, var: &Var) -> Option<T> {
        let text = var.value.as_str()?.split_once(" #")?.0.trim_end().to_owned();
        let value = T::from_var(&Var { value: text.clone().into(), text, ..var.clone() }).ok()?;
        let message = format!("{} is read without its comment, which Ansible would keep", var.name);
        let finding = Finding::warning("variable", message);
        self.findings.push(finding.help("move the comment to a line of its own").at(&var.location));
        Some(value)
    }

    /// Reads each item of a list with `read`, whose error completes "an item that …".
    pub fn each<T>(
        &self,
        variable: &Variable<Vec<Value>>,
        read: impl Fn(&Value) -> Result<T, String>,
    ) -> Option<Vec<T>> {
        let items = self.get(variable)?;
        let read = |(item, number)| {
            read(item).map_err(|why| {
                self.reject(variable, format!("has an item, number {number}, that {why}"))
            })
        };
        Some(items.iter().zip(1..).map(read).filter_map(Result::ok).collect())
    }

    pub(crate) fn location<T>(&self, variable: &Variable<T>) -> Option<&'a Location> {
        self.source(variable.about).map(|var| &var.location)
    }

    /// Reports an error that reads "NAME `complaint`", at the variable's line.
    pub fn reject<T>(&self, variable: &Variable<T>, complaint: impl AsRef<str>) {
        let name = self.source(variable.about).map_or(variable.about.name(), |var| &var.name);
        self.report(variable, Finding::error("variable", format!("{name} {}", complaint.as_ref())));
    }

    pub fn report<T>(&self, variable: &Variable<T>, finding: Finding) {
        self.findings.push(finding.at(self.location(variable)));
    }

    /// Whether the product and the release have it.
    pub fn applies<T>(&self, variable: &Variable<T>) -> bool {
        variable.about.applies(self.product, self.release)
    }

    fn raw(&self, about: &About) -> Option<&'a Var> {
        if !about.applies(self.product, self.release) || self.findings.is_past_a_limit() {
            return None;
        }
        if self.reach != Reach::Cluster
            && self.findings.note_read_for_hosts(about)
            && let Some(excess) = self.findings.copies.of_all_hosts(self.inventory, about)
        {
            self.findings.push(excess);
            return None;
        }
        self.inventory.first_of(self.host, about.names)
    }
}
