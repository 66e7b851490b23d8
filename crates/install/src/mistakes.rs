//! Advice on a command that this program does not have.

use clap::{
    Error,
    error::{ContextKind, ContextValue},
};

use crate::handover;

/// What to do in place of a command that other installers have. clap itself suggests the nearest
/// spelling, which for `install` would be `uninstall`.
fn advice(command: &str) -> Option<String> {
    let name = handover::own_name();
    Some(match command {
        "update" => format!("`{name} upgrade` changes the release, and `{name} apply` all else"),
        "install" | "deploy" | "create" | "up" => {
            format!("`{name} apply` installs a cluster, and `{name} plan` shows what it would do")
        }
        _ => return None,
    })
}

fn unknown_command(error: &Error) -> Option<&str> {
    match error.get(ContextKind::InvalidSubcommand)? {
        ContextValue::String(command) => Some(command),
        _ => None,
    }
}

/// Whether the error is about an unknown command, and can say what was probably meant.
pub fn has_suggestion(error: &Error) -> bool {
    error.get(ContextKind::SuggestedSubcommand).is_some()
        || unknown_command(error).and_then(advice).is_some()
}

pub fn explain(mut error: Error) -> Error {
    if error.kind() == clap::error::ErrorKind::InvalidSubcommand
        && let Some(advice) = unknown_command(&error).and_then(advice)
    {
        error.remove(ContextKind::SuggestedSubcommand);
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![advice.into()]));
    }
    error
}
