//! The types of Ansible's settings.

use std::num::{NonZeroU16, NonZeroUsize};
use std::path::{Path, PathBuf};

use regex::Regex;

use super::Settings;
use crate::{HashBehaviour, VaultId, file};

/// A setting's text, and what is needed to find a path in it.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub(super) text: &'a str,
    /// Where relative paths start: beside the file, or in the current folder for a variable.
    pub(super) folder: &'a Path,
    pub(super) settings: &'a Settings,
}

impl Written<'_> {
    fn unquoted(&self) -> &str {
        let inside = |quote| self.text.strip_prefix(quote)?.strip_suffix(quote);
        ['"', '\''].into_iter().find_map(inside).unwrap_or(self.text)
    }
}

pub trait FromSetting: Sized {
    /// An error completes a sentence that begins with the setting's name.
    fn from_setting(written: Written) -> Result<Self, &'static str>;
}

impl FromSetting for String {
    fn from_setting(written: Written) -> Result<Self, &'static str> {
        match written.unquoted() {
            text if text.contains('\n') => Err("goes on in the next line, which is indented"),
            text if text.contains('\u{fffd}') => Err("is not UTF-8 text"),
            text => Ok(text.to_owned()),
        }
    }
}

/// Ansible takes any other word for false, which would turn a typing slip into unchecked host keys.
impl FromSetting for bool {
    fn from_setting(written: Written) -> Result<Self, &'static str> {
        match String::from_setting(written)?.to_lowercase().as_str() {
            "true" | "t" | "yes" | "y" | "on" | "1" => Ok(true),
            "false" | "f" | "no" | "n" | "off" | "0" => Ok(false),
            _ => Err("must be true or false"),
        }
    }
}

impl FromSetting for NonZeroUsize {
    fn from_setting(written: Written) -> Result<Self, &'static str> {
        String::from_setting(written)?.parse().or(Err("must be a whole number, 1 or more"))
    }
}

impl FromSetting for NonZeroU16 {
    fn from_setting(written: Written) -> Result<Self, &'static str> {
        String::from_setting(written)?.parse().or(Err("must be a whole number from 1 to 65535"))
    }
}

impl FromSetting for PathBuf {
    fn from_setting(written: Written) -> Result<Self, &'static str> {
        let Written { folder, settings, .. } = written;
        let text = String::from_setting(written)?;
        let text = text.replace("{{CWD}}", &settings.current_folder.to_string_lossy());
        let text = shellexpand::env_with_context_no_errors(&text, |name| settings.variable(name));
        Ok(folder.join(file::expand_home(Path::new(&*text))))
    }
}

impl FromSetting for Regex {
    fn from_setting(written: Written) -> Result<Self, &'static str> {
        Self::new(&String::from_setting(written)?).or(Err("must list regular expressions"))
    }
}

impl FromSetting for HashBehaviour {
    fn from_setting(written: Written) -> Result<Self, &'static str> {
        match String::from_setting(written)?.as_str() {
            "replace" => Ok(Self::Replace),
            "merge" => Ok(Self::Merge),
            _ => Err("must be replace or merge"),
        }
    }
}

impl FromSetting for VaultId {
    fn from_setting(written: Written) -> Result<Self, &'static str> {
        // Unlike every other path in the file, Ansible looks for these from the current folder.
        let path = |text| PathBuf::from_setting(Written { text, folder: Path::new(""), ..written });
        let text = String::from_setting(written)?;
        let (label, source) = Self::split(&text);
        Ok(Self::new(label, path(source)?))
    }
}

/// Items between commas.
impl<T: FromSetting> FromSetting for Vec<T> {
    fn from_setting(written: Written) -> Result<Self, &'static str> {
        // Quotes may be around the whole list, or around each item.
        let whole = Some(written.unquoted()).filter(|it| !it.contains(['"', '\'']));
        let items = whole.unwrap_or(written.text).split(',').map(str::trim);
        let items = items.filter(|text| !text.is_empty());
        items.map(|text| T::from_setting(Written { text, ..written })).collect()
    }
}

/// Words as a shell splits them.
pub struct Arguments(pub Vec<String>);

impl FromSetting for Arguments {
    fn from_setting(written: Written) -> Result<Self, &'static str> {
        let words = shlex::split(written.unquoted()).or_else(|| shlex::split(written.text));
        words.map(Self).ok_or("has a quote that is not closed")
    }
}
