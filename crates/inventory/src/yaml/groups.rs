//! The YAML inventory format: groups, each with `hosts`, `children` and `vars`.

use std::collections::HashMap;

use super::document;
use super::node::{Entry, Node};
use super::variables;
use crate::builder::Builder;
use crate::hierarchy::GroupId;
use crate::mention::Mention;
use crate::scope::Binding;
use crate::{Error, Location};

const SECTIONS: &str = "a group holds hosts:, children: and vars:; check the indentation";

pub(crate) fn read(builder: &mut Builder, file: &Location) -> Result<(), Error> {
    let root = document::parse(builder, file)?;
    if let Some(plugin) = root.get("plugin").filter(|node| !node.is_mapping() && !node.is_null()) {
        return Err(Error::new("this configures an inventory plugin, and only Ansible runs those")
            .help("save what `ansible-inventory -i FILE --list --yaml` prints, and pass that to -i")
            .at(&plugin.location));
    }
    let mut reader = Reader { builder, bindings: HashMap::new() };
    for Entry { key, value } in root.entries("groups")? {
        if reader.builder.has_given_up() {
            break;
        }
        if is_group(value) {
            let result = reader.group(key, value);
            reader.builder.report(result.map(drop));
        } else {
            let warning = Error::new("this is skipped, because it is not a group").help(SECTIONS);
            reader.builder.warn(warning.at(&key.location));
        }
    }
    Ok(())
}

fn is_group(body: &Node) -> bool {
    body.is_mapping() || body.is_null()
}

struct Reader<'a> {
    builder: &'a mut Builder,
    /// By the offset of their keys, so that those who share an anchor share its assignments.
    bindings: HashMap<usize, Binding>,
}

impl Reader<'_> {
    fn group(&mut self, key: &Node, body: &Node) -> Result<GroupId, Error> {
        let group = self.builder.group(key.name()?, &key.location);
        for Entry { key, value } in body.entries("hosts, children and vars")? {
            match key.text() {
                "hosts" => self.each(group, value, "hosts", Self::host),
                "children" => self.each(group, value, "groups", Self::child),
                "vars" => {
                    for binding in self.bind(value) {
                        let result = self.builder.set_group_var(group, binding);
                        self.builder.report(result);
                    }
                }
                _ => {
                    let warning = Error::new("this key is skipped, because no group has it");
                    self.builder.warn(warning.help(SECTIONS).at(&key.location));
                }
            }
        }
        Ok(group)
    }

    /// Reads the members of a section, which may be one bare name.
    fn each(
        &mut self,
        group: GroupId,
        section: &Node,
        what: &str,
        read: fn(&mut Self, GroupId, &Node, &Node) -> Result<(), Error>,
    ) {
        let result = if section.scalar().is_some_and(|scalar| scalar.is_string()) {
            read(self, group, section, &Node::null(section.location.clone()))
        } else {
            section.entries(what).map(|entries| {
                for Entry { key, value } in entries {
                    if self.builder.has_given_up() {
                        break;
                    }
                    let result = read(self, group, key, value);
                    self.builder.report(result);
                }
            })
        };
        self.builder.report(result);
    }

    fn child(&mut self, parent: GroupId, key: &Node, body: &Node) -> Result<(), Error> {
        one_word(key)?;
        let child = self.group(key, body)?;
        self.builder.groups().link(parent, child, Some(key.location.clone()));
        Ok(())
    }

    fn host(&mut self, group: GroupId, key: &Node, vars: &Node) -> Result<(), Error> {
        let mention = Mention::parse(self.builder, one_word(key)?, &key.location)?;
        let bindings = self.bind(vars);
        mention.add(self.builder, group, &bindings);
        Ok(())
    }

    fn bind(&mut self, mapping: &Node) -> Vec<Binding> {
        variables::bind_each(self.builder, mapping, |builder, entry| {
            let offset = entry.key.location.span.start;
            if let Some(binding) = self.bindings.get(&offset) {
                return Ok(binding.clone());
            }
            let binding = variables::bind_one(builder, entry)?;
            self.bindings.insert(offset, binding.clone());
            Ok(binding)
        })
    }
}

/// Names without their colons run together into one string.
fn one_word(key: &Node) -> Result<&str, Error> {
    let name = key.name()?;
    if name.contains(char::is_whitespace) {
        return Err(Error::new("expected one name, but this has spaces in it")
            .help("end each name with a colon, and indent a host's variables under it")
            .at(&key.location));
    }
    Ok(name)
}
