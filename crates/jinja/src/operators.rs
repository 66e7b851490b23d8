//! What a rewritten template calls in place of minijinja's operators, or on their operands.

use minijinja::value::{Rest, ValueKind, ValueOrKwargs};
use minijinja::{Environment, State, Value};
use strum::{EnumIter, IntoEnumIterator, IntoStaticStr};

use crate::error::{Fault, Result};
use crate::frame::Frame;
use crate::magic::{Members, Vars};
use crate::namespace::Namespace;
use crate::value::{self, Holes, Missing, defined, plain};
use crate::{MAX_VALUE_BYTES, calls, python};

/// Each is a filter, under a name that no template can spell.
#[derive(Clone, Copy, EnumIter, IntoStaticStr)]
#[strum(prefix = "$")]
pub(crate) enum Operator {
    Assign,
    Bounded,
    Compared,
    Defined,
    Filter,
    Function,
    In,
    Item,
    Method,
    Percent,
    Plain,
    Print,
    Sliced,
    Spend,
    Test,
    Text,
}

pub(crate) fn register(environment: &mut Environment) {
    for operator in Operator::iter() {
        let filter = move |state: &mut State, operands: Rest<ValueOrKwargs>| {
            operator.apply(state, &operands.into_values()).map_err(minijinja::Error::from)
        };
        environment.add_filter(<&str>::from(operator), filter);
    }
}

impl Operator {
    fn apply(self, state: &mut State, operands: &[Value]) -> Result<Value> {
        let frame = &Frame::of(state)?;
        frame.spend(1)?;
        match (self, operands) {
            (Self::Assign, [value, target, name]) => Namespace::assign(frame, target, name, value),
            (Self::Bounded, [value]) => bounded(frame, value.clone()),
            (Self::Compared, [value]) => frame.measure(value, Holes::Refused).and(plain(value)),
            (Self::Defined, [value]) => defined(value).cloned(),
            (Self::Plain, [value]) => plain(value),
            (Self::Print, [value]) if value.is_none() => Ok("".into()),
            (Self::Print | Self::Text, [value]) => bounded(frame, python::text(value)?.into()),
            (Self::Spend, [steps]) => frame.spend(steps.as_usize().unwrap_or(1)).map(Value::from),
            // Unpacking leaves the first item on top of the stack.
            (Self::Sliced, _) => operands.iter().rev().map(slice_operand).collect(),
            (Self::In, [item, container]) => contains(state, frame, container, item),
            (Self::Item, [container, key]) => item(frame, container, key),
            (Self::Percent, [left, right]) => percent(state, frame, left, right),
            (_, [arguments @ .., name]) => {
                let call = match self {
                    Self::Filter => calls::filter,
                    Self::Function => calls::function,
                    Self::Method => calls::method,
                    _ => calls::test,
                };
                call(state, frame, name.as_str().unwrap_or_default(), arguments)
            }
            (_, []) => Err(Fault::unsuitable()),
        }
    }
}

/// Holds a new value to the limits. A lazy sequence becomes a list, to be worked out only once.
pub(crate) fn bounded(frame: &Frame, mut value: Value) -> Result<Value> {
    if value.kind() == ValueKind::Iterable {
        let items = value.try_iter()?.checked().take(MAX_VALUE_BYTES / 16);
        value = items.collect::<Result<_, _>>()?;
    }
    frame.measure(&value, Holes::Allowed).map(|_| value)
}

/// minijinja overflows on the most negative step.
fn slice_operand(value: &Value) -> Result<Value> {
    match value.as_i64() {
        Some(i64::MIN) => Ok((-i64::MAX).into()),
        _ => plain(value),
    }
}

/// `container[key]` and `container.key`. What is undefined stays so, however deep the chain.
pub(crate) fn item(frame: &Frame, container: &Value, key: &Value) -> Result<Value> {
    if let Some(missing) = [container, key].into_iter().find(|value| Missing::is(value)) {
        return Ok(missing.clone());
    }
    if let (Some(vars), Some(name)) = (container.downcast_object_ref::<Vars>(), key.as_str()) {
        return vars.get(name);
    }
    frame.spend(container.as_str().map_or(0, str::len) / 64)?;
    frame.measure(key, Holes::Refused)?;
    let found = container.get_item(&plain(key)?)?;
    if !found.is_undefined() {
        return Ok(found);
    }
    let what = if key.is_integer() { "item" } else { "key" };
    Ok(frame.missing(format!("the {what} {} is undefined", frame.show(&python::text(key)?))))
}

fn contains(state: &State, frame: &Frame, container: &Value, item: &Value) -> Result<Value> {
    frame.measure(item, Holes::Refused)?;
    if let Some(Members(hosts)) = container.downcast_object_ref() {
        return Ok(hosts.contains(item).into());
    }
    if defined(container)?.kind() != ValueKind::Map {
        frame.measure(container, Holes::Refused)?;
    }
    let (container, item) = match container.kind() {
        ValueKind::String => (container.clone(), item.clone()),
        ValueKind::Map => (container.clone(), plain(item)?),
        ValueKind::Seq => {
            (value::items(container)?.iter().map(plain).collect::<Result<_>>()?, plain(item)?)
        }
        _ => return Err(Fault::unsuitable()),
    };
    Ok(minijinja::tests::is_in(state, &item, &container)?.into())
}

/// Formats text, or takes a remainder with the sign of the divisor.
fn percent(
    state: &mut State,
    frame: &std::sync::Arc<Frame>,
    left: &Value,
    right: &Value,
) -> Result<Value> {
    if left.as_str().is_some() {
        let mut arguments = vec![left.clone()];
        arguments.extend(if right.is_tuple() { value::items(right)? } else { vec![right.clone()] });
        return calls::filter(state, frame, "format", &arguments);
    }
    let (left, right) = (plain(left)?, plain(right)?);
    if left.is_integer() && right.is_integer() {
        let (a, b) = (i128::try_from(left)?, i128::try_from(right)?);
        let rest = a.checked_rem_euclid(b).ok_or_else(Fault::unsuitable)?;
        return Ok((if b < 0 && rest != 0 { rest + b } else { rest }).into());
    }
    let (a, b) = (f64::try_from(left)?, f64::try_from(right)?);
    (b != 0.0).then(|| (a - b * (a / b).floor()).into()).ok_or_else(Fault::unsuitable)
}
