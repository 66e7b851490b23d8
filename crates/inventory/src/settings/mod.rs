//! Ansible's own settings: `ansible.cfg`, with the `ANSIBLE_*` variables over it.

mod known;
mod values;

use std::collections::HashMap;
use std::fs::File;
use std::marker::PhantomData;
use std::os::unix::fs::PermissionsExt as _;
use std::path::{Path, PathBuf};
use std::{env, fmt};

pub use self::known::*;
use self::values::Written;
pub use self::values::{Arguments, FromSetting};
use crate::{ConfigFile, Dialect, Error, Location, Source, file};

/// The variable that names the file.
const CONFIG: &str = "ANSIBLE_CONFIG";
const FILE_NAME: &str = "ansible.cfg";
const USUAL_PLACES: [&str; 2] = ["~/.ansible.cfg", "/etc/ansible/ansible.cfg"];

pub struct Setting<T> {
    /// Sections and keys in the file.
    keys: &'static [(&'static str, &'static str)],
    variables: &'static [&'static str],
    kind: PhantomData<T>,
}

/// Where a setting is given, and as what.
#[derive(Clone, Debug)]
pub struct Place {
    /// The key in the file, or the variable.
    pub name: &'static str,
    pub text: String,
    /// `None` for the environment.
    pub location: Option<Location>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} = {}, from ", self.name, self.text.replace('\n', " "))?;
        match &self.location {
            Some(location) => location.fmt(f),
            None => f.write_str("the environment"),
        }
    }
}

#[derive(Default)]
pub struct Settings {
    file: ConfigFile,
    /// That of the file.
    folder: PathBuf,
    current_folder: PathBuf,
    environment: HashMap<String, String>,
    /// Files that were passed over.
    pub warnings: Vec<Error>,
}

impl Settings {
    /// Reads the first file that there is, where Ansible looks. The others count for nothing.
    pub fn find() -> Result<Self, Error> {
        let text = |it: std::ffi::OsString| it.to_string_lossy().into_owned();
        let mut settings = Self {
            environment: env::vars_os().map(|(name, value)| (text(name), text(value))).collect(),
            current_folder: env::current_dir().unwrap_or_default(),
            ..Self::default()
        };
        let usual = USUAL_PLACES.iter().map(|place| file::expand_home(Path::new(place)));
        let usual = usual.filter(|path| path.is_file());
        let first = settings.named().and_then(|it| settings.readable(it));
        let first = first.or_else(|| settings.here().and_then(|it| settings.readable(it)));
        if let Some(path) = first.or_else(|| usual.into_iter().find_map(|it| settings.readable(it)))
        {
            let source = Source::new(&path.to_string_lossy(), file::to_text(&file::bytes(&path)?));
            file::check_text(&source.name, &source.text)?;
            settings.file = ConfigFile::parse(source, Dialect::AnsibleCfg)?;
            settings.folder = path.parent().map(Path::to_owned).unwrap_or_default();
        }
        Ok(settings)
    }

    /// As in Ansible, a file that is another user's alone is passed over.
    fn readable(&mut self, path: PathBuf) -> Option<PathBuf> {
        match path.is_file().then(|| File::open(&path)) {
            Some(Err(cause)) => {
                self.warnings
                    .push(Error::new(format!("{} is passed over: {cause}", path.display())));
                None
            }
            _ => Some(path),
        }
    }

    fn named(&mut self) -> Option<PathBuf> {
        let path = file::expand_home(Path::new(self.variable(CONFIG)?));
        let path = if path.is_dir() { path.join(FILE_NAME) } else { path };
        if !path.exists() {
            let message = format!("{CONFIG} is passed over, since there is no {}", path.display());
            self.warnings.push(Error::new(message));
            return None;
        }
        Some(path)
    }

    /// The file names programs to run, so one that anybody could have put here is not read.
    fn here(&mut self) -> Option<PathBuf> {
        let path = Some(PathBuf::from(FILE_NAME)).filter(|path| path.is_file())?;
        if Path::new(".").metadata().ok()?.permissions().mode() & 0o002 != 0 {
            let message = format!("{FILE_NAME} is passed over, since anyone may write this folder");
            let help = format!("run chmod o-w on the folder, or name the file in {CONFIG}");
            self.warnings.push(Error::new(message).help(help));
            return None;
        }
        Some(path)
    }

    fn variable(&self, name: &str) -> Option<&str> {
        self.environment.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// A setting that is empty counts as not given.
    pub fn get<T: FromSetting>(&self, setting: &Setting<T>) -> Result<Option<(T, Place)>, Error> {
        let from_environment = setting.variables.iter().filter_map(|&name| {
            Some(Place { name, text: self.variable(name)?.to_owned(), location: None })
        });
        let from_file = setting.keys.iter().filter_map(|&(section, name)| {
            let entry = self.file.get(section, name)?;
            let (text, location) = (entry.value.trim().to_owned(), Some(entry.location.clone()));
            Some(Place { name, text, location })
        });
        let is_given = |place: &Place| !matches!(place.text.as_str(), "" | "''" | "\"\"");
        let Some(place) = from_environment.chain(from_file).find(is_given) else { return Ok(None) };
        let folder = if place.location.is_some() { &self.folder } else { Path::new("") };
        match T::from_setting(Written { text: &place.text, folder, settings: self }) {
            Ok(value) => Ok(Some((value, place))),
            Err(fault) => {
                let error = Error::new(format!("{} {fault}", place.name));
                Err(Error { location: place.location, ..error })
            }
        }
    }
}
