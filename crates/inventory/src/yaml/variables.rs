//! A mapping as variables.

use super::node::{Entry, Node};
use crate::builder::Builder;
use crate::hierarchy::GroupId;
use crate::scope::Binding;
use crate::{Error, Var};

/// Records the variables of a mapping, and reports those that are at fault.
pub(crate) fn bind(builder: &mut Builder, mapping: &Node) -> Vec<Binding> {
    bind_each(builder, mapping, bind_one)
}

pub(crate) fn set_group_vars(builder: &mut Builder, group: GroupId, mapping: &Node) {
    for binding in bind(builder, mapping) {
        let result = builder.set_group_var(group, binding);
        builder.report(result);
    }
}

pub(super) fn bind_each(
    builder: &mut Builder,
    mapping: &Node,
    mut bind: impl FnMut(&mut Builder, &Entry) -> Result<Binding, Error>,
) -> Vec<Binding> {
    let mut bindings = Vec::new();
    let read = mapping.entries("variables").map(|entries| {
        for entry in entries {
            if builder.has_given_up() {
                break;
            }
            let bound = bind(builder, entry).map(|binding| bindings.push(binding));
            builder.report(bound);
        }
    });
    builder.report(read);
    bindings
}

pub(super) fn bind_one(
    builder: &mut Builder,
    Entry { key, value }: &Entry,
) -> Result<Binding, Error> {
    let location = key.location.through(&value.location);
    builder.budget.has_room_for(value.expanded_bytes).map_err(|error| error.at(&location))?;
    let mut var = Var::new(key.name()?, value.to_value(), value.text(), location);
    var.is_literal = match value.scalar() {
        Some(scalar) => scalar.is_literal,
        // One flag covers a whole list or mapping, so it is set when that spoils no template.
        None => match (has_braces(value, true), has_braces(value, false)) {
            (true, true) => {
                let warning = Error::new(
                    "this value mixes Jinja with !unsafe or !vault text that looks like Jinja, \
                     and both are rendered",
                );
                let help = "move that text to a variable of its own, and refer to it here";
                builder.warn(warning.help(help).at(&key.location));
                false
            }
            (in_literal, _) => in_literal,
        },
    };
    Ok(builder.bind(var))
}

/// Whether something like Jinja is in a scalar of `node` that is literal, or in one that is not.
fn has_braces(node: &Node, is_literal: bool) -> bool {
    match node.scalar() {
        Some(scalar) => {
            scalar.is_literal == is_literal
                && ["{{", "{%", "{#"].iter().any(|braces| scalar.text.contains(braces))
        }
        None => node.children().any(|child| has_braces(child, is_literal)),
    }
}
