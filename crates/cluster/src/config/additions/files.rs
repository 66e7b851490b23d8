//! `install_files`: the operator's files on one host.

use std::path::{Component, Path};

use inventory::Value;

use crate::{
    Roles,
    config::{
        bastion,
        fields::{Field, Fields, Reading, checked, items, near},
    },
    variables::*,
};

const MAX_MIB: usize = 4;
/// Where install keeps its records, and where nothing is a file on a disk.
const RESERVED: [&str; 4] = ["/var/lib/install", "/dev", "/proc", "/sys"];

#[derive(Clone)]
pub struct AddedFile {
    pub dest: String,
    pub content: String,
    pub mode: u32,
    /// The systemd units that read it.
    pub restart: Vec<String>,
}

/// Leaves out the content, which may be a secret.
impl std::fmt::Debug for AddedFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("AddedFile").field("dest", &self.dest).finish_non_exhaustive()
    }
}

impl AddedFile {
    pub(in crate::config) fn read_all(vars: Vars, roles: Roles) -> Vec<Self> {
        let read = |list: &Vec<Value>| {
            let all = items(&list.clone().into(), |it| Self::read(vars, roles, it))?;
            let all = Vec::from_iter(all.into_iter().flatten());
            let mut seen = std::collections::HashSet::new();
            match all.iter().find(|it| !seen.insert(&it.dest)) {
                Some(twice) => Err(format!("gives a host {} twice", twice.dest)),
                None => Ok(all),
            }
        };
        checked(vars, &FILES, read).unwrap_or_default()
    }

    /// Whether only its owner or group may read it. Such a file is never shown.
    pub fn is_private(&self) -> bool {
        self.mode & 0o004 == 0
    }

    /// `None` for a file of other hosts'.
    fn read(vars: Vars, roles: Roles, item: &Value) -> Reading<Option<Self>> {
        let (src, content, dest, mode, groups, restart) = Fields::read(item, |it| {
            let (src, content) = (it.get::<String>("src"), it.with("content", content));
            let is_empty = item["content"] == "";
            it.refuse_if(
                item["src"].is_null() == item["content"].is_null(),
                "must have one of `src` and `content`",
            );
            (
                src,
                content.or(is_empty.then(String::new)),
                it.need_with("dest", destination),
                it.with("mode", mode),
                it.with("groups", |it| groups(vars, it)),
                it.with("restart", units).unwrap_or_default(),
            )
        })?;
        if groups.is_some_and(|all| !all.iter().any(|it| is_in(vars, roles, it))) {
            return Ok(None);
        }
        let (content, is_vault) = match src {
            Some(name) => load(vars, &name).map_err(|why| format!("names {name}, which {why}"))?,
            None => (content.ok_or("has an empty `src`")?, false),
        };
        let holds_secret = is_vault || secret::scrub_document(&content) != content;
        let mode = mode.unwrap_or(if holds_secret { 0o600 } else { 0o644 });
        if is_vault {
            register_decrypted(&content.lines().collect());
        }
        Ok(Some(Self { dest, content, mode, restart }))
    }
}

/// The text byte for byte, as Ansible's `copy` gives it, and whether it was encrypted.
fn load(vars: Vars, name: &str) -> Reading<(String, bool)> {
    let source = vars.inventory.read_named(&bastion::locate(vars, name), MAX_MIB)?;
    let at = vars.location(&FILES).unwrap_or(&vars.host.location);
    vars.count_copy(source.text.len(), FILES.about.name(), at);
    Ok((source.text, source.is_vault))
}

fn content(value: &Value) -> Reading<String> {
    let text = value.as_str().ok_or("must be text in quotes")?;
    match text.len() > MAX_MIB << 20 || text.contains('\0') {
        true => Err(format!("must be text of at most {MAX_MIB} MiB")),
        false => Ok(text.to_owned()),
    }
}

/// `%` stands for `/` in the names of install's records, and `sha256sum` escapes `\`.
fn destination(value: &Value) -> Reading<String> {
    let given = String::read(value)?;
    let path = Path::new(&given);
    let is_plain =
        !given.contains(['%', '\\']) && path.components().all(|it| it != Component::ParentDir);
    if !path.is_absolute() || given.ends_with('/') || !is_plain || given.len() > 200 {
        return Err(
            "must be a file's absolute path of at most 200 bytes, without `..`, `%` or `\\`".into(),
        );
    }
    match RESERVED.iter().find(|it| path.starts_with(it)) {
        Some(folder) => Err(format!("may not be in {folder}")),
        None => Ok(std::path::PathBuf::from_iter(path.components()).display().to_string()),
    }
}

/// YAML reads `0644` as the number 420, and `644` as another mode. So a number is taken only if it
/// is a usual mode, which none of 400, 440, 600, 644 and their like is.
pub(crate) fn mode(value: &Value) -> Reading<u32> {
    let is_usual = |it: &u32| *it <= 0o777 && it & 0o422 == 0o400;
    let mode = match value {
        Value::String(digits) => u32::from_str_radix(digits, 8).ok().filter(|it| *it <= 0o7777),
        number => number.as_u64().and_then(|it| it.try_into().ok()).filter(is_usual),
    };
    mode.ok_or_else(|| "must be octal digits in quotes, such as '0644'".into())
}

/// A list, or words separated by commas.
fn words(value: &Value) -> Reading<Vec<String>> {
    match value.as_str() {
        Some(text) => Ok(text.split(',').map(|it| it.trim().to_owned()).collect()),
        None => Vec::read(value),
    }
}

fn units(value: &Value) -> Reading<Vec<String>> {
    let unit = |name: String| {
        let is_valid = name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.@:".contains(c));
        let short = name.strip_suffix(".service").unwrap_or(&name).to_owned();
        is_valid.then_some(short).ok_or_else(|| "must name systemd units".to_owned())
    };
    match value {
        Value::Bool(_) => Err("must name the systemd units that read the file".into()),
        names => words(names)?.into_iter().map(unit).collect(),
    }
}

/// The groups that give a role stand for it, so `nodes` has those of `[new_nodes]` too.
fn by_role(roles: Roles) -> [(&'static str, bool); 6] {
    let Roles { master, etcd, node, balancer, nfs } = roles;
    [
        ("all", true),
        ("masters", master),
        ("etcd", etcd),
        ("nodes", node),
        ("lb", balancer),
        ("nfs", nfs),
    ]
}

fn groups(vars: Vars, value: &Value) -> Reading<Vec<String>> {
    let known = || vars.inventory.group_names().chain(by_role(Roles::default()).map(|it| it.0));
    let all = words(value)?;
    match all.iter().find(|name| !known().any(|it| it == *name)) {
        Some(name) => {
            let some = Vec::from_iter(vars.inventory.group_names().take(30));
            Err(format!("has the unknown group {}", near(name, &some)))
        }
        None => Ok(all),
    }
}

fn is_in(vars: Vars, roles: Roles, group: &str) -> bool {
    by_role(roles).contains(&(group, true)) || vars.inventory.groups_of(vars.host).contains(&group)
}
