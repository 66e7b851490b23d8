//! A line of a hosts section: an address, then assignments.

use super::address::Address;
use super::assignment;
use super::range::Template;
use super::words::{self, Word};
use crate::builder::Builder;
use crate::hierarchy::GroupId;
use crate::scope::Binding;
use crate::{Error, Location, Var};

const PORT: &str = "ansible_port";

pub(super) fn read(builder: &mut Builder, group: GroupId, line: &Location) -> Result<(), Error> {
    let words = words::split(line)?;
    let Some((host, assignments)) = words.split_first() else { return Ok(()) };
    let at_host = |error: Error| error.at(&host.location);

    let Address { name, port } = Address::parse(&host.text).map_err(at_host)?;
    let template = Template::parse(name).map_err(at_host)?;
    if template.has_ranges() {
        builder.reserve_expansion(template.count(), line)?;
    }
    let names = template.expand();
    if names.is_empty() {
        builder.warn(at_host(Error::new("this range runs backwards, so it names no host")));
    }

    let port = port.map(|port| bind_port(builder, port, &host.location));
    let bindings =
        assignments.iter().map(|word| bind(builder, word)).collect::<Result<Vec<_>, _>>()?;
    let mut is_port_ignored = false;
    for name in names {
        let known = builder.host(&name);
        let is_new = known.is_none();
        if let (Some(known), Some(port)) = (known, &port) {
            is_port_ignored |=
                known.vars.get(port.name).is_none_or(|var| var.value != port.var.value);
        }
        let id = builder.add_host(name, group, &host.location);
        if is_new {
            builder.set_host_vars(id, port.as_slice());
        }
        builder.set_host_vars(id, &bindings);
    }
    if is_port_ignored {
        let warning = Error::new("this port is ignored, because an earlier line names the host");
        builder.warn(at_host(warning.help(format!("move it to that line, or set {PORT}"))));
    }
    Ok(())
}

fn bind_port(builder: &mut Builder, port: u16, location: &Location) -> Binding {
    builder.bind(Var::new(PORT, port.into(), &port.to_string(), location.clone()))
}

fn bind(builder: &mut Builder, word: &Word) -> Result<Binding, Error> {
    if word.cut_short {
        let warning =
            Error::new("a # cuts this value short, and the rest of the line is a comment")
                .help("quote the value, or put a space before the comment");
        builder.warn(warning.at(&word.location));
    }
    assignment::on_host_line(builder, word).map(|var| builder.bind(var))
}
