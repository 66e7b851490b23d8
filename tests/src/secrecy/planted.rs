//! A secret in each variable that takes a password or passes values through, and in vaults.

use std::{cell::Cell, fs};

use serde_json::{Value, json};

use super::{PASSWORD_FILE, encrypt};
use crate::Installer;

/// Each planted secret has it, in capitals or not. No two secrets are the same.
pub const MARK: &str = "7391846";

pub struct Planted {
    /// Tells these secrets from those that they replace.
    generation: char,
    count: Cell<u32>,
    pub variables: Value,
    vault: Value,
}

impl Planted {
    /// Only the vault's values, which nothing uses yet: `colour`, and `shape` as an inline one.
    pub fn new(generation: char) -> Self {
        let mut planted =
            Self { generation, count: 0.into(), variables: json!({}), vault: json!({}) };
        planted.vault = json!({ "colour": planted.word() });
        planted.variables["shape"] = json!({ "__ansible_vault": encrypt(&planted.word()) });
        planted
    }

    pub fn word(&self) -> String {
        self.count.set(self.count.get() + 1);
        format!("q{}{MARK}z{}", self.count.get(), self.generation)
    }

    /// With all that a format may escape.
    pub fn text(&self) -> String {
        format!(r#"{} '"\$%<é {}"#, self.word(), self.word())
    }

    pub fn with(mut self, variables: impl FnOnce(&Self) -> Value) -> Self {
        for (name, value) in variables(&self).as_object().unwrap() {
            self.variables[name] = value.clone();
        }
        self
    }

    /// `release` is such as `3.9`, or `None` for Kubernetes.
    pub fn everywhere(self, release: Option<&str>) -> Self {
        let shared = self.with(Self::of_both_products);
        let Some(release) = release else { return shared.with(Self::of_kubernetes) };
        let minor: u32 = release[2..].parse().unwrap();
        let mut planted = shared.with(Self::of_openshift).with(|it| it.of_nodes(minor));
        planted.vault["osm_project_request_message"] = planted.text().into();
        planted
    }

    fn environment_edits(&self) -> Value {
        let container = "spec.template.spec.containers[0]";
        let header = json!([{ "name": "X-Colour", "value": self.text() }]);
        json!([
            { "key": format!("{container}.env"), "action": "append", "value": { "name": "EDITED", "value": self.text() } },
            { "key": format!("{container}.livenessProbe.httpGet.httpHeaders"), "value": header },
            { "key": "metadata.annotations.colour", "value": self.word() },
        ])
    }

    fn of_both_products(&self) -> Value {
        let proxy = || format!("http://bob:{}@127.0.0.1:9", self.word());
        json!({
            "ansible_become_password": self.text(),
            "osm_api_server_args": { "colour": [self.text()], "anonymous-auth": ["true"] },
            "osm_controller_args": { "colour": [self.text()] },
            "osm_scheduler_args": { "colour": [self.text()] },
            "openshift_hosted_registry_env_vars": { "COLOUR": self.text(), "NUMBER": MARK.parse::<u32>().unwrap() },
            "openshift_hosted_registry_edits": self.environment_edits(),
            "openshift_hosted_router_edits": self.environment_edits(),
            "openshift_hosted_registry_storage_kind": "object",
            "openshift_hosted_registry_storage_provider": "s3",
            "openshift_hosted_registry_storage_s3_bucket": "images",
            "openshift_hosted_registry_storage_s3_region": "here",
            "openshift_hosted_registry_storage_s3_accesskey": self.word(),
            "openshift_hosted_registry_storage_s3_secretkey": self.word(),
            "openshift_http_proxy": proxy(),
            "openshift_https_proxy": proxy(),
            "openshift_additional_repos": [{
                "id": "own",
                "enabled": 0,
                "baseurl": format!("http://127.0.0.1:9/own?colour={}", self.word()),
                "colour": self.text(),
            }],
            "journald_vars_to_replace": [{ "var": "TTYPath", "val": self.word() }],
            // What templates make of vaults' values, in variables that are public otherwise.
            "openshift_no_proxy": "{{ colour | upper }},{{ lookup('vars', 'sha' ~ 'pe') | replace('z', 'y') }}",
            "openshift_hosted_registry_routehost": "{{ shape | replace('q', 'r') }}.example.org",
        })
    }

    fn of_kubernetes(&self) -> Value {
        let edits = json!([
            { "key": "kubeletArguments.colour", "value": [self.text()] },
            { "key": "staticPodURLHeader", "value": { "X-Colour": [self.text()] } },
        ]);
        let mirror = json!({ "header": { "x-colour": [self.text()] } });
        json!({
            "kubernetes_runtime_settings": { "plugins": { "own": mirror } },
            "kubernetes_proxy_settings": { "hostnameOverride": self.word() },
            "openshift_node_groups": groups(&edits),
        })
    }

    fn of_openshift(&self) -> Value {
        let labels = || json!([{ "name": "colour", "value": self.text() }]);
        let hash = format!("$apr1$12345678${:.22}", self.word().repeat(2));
        let plugin = json!({ "apiVersion": "v1", "kind": "OwnConfig", "colour": self.text() });
        let mut open_id = json!({ "name": "id", "kind": "OpenIDIdentityProvider", "clientID": "a", "claims": { "id": ["sub"] } });
        open_id["urls"] = json!({ "authorize": "https://id.test/a", "token": "https://id.test/t" });
        open_id["client_secret"] = json!({ "value": self.text() });
        open_id["extraAuthorizeParameters"] = json!({ "colour": self.text() });
        let ldap = json!({
            "name": "ldap",
            "kind": "LDAPPasswordIdentityProvider",
            "url": "ldaps://ldap.test/dc=a?uid",
            "bindDN": "cn=reader",
            "bindPassword": self.text(),
            "attributes": { "id": ["dn"] },
        });
        let local = json!({ "name": "local", "kind": "HTPasswdPasswordIdentityProvider" });
        json!({
            "openshift_master_identity_providers": [open_id, ldap, local],
            "openshift_master_htpasswd_users": { "alice": hash },
            "openshift_master_session_auth_secrets": [format!("{:x<32}", self.word())],
            "openshift_master_session_encryption_secrets": [format!("{:x<16}", self.word())],
            "openshift_master_admission_plugin_config": { "Own": { "configuration": plugin } },
            "openshift_builddefaults_image_labels": labels(),
            "openshift_builddefaults_annotations": { "colour": self.text() },
            "openshift_builddefaults_git_http_proxy": format!("http://bob:{}@127.0.0.1:9", self.word()),
            "openshift_buildoverrides_image_labels": labels(),
            "openshift_buildoverrides_annotations": { "colour": self.text() },
            "openshift_docker_options": format!("--label colour={} --log-opt=tag={}", self.word(), self.word()),
            "openshift_docker_log_options": [format!("colour={}", self.word())],
            "openshift_node_dnsmasq_additional_config_file": "own-dnsmasq.conf",
            "oreg_auth_user": "bob",
            "oreg_auth_password": self.text(),
            "openshift_additional_registry_credentials": [{ "host": "own.test", "password": self.text() }],
            "rhsub_user": "bob",
            "rhsub_pass": self.text(),
            "ansible_service_broker_registry_user": "bob",
            "ansible_service_broker_registry_password": self.text(),
            "ansible_service_broker_secrets": [{ "title": "a", "secret": "b", "apb_name": "c", "colour": self.text() }],
            "openshift_web_console_extension_properties": { "colour": self.text() },
        })
    }

    fn of_nodes(&self, minor: u32) -> Value {
        let edits = json!([{ "key": "kubeletArguments.edited", "value": [self.text()] }]);
        if minor >= 10 {
            return json!({ "openshift_node_groups": groups(&edits) });
        }
        json!({ "openshift_node_kubelet_args": { "colour": [self.text()] }, "install_node_config_edits": edits })
    }

    /// The variables that take the place of others in [`Planted::everywhere`].
    pub fn of_alternatives(&self) -> Value {
        let plugin = |name: &str| {
            let env = json!([{ "name": "COLOUR", "value": self.text() }]);
            json!({ name: { "configuration": { "apiVersion": "v1", "kind": format!("{name}Config"), "env": env } } })
        };
        json!({
            "openshift_builddefaults_json": plugin("BuildDefaults"),
            "openshift_buildoverrides_json": plugin("BuildOverrides"),
            "openshift_hosted_routers": [{ "name": "own", "edits": self.environment_edits() }],
            "rhsub_orgid": "1",
            "rhsub_ak": self.word(),
            "ansible_password": self.text(),
            "ansible_ssh_extra_args": format!("-o SetEnv=COLOUR={}", self.word()),
        })
    }

    /// Writes the files, and returns the arguments that name them.
    pub fn give(&self, install: &Installer) -> String {
        let (generation, (password_file, password)) = (self.generation, PASSWORD_FILE);
        let [vault, planted] = ["vault", "planted"].map(|it| format!("{it}-{generation}.json"));
        for (name, text) in [
            (password_file, password.to_owned()),
            (&vault, encrypt(&self.vault.to_string())),
            (&planted, self.variables.to_string()),
            ("own-dnsmasq.conf", format!("txt-record=colour.test,{}\n", self.word())),
        ] {
            fs::write(install.folder().join(name), text).unwrap();
        }
        format!("--vault-password-file {password_file} -e @{vault} -e @{planted}")
    }
}

fn groups(edits: &Value) -> Value {
    let group = |name: &str, roles: &[&str]| {
        let labels = roles.iter().map(|role| format!("node-role.kubernetes.io/{role}=true"));
        json!({ "name": format!("node-config-{name}"), "labels": Vec::from_iter(labels), "edits": edits })
    };
    json!([
        group("all-in-one", &["master", "infra", "compute"]),
        group("master-infra", &["master", "infra"]),
        group("compute", &["compute"]),
    ])
}
