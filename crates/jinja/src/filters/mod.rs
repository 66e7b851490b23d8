//! Ansible's filters and tests, and those of Jinja's that must know of undefined values.

mod address;
mod choice;
mod collection;
mod digest;
mod encoding;
mod number;
mod path;
mod query;
mod regex;
mod version;

use minijinja::value::{Kwargs, Rest, ValueOrKwargs};
use minijinja::{Environment, State, Value};

pub(crate) use self::path::expand_user;
use crate::error::{Fault, Result};
use crate::frame::Frame;
use crate::python;
use crate::value::Missing;

/// One use of a filter or test.
struct Call<'a, 'b, 'c> {
    state: &'a mut State<'b, 'c>,
    frame: &'a std::sync::Arc<Frame>,
    subject: &'a Value,
    positional: &'a [Value],
    named: Kwargs,
}

impl Call<'_, '_, '_> {
    /// As in Python, an argument goes by position or by name.
    fn optional(&self, position: usize, name: &str) -> Option<Value> {
        self.positional.get(position).cloned().or_else(|| self.named(name))
    }

    fn named(&self, name: &str) -> Option<Value> {
        self.named.has(name).then(|| self.named.get(name).ok()).flatten()
    }

    fn required(&self, position: usize, name: &str) -> Result<Value> {
        self.optional(position, name).ok_or_else(Fault::unsuitable)
    }

    fn flag(&self, position: usize, name: &str) -> bool {
        self.optional(position, name).is_some_and(|value| value.is_true())
    }

    fn text_or(&self, position: usize, name: &str, default: &str) -> Result<String> {
        python::text(&self.optional(position, name).unwrap_or_else(|| default.into()))
    }

    /// The subject, which must be text.
    fn text(&self) -> Result<&str> {
        self.subject.as_str().ok_or_else(Fault::unsuitable)
    }
}

type Filter = fn(&mut Call) -> Result<Value>;

/// These are filters too, as they were before Ansible 2.9.
const TESTS: &[(&str, Filter)] = &[
    ("defined", |call| Ok((!Missing::is(call.subject)).into())),
    ("undefined", |call| Ok(Missing::is(call.subject).into())),
    ("match", |call| regex::is_found(call, r"\A")),
    ("regex", |call| regex::is_found(call, "")),
    ("search", |call| regex::is_found(call, "")),
    ("version", version::compare),
    ("version_compare", version::compare),
];

pub(crate) fn register(environment: &mut Environment) {
    let tables = [
        TESTS,
        address::FILTERS,
        choice::FILTERS,
        collection::FILTERS,
        digest::FILTERS,
        encoding::FILTERS,
        number::FILTERS,
        path::FILTERS,
        query::FILTERS,
        regex::FILTERS,
    ];
    for &(name, filter) in tables.into_iter().flatten() {
        environment.add_filter(name, adapt(filter));
    }
    for &(name, test) in TESTS {
        environment.add_test(name, adapt(test));
    }
    // Their output is not Jinja's.
    environment.remove_filter("pprint");
    environment.remove_filter("lines");
}

fn adapt(
    filter: Filter,
) -> impl Fn(&mut State, Rest<ValueOrKwargs>) -> Result<Value, minijinja::Error> + Send + Sync {
    move |state, arguments| {
        let arguments = arguments.into_values();
        let (arguments, named): (&[Value], Kwargs) = minijinja::value::from_args(&arguments)?;
        let (subject, positional) = arguments.split_first().ok_or_else(Fault::unsuitable)?;
        let frame = &Frame::of(state)?;
        let mut call = Call { state, frame, subject, positional, named };
        let value = filter(&mut call)?;
        call.named.assert_all_used().map(|()| value)
    }
}
