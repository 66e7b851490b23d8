//! The INI format: sections of hosts, of child groups and of variables.

mod assignment;
mod host_line;
pub(crate) mod literal;
mod number;
mod words;

use indexmap::IndexMap;

use crate::builder::Builder;
use crate::hierarchy::GroupId;
use crate::{Error, Location, characters, weight};

pub(crate) fn read(builder: &mut Builder, file: &Location) {
    let mut reader = Reader {
        builder,
        section: Section::Hosts(GroupId::UNGROUPED),
        undeclared: IndexMap::new(),
    };
    for line in file.lines().filter(|line| !is_comment(line.text())) {
        let result = reader.line(&line);
        reader.builder.report(result);
        if reader.builder.has_given_up() {
            return;
        }
    }
    reader.finish();
}

pub(crate) fn is_comment(line: &str) -> bool {
    line.starts_with(['#', ';'])
}

#[derive(Clone, Copy)]
enum Section {
    Hosts(GroupId),
    Children(GroupId),
    Vars(GroupId),
    /// Under a faulty header, where errors about the lines would only mislead.
    Skipped,
}

/// A group that is used before `[group]` or `[group:children]` declares it.
struct Undeclared {
    first_use: Location,
    /// Ansible links these when the group is declared, which sets the order of their hosts.
    waiting_parents: Vec<(GroupId, Location)>,
}

struct Reader<'a> {
    builder: &'a mut Builder,
    section: Section,
    /// `None` once declared: removing an entry would cost either time or the order.
    undeclared: IndexMap<String, Option<Undeclared>>,
}

impl Reader<'_> {
    fn line(&mut self, line: &Location) -> Result<(), Error> {
        if is_header(line.text()) {
            self.section = Section::Skipped;
            self.section = self.header(line).map_err(|error| error.at(line))?;
            return Ok(());
        }
        match self.section {
            Section::Hosts(group) => host_line::read(self.builder, group, line),
            Section::Children(group) => self.child(group, line).map_err(|error| error.at(line)),
            Section::Vars(group) => {
                let var = assignment::in_vars_section(self.builder, line)?;
                let binding = self.builder.bind(var);
                self.builder.set_group_var(group, binding)
            }
            Section::Skipped => Ok(()),
        }
    }

    fn header(&mut self, line: &Location) -> Result<Section, Error> {
        let malformed = || {
            Error::new("this section header is malformed")
                .help("write [group], [group:children] or [group:vars], with no spaces inside")
        };
        let (title, _) = (line.text().strip_prefix('['))
            .and_then(|rest| rest.split_once(']'))
            .filter(|(_, rest)| before_comment(rest).is_empty())
            .ok_or_else(malformed)?;
        characters::check_name(title)?;
        let (name, kind) = title.split_once(':').unwrap_or((title, "hosts"));
        if !is_group_name(name) {
            return Err(malformed());
        }
        match kind {
            "hosts" => Ok(Section::Hosts(self.declare(name, line))),
            "children" => Ok(Section::Children(self.declare(name, line))),
            "vars" => {
                if self.builder.groups().find(name).is_none() {
                    self.expect_declaration(name, line);
                }
                Ok(Section::Vars(self.builder.group(name, line)))
            }
            _ => Err(Error::new("this section is of an unknown type")
                .help(format!("write [{name}], [{name}:children] or [{name}:vars]"))),
        }
    }

    fn child(&mut self, parent: GroupId, line: &Location) -> Result<(), Error> {
        let name = before_comment(line.text());
        characters::check_name(name)?;
        if !is_group_name(name) {
            return Err(Error::new("expected the name of a group")
                .help("a :children section lists groups, one to a line; hosts go under [group]"));
        }
        self.builder.hold(2 * weight::MEMBER, line);
        match self.builder.groups().find(name) {
            Some(child) => self.builder.groups().link(parent, child, Some(line.clone())),
            None => {
                self.expect_declaration(name, line).waiting_parents.push((parent, line.clone()))
            }
        }
        Ok(())
    }

    fn expect_declaration(&mut self, name: &str, line: &Location) -> &mut Undeclared {
        if !self.undeclared.contains_key(name) {
            self.builder.hold(weight::GROUP / 2 + name.len(), line);
        }
        let entry = self.undeclared.entry(name.to_owned()).or_default();
        entry.get_or_insert_with(|| Undeclared {
            first_use: line.clone(),
            waiting_parents: Vec::new(),
        })
    }

    fn declare(&mut self, name: &str, line: &Location) -> GroupId {
        let group = self.builder.group(name, line);
        let groups = self.builder.groups();
        if let Some(undeclared) = self.undeclared.get_mut(name).and_then(Option::take) {
            for (parent, location) in undeclared.waiting_parents {
                groups.link(parent, group, Some(location));
            }
        }
        group
    }

    fn finish(self) {
        for (name, undeclared) in self.undeclared {
            if let Some(Undeclared { first_use, .. }) = undeclared {
                let error = Error::new(format!("the group {name} is not defined")).help(format!(
                    "add a [{name}] section, which may be empty, or correct the name"
                ));
                self.builder.report(Err(error.at(&first_use)));
            }
        }
    }
}

/// Whether the line is meant as a header. A host may start with a bracket too, as in
/// `[2001:db8::1]:22` and `[a:c].example.com`.
fn is_header(line: &str) -> bool {
    let continues_a_host = |rest: &str| {
        rest.starts_with("]:")
            || rest.starts_with(|c: char| c.is_alphanumeric() || ":.-_[".contains(c))
    };
    line.starts_with('[') && !line.split_once(']').is_some_and(|(_, rest)| continues_a_host(rest))
}

/// A group's name may not hold `=` here, though in Ansible it may: such a line is a misplaced
/// variable, and naming the "group" in an error would print its value.
fn is_group_name(name: &str) -> bool {
    !name.is_empty() && !name.contains(|c: char| c.is_whitespace() || ":]=".contains(c))
}

fn before_comment(text: &str) -> &str {
    text.split_once('#').map_or(text, |(before, _)| before).trim_end()
}
