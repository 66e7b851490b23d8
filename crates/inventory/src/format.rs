//! Tells an inventory's format by its content alone: INI files are often named `.yml`.

use crate::{Location, ini, program};

pub(crate) enum Format {
    Ini,
    /// JSON too.
    Yaml,
    Script,
    /// Pasted from a page, with the line that fences it there.
    Fenced(Location),
}

impl Format {
    pub fn of(file: &Location) -> Self {
        if program::is_script(file.text().as_bytes()) {
            return Self::Script;
        }
        let first = file.lines().find(|line| !ini::is_comment(line.text()));
        let line = first.as_ref().map_or("", Location::text);
        if let Some(fence) = first.clone().filter(|_| line.starts_with("```")) {
            return Self::Fenced(fence);
        }
        let mut words = line.split_whitespace();
        match (words.next(), words.next()) {
            (Some("---" | "%YAML" | "-"), _) | (_, Some(":")) => Self::Yaml,
            (Some(word), _) if word.starts_with('{') => Self::Yaml,
            (Some(word), _) if word.starts_with(['"', '\'']) && line.ends_with(':') => Self::Yaml,
            // An IPv6 address may end in two colons.
            (Some(word), _) if word.ends_with(':') && !word.ends_with("::") => Self::Yaml,
            _ => Self::Ini,
        }
    }
}
