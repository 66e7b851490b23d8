//! The syntax of `ansible.cfg` and of the `ini` lookup's files: that of Python's `configparser`.

use std::collections::HashMap;

use indexmap::IndexMap;

use crate::{Error, Location, Source};

/// Its keys hold for every section that exists and lacks them.
const FALLBACK_SECTION: &str = "DEFAULT";

pub struct Entry {
    pub value: String,
    pub location: Location,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// A comment may follow a value.
    AnsibleCfg,
    /// A comment has a line to itself.
    Ini,
    /// The same, but the file begins in the section [`ConfigFile::UNNAMED`].
    Properties,
}

#[derive(Default)]
pub struct ConfigFile(HashMap<String, IndexMap<String, Entry>>);

impl ConfigFile {
    pub const UNNAMED: &str = "";

    pub fn parse(source: Source, dialect: Dialect) -> Result<Self, Error> {
        // Such files hold tokens and passwords, so no report shows their lines.
        let text = Location::whole(Source { is_secret: true, ..source });
        let mut section = (dialect == Dialect::Properties).then(|| Self::UNNAMED.to_owned());
        let mut file = Self(section.iter().map(|name| (name.clone(), IndexMap::new())).collect());
        let mut open = None::<(String, usize)>;
        for line in text.lines() {
            let (content, depth) = (without_comment(line.text(), dialect), indentation(&line));
            let fault = |message: &str, help: &str| Err(Error::new(message).help(help).at(&line));
            let entries = section.as_ref().and_then(|name| file.0.get_mut(name));
            if content.is_empty() {
                continue;
            }
            match (entries, &open) {
                (Some(entries), Some((key, outer))) if depth > *outer => {
                    if let Some(entry) = entries.get_mut(key) {
                        entry.value.extend(["\n", content]);
                    }
                }
                _ if content.starts_with('[') => {
                    let Some((name, _)) = content[1..].split_once(']') else {
                        return fault("this section's name is not closed", "end it with ]");
                    };
                    file.0.entry(name.to_owned()).or_default();
                    (section, open) = (Some(name.to_owned()), None);
                }
                (None, _) => {
                    return fault("this line is in no section", "put [defaults] above it");
                }
                (Some(entries), _) => {
                    let Some((key, value)) = content.split_once(['=', ':']) else {
                        let help = "write it as name = value, or begin it with #";
                        return fault("this line is neither a setting nor a comment", help);
                    };
                    let (key, value) = (key.trim().to_lowercase(), value.trim().to_owned());
                    entries.insert(key.clone(), Entry { value, location: line.clone() });
                    open = Some((key, depth));
                }
            }
        }
        Ok(file)
    }

    /// The keys, in lower case, and their entries. `None` if there is no such section.
    pub fn section(&self, name: &str) -> Option<IndexMap<&str, &Entry>> {
        let entries = self.0.get(FALLBACK_SECTION).into_iter().flatten().chain(self.0.get(name)?);
        Some(entries.map(|(key, entry)| (key.as_str(), entry)).collect())
    }

    pub fn get(&self, section: &str, key: &str) -> Option<&Entry> {
        self.0.get(section)?.get(key).or_else(|| self.0.get(FALLBACK_SECTION)?.get(key))
    }
}

/// In ansible.cfg, Ansible keeps a `#` that follows a value, and then fails on it. Nobody means that.
fn without_comment(line: &str, dialect: Dialect) -> &str {
    let follows_blank = |at: usize| line[..at].ends_with(char::is_whitespace);
    let begins = |&at: &usize| at == 0 || (dialect == Dialect::AnsibleCfg && follows_blank(at));
    let comment = line.match_indices(['#', ';']).map(|(at, _)| at).find(begins);
    line[..comment.unwrap_or(line.len())].trim_end()
}

fn indentation(line: &Location) -> usize {
    let before = line.source.text.get(..line.span.start).unwrap_or_default();
    before.len() - before.trim_end_matches([' ', '\t']).len()
}
