//! The variables that Ansible itself provides.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;
use inventory::{Host, Inventory};
use minijinja::Value;
use minijinja::value::{Enumerator, Object, ObjectRepr};
use strum::{AsRefStr, EnumString};

use crate::error::Result;
use crate::frame::Frame;
use crate::memo::Whose;
use crate::value::{Holes, Missing};

/// The value of `omit`. It is text so that it passes through a template as it does in Ansible.
pub(crate) const OMIT: &str = "__omit_place_holder__";

/// These outrank the inventory's variables of the same name.
#[derive(Clone, Copy, AsRefStr, EnumString)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Magic {
    GroupNames,
    Groups,
    Hostvars,
    InventoryDir,
    InventoryFile,
    InventoryHostname,
    InventoryHostnameShort,
    Omit,
    Vars,
}

impl Magic {
    /// The value, if it is one that differs between hosts.
    pub fn of_host(self, inventory: &Inventory, host: &Host) -> Option<inventory::Value> {
        let file = host.file.as_deref();
        Some(match self {
            Self::GroupNames => inventory.groups_of(host).into(),
            Self::InventoryDir => file.and_then(Path::parent).map(Path::to_string_lossy).into(),
            Self::InventoryFile => file.map(Path::to_string_lossy).into(),
            Self::InventoryHostname => host.name.as_str().into(),
            Self::InventoryHostnameShort => host.name.split('.').next().into(),
            Self::Groups | Self::Hostvars | Self::Omit | Self::Vars => return None,
        })
    }

    /// The value, if it is one that all hosts share or that notes its own reads.
    pub fn of_run(self, frame: &Arc<Frame>, whose: &Whose) -> Option<Value> {
        let shared = &frame.shared;
        Some(match self {
            Self::Groups => shared.groups.get_or_init(|| groups(&shared.inventory)).clone(),
            Self::Hostvars => Value::from_object(Hostvars(Arc::clone(frame))),
            Self::Omit => OMIT.into(),
            Self::Vars => Value::from_object(Vars(Arc::clone(frame), whose.clone())),
            _ => return None,
        })
    }
}

pub(crate) fn help_for_undefined(name: &str) -> &'static str {
    match name {
        "playbook_dir" | "role_path" => {
            "no playbook runs here, so it has no meaning: use inventory_dir or an absolute path"
        }
        _ => "set it in the inventory or with -e, or give it a fallback with | default(...)",
    }
}

fn groups(inventory: &Inventory) -> Value {
    // A host's name is shared by all its groups.
    let mut names = HashMap::new();
    Value::from_pairs(inventory.group_names().map(|name| {
        let hosts = inventory.group(name).into_iter().map(|host| {
            names.entry(&host.name).or_insert_with(|| Value::from(host.name.as_str())).clone()
        });
        (name, Value::from_object(Members(hosts.collect())))
    }))
}

/// A group's hosts: a list that finds a name without a search, since every host may ask.
#[derive(Debug)]
pub(crate) struct Members(pub IndexSet<Value>);

impl Object for Members {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Seq
    }

    fn get_value(self: &Arc<Self>, index: &Value) -> Option<Value> {
        self.0.get_index(index.as_usize()?).cloned()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Seq(self.0.len())
    }
}

/// Whether looking inside `value` renders variables.
pub(crate) fn is_lazy(value: &Value) -> bool {
    value.downcast_object_ref::<Vars>().is_some()
        || value.downcast_object_ref::<Hostvars>().is_some()
}

#[derive(Debug)]
struct Hostvars(Arc<Frame>);

impl Object for Hostvars {
    fn get_value(self: &Arc<Self>, name: &Value) -> Option<Value> {
        self.0.shared.inventory.host(name.as_str()?)?;
        Some(Value::from_object(Vars(Arc::clone(&self.0), Whose::Named(name.to_str()?))))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        let hosts = self.0.shared.inventory.hosts();
        let names = || hosts.iter().map(|host| host.name.as_str()).collect();
        keys(&self.0, self.0.spend(hosts.len()).map(|()| names()))
    }

    fn enumerator_len(self: &Arc<Self>) -> Option<usize> {
        Some(self.0.shared.inventory.hosts().len())
    }
}

/// The variables of one host, each rendered when it is asked for.
#[derive(Debug)]
pub(crate) struct Vars(Arc<Frame>, Whose);

impl Vars {
    pub fn get(&self, name: &str) -> Result<Value> {
        self.0.variable(&self.1, name)
    }

    fn names(&self) -> Result<Value> {
        // Which names there are depends on the host, so the host counts as read.
        self.get(Magic::InventoryHostname.as_ref())?;
        let vars = self.0.shared.inventory.vars(self.0.host(&self.1)?);
        let names = vars.map(|var| var.name.as_str()).collect();
        self.0.measure(&names, Holes::Allowed).map(|_| names)
    }
}

impl Object for Vars {
    fn get_value(self: &Arc<Self>, name: &Value) -> Option<Value> {
        let measured = |value| self.0.measure(&value, Holes::Allowed).map(|_| value);
        let value = self.0.defer(self.get(name.as_str()?).and_then(measured))?;
        let host = self.0.host(&self.1).ok()?;
        let is_set = self.0.shared.inventory.var(host, name.as_str()?).is_some();
        (is_set || !Missing::is(&value)).then_some(value)
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        keys(&self.0, self.names())
    }

    fn is_true(self: &Arc<Self>) -> bool {
        true
    }
}

fn keys(frame: &Frame, names: Result<Value>) -> Enumerator {
    let names = frame.defer(names).and_then(|names| names.try_iter().ok());
    Enumerator::Values(names.into_iter().flatten().collect())
}
