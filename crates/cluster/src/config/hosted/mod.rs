//! What runs on the cluster: the addons that also shape its hosts, with their ports, CAs, storage
//! or runtime. Any other reads its own variables, through a [`Reader`].

mod catalog;
mod claim;
mod edit;
mod examples;
mod local;
mod placement;
mod registry;
mod router;
mod storage;

use std::collections::BTreeMap;

pub use catalog::{AnsibleBroker, Catalog, TemplateBroker, Wanted};
pub use claim::{AccessModes, Claim, Claimant, Export, Volume, VolumeSource};
pub use edit::Edit;
pub use examples::{Example, Examples};
use inventory::Value;
pub use local::{LocalData, Stateful};
pub use placement::{CHECK as PLACEMENT_CHECK, Place, Placement, Usually};
pub use registry::{Registry, Termination};
pub use router::Router;
pub use storage::{Storage, StorageKind};

use super::{Api, HostConfig, NamedCertificate, Network, Software};
use crate::{Product, Release, variables::*};

#[derive(Clone, Debug)]
pub struct Hosted {
    /// By name, each with its node selector.
    pub projects: BTreeMap<String, String>,
    pub routers: Vec<Router>,
    pub registry: Option<Registry>,
    /// The registry's storage, set up even if the registry is off. `None` if unusable or unneeded.
    pub storage: Option<Storage>,
    pub registry_address: Option<std::net::Ipv4Addr>,
    pub examples: Option<Examples>,
    pub registry_console: Option<Pods>,
    /// Where the consoles send a user who logs out.
    pub logout_url: Option<String>,
    pub catalog: Wanted<Catalog>,
    pub template_broker: Wanted<TemplateBroker>,
    pub ansible_broker: Wanted<AnsibleBroker>,
    addons: Vec<AnyConfig>,
    /// Whether the inventory says so of the routers, and of the registry.
    is_asked_for: [bool; 2],
}

/// What every component has.
#[derive(Clone, Debug)]
pub struct Pods {
    pub image: String,
    pub replicas: u16,
    pub placement: Placement,
}

/// The inventory's variables, with what has been read of the cluster before the addons.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub vars: Vars<'a>,
    pub release: &'static Release,
    pub hosts: &'a [HostConfig],
    pub software: &'a Software,
    pub api: &'a Api,
    pub network: &'a Network,
}

impl Hosted {
    /// The namespace of Kubernetes' components.
    pub const SYSTEM: &str = "kube-system";

    /// That of Hawkular.
    pub const METRICS: &str = "openshift-infra";
    /// That of logging. In 3.9 too, so that an upgrade leaves its data where it is.
    pub const LOGGING: &str = "openshift-logging";

    /// `None` if that addon is off.
    pub fn addon<T: AddonConfig>(&self) -> Option<&T> {
        self.addons.iter().find_map(|it| it.downcast_ref())
    }

    /// The registry's, then the Ansible broker's.
    pub fn claims(&self) -> impl Iterator<Item = &Claim> {
        let broker = self.ansible_broker.on().and_then(|it| it.etcd.as_ref());
        self.storage.as_ref().and_then(Storage::claim).into_iter().chain(broker)
    }

    pub(super) fn keep_only_what_is_asked_for(&mut self) {
        let [routers, registry] = self.is_asked_for;
        self.routers.retain(|_| routers);
        if !registry {
            (self.registry, self.storage) = (None, None);
        }
    }

    pub(super) fn read(reader: Reader) -> Self {
        reader.warn_unless_applications_can_run();
        let storage = Storage::read(reader);
        let registry = storage.as_ref().and_then(|storage| Registry::read(reader, storage));
        let catalog = Catalog::read(reader);
        Self {
            is_asked_for: [&ROUTER, &REGISTRY].map(|it| reader.vars.is_given(it)),
            projects: projects(reader),
            routers: Router::read_all(reader),
            registry_address: registry::address(reader),
            examples: Examples::read(reader),
            registry_console: registry.as_ref().and_then(|it| it.console(reader)),
            logout_url: reader.word(&LOGOUT_URL),
            addons: reader.vars.schema.addons.iter().filter_map(|read| read(reader)).collect(),
            template_broker: TemplateBroker::read(reader, &catalog),
            ansible_broker: AnsibleBroker::read(reader, &catalog),
            catalog,
            registry,
            storage,
        }
    }
}

impl Reader<'_> {
    pub fn is_openshift(self) -> bool {
        self.vars.product == Some(Product::OpenShift)
    }

    /// The namespace of the router and the registry. OpenShift's runbooks expect `default`, which
    /// is closed to users there. On Kubernetes, users work in `default`.
    fn namespace(self) -> &'static str {
        if self.is_openshift() { "default" } else { Hosted::SYSTEM }
    }

    /// Whether a component is on: never in a release that lacks its `switch`.
    pub fn is_on(self, switch: &Variable<bool>, default: bool) -> bool {
        self.vars.applies(switch) && self.vars.get(switch).unwrap_or(default)
    }

    pub fn word(self, variable: &Variable<Word>) -> Option<String> {
        self.vars.get(variable).map(|word| word.0)
    }

    /// For an image of the release itself. [`Software::library`] names one of Docker Hub's.
    pub fn image(self, variable: &Variable<Word>, component: &str) -> String {
        self.software.image_by(self.word(variable).as_deref(), component)
    }

    /// Up to 3.9, some images may also be named by a prefix and a tag.
    pub fn image_in_parts(
        self,
        [whole, prefix, tag]: [&Variable<Word>; 3],
        component: &str,
    ) -> String {
        let by_prefix = || Some(format!("{}${{component}}:${{version}}", self.word(prefix)?));
        let format = self.word(whole).or_else(by_prefix);
        let tag = self.word(tag).unwrap_or_else(|| self.software.tag().to_owned());
        self.software.tagged_by(format.as_deref(), component, &tag)
    }

    /// By default one on each master. `what` names the component in a sentence.
    pub fn on_masters(
        self,
        what: &str,
        image: String,
        selector: &Variable<Selector>,
        replicas: &Variable<u16>,
    ) -> Pods {
        let placement = self.place(what, self.selector(selector), Usually::Masters);
        Pods { image, replicas: self.vars.get(replicas).unwrap_or(self.masters()), placement }
    }

    fn masters(self) -> u16 {
        self.hosts.iter().filter(|host| host.roles.master).count().try_into().unwrap_or(u16::MAX)
    }

    /// A certificate whose files each have a variable: its own, its key's and its CA's.
    pub fn certificate_in(self, files: [&Variable<String>; 3]) -> Option<NamedCertificate> {
        let ([of_certificate, of_key, _], vars) = (files, self.vars);
        let [certificate, key, authority] =
            files.map(|it| vars.get(it).filter(|path| !path.is_empty()));
        if certificate.is_some() != key.is_some() {
            let (given, missing) =
                if key.is_some() { (of_key, of_certificate) } else { (of_certificate, of_key) };
            vars.reject(given, format!("needs {missing}"));
        }
        let mut files = serde_json::json!({ "certfile": certificate?, "keyfile": key? });
        if let Some(authority) = authority {
            files["cafile"] = authority.into();
        }
        NamedCertificate::read(vars, &files).map_err(|why| vars.reject(of_certificate, why)).ok()
    }

    /// The host name of a route, by default `label` in the domain of routes.
    pub fn route_host(self, variable: &Variable<DnsName>, label: &str) -> String {
        self.vars.get(variable).map_or_else(|| format!("{label}.{}", self.api.subdomain), |it| it.0)
    }

    pub fn certificate(self, variable: &Variable<Value>) -> Option<NamedCertificate> {
        let read = supplied(self.vars, &self.vars.get(variable)?);
        read.map_err(|why| self.vars.reject(variable, why)).ok()?
    }
}

/// An empty mapping is openshift-ansible's way to give no certificate.
fn supplied(vars: Vars, files: &Value) -> Result<Option<NamedCertificate>, String> {
    match files {
        Value::Null => Ok(None),
        Value::Object(fields) if fields.is_empty() => Ok(None),
        Value::Object(_) => NamedCertificate::read(vars, files).map(Some),
        _ => Err("must be a mapping with `certfile` and `keyfile`".into()),
    }
}

/// Whether Kubernetes takes `name` for a namespace or a Service.
pub(super) fn is_label(name: &str) -> bool {
    !name.contains('.') && DnsName::parse(name).is_some_and(|parsed| parsed.0 == name)
}

fn projects(reader: Reader) -> BTreeMap<String, String> {
    let read = |variable: &Variable<Value>| {
        let project = |(name, settings): (&String, &Value)| {
            let selector = settings.as_object()?.get("default_node_selector");
            let selector = selector.map_or(Some(Selector::default()), Selector::parse)?;
            is_label(name).then(|| (name.clone(), selector.to_string()))
        };
        let projects: Option<BTreeMap<_, _>> = reader
            .vars
            .get(variable)?
            .as_object()
            .and_then(|all| all.iter().map(project).collect());
        if projects.is_none() {
            let example = "{'name': {'default_node_selector': 'KEY=VALUE'}}";
            reader
                .vars
                .reject(variable, format!("must be like {example}, with names in lower case"));
        }
        projects
    };
    let usual = ["default", "openshift-infra", reader.release.components.logging_project]
        .into_iter()
        .filter(|_| reader.is_openshift())
        .map(|name| (name.to_owned(), String::new()));
    let mut projects = read(&DEFAULT_PROJECTS).unwrap_or_else(|| usual.collect());
    projects.extend(read(&ADDITIONAL_PROJECTS).unwrap_or_default());
    projects
}

#[cfg(test)]
mod tests;
