//! Filters on paths, as Python's `os.path` has them.

use std::{env, fs, path};

use minijinja::Value;

use super::{Call, Filter};
use crate::error::{Fault, Result};

pub(super) const FILTERS: &[(&str, Filter)] = &[
    ("basename", |call| Ok(call.text()?.rsplit('/').next().into())),
    ("dirname", |call| Ok(dirname(call.text()?).into())),
    ("expanduser", |call| Ok(expand_user(call.text()?).into())),
    ("realpath", realpath),
];

/// Linux's `PATH_MAX`.
const MAX_PATH_BYTES: usize = 4096;

fn dirname(path: &str) -> &str {
    let head = path.trim_end_matches(|c| c != '/');
    Some(head.trim_end_matches('/')).filter(|folder| !folder.is_empty()).unwrap_or(head)
}

pub(crate) fn expand_user(path: &str) -> String {
    match (path.strip_prefix('~'), env::home_dir()) {
        (Some(rest), Some(home)) if rest.is_empty() || rest.starts_with('/') => {
            format!("{}{rest}", home.display())
        }
        _ => path.to_owned(),
    }
}

/// Unlike `canonicalize`, takes a path that does not exist.
fn realpath(call: &mut Call) -> Result<Value> {
    let given = Some(call.text()?).filter(|given| given.len() <= MAX_PATH_BYTES);
    let given = given.ok_or_else(Fault::unsuitable)?;
    call.frame.spend(10 * given.len())?;
    let mut real = env::current_dir().or(Err(Fault::unsuitable()))?;
    for part in path::Path::new(given).components() {
        if part == path::Component::ParentDir {
            real.pop();
        } else {
            real.push(part);
            real = fs::canonicalize(&real).unwrap_or(real);
        }
    }
    Ok(real.to_string_lossy().into())
}
