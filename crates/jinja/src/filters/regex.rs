//! Python's regular expressions.

use std::cell::Cell;
use std::sync::Arc;

use fancy_regex::{Captures, Expander, Regex, RegexBuilder};
use minijinja::Value;
use minijinja::value::Tuple;

use super::{Call, Filter};
use crate::error::{Fault, Result};
use crate::frame::Frame;
use crate::{MAX_VALUE_BYTES, python};

pub(super) const FILTERS: &[(&str, Filter)] = &[
    ("regex_escape", |call| Ok(::regex::escape(call.text()?).into())),
    ("regex_findall", findall),
    ("regex_replace", replace),
    ("regex_search", search),
];

const STEPS_TO_COMPILE: usize = 500;
const MAX_PATTERN_BYTES: usize = 64 << 10;

/// The position of an argument that goes by name only.
const NAMED: usize = usize::MAX;

/// The library does not say how much a match backtracked. So each of these limits is tried in turn,
/// and a match counts as work by the limit that it was given.
const BACKTRACKING: [usize; 4] = [50, 1000, 30_000, 1_000_000];
const BACKTRACKS_PER_STEP: usize = 10;

/// A compiled pattern with one of those limits.
struct Matcher<'a> {
    regex: Arc<Regex>,
    frame: &'a Frame,
    limit: usize,
    gave_up: Cell<bool>,
}

impl Matcher<'_> {
    /// Counts one search, and passes on what it found.
    fn count<T>(&self, found: fancy_regex::Result<T>) -> Result<T> {
        self.frame.spend(self.limit / BACKTRACKS_PER_STEP)?;
        self.gave_up.set(found.is_err());
        found.map_err(|_| Fault::new("a regular expression backtracks too much"))
    }
}

fn matching(call: &Call, pattern: &str, work: impl Fn(&Matcher) -> Result<Value>) -> Result<Value> {
    let mut result = Err(Fault::unsuitable());
    for limit in BACKTRACKING {
        let regex = compile(call, pattern, limit)?;
        let matcher = Matcher { regex, frame: call.frame, limit, gave_up: Cell::new(false) };
        result = work(&matcher);
        if !matcher.gave_up.get() {
            break;
        }
    }
    result
}

/// `flags` are the positions of `ignorecase` and `multiline`, which differ between filters.
fn pattern(call: &Call, anchor: &str, name: &str, flags: [usize; 2]) -> Result<String> {
    let mut pattern = String::new();
    pattern.push_str(if call.flag(flags[0], "ignorecase") { "(?i)" } else { "" });
    pattern.push_str(if call.flag(flags[1], "multiline") { "(?m)" } else { "" });
    let written = translate(&python::text(&call.required(0, name)?)?);
    pattern.push_str(&if anchor.is_empty() { written } else { format!("{anchor}(?:{written})") });
    Ok(pattern)
}

fn compile(call: &Call, pattern: &str, limit: usize) -> Result<Arc<Regex>> {
    call.frame.shared.regexes.get(&format!("{limit} {pattern}"), || {
        call.frame.spend(STEPS_TO_COMPILE + 10 * pattern.len())?;
        let build = || RegexBuilder::new(pattern).backtrack_limit(limit).build().ok();
        let regex = (pattern.len() <= MAX_PATTERN_BYTES).then(|| stacker::grow(16 << 20, build));
        regex.flatten().ok_or_else(|| Fault::new("a regular expression is malformed or too large"))
    })
}

/// The escapes that mean something else to Python.
fn translate(pattern: &str) -> String {
    let pieces = pattern.split(r"\\");
    let pieces = pieces.map(|it| it.replace(r"\Z", r"\z").replace(r"\<", "<").replace(r"\>", ">"));
    Vec::from_iter(pieces).join(r"\\")
}

pub(super) fn is_found(call: &Call, anchor: &str) -> Result<Value> {
    matching(call, &pattern(call, anchor, "pattern", [1, 2])?, |matcher| {
        matcher.count(matcher.regex.is_match(call.text()?)).map(Value::from)
    })
}

fn replace(call: &mut Call) -> Result<Value> {
    matching(call, &pattern(call, "", "pattern", [2, 3])?, |matcher| replace_with(call, matcher))
}

fn replace_with(call: &Call, matcher: &Matcher) -> Result<Value> {
    let regex = &matcher.regex;
    let replacement = call.text_or(1, "replacement", "")?;
    let pieces = replacement.split(r"\\");
    let pieces = pieces.map(|it| it.replace(r"\n", "\n").replace(r"\r", "\r").replace(r"\t", "\t"));
    let replacement = Vec::from_iter(pieces).join(r"\\");
    let expander = Expander::python();
    if let Err(fancy_regex::Error::CompileError(_)) = expander.check(&replacement, regex) {
        return Err(Fault::new("regex_replace refers to a group that its pattern lacks"));
    }
    let references = replacement.matches('\\').count();
    let (text, mut out, mut copied) = (call.text()?, String::new(), 0);
    for captures in regex.captures_iter(text) {
        let captures = matcher.count(captures)?;
        let Some(whole) = captures.get(0) else { continue };
        call.frame.spend(1 + replacement.len() / 64)?;
        let longest = captures.iter().flatten().map(|it| it.as_str().len()).max().unwrap_or(0);
        if out.len() + references * longest > MAX_VALUE_BYTES {
            return Err(Fault::too_large());
        }
        out.push_str(text.get(copied..whole.start()).unwrap_or_default());
        expander.append_expansion(&mut out, &replacement, &captures);
        copied = whole.end();
    }
    // The last search, which found nothing.
    matcher.count(Ok(()))?;
    Ok((out + &text[copied..]).into())
}

/// The match, or the groups that the further arguments name as `\1` or `\g<name>`.
fn search(call: &mut Call) -> Result<Value> {
    matching(call, &pattern(call, "", "regex", [NAMED; 2])?, |matcher| search_with(call, matcher))
}

fn search_with(call: &Call, matcher: &Matcher) -> Result<Value> {
    let Some(captures) = matcher.count(matcher.regex.captures(call.text()?))? else {
        return Ok(().into());
    };
    let group = |reference: &Value| {
        let reference = reference.as_str()?.strip_prefix('\\')?;
        let found = match reference.strip_prefix("g<") {
            Some(name) => captures.name(name.strip_suffix('>')?),
            None => captures.get(reference.parse().ok().filter(|&it| it < captures.len())?),
        };
        call.frame.spend(found.map_or(0, |it| it.as_str().len()) / 64).ok()?;
        Some(Value::from(found.map(|it| it.as_str())))
    };
    match call.positional {
        [] | [_] => Ok(group_text(&captures, 0)),
        [_, groups @ ..] => {
            groups.iter().map(group).collect::<Option<_>>().ok_or_else(Fault::unsuitable)
        }
    }
}

fn findall(call: &mut Call) -> Result<Value> {
    matching(call, &pattern(call, "", "regex", [2, 1])?, |matcher| findall_with(call, matcher))
}

fn findall_with(call: &Call, matcher: &Matcher) -> Result<Value> {
    // The last search, which finds nothing.
    matcher.count(Ok(()))?;
    let found = matcher.regex.captures_iter(call.text()?).map(|captures| {
        let captures = matcher.count(captures)?;
        call.frame.spend(captures.iter().flatten().map(|it| 1 + it.as_str().len() / 64).sum())?;
        Ok(match captures.len() {
            count @ (1 | 2) => group_text(&captures, count - 1),
            count => {
                let groups = (1..count).map(|index| group_text(&captures, index));
                Tuple::from(Vec::from_iter(groups)).into()
            }
        })
    });
    found.collect()
}

fn group_text(captures: &Captures<str>, index: usize) -> Value {
    captures.get(index).map_or("", |group| group.as_str()).into()
}
