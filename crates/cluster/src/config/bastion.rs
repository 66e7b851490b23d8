//! Reading the files on the bastion that the inventory names.

use std::path::{Path, PathBuf};

use super::fields::Reading;
use crate::variables::*;

const MAX_MIB: usize = 4;

/// A relative path is tried in the working folder, and then beside the inventory.
pub(super) fn locate(vars: Vars, name: &str) -> PathBuf {
    let path = inventory::expand_home(Path::new(name));
    let beside = Path::new(&vars.host.location.source.name).with_file_name(&path);
    if !path.exists() && beside.exists() { beside } else { path }
}

/// `read` gets the text with Unix line ends. The error completes a variable's name.
pub(super) fn load<T>(
    vars: Vars,
    name: &str,
    read: impl FnOnce(String) -> Reading<T>,
) -> Reading<T> {
    let path = locate(vars, name);
    let result = text_of(&path).inspect(|it| vars.inventory.note_file(&path, it)).and_then(read);
    // The value may be a file's content pasted in place of its path, so do not print that.
    let name = if name.contains([':', '$', '\n']) || name.len() > 300 { "a file" } else { name };
    result.map_err(|why| format!("names {name}, which {why}"))
}

/// Loads the file that `variable` names, and reports a fault at its line.
pub(super) fn from_bastion<T>(
    vars: Vars,
    variable: &Variable<String>,
    read: impl FnOnce(String) -> Reading<T>,
) -> Option<T> {
    let name = vars.get(variable).filter(|name| !name.is_empty())?;
    let read = |text: String| {
        vars.count_copy(
            text.len(),
            variable.about.name(),
            vars.location(variable).unwrap_or(&vars.host.location),
        );
        read(text)
    };
    load(vars, &name, read).map_err(|why| vars.reject(variable, why)).ok()
}

fn text_of(path: &Path) -> Reading<String> {
    let text = inventory::read_named(path, MAX_MIB)?;
    if text.contains('\0') { Err("is not UTF-8 text".into()) } else { Ok(unix_lines(&text)) }
}

/// Converts to Unix line ends, with a final newline. Strips byte order marks, even inner ones.
pub(super) fn unix_lines(text: &str) -> String {
    let text = text.replace('\u{feff}', "").replace("\r\n", "\n").replace('\r', "\n");
    format!("{}\n", text.trim_end())
}
