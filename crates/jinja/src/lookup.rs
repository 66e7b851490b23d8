//! `lookup` and `query`, for the plugins that only read.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use minijinja::Value;
use minijinja::value::{Kwargs, from_args};
use strum::EnumString;

use crate::error::{Fault, Result};
use crate::filters::expand_user;
use crate::frame::Frame;
use crate::magic::Magic;
use crate::memo::Whose;
use crate::value::{self, Holes, Missing, defined};
use crate::{MAX_VALUE_BYTES, python};

/// What opening a file counts as.
const STEPS_PER_FILE: usize = 100;

#[derive(PartialEq)]
pub(crate) enum Want {
    /// Texts are joined with commas.
    Joined,
    List,
}

#[derive(EnumString)]
#[strum(ascii_case_insensitive)]
enum Plugin {
    Env,
    File,
    Vars,
}

pub(crate) fn run(frame: &Arc<Frame>, want: Want, arguments: &[Value]) -> Result<Value> {
    let (arguments, options): (&[Value], Kwargs) = from_args(arguments)?;
    let (name, terms) = arguments.split_first().ok_or_else(Fault::unsuitable)?;
    let name = python::text(name)?;
    let plugin: Plugin = name.parse().map_err(|_| {
        Fault::new(format!("the lookup {} is not supported", frame.show(&name)))
            .help("only env, file and vars are: work the value out first and pass it with -e")
    })?;
    let is_list = want == Want::List || flag(&options, "wantlist", false)?;
    let is_lenient = matches!(options.get("errors")?, Some("ignore" | "warn"));

    let mut found = Vec::new();
    for term in terms {
        let term = python::text(term)?;
        let value = match plugin {
            Plugin::Env => env(&term),
            Plugin::Vars => variable(frame, &term, &options)?,
            Plugin::File => match file(frame, &term, &options) {
                Err(_) if is_lenient && is_list => return Ok(Vec::<Value>::new().into()),
                Err(_) if is_lenient => return Ok(().into()),
                result => result?,
            },
        };
        frame.measure(&value, Holes::Refused)?;
        found.push(value);
    }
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

fn file(frame: &Arc<Frame>, term: &str, options: &Kwargs) -> Result<Value> {
    frame.spend(STEPS_PER_FILE)?;
    let path = PathBuf::from(expand_user(term));
    let folder = frame.variable(&Whose::Own, Magic::InventoryDir.as_ref())?;
    let beside = folder.as_str().map(|folder| Path::new(folder).join(&path));
    let path = beside.as_ref().filter(|it| it.exists()).unwrap_or(&path);
    let text = inventory::read_named(path, MAX_VALUE_BYTES >> 20).map_err(|cause| {
        let last = term.rsplit('/').next().unwrap_or(term);
        let shown = if frame.spells(term) { term } else { frame.show(last) };
        Fault::new(format!("the file {shown} {cause}"))
            .help("a relative path starts at the inventory's folder, or else the working folder")
    })?;
    let text = if flag(options, "lstrip", false)? { text.trim_start() } else { &text };
    Ok(if flag(options, "rstrip", true)? { text.trim_end() } else { text }.into())
}
