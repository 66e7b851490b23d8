//! The default image streams and templates. They are the operator's or a package's, never ours.

use std::{fs, path::Path};

use inventory::Value;
use walkdir::WalkDir;

use super::Reader;
use crate::{Deployment, config::bastion, variables::*};

const MAX_FILES: usize = 10_000;
const MAX_BYTES: u64 = 64 << 20;

#[derive(Clone, Debug)]
pub struct Examples {
    /// From the bastion's folder; `None` to take the first master's.
    pub given: Option<Vec<Example>>,
    /// Whether the inventory asks for them explicitly.
    pub are_asked_for: bool,
    /// Words in the paths of the files to leave out.
    except: Vec<&'static str>,
    /// The registry that stands in for Red Hat's.
    mirror: Option<String>,
}

/// An ImageStream or a Template, in the namespace `openshift`.
#[derive(Clone, Debug)]
pub struct Example(pub Value);

impl Examples {
    /// Where a master has them, from an earlier install or from openshift-ansible's packages.
    pub const FOLDERS: [&str; 2] = [
        "/usr/share/openshift/examples",
        "/usr/share/ansible/openshift-ansible/roles/openshift_examples/files/examples",
    ];

    pub(super) fn read(reader: Reader) -> Option<Self> {
        let vars = reader.vars;
        if !reader.is_on(&EXAMPLES, true) {
            return None;
        }
        let is_enterprise = reader.release.deployment == Deployment::OpenshiftEnterprise;
        let sets: [(_, _, &[&str]); 5] = [
            (&EXAMPLES_CENTOS, !is_enterprise, &["centos"]),
            (&EXAMPLES_RHEL, is_enterprise, &["rhel", "dotnet_imagestreams.json"]),
            (&EXAMPLES_DATABASES, true, &["db-templates/"]),
            (&EXAMPLES_QUICKSTARTS, true, &["quickstart-templates/"]),
            (&EXAMPLES_XPAAS, is_enterprise, &["xpaas-"]),
        ];
        let unwanted = sets
            .into_iter()
            .filter(|(variable, default, _)| !vars.get(variable).unwrap_or(*default));
        let mut examples = Self {
            given: None,
            are_asked_for: vars.location(&EXAMPLES).is_some(),
            except: unwanted.flat_map(|(_, _, words)| words).copied().chain(["ppc64le/"]).collect(),
            mirror: reader.software.mirror().filter(|_| vars.get(&EXAMPLES_MIRRORED) == Some(true)),
        };
        if let Some(folder) = vars.get(&EXAMPLES_DIRECTORY).filter(|folder| !folder.is_empty()) {
            let loaded = examples.load(vars, &bastion::locate(vars, &folder));
            examples.given = loaded.map_err(|why| vars.reject(&EXAMPLES_DIRECTORY, why)).ok();
        }
        Some(examples)
    }

    /// `path` is relative to the folder.
    pub fn takes(&self, path: &str) -> bool {
        [".json", ".yaml", ".yml"].iter().any(|ending| path.ends_with(ending))
            && !path.split('/').any(|part| part.starts_with('.'))
            && !self.except.iter().any(|words| path.contains(words))
    }

    fn load(&self, vars: Vars, folder: &Path) -> Result<Vec<Example>, String> {
        let unreadable = |error: &dyn std::error::Error| format!("cannot be read: {error}");
        let (mut examples, mut bytes) = (Vec::new(), 0);
        for (entry, count) in
            WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().zip(1..)
        {
            let entry = entry.map_err(|error| unreadable(&error))?;
            let (path, about) =
                (entry.path(), entry.metadata().map_err(|error| unreadable(&error))?);
            let is_taken = about.is_file()
                && self.takes(&path.strip_prefix(folder).unwrap_or(path).to_string_lossy());
            bytes += if is_taken { about.len() } else { 0 };
            if count > MAX_FILES || bytes > MAX_BYTES {
                return Err(format!(
                    "holds over {MAX_FILES} files, or over {} MiB of examples",
                    MAX_BYTES >> 20
                ));
            }
            if is_taken {
                let parsed = fs::read(path)
                    .inspect(|content| vars.inventory.note_file(path, content))
                    .map_err(|error| unreadable(&error))
                    .and_then(|content| self.parse(&path.to_string_lossy(), &content));
                examples.extend(
                    parsed.map_err(|why| format!("holds {}, which {why}", path.display()))?,
                );
            }
        }
        if examples.is_empty() {
            Err("holds no image stream or template".into())
        } else {
            Ok(examples)
        }
    }

    /// The error completes "a file that …".
    pub fn parse(&self, path: &str, content: &[u8]) -> Result<Vec<Example>, String> {
        let documents: Vec<Value> = if path.ends_with(".json") {
            let content = content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(content);
            vec![serde_json::from_slice(content).map_err(|error| format!("is not JSON: {error}"))?]
        } else {
            serde_saphyr::from_slice_multiple(content).map_err(|error| {
                let line = error.location().map(|at| format!(" at line {}", at.line()));
                format!("is not YAML{}", line.unwrap_or_default())
            })?
        };
        let unlist =
            |document: Value| document["items"].as_array().cloned().unwrap_or(vec![document]);
        documents.into_iter().flat_map(unlist).map(|object| self.example(object)).collect()
    }

    fn example(&self, mut object: Value) -> Result<Example, String> {
        let group = match object["kind"].as_str() {
            Some("ImageStream") => "image",
            Some("Template") => "template",
            _ => return Err("has something other than an ImageStream or a Template".into()),
        };
        if object["metadata"]["name"].as_str().and_then(DnsName::parse).is_none() {
            return Err("has an object without a valid name".into());
        }
        object["apiVersion"] = format!("{group}.openshift.io/v1").into();
        object["metadata"]["namespace"] = "openshift".into();
        let tags = object.pointer_mut("/spec/tags").and_then(Value::as_array_mut);
        for source in tags.into_iter().flatten().filter_map(|tag| tag.pointer_mut("/from/name")) {
            if let Some((mirror, (registry, rest))) =
                self.mirror.as_ref().zip(source.as_str().and_then(|it| it.split_once('/')))
                && ["registry.redhat.io", "registry.access.redhat.com"].contains(&registry)
            {
                *source = format!("{mirror}/{rest}").into();
            }
        }
        Ok(Example(object))
    }
}
