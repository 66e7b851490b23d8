//! Calls of filters, tests, methods and functions: readies the arguments and names the faults.

use std::sync::{Arc, LazyLock};

use minijinja::value::ValueKind;
use minijinja::{ErrorKind, State, Value, functions};
use minijinja_contrib::pycompat;
use regex::Regex;

use crate::error::{Fault, Result};
use crate::frame::{Frame, with_stack};
use crate::lookup::{self, Want};
use crate::magic::Members;
use crate::namespace::Namespace;
use crate::operators::{bounded, item};
use crate::value::{self, Float, Holes, Missing, defined, plain};
use crate::{MAX_VALUE_BYTES, python};

const STEPS_PER_MACRO: usize = 20;

/// Since Ansible 2.10 a plugin may be named with its collection.
pub(crate) fn short_name(name: &str) -> &str {
    let collections =
        ["ansible.builtin.", "ansible.netcommon.", "ansible.utils.", "community.general."];
    collections.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name)
}

/// What a filter or test takes.
#[derive(Clone, Copy)]
enum Input {
    /// Anything, defined or not.
    Any,
    /// A collection, whose items may be undefined.
    Collection,
    /// The subject as text.
    Text,
    /// Values that it will print, so that a float keeps its spelling.
    Printed,
    Data,
}

impl Input {
    fn of_filter(name: &str) -> Self {
        match name {
            "d" | "default" | "extract" | "mandatory" | "ternary" => Self::Any,
            "count" | "first" | "last" | "length" | "list" | "map" | "reject" | "rejectattr"
            | "select" | "selectattr" => Self::Collection,
            "b64decode" | "b64encode" | "capitalize" | "checksum" | "hash" | "lower" | "md5"
            | "password_hash" | "sha1" | "quote" | "regex_escape" | "regex_findall"
            | "regex_replace" | "regex_search" | "replace" | "split" | "string" | "title"
            | "trim" | "upper" => Self::Text,
            "format" | "join" => Self::Printed,
            _ => Self::of_test(name),
        }
    }

    fn of_test(name: &str) -> Self {
        match name {
            "defined" | "undefined" | "none" => Self::Any,
            "match" | "regex" | "search" | "version" | "version_compare" => Self::Text,
            _ => Self::Data,
        }
    }

    fn prepare(self, frame: &Frame, arguments: &[Value]) -> Result<Vec<Value>> {
        let prepare = |(index, argument): (usize, &Value)| {
            match self {
                Self::Any => return Ok(argument.clone()),
                Self::Collection if index > 0 => return Ok(argument.clone()),
                Self::Collection => return defined(argument).cloned(),
                _ => frame.measure(argument, Holes::Refused)?,
            };
            match self {
                Self::Text if index == 0 || Float::is(argument) => {
                    python::text(argument).map(Value::from)
                }
                Self::Data => plain(argument),
                _ => Ok(argument.clone()),
            }
        };
        arguments.iter().enumerate().map(prepare).collect()
    }
}

pub(crate) fn filter(
    state: &mut State,
    frame: &Arc<Frame>,
    name: &str,
    arguments: &[Value],
) -> Result<Value> {
    let name = short_name(name);
    let operation = || format!("the filter {}", frame.show(name));
    if name.starts_with('$') {
        return Err(Fault::unsupported(operation()));
    }
    let input = Input::of_filter(name);
    let mut result = state.apply_filter(name, &input.prepare(frame, arguments)?);
    if result.is_err() && arguments.iter().any(Float::is) && name == "format" {
        // `%d` and `%f` want the number.
        result = state.apply_filter(name, &Input::Data.prepare(frame, arguments)?);
    }
    match finish(result, ErrorKind::UnknownFilter, operation)? {
        value if value.is_undefined() => {
            Ok(frame.missing(format!("{} finds nothing", operation())))
        }
        // These pass a value on, which has been measured where it was made.
        value if matches!(input, Input::Any) => Ok(value),
        value => bounded(frame, value),
    }
}

pub(crate) fn test(
    state: &mut State,
    frame: &Arc<Frame>,
    name: &str,
    arguments: &[Value],
) -> Result<Value> {
    let name = short_name(name);
    let result = state.perform_test(name, &Input::of_test(name).prepare(frame, arguments)?);
    let operation = || format!("the test {}", frame.show(name));
    finish(result.map(Value::from), ErrorKind::UnknownTest, operation)
}

pub(crate) fn function(
    state: &mut State,
    frame: &Arc<Frame>,
    name: &str,
    arguments: &[Value],
) -> Result<Value> {
    let prepared = || Input::Printed.prepare(frame, arguments);
    let result = match name {
        "dict" => dict(state, &prepared()?),
        "lookup" => lookup::run(frame, Want::Joined, &prepared()?).map_err(Into::into),
        "namespace" => dict(state, arguments).and_then(|it| Ok(Namespace::of(&it)?)),
        "q" | "query" => lookup::run(frame, Want::List, &prepared()?).map_err(Into::into),
        "range" => Value::from_function(functions::range).call(state, &prepared()?),
        _ => match state.lookup(name).filter(|found| !Missing::is(found)) {
            Some(defined_macro) => {
                frame.spend(STEPS_PER_MACRO)?;
                with_stack(|| defined_macro.call(state, arguments))
            }
            None => Err(ErrorKind::UnknownFunction.into()),
        },
    };
    bounded(frame, finish(result, ErrorKind::UnknownFunction, || format!("the function {name}"))?)
}

/// minijinja's does not take a list of pairs.
fn dict(state: &mut State, arguments: &[Value]) -> Result<Value, minijinja::Error> {
    let mut arguments = arguments.to_vec();
    if let Some(first) = arguments.first_mut().filter(|first| value::is_list(first)) {
        let pair = |pair| <[Value; 2]>::try_from(value::items(&pair)?).or(Err(Fault::unsuitable()));
        let pairs = value::items(first)?.into_iter().map(pair).collect::<Result<Vec<_>>>()?;
        *first = Value::from_pairs(pairs.into_iter().map(<(Value, Value)>::from));
    }
    Value::from_function(functions::dict).call(state, &arguments)
}

pub(crate) fn method(
    state: &mut State,
    frame: &Arc<Frame>,
    name: &str,
    arguments: &[Value],
) -> Result<Value> {
    let (subject, arguments) = arguments.split_first().ok_or_else(Fault::unsuitable)?;
    let subject = if Float::is(subject) { &subject.to_string().into() } else { defined(subject)? };
    let arguments = &Input::Printed.prepare(frame, arguments)?[..];
    let result = match (subject.kind(), name, arguments) {
        (ValueKind::Map, "get", [key, fallback @ ..]) if fallback.len() < 2 => {
            let found = Some(item(frame, subject, key)?).filter(|found| !Missing::is(found));
            return Ok(found.or_else(|| fallback.first().cloned()).into());
        }
        (ValueKind::Seq, "index", [wanted]) => index(frame, subject, wanted).map_err(Into::into),
        _ => {
            frame.measure(subject, Holes::Allowed)?;
            if let (Some(pattern), "format") = (subject.as_str(), name) {
                check_format(frame, pattern, arguments)?;
            }
            pycompat::unknown_method_callback(state, subject, name, arguments)
        }
    };
    bounded(frame, finish(result, ErrorKind::UnknownMethod, || format!("the method {name}"))?)
}

fn index(frame: &Frame, list: &Value, wanted: &Value) -> Result<Value> {
    let position = if let Some(Members(hosts)) = list.downcast_object_ref() {
        hosts.get_index_of(wanted)
    } else {
        frame.measure(list, Holes::Refused)?;
        value::items(list)?.iter().position(|item| item == wanted)
    };
    position.map(Value::from).ok_or_else(|| Fault::new("the method index finds nothing"))
}

/// pycompat's `str.format` allocates whatever it is asked to, so its most is worked out first.
fn check_format(frame: &Frame, pattern: &str, arguments: &[Value]) -> Result<()> {
    static NUMBER: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new("[0-9]+").ok());
    let largest = frame.measure(&arguments.into(), Holes::Refused)?;
    let mut most = 0_usize;
    for field in pattern.split('{').skip(1) {
        let field = field.split('}').next().unwrap_or_default();
        let widths = NUMBER.iter().flat_map(|number| number.find_iter(field));
        let widths = widths.map(|width| width.as_str().parse().unwrap_or(usize::MAX));
        most = widths.chain([largest]).fold(most, usize::saturating_add);
    }
    if most > MAX_VALUE_BYTES { Err(Fault::too_large()) } else { Ok(()) }
}

fn finish(
    result: Result<Value, minijinja::Error>,
    unknown: ErrorKind,
    operation: impl Fn() -> String,
) -> Result<Value> {
    result.map_err(|error| {
        if error.kind() == unknown {
            return Fault::unsupported(operation());
        }
        Fault::from(error).within(operation())
    })
}
