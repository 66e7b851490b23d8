//! `lookup` and `query`: what a template asks of the bastion.

mod files;
mod ini;
mod password;
mod template;
mod term;

use std::sync::Arc;

use minijinja::Value;
use minijinja::value::{Kwargs, from_args};
use strum::EnumString;

use crate::error::{Fault, Result};
use crate::frame::Frame;
use crate::memo::Whose;
use crate::value::{self, Holes, Missing, defined};
use crate::{calls, python};

/// What starting a program counts as.
const STEPS_PER_PROGRAM: usize = 2000;

/// The most of a program's last words that an error shows.
const COMPLAINT_CHARS: usize = 300;

#[derive(PartialEq)]
pub(crate) enum Want {
    /// Texts are joined with commas.
    Joined,
    List,
}

#[derive(Clone, Copy, PartialEq, EnumString)]
#[strum(ascii_case_insensitive, serialize_all = "snake_case")]
enum Plugin {
    Env,
    File,
    FirstFound,
    Ini,
    Password,
    Pipe,
    Template,
    Vars,
}

impl Plugin {
    fn find(self, frame: &Arc<Frame>, terms: &[Value], options: &Kwargs) -> Result<Vec<Value>> {
        if self == Self::FirstFound {
            return files::first_found(frame, terms, options);
        }
        let mut found = Vec::new();
        for term in terms {
            let term = &python::text(term)?;
            let values = match self {
                Self::Env => vec![env(term)],
                Self::File | Self::FirstFound => vec![files::file(frame, term, options)?],
                Self::Ini => ini::values(frame, term, options)?,
                Self::Password => vec![password::password(frame, term, options)?],
                Self::Pipe => vec![pipe(frame, term)?],
                Self::Template => vec![template::render(frame, term, options)?],
                Self::Vars => vec![variable(frame, term, options)?],
            };
            values.iter().try_for_each(|it| frame.measure(it, Holes::Refused).map(drop))?;
            if matches!(self, Self::Env | Self::Pipe) {
                frame.shared.inventory.lookups.note(term, format!("{values:?}"));
            }
            found.extend(values);
        }
        Ok(found)
    }
}

pub(crate) fn run(frame: &Arc<Frame>, want: Want, arguments: &[Value]) -> Result<Value> {
    let (arguments, options): (&[Value], Kwargs) = from_args(arguments)?;
    let (name, terms) = arguments.split_first().ok_or_else(Fault::unsuitable)?;
    let name = python::text(name)?;
    let plugin: Plugin = calls::short_name(&name).parse().map_err(|_| {
        Fault::new(format!("the lookup {} is not supported", frame.show(&name)))
            .help("work the value out first and pass it with -e, or use the lookup pipe")
    })?;
    let is_list = want == Want::List || flag(&options, "wantlist", false)?;
    let is_lenient = matches!(options.get("errors")?, Some("ignore" | "warn"));

    let found = match plugin.find(frame, terms, &options) {
        // As in Ansible, this does not cover an undefined variable. Nor does it cover a limit.
        Err(fault) if !is_lenient || plugin == Plugin::Vars || fault.was_costly => {
            return Err(fault);
        }
        Err(_) if is_list => Vec::new(),
        Err(_) => return Ok(().into()),
        Ok(found) => found,
    };
    let list = Value::from(&found[..]);
    value::size(&list, Holes::Refused)?;
    Ok(match (found.iter().map(Value::as_str).collect::<Option<Vec<_>>>(), &found[..]) {
        _ if is_list || found.is_empty() => list,
        (Some(texts), _) => texts.join(",").into(),
        (None, [only]) => only.clone(),
        (None, _) => list,
    })
}

fn flag(options: &Kwargs, name: &str, default: bool) -> Result<bool> {
    Ok(options.get::<Option<Value>>(name)?.map_or(default, |value| value.is_true()))
}

/// Empty if it is unset.
fn env(term: &str) -> Value {
    let value = term.split_whitespace().next().and_then(std::env::var_os);
    value.unwrap_or_default().to_string_lossy().into()
}

fn variable(frame: &Arc<Frame>, name: &str, options: &Kwargs) -> Result<Value> {
    let value = frame.variable(&Whose::Own, name)?;
    if Missing::is(&value) && options.has("default") {
        return Ok(options.get("default")?);
    }
    defined(&value).cloned()
}

fn pipe(frame: &Frame, command: &str) -> Result<Value> {
    let mut spent = Ok(());
    let output = frame.shared.inventory.lookups.once(&["pipe", command], || {
        spent = frame.spend(STEPS_PER_PROGRAM);
        inventory::output_of("/bin/sh", &["-c".into(), command.into()], "")
    });
    spent?;
    let complaints = match output {
        Ok(output) => return Ok(output.trim_end().into()),
        Err(complaints) => complaints,
    };
    // A shell quotes the command, which is a value unless the template spells it out.
    if !frame.spells(command) {
        return Err(Fault::new("the command of its lookup pipe failed"));
    }
    let last = complaints.trim_end().lines().next_back().unwrap_or_default().chars();
    let last = String::from_iter(last.filter(|c| !c.is_control()).take(COMPLAINT_CHARS));
    Err(Fault::new(format!("the command of its lookup pipe failed: {last}")))
}
