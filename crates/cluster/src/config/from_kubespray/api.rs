//! How the API is reached, and the flags of the control plane.

use std::collections::BTreeMap;

use inventory::Value;
use serde_json::json;

use crate::variables::{
    Arguments, CLUSTER_HOSTNAME, List, VIRTUAL_ADDRESS, Variable, Vars, Word, kubespray::*, truth,
};

fn of_balancer(vars: Vars, field: &str) -> Option<String> {
    vars.get(&BALANCER)?.0.remove(field)
}

pub(super) fn virtual_address(vars: Vars) -> Option<Value> {
    if !(vars.get(&VIP)? && vars.get(&VIP_FOR_API)?) {
        return None;
    }
    if !vars.is_given(&VIP_ADDRESS) {
        vars.reject(&VIP, format!("needs {VIP_ADDRESS}"));
    }
    Some(vars.get(&VIP_ADDRESS)?.to_string().into())
}

/// The nodes go by the address, since only older kubesprays put the name into `/etc/hosts`.
pub(super) fn address(vars: Vars) -> Option<Value> {
    let name = || Some(vars.get(&BALANCER).and(vars.get(&BALANCER_NAME))?.0);
    of_balancer(vars, "address").or_else(name).map(Value::from)
}

pub(super) fn name(vars: Vars) -> Option<Value> {
    Some(vars.get(&BALANCER).and(vars.get(&BALANCER_NAME))?.0.into())
}

pub(super) fn more_names(vars: Vars) -> Option<Value> {
    let names = vars.get(&MORE_NAMES).unwrap_or_default().0.into_iter();
    Some(names.chain(vars.get(&BALANCER_NAME).map(|it| it.0)).collect())
}

/// keepalived forwards no port, so a virtual address has the API's own.
pub(super) fn port(vars: Vars) -> Option<Value> {
    of_balancer(vars, "port").filter(|_| !vars.is_given(&VIRTUAL_ADDRESS)).map(Value::from)
}

pub(super) fn is_local(vars: Vars) -> Option<Value> {
    let has_front = vars.is_given(&CLUSTER_HOSTNAME) || vars.is_given(&VIRTUAL_ADDRESS);
    Some((!has_front && vars.get(&ON_LOCALHOST) != Some(false)).into())
}

/// A server's own feature gates, or else those of all.
pub(super) fn gates(vars: Vars, own: &Variable<List>) -> Option<BTreeMap<String, bool>> {
    let given = |it| Some((it, vars.get::<List>(it).filter(|list| !list.0.is_empty())?));
    let (variable, List(all)) = given(own).or_else(|| given(&GATES))?;
    let gate = |it: &String| it.split_once('=').and_then(|it| Some((it.0.into(), truth(it.1)?)));
    let gates = all.iter().map(gate).collect::<Option<_>>();
    if gates.is_none() {
        vars.reject(variable, "must be a list such as ['NAME=true']");
    }
    gates
}

struct Flags<'a> {
    vars: Vars<'a>,
    all: BTreeMap<String, Vec<String>>,
}

impl<'a> Flags<'a> {
    fn new(vars: Vars<'a>, own_gates: &Variable<List>) -> Self {
        let spell = |(name, is_on)| format!("{name}={is_on}");
        let gates = gates(vars, own_gates).map(|it| Vec::from_iter(it.into_iter().map(spell)));
        let all = gates.map(|it| ("feature-gates".to_owned(), vec![it.join(",")]));
        Self { vars, all: all.into_iter().collect() }
            .word("tls-min-version", &TLS_VERSION)
            .list("tls-cipher-suites", &TLS_CIPHERS)
    }

    fn word(mut self, flag: &str, variable: &Variable<Word>) -> Self {
        self.all.extend(self.vars.get(variable).map(|it| (flag.to_owned(), vec![it.0])));
        self
    }

    fn list(mut self, flag: &str, variable: &Variable<List>) -> Self {
        let given = self.vars.get(variable).filter(|it| !it.0.is_empty());
        self.all.extend(given.map(|it| (flag.to_owned(), vec![it.0.join(",")])));
        self
    }

    fn under(mut self, own: &Variable<Arguments>) -> Option<Value> {
        self.all.extend(self.vars.get(own).unwrap_or_default().0);
        Some(json!(self.all))
    }
}

pub(super) fn server_flags(vars: Vars) -> Option<Value> {
    let mut flags = Flags::new(vars, &API_GATES)
        .list("enable-admission-plugins", &ADMISSION_ON)
        .list("disable-admission-plugins", &ADMISSION_OFF)
        .list("runtime-config", &RUNTIME_CONFIG)
        .word("event-ttl", &EVENT_TTL);
    if vars.get(&OIDC) == Some(true) {
        if let Some(missing) =
            [&OIDC_URL, &OIDC_CLIENT_ID].into_iter().find(|it| !vars.is_given(it))
        {
            vars.reject(&OIDC, format!("needs {missing}"));
        }
        flags = flags
            .word("oidc-issuer-url", &OIDC_URL)
            .word("oidc-client-id", &OIDC_CLIENT_ID)
            .word("oidc-ca-file", &OIDC_CA)
            .word("oidc-username-claim", &OIDC_USER)
            .word("oidc-username-prefix", &OIDC_USER_PREFIX)
            .word("oidc-groups-claim", &OIDC_GROUPS)
            .word("oidc-groups-prefix", &OIDC_GROUPS_PREFIX);
    }
    if vars.get(&AUDIT) == Some(true) {
        flags = flags
            .word("audit-log-maxage", &AUDIT_DAYS)
            .word("audit-log-maxbackup", &AUDIT_FILES)
            .word("audit-log-maxsize", &AUDIT_SIZE);
    }
    flags.under(&API_FLAGS)
}

pub(super) fn controller_flags(vars: Vars) -> Option<Value> {
    Flags::new(vars, &CONTROLLER_GATES)
        .word("bind-address", &CONTROLLER_BIND)
        .under(&CONTROLLER_FLAGS)
}

pub(super) fn scheduler_flags(vars: Vars) -> Option<Value> {
    Flags::new(vars, &SCHEDULER_GATES).word("bind-address", &SCHEDULER_BIND).under(&SCHEDULER_FLAGS)
}

/// The text of a policy with the inventory's rules.
pub(in crate::config) fn audit_policy(vars: Vars) -> Option<String> {
    if !(vars.is_kubespray && vars.get(&AUDIT)?) {
        return None;
    }
    let rules = vars.get(&AUDIT_RULES)?.0;
    Some(format!("apiVersion: audit.k8s.io/v1\nkind: Policy\nrules:\n{}\n", rules.trim_end()))
}
