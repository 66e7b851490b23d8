//! `plan --out`: the desired files and objects, as files.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use cluster::Finding;
use engine::Step;
use resources::{Artifact, api::text, yaml};
use secret::HIDDEN;

/// The folder must be new or empty, so that no file is overwritten or mistaken for the plan.
pub fn check(folder: &Path) -> Result<(), Box<Finding>> {
    match fs::read_dir(folder).map(|mut entries| entries.next().is_none()) {
        Ok(true) => Ok(()),
        Ok(false) => Err(Finding::error("usage", format!("{} is not empty", folder.display()))
            .help("give --out a new folder")
            .into()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(unwritable(folder, &error)),
    }
}

pub fn write<'a>(folder: &Path, steps: impl Iterator<Item = &'a Step>) -> Result<(), Box<Finding>> {
    for step in steps {
        // A host's name comes from the inventory, and must not lead out of the folder.
        let host = step.id().host.as_ref().map(host::HostName::file_name).unwrap_or_default();
        let on_host =
            |path: &str| folder.join("hosts").join(&host).join(path.trim_start_matches('/'));
        for (path, value) in step.late_files() {
            put(&on_host(path), &format!("(known after apply: made from {value})\n"))?;
        }
        for resource in step.resources() {
            match resource
                .artifact()
                .map_err(|error| unwritable(folder, &error))?
                .map(Artifact::redacted)
            {
                None => {}
                Some(Artifact::File { path, content }) => {
                    put(&on_host(&secret::scrub_distinctive(&path)), &content)?
                }
                Some(Artifact::Object(object)) => {
                    let name = format!(
                        "{}-{}.yaml",
                        text(&object, "/kind").to_lowercase(),
                        text(&object, "/metadata/name").replace('/', "_")
                    );
                    let path = folder
                        .join("objects")
                        .join(text(&object, "/metadata/namespace"))
                        .join(name);
                    put(&path, &yaml::write(&object).map_err(|error| unwritable(&path, &error))?)?;
                }
            }
        }
    }
    Ok(())
}

fn put(path: &Path, content: &str) -> Result<(), Box<Finding>> {
    let path = &distinct(path);
    let written =
        path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, content));
    written.map_err(|error| unwritable(path, &error))
}

/// Numbers a path whose secret name was redacted, since several would otherwise be one file.
fn distinct(path: &Path) -> PathBuf {
    let name = path.to_string_lossy();
    let numbered = (2..).map(|number| name.replace(HIDDEN, &format!("{HIDDEN}-{number}")).into());
    let mut names = std::iter::once(path.to_owned()).chain(numbered);
    names.find(|it| !name.contains(HIDDEN) || !it.exists()).unwrap_or_default()
}

fn unwritable(path: &Path, error: &dyn std::error::Error) -> Box<Finding> {
    Finding::error("usage", format!("cannot write to {}: {error}", path.display())).into()
}
