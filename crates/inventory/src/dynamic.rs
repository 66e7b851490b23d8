//! Executable inventories: the JSON that a program prints for `--list` and `--host`.

use std::path::Path;

use indexmap::IndexMap;

use crate::builder::Builder;
use crate::hierarchy::{GroupId, HostId};
use crate::program::{self, Terminal};
use crate::yaml::{self, Entry, Node};
use crate::{Error, Location, Source, file};

const META: &str = "_meta";

pub(crate) fn read(builder: &mut Builder, path: &Path) -> Result<(), Error> {
    let name = format!("{} --list", path.display());
    let stdout = program::run(path, &["--list"], Terminal::Withheld)?.checked()?;
    let output = source(builder, &name, &stdout)?;
    if !yaml::is_json(output.text()) {
        return Err(Error::new(format!("{name} did not print JSON"))
            .help("it must print one object of groups, and send anything else to stderr"));
    }
    let root = yaml::parse(builder, &output)?;

    let mut reader = Reader { builder, hosts: IndexMap::new() };
    for group in root.entries("groups")?.filter(|entry| entry.name() != META) {
        let result = reader.group(group);
        reader.builder.report(result);
    }
    let hostvars = root.get(META).and_then(|meta| meta.get("hostvars")).filter(|it| !it.is_null());
    for (host, id) in reader.hosts {
        if builder.has_given_up() {
            break;
        }
        let vars = match hostvars {
            Some(hostvars) => hostvars.entries("hosts").map(|_| hostvars.get(&host).cloned())?,
            None => Some(ask_for_host(builder, path, &host)?),
        };
        if let Some(vars) = vars {
            let bindings = yaml::bind(builder, &vars);
            builder.set_host_vars(id, &bindings);
        }
    }
    Ok(())
}

fn ask_for_host(builder: &mut Builder, path: &Path, host: &str) -> Result<Node, Error> {
    let output = program::run(path, &["--host", host], Terminal::Withheld)?;
    // Ansible ignores the status, and programs that know only --list count on that.
    if let Some(failure) = output.failure {
        builder.warn(failure.help("print _meta.hostvars with --list, and --host is never asked"));
    }
    let output = source(builder, &format!("{} --host {host}", path.display()), &output.stdout)?;
    yaml::parse(builder, &output)
}

fn source(builder: &mut Builder, name: &str, stdout: &[u8]) -> Result<Location, Error> {
    builder.budget.text(name, stdout.len())?;
    Ok(Location::whole(Source::secret(name, file::to_text(stdout))))
}

struct Reader<'a> {
    builder: &'a mut Builder,
    /// The hosts that this program names.
    hosts: IndexMap<String, HostId>,
}

impl Reader<'_> {
    fn group(&mut self, Entry { key, value }: &Entry) -> Result<(), Error> {
        if self.builder.has_given_up() {
            return Ok(());
        }
        let group = self.builder.group(key.name()?, &key.location);
        if !value.is_mapping() {
            return value.items("hosts")?.iter().try_for_each(|host| self.host(group, host));
        }
        let [hosts, vars, children] = ["hosts", "vars", "children"].map(|name| value.get(name));
        if hosts.or(vars).or(children).is_none() {
            // The oldest form: a host in a group of its own name, with that group's variables.
            yaml::set_group_vars(self.builder, group, value);
            return self.host(group, key);
        }
        for host in hosts.map(|node| node.items("hosts")).transpose()?.unwrap_or_default() {
            self.host(group, host)?;
        }
        if let Some(vars) = vars {
            yaml::set_group_vars(self.builder, group, vars);
        }
        for child in children.map(|node| node.items("groups")).transpose()?.unwrap_or_default() {
            if self.builder.has_given_up() {
                break;
            }
            let id = self.builder.group(child.name()?, &child.location);
            self.builder.groups().link(group, id, Some(child.location.clone()));
        }
        Ok(())
    }

    /// A program's names are taken as they are, with no ranges or ports.
    fn host(&mut self, group: GroupId, node: &Node) -> Result<(), Error> {
        if self.builder.has_given_up() {
            return Ok(());
        }
        let name = node.name()?;
        let id = self.builder.add_host(name.to_owned(), group, &node.location);
        self.hosts.insert(name.to_owned(), id);
        Ok(())
    }
}
