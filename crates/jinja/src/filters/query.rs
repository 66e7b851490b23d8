//! `json_query`, which is JMESPath.

use std::sync::LazyLock;

use jmespath::ast::{Ast, Comparator};
use minijinja::Value;
use regex::{Captures, Regex};

use super::{Call, Filter};
use crate::error::{Fault, Result};
use crate::value::{self, Holes};

pub(super) const FILTERS: &[(&str, Filter)] = &[("json_query", json_query)];

/// The library recurses at most once for each byte of a query.
const MAX_QUERY_BYTES: usize = 1024;
const STACK_BYTES: usize = 64 << 20;
const STEPS_TO_START: usize = 100;

fn json_query(call: &mut Call) -> Result<Value> {
    let query = call.required(0, "expr")?;
    let query = query.as_str().ok_or_else(Fault::unsuitable)?;
    if query.len() > MAX_QUERY_BYTES {
        return Err(Fault::new(format!("its query is longer than {MAX_QUERY_BYTES} bytes")));
    }
    let (frame, subject) = (call.frame, call.subject);
    let steps = value::size(subject, Holes::Refused)?.steps();
    stacker::grow(STACK_BYTES, || {
        let expression = jmespath::compile(&quote_bare_literals(query)).map_err(|error| {
            Fault::new(format!("its query is malformed at character {}", error.column + 1))
        })?;
        // The library counts nothing, so the most that it could do is paid for first.
        frame.spend(most(expression.as_ast(), steps)?.saturating_add(STEPS_TO_START))?;
        let found = expression.search(value::to_json(subject)?).or(Err(Fault::unsuitable()))?;
        let json = serde_json::to_value(&*found).or(Err(Fault::unsuitable()))?;
        // The library's `sum` of whole numbers is a float.
        let whole =
            json.as_f64().filter(|it| json.is_f64() && it.fract() == 0.0 && it.abs() < 1e15);
        Ok(whole.map_or_else(|| value::from_json(&json), |it| (it as i64).into()))
    })
}

/// Python's JMESPath takes `` `word` `` for a string, and Ansible's manual taught that form.
fn quote_bare_literals(query: &str) -> String {
    static QUOTED: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r#"'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`((?:[^`\\]|\\.)*)`"#).ok()
    });
    let quote = |found: &Captures| match found.get(1).map(|inside| inside.as_str()) {
        Some(bare)
            if serde_json::from_str::<serde_json::Value>(&bare.replace("\\`", "`")).is_err() =>
        {
            format!("`\"{}\"`", bare.trim_start())
        }
        _ => found[0].to_owned(),
    };
    QUOTED.as_ref().map_or(query.into(), |quoted| quoted.replace_all(query, quote).into_owned())
}

/// A bound, in steps, on the size of what `query` makes of an input of `size`.
fn most(query: &Ast, size: usize) -> Result<usize> {
    let sum = |parts: &mut dyn Iterator<Item = &Ast>| {
        let mut sizes = parts.map(|part| most(part, size));
        sizes.try_fold(0_usize, |sum, size| Ok(sum.saturating_add(size?)))
    };
    match query {
        // Python's JMESPath orders texts, and the library would find nothing.
        Ast::Comparison { comparator, lhs, rhs, .. }
            if !matches!(comparator, Comparator::Equal | Comparator::NotEqual)
                && [lhs, rhs].iter().any(
                    |it| matches!(&***it, Ast::Literal { value, .. } if value.is_string()),
                ) =>
        {
            Err(Fault::unsupported("a query with < or > on text"))
        }
        // The library's index overflows on a huge step.
        Ast::Slice { step, .. } if step.unsigned_abs() > u32::from(u16::MAX) => {
            Err(Fault::unsuitable())
        }
        Ast::Field { .. } | Ast::Identity { .. } | Ast::Index { .. } | Ast::Slice { .. } => {
            Ok(size)
        }
        // A projection repeats it for each item.
        Ast::Literal { value, .. } => Ok(size.saturating_mul(1 + value.to_string().len() / 64)),
        Ast::Expref { ast: node, .. }
        | Ast::Flatten { node, .. }
        | Ast::Not { node, .. }
        | Ast::ObjectValues { node, .. } => most(node, size),
        Ast::Projection { lhs, rhs, .. } | Ast::Subexpr { lhs, rhs, .. } => {
            most(rhs, most(lhs, size)?)
        }
        Ast::And { lhs, rhs, .. }
        | Ast::Comparison { lhs, rhs, .. }
        | Ast::Condition { predicate: lhs, then: rhs, .. }
        | Ast::Or { lhs, rhs, .. } => Ok(most(lhs, size)?.max(most(rhs, size)?)),
        Ast::MultiList { elements, .. } => sum(&mut elements.iter()),
        Ast::MultiHash { elements, .. } => sum(&mut elements.iter().map(|pair| &pair.value)),
        Ast::Function { name, args, .. } => match (name.as_str(), &args[..]) {
            ("map", [each, list]) => most(each, most(list, size)?),
            ("join", [glue @ Ast::Literal { .. }, list]) => most(glue, most(list, size)?),
            ("join", [glue, list]) => Ok(most(glue, size)?.saturating_mul(most(list, size)?)),
            // `to_string` doubles each quote and backslash.
            _ => Ok(sum(&mut args.iter())?.saturating_mul(2)),
        },
    }
}
