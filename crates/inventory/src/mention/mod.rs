//! Where an inventory names hosts: one word, with perhaps ranges and a port.

mod address;
mod range;

use self::address::Address;
use self::range::Template;
use crate::builder::Builder;
use crate::hierarchy::GroupId;
use crate::scope::Binding;
use crate::{Error, Location, Var};

const PORT: &str = "ansible_port";

pub(crate) struct Mention<'a> {
    names: Template<'a>,
    port: Option<Binding>,
    location: &'a Location,
}

impl<'a> Mention<'a> {
    pub fn parse(
        builder: &mut Builder,
        word: &'a str,
        location: &'a Location,
    ) -> Result<Self, Error> {
        let here = |error: Error| error.at(location);
        let Address { name, port } = Address::parse(word).map_err(here)?;
        let names = Template::parse(name).map_err(here)?;
        builder.budget.hosts(names.count()).map_err(here)?;
        if names.count() == 0 {
            builder.warn(here(Error::new("this range runs backwards, so it names no host")));
        }
        let port =
            port.map(|port| Var::new(PORT, port.into(), &port.to_string(), location.clone()));
        Ok(Self { names, port: port.map(|var| builder.bind(var)), location })
    }

    /// Puts the hosts in `group`, and gives each the assignments.
    pub fn add(self, builder: &mut Builder, group: GroupId, bindings: &[Binding]) {
        let mut is_port_ignored = false;
        for name in self.names.expand() {
            if builder.has_given_up() {
                return;
            }
            let known = builder.host(&name);
            let is_new = known.is_none();
            if let (Some(known), Some(port)) = (known, &self.port) {
                is_port_ignored |=
                    known.vars.get(port.name).is_none_or(|var| var.value != port.var.value);
            }
            let id = builder.add_host(name, group, self.location);
            if is_new {
                builder.set_host_vars(id, self.port.as_slice());
            }
            builder.set_host_vars(id, bindings);
        }
        if is_port_ignored {
            let warning =
                Error::new("this port is ignored, because an earlier line names the host")
                    .help(format!("move it to that line, or set {PORT}"));
            builder.warn(warning.at(self.location));
        }
    }
}
