//! From paths and arguments to an inventory: reads each source and picks its reader.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::builder::Builder;
use crate::{Error, Inventory, Location, MAX_FILE_BYTES, Source, extra_vars, ini};

impl Inventory {
    /// Reads the files of `-i` in order, then the arguments of `-e`, and reports all their faults.
    pub fn load(paths: &[PathBuf], extra_vars: &[String]) -> Result<Inventory, Vec<Error>> {
        let mut builder = Builder::default();
        for path in paths {
            let result = read_path(&mut builder, path);
            builder.report(result);
        }
        for argument in extra_vars {
            let result = extra_vars::read(&mut builder, argument);
            builder.report(result);
        }
        builder.finish()
    }

    /// Reads one inventory from memory. `name` stands for its path in locations.
    pub fn parse(name: &str, text: &str) -> Result<Inventory, Vec<Error>> {
        let mut builder = Builder::default();
        check_size(name, text.len())
            .and_then(|()| read_text(&mut builder, Source { name: name.into(), text: text.into() }))
            .map_err(|error| vec![error])?;
        builder.finish()
    }
}

fn read_path(builder: &mut Builder, path: &Path) -> Result<(), Error> {
    let name = path.display().to_string();
    if path.is_dir() {
        return Err(Error::new(format!(
            "{name} is a directory, and those are not supported as inventories"
        ))
        .help("name each INI file in it with its own -i"));
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::new(format!("cannot read the inventory {name}: {cause}")))?;
    check_size(&name, bytes.len())?;

    for (folder, place) in [("group_vars", "[GROUP:vars] sections"), ("host_vars", "host lines")] {
        let folder = path.with_file_name(folder);
        if folder.is_dir() {
            let message = format!("variables in {} are not supported", folder.display());
            let help = format!("move them to {place} of {name}, and the folder elsewhere");
            builder.report(Err(Error::new(message).help(help)));
        }
    }
    builder.file = std::path::absolute(path).ok();
    // An invalid byte is harmless in a comment. The reader refuses its replacement anywhere else.
    read_text(builder, Source { name, text: String::from_utf8_lossy(&bytes).into_owned() })
}

fn check_size(name: &str, bytes: usize) -> Result<(), Error> {
    if bytes > MAX_FILE_BYTES {
        return Err(Error::new(format!("{name} is larger than {} MiB", MAX_FILE_BYTES >> 20)));
    }
    Ok(())
}

fn read_text(builder: &mut Builder, source: Source) -> Result<(), Error> {
    let file = Location::whole(source);
    let refuse =
        |what: &str, help: &str| Err(Error::new(format!("{} {what}", file.source.name)).help(help));
    if file.text().contains('\0') {
        return refuse("holds NUL bytes, so it is UTF-16 or not text at all", "save it as UTF-8");
    }
    match Format::of(&file) {
        Format::Ini => {
            ini::read(builder, &file);
            Ok(())
        }
        Format::Yaml => refuse(
            "is a YAML or JSON inventory, and those are not supported",
            "write it in Ansible's INI format",
        ),
        Format::Script => refuse(
            "is a script, and executable inventories are not supported",
            "write its hosts and variables to an INI file",
        ),
        Format::Vault => refuse(
            "is encrypted with Ansible Vault, which is not supported",
            "decrypt it with ansible-vault",
        ),
    }
}

enum Format {
    Ini,
    Yaml,
    Script,
    Vault,
}

impl Format {
    /// Goes by content alone: INI files are often named `.yml`, or executable by accident.
    fn of(file: &Location) -> Self {
        if file.text().starts_with("#!/") {
            return Self::Script;
        }
        let first = file.lines().find(|line| !ini::is_comment(line.text()));
        match first.as_ref().and_then(|line| line.text().split_whitespace().next()) {
            Some(word) if word.starts_with("$ANSIBLE_VAULT;") => Self::Vault,
            Some("---" | "%YAML") => Self::Yaml,
            Some(word) if word.starts_with('{') || word.ends_with(':') => Self::Yaml,
            _ => Self::Ini,
        }
    }
}
