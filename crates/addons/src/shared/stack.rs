//! What OpenShift's optional components share: a namespace, a CA, rights, and their removal.

use cluster::{
    Cluster, Deployment, Reader,
    variables::{Variable, Word},
};
use distros::{COMPONENT_KEYS, Context};
use engine::{Resources, Step};
use manifests::{
    objects,
    rbac::{self, Rbac, Role},
};
use pki::{AuthoritySpec, KeyKind};
use resources::Result;
use resources::api::{ApiCondition, Kind, Listed, Object, Pruned, full_name, items, none_of};
use serde_json::{Value, json};
use trust::{Ca, CaSpec, Served, bundle};

use super::{
    app::{self, COMPONENT},
    component::Component,
};

const RBAC: &str = "/apis/rbac.authorization.k8s.io/v1";

/// A component with a namespace, whose objects all have its label.
pub struct Stack {
    pub component: Component,
    pub namespace: &'static str,
}

impl Stack {
    /// Its project, unless the inventory has that among its own.
    pub fn home(&self, cluster: &Cluster) -> Vec<Object> {
        if cluster.config.hosted.projects.contains_key(self.namespace) {
            return Vec::new();
        }
        let project = objects::project(self.namespace, "");
        [project].into_iter().chain(rbac::of_project(cluster, self.namespace)).collect()
    }

    /// `objects`, with the label by which [`Stack::removal`] finds them.
    pub fn own(&self, objects: impl IntoIterator<Item = Object>) -> Resources {
        let labelled = |it: Object| {
            let mut metadata = it.desired()["metadata"].clone();
            metadata["labels"][COMPONENT] = self.component.label.into();
            it.with("metadata", metadata)
        };
        Resources::default().with_all(objects.into_iter().map(labelled))
    }

    /// Lets the pods of `account` be privileged.
    pub fn privileged(&self, cluster: &Cluster, account: &str) -> Resources {
        let (group, namespace) = ("security.openshift.io", self.namespace);
        if !cluster.config.release.components.grants_constraints {
            let constraint = json!({
                "apiVersion": format!("{group}/v1"),
                "kind": "SecurityContextConstraints",
                "metadata": { "name": "privileged" },
                "users": [format!("system:serviceaccount:{namespace}:{account}")],
            });
            return Resources::default().with(Listed::new(constraint, "users"));
        }
        let rules =
            json!([rbac::rule_for(group, "securitycontextconstraints", "privileged", "use")]);
        let (name, subject) = ("install:privileged", rbac::account(namespace, account));
        self.own([
            Rbac::V1.role(namespace, name, rules),
            Rbac::V1.binding(namespace, name, Role::Local(name), subject),
        ])
    }

    /// Deletes what has its label in `collection`, but for what is wanted.
    pub fn pruned(
        &self,
        collection: String,
        is_wanted: impl Fn(&Value) -> bool + Send + Sync + 'static,
    ) -> Pruned {
        Pruned {
            name: collection.rsplit('/').next().unwrap_or_default().to_owned(),
            collection,
            selector: format!("{COMPONENT}={}", self.component.label),
            is_wanted: Box::new(is_wanted),
        }
    }

    /// The API path of a kind in its namespace.
    pub fn within(&self, api: &str, plural: &str) -> String {
        format!("{api}/namespaces/{}/{plural}", self.namespace)
    }

    pub fn workloads(&self, cluster: &Cluster, kind: Kind) -> String {
        let api = format!("/apis/{}", app::version(kind, cluster));
        self.within(&api, &format!("{}s", kind.to_string().to_lowercase()))
    }

    /// Deletes its objects in the collections `first`, and then in the usual ones. Claims stay.
    pub fn removal(&self, first: impl IntoIterator<Item = String>) -> Resources {
        let core = ["services", "configmaps", "secrets", "serviceaccounts"];
        let usual = (core.map(|it| self.within("/api/v1", it)).into_iter())
            .chain(["rolebindings", "roles"].map(|it| self.within(RBAC, it)))
            .chain(["clusterrolebindings", "clusterroles"].map(|it| format!("{RBAC}/{it}")));
        let all = first.into_iter().chain(usual);
        Resources::default().with_all(all.map(|it| self.pruned(it, |_| false)))
    }

    pub fn routes(&self) -> String {
        self.within("/apis/route.openshift.io/v1", "routes")
    }

    pub fn authority(&self, cluster: &Cluster, ca: Ca) -> CaSpec {
        let (label, days) = (self.component.label, cluster.config.lifetimes.authority);
        let spec =
            AuthoritySpec { common_name: format!("{label}-signer"), key: KeyKind::Rsa2048, days };
        CaSpec { ca, stem: format!("{COMPONENT_KEYS}/{label}/ca"), spec }
    }

    pub fn certificate(&self, cluster: &Cluster, ca: Ca, name: &str, names: &[String]) -> Served {
        let stem = format!("{COMPONENT_KEYS}/{}/{name}", self.component.label);
        Served::new(stem, ca, name, names, cluster.config.lifetimes.master)
    }

    /// A certificate of its CA followed by that CA's, and its key.
    pub fn pair<'a>(
        &self,
        context: &'a Context,
        ca: Ca,
        served: &Served,
    ) -> Result<(String, &'a str)> {
        let pair = context.trust.served(served)?;
        Ok((
            bundle([pair.certificate.pem(), context.trust.authority(ca)].into_iter()),
            pair.key.pem(),
        ))
    }

    /// The names under which a Service of its namespace is reached.
    pub fn names_of(&self, service: &str) -> [String; 3] {
        let short = format!("{service}.{}.svc", self.namespace);
        [service.into(), format!("{short}.cluster.local"), short]
    }
}

/// Leaves `steps` undone while openshift-ansible's servers, which have `label`, are in `collection`.
/// Ours have other names, and would write to the same volumes beside them.
pub fn unless_installed_otherwise(steps: Vec<Step>, collection: &str, label: &str) -> Vec<Step> {
    let path = format!("{collection}?labelSelector={label},!{COMPONENT}");
    let is_free = ApiCondition::new("openshift-ansible's servers to go", path, |list| {
        let names = Vec::from_iter(items(list).iter().map(full_name));
        none_of(names.iter().map(String::as_str), "they are left as they are until you delete")
    });
    steps.into_iter().map(|it| it.only_with(is_free.clone())).collect()
}

/// An image of metrics or logging: by its own variable, in 3.9 by a prefix and a tag, or as usual.
pub fn image(reader: Reader, variables: [&Variable<Word>; 3], component: &str) -> String {
    let [whole, prefix, tag] = variables.map(|it| reader.word(it));
    // Red Hat gave these its usual `ose-` only in 3.11.
    let is_bare =
        reader.release.deployment == Deployment::OpenshiftEnterprise && reader.release.minor.1 < 11;
    match (whole, prefix) {
        (None, None) if is_bare => {
            reader.software.unprefixed(component, tag.as_deref().unwrap_or(reader.software.tag()))
        }
        _ => reader.image_in_parts(variables, component),
    }
}
