//! What a host runs beside the cluster.

use inventory::Value;

use super::{
    Roles,
    fields::{Fields, Reading},
};
use crate::{Deployment, Finding, variables::*};

#[derive(Clone, Debug)]
pub struct SystemConfig {
    /// Settings of journald.
    pub journal: Vec<(String, String)>,
    /// The packages of Cockpit, where it is to run.
    pub cockpit: Option<Vec<String>>,
}

impl SystemConfig {
    pub const COCKPIT_PORT: u16 = 9090;

    pub(super) fn read(vars: Vars, roles: Roles) -> Self {
        let journal = vars.each(&JOURNAL, journal_setting).filter(|_| roles.master || roles.node);
        Self {
            journal: journal.unwrap_or_default(),
            cockpit: cockpit(vars).filter(|_| roles.master),
        }
    }
}

fn journal_setting(item: &Value) -> Reading<(String, String)> {
    Fields::read(item, |fields| {
        let (name, value): (String, String) = (fields.need("var"), fields.need("val"));
        fields.refuse_if(
            !name.chars().all(|c| c.is_ascii_alphanumeric()),
            "has a `var` that is not a name",
        );
        // A final backslash would join the next line of journald's file to this one.
        fields.refuse_if(value.ends_with('\\'), "has a `val` that ends in a backslash");
        (name, value)
    })
}

fn cockpit(vars: Vars) -> Option<Vec<String>> {
    let plugins =
        vars.get(&COCKPIT_PLUGINS).map_or_else(|| vec!["cockpit-kubernetes".into()], |it| it.0);
    vars.get(&COCKPIT).filter(|&is_wanted| is_wanted)?;
    if vars.release?.deployment != Deployment::OpenshiftEnterprise {
        let message = format!(
            "{COCKPIT} has no effect: as with openshift-ansible, only openshift-enterprise has Cockpit"
        );
        vars.report(&COCKPIT, Finding::note("no_effect", message));
        return None;
    }
    let own = ["cockpit-ws", "cockpit-system", "cockpit-bridge", "cockpit-docker"];
    Some(own.into_iter().map(str::to_owned).chain(plugins).collect())
}
