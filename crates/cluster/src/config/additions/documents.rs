//! Files of YAML or JSON documents, read as `kubectl` and `helm` read them.

use std::{path::Path, sync::Arc};

use inventory::{Location, Source, Value};
use serde_saphyr::{DuplicateKeyPolicy, Error, Spanned};

use super::ADDITIONS_CHECK;
use crate::{
    Finding,
    config::fields::Reading,
    variables::{Vars, register_decrypted},
};

pub(super) const MAX_MIB: usize = 16;
pub(super) const MAX_OBJECTS: usize = 10_000;

/// Where a text is not YAML, and why. It never quotes the text, which may hold secrets.
pub(super) struct Fault {
    pub line: usize,
    pub why: &'static str,
}

/// Each document that is not empty, with its first line.
pub(super) fn parse(
    text: &str,
    duplicate_keys: DuplicateKeyPolicy,
) -> Result<Vec<(usize, Value)>, Fault> {
    let options = serde_saphyr::options! {
        // As in `defaultMode: 0644`.
        legacy_octal_numbers: true,
        duplicate_keys: duplicate_keys,
        with_snippet: false,
        // A bundle of definitions has more nodes than the default allows.
        budget: serde_saphyr::budget! {
            max_documents: MAX_OBJECTS,
            max_nodes: 2_000_000,
            max_events: 4_000_000,
        },
    };
    let all: Vec<Spanned<Value>> =
        serde_saphyr::from_multiple_with_options(text, options).map_err(|it| fault(&it))?;
    let all = all.into_iter().filter(|it| !it.value.is_null());
    Ok(all.map(|it| (it.referenced.line() as usize, it.value)).collect())
}

fn fault(error: &Error) -> Fault {
    let why = match error {
        Error::DuplicateMappingKey { .. } => "has a key twice in one mapping",
        Error::NonFiniteFloat { .. } => "has a value that needs quotes, or it is an endless number",
        Error::Budget { .. } => "has too many documents, aliases or levels of nesting",
        _ => "is not valid YAML",
    };
    Fault { line: error.location().map_or(1, |it| it.line() as usize).max(1), why }
}

/// The documents of a file, each with its place. A fault in its text is reported there.
pub(super) fn load(vars: Vars, path: &Path) -> Reading<Vec<(Location, Value)>> {
    let Source { name, text, is_vault, .. } = vars.inventory.read_named(path, MAX_MIB)?;
    // As a failed export leaves it. Its objects would count as having left the inventory.
    if text.trim().is_empty() {
        return Err("is empty; if that is meant, put a comment in it".into());
    }
    // Without its text, so that no report quotes a line of a Secret.
    let source = Arc::new(Source { name, text: String::new(), is_secret: true, is_vault });
    let at = |line| Location { source: source.clone(), line, span: 0..0 };
    // Joining files with `cat` leaves a byte order mark at the start of any line.
    let text = text.trim_start_matches('\u{feff}').replace("\n\u{feff}", "\n");
    let documents =
        parse(&text, DuplicateKeyPolicy::Error).unwrap_or_else(|Fault { line, why }| {
            let finding = Finding::error(ADDITIONS_CHECK, format!("{} {why}", source.name));
            let help = match text.contains("{{") {
                true => "Jinja is not rendered here; for a template, use a chart",
                false => "see its indentation, quotes and brackets, at this line and just above",
            };
            vars.findings.push(finding.help(help).at(&at(line)));
            Vec::new()
        });
    if is_vault {
        documents.iter().for_each(|(_, it)| register_decrypted(it));
    }
    Ok(documents.into_iter().map(|(line, it)| (at(line), it)).collect())
}
