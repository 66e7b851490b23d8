//! Reading variables as their types. A fault becomes a finding, and reading goes on.

use std::{cell::RefCell, collections::HashSet};

use inventory::{Host, Inventory, Location, Value, Var};

use super::{FromVar, Variable, references};
use crate::{Finding, Product, Release};

/// A group's variable is read once for each of its hosts, and reported once.
#[derive(Default)]
pub(crate) struct Findings(RefCell<(Vec<Finding>, HashSet<String>)>);

impl Findings {
    pub(crate) fn push(&self, finding: Finding) {
        let (findings, told) = &mut *self.0.borrow_mut();
        let place = finding.location.as_ref().map(ToString::to_string).unwrap_or_default();
        if told.insert(format!("{place} {}", finding.message)) {
            findings.push(finding);
        }
    }

    pub(crate) fn has_error(&self, id: &str) -> bool {
        self.0.borrow().0.iter().any(|finding| finding.id == id && finding.is_error())
    }

    pub(crate) fn into_vec(self) -> Vec<Finding> {
        self.0.into_inner().0
    }
}

/// The variables as one host sees them.
#[derive(Clone, Copy)]
pub(crate) struct Vars<'a> {
    pub(crate) inventory: &'a Inventory,
    pub(crate) host: &'a Host,
    pub(crate) findings: &'a Findings,
    /// Variables that have no meaning for it, or for the release, count as unset.
    pub(crate) product: Option<Product>,
    pub(crate) release: Option<&'static Release>,
}

impl<'a> Vars<'a> {
    /// `None` if it is unset, empty or faulty.
    pub(crate) fn get<T: FromVar>(&self, variable: &Variable<T>) -> Option<T> {
        let var = self
            .raw(variable)
            .filter(|var| !var.value.is_null() && (T::MAY_BE_EMPTY || var.value != ""))?;
        let resolved;
        let var = if references::has_template(&var.value) {
            resolved = self.resolved(var)?;
            &resolved
        } else {
            var
        };
        let read = T::from_var(var).or_else(|expected| self.before_comment(var).ok_or(expected));
        read.map_err(|expected| self.reject(variable, format!("must be {expected}"))).ok()
    }

    fn resolved(&self, var: &Var) -> Option<Var> {
        let value = references::resolve(*self, &var.value);
        if value.is_none() {
            let message =
                format!("{} holds a Jinja template, which install does not render", var.name);
            let help = "write the value out, or give it with -e; only {{ name }} of another variable is understood";
            self.findings.push(Finding::error("template", message).help(help).at(&var.location));
        }
        Some(Var { value: value?, ..var.clone() })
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
    pub(crate) fn each<T>(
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
        self.raw(variable).map(|var| &var.location)
    }

    /// Reports an error that reads "NAME `complaint`", at the variable's line.
    pub(crate) fn reject<T>(&self, variable: &Variable<T>, complaint: impl AsRef<str>) {
        let name = self.raw(variable).map_or(variable.about.name(), |var| &var.name);
        self.report(variable, Finding::error("variable", format!("{name} {}", complaint.as_ref())));
    }

    pub(crate) fn report<T>(&self, variable: &Variable<T>, finding: Finding) {
        self.findings.push(finding.at(self.location(variable)));
    }

    /// Whether the product and the release have it.
    pub(crate) fn applies<T>(&self, variable: &Variable<T>) -> bool {
        variable.about.applies(self.product, self.release)
    }

    fn raw<T>(&self, variable: &Variable<T>) -> Option<&'a Var> {
        if !self.applies(variable) {
            return None;
        }
        let set =
            || variable.about.names.iter().filter_map(|name| self.inventory.var(self.host, name));
        // A host's own line outranks its groups, whichever name each uses.
        let own = |var: &&Var| {
            self.inventory
                .host_assignments(self.host, &var.name)
                .iter()
                .any(|mine| mine.location == var.location)
        };
        let extra = |var: &&Var| var.location.source.name == "-e";
        set().find(extra).or_else(|| set().find(own)).or_else(|| set().next())
    }
}
