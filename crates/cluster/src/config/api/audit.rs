//! The API's audit log.

use inventory::Value;
use serde::Serialize;

use super::{
    bastion::from_bastion,
    fields::{Count, Fields, Reading, checked, items, mapping, one_of, warn},
    files::{Files, LOGS, MasterPath},
};
use crate::{Product, variables::*};

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Audit {
    enabled: bool,
    audit_file_path: Option<MasterPath>,
    maximum_file_retention_days: Option<Count>,
    maximum_retained_files: Option<Count>,
    maximum_file_size_megabytes: Option<Count>,
    policy_file: Option<MasterPath>,
    policy_configuration: Option<Value>,
    log_format: Option<&'static str>,
    web_hook_kube_config: Option<MasterPath>,
    web_hook_mode: Option<&'static str>,
}

impl Audit {
    pub(super) fn read(vars: Vars, files: &mut Files) -> Option<Self> {
        if vars.product == Some(Product::Kubernetes) {
            return None;
        }
        let supplied = policy_file(vars, Product::OpenShift);
        if supplied.is_some() && vars.location(&AUDIT_CONFIG).is_none() {
            warn(vars, &AUDIT_POLICY_FILE, format!("has no effect without {AUDIT_CONFIG}"));
        }
        checked(vars, &AUDIT_CONFIG, |value| {
            Fields::read(value, |fields| Self::of(fields, supplied, files))
        })
    }

    fn of(fields: &mut Fields, supplied: Option<String>, files: &mut Files) -> Self {
        let enabled = fields.get("enabled").unwrap_or(false);
        // Origin opens none of these while auditing is off.
        let reach = files.reach;
        let mut unused = Files::new(reach);
        let files = if enabled { files } else { &mut unused };

        let log = |value: &Value| reach.writable(value);
        let default_log = || log(&format!("{LOGS}/audit.log").into()).ok().filter(|_| enabled);
        let named = fields.with("policyFile", |value| reach.readable(value));
        let policy_file = match supplied {
            Some(text) => {
                let path = named.unwrap_or_else(|| MasterPath::of("audit-policy.yaml"));
                fields.refuse_if(
                    path.is_taken(),
                    "has a `policyFile` that could overwrite another of the master's files",
                );
                Some(files.supply(path, text))
            }
            None => named.map(|path| files.name(path)),
        };
        let policy_configuration =
            fields.with("policyConfiguration", |it| policy(it, Product::OpenShift));
        fields.refuse_if(
            policy_file.is_some() && policy_configuration.is_some(),
            "has `policyConfiguration` as well as a policy file",
        );
        let has_policy = policy_file.is_some() || policy_configuration.is_some();
        let web_hook_kube_config = fields.with("webHookKubeConfig", |value| files.path(value));
        let web_hook_mode = fields.with("webHookMode", one_of(&["batch", "blocking"]));
        fields.refuse_if(
            web_hook_kube_config.is_some() != web_hook_mode.is_some(),
            "needs both `webHookKubeConfig` and `webHookMode`, or neither",
        );
        Self {
            enabled,
            audit_file_path: fields.with("auditFilePath", log).or_else(default_log),
            maximum_file_retention_days: fields.get("maximumFileRetentionDays"),
            maximum_retained_files: fields.get("maximumRetainedFiles"),
            maximum_file_size_megabytes: fields.get("maximumFileSizeMegabytes"),
            policy_file,
            policy_configuration,
            log_format: fields
                .with("logFormat", one_of(&["json", "legacy"]))
                .or(has_policy.then_some("json")),
            web_hook_kube_config,
            web_hook_mode,
        }
    }

    /// The folder that the API's pod must mount for the log, beside its usual ones.
    pub fn mount(&self) -> Option<&'static str> {
        self.audit_file_path.as_ref().filter(|path| self.enabled && path.is_in(LOGS)).map(|_| LOGS)
    }
}

pub(super) fn of_kubernetes(vars: Vars) -> Option<String> {
    let product = vars.product.filter(|it| *it == Product::Kubernetes)?;
    policy_file(vars, product).or_else(|| {
        let text = policy_text(crate::config::from_kubespray::audit_policy(vars)?, product);
        text.map_err(|why| {
            vars.reject(&kubespray::AUDIT_RULES, format!("makes a policy that {why}"))
        })
        .ok()
    })
}

fn policy_file(vars: Vars, product: Product) -> Option<String> {
    from_bastion(vars, &AUDIT_POLICY_FILE, |text| policy_text(text, product))
}

fn policy_text(text: String, product: Product) -> Reading<String> {
    let document = serde_saphyr::from_str(&text).map_err(|error| {
        let line = error.location().map(|at| format!(" at line {}", at.line()));
        format!("is not valid YAML{}", line.unwrap_or_default())
    })?;
    policy(&document, product).map(|_| text)
}

fn policy(document: &Value, product: Product) -> Reading<Value> {
    let versions: &[_] = match product {
        Product::OpenShift => &["audit.k8s.io/v1beta1", "audit.k8s.io/v1alpha1"],
        Product::Kubernetes => &["audit.k8s.io/v1"],
    };
    const STAGES: &[&str] = &["RequestReceived", "ResponseStarted", "ResponseComplete", "Panic"];
    let omissions = |fields: &mut Fields| {
        fields.with("omitStages", |value| items(value, one_of(STAGES)));
        if product == Product::Kubernetes {
            fields
                .with("omitManagedFields", |it| it.as_bool().ok_or("must be true or false".into()));
        }
    };
    let rule = |rule: &Value| {
        Fields::read(rule, |fields| {
            fields.need_with("level", one_of(&["None", "Metadata", "Request", "RequestResponse"]));
            omissions(fields);
            let [_, _, _, namespaces, urls] =
                ["users", "userGroups", "verbs", "namespaces", "nonResourceURLs"]
                    .map(|key| fields.get::<Vec<String>>(key).is_some_and(|list| !list.is_empty()));
            let resources =
                fields.with("resources", |value| items(value, |item| mapping(item).map(drop)));
            fields.refuse_if(
                urls && (namespaces || resources.is_some_and(|list| !list.is_empty())),
                "has `nonResourceURLs` beside `resources` or `namespaces`",
            );
        })
    };
    Fields::read(document, |fields| {
        fields.need_with("apiVersion", one_of(versions));
        fields.need_with("kind", one_of(&["Policy"]));
        fields.with("metadata", |_| Ok(()));
        omissions(fields);
        fields.need_with("rules", |value| match items(value, rule)?.len() {
            0 => Err("is empty".into()),
            _ => Ok(()),
        });
        document.clone()
    })
}
