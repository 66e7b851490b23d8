//! The `ini` lookup: values from an INI file or a Java properties file.

use std::sync::Arc;

use inventory::{ConfigFile, Dialect};
use minijinja::Value;
use minijinja::value::Kwargs;
use regex::Regex;

use super::files;
use super::term::Term;
use crate::error::{Fault, Result};
use crate::frame::Frame;

const STEPS_PER_PATTERN: usize = 500;

pub(super) fn values(frame: &Arc<Frame>, term: &str, named: &Kwargs) -> Result<Vec<Value>> {
    let term = Term::parse(term, named, &["default", "file", "re", "section", "type"])?;
    let name = term.get("file").unwrap_or("ansible.ini");
    let (dialect, section) = match term.get("type") {
        Some("properties") => (Dialect::Properties, ConfigFile::UNNAMED),
        _ => (Dialect::Ini, term.get("section").unwrap_or("global")),
    };
    let fault = |cause: &str| files::fault(frame, name, cause);
    let source = files::read(frame, name, files::FILES)?;
    frame.spend(source.text.len() / 4)?;
    let file = ConfigFile::parse(source, dialect).map_err(|error| {
        let line = error.location.map_or(1, |it| it.line);
        fault(&format!("is malformed at line {line}: {}", error.message))
    })?;
    let entries = file.section(section);
    let entries =
        entries.ok_or_else(|| fault(&format!("has no section {}", frame.show(section))))?;

    let found = if term.get("re").is_some_and(|it| !it.eq_ignore_ascii_case("false")) {
        frame.spend(STEPS_PER_PATTERN)?;
        let pattern = Regex::new(&format!("^(?:{})", term.subject)).or(Err(Fault::unsuitable()))?;
        entries.iter().filter(|(key, _)| pattern.is_match(key)).map(|(_, entry)| *entry).collect()
    } else if let Some(entry) = entries.get(term.subject.to_lowercase().as_str()) {
        vec![*entry]
    } else {
        return Ok(Vec::from_iter(term.get("default").map(Value::from)));
    };
    let values = found.into_iter().map(|entry| {
        let parts = Vec::from_iter(entry.value.split("%%"));
        if parts.iter().any(|part| part.contains("%(")) {
            let cause = format!("uses %(name)s at line {}", entry.location.line);
            return Err(fault(&cause).help("write the value out"));
        }
        Ok(parts.join("%").into())
    });
    values.collect()
}
