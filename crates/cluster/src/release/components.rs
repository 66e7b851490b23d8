//! What each release runs on the cluster, and through which versions of its API.

/// The API in which a release keeps roles and bindings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RbacApi {
    /// OpenShift's own, which came before Kubernetes had one.
    OpenShift,
    /// Without roles that aggregate others.
    V1beta1,
    V1,
}

/// The builds of the service catalog, by what each added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CatalogBuild {
    First,
    /// Its controllers can hold their lease in a ConfigMap.
    ConfigMapLease,
    /// Its controllers serve TLS, and both servers say when they are ready.
    Secure,
    /// It uses Kubernetes' own admission plugin for namespaces.
    SharedAdmission,
}

#[derive(Clone, Copy, Debug)]
pub struct Components {
    pub rbac: RbacApi,
    /// The `apiVersion` of DaemonSets and Deployments.
    pub workloads: &'static str,
    /// The `apiVersion` of APIServices.
    pub api_services: &'static str,
    /// The label of the nodes that run routers and the registry.
    pub infra_label: (&'static str, &'static str),
    pub logging_project: &'static str,
    /// Whether its API keeps a pod's priority class.
    pub has_priorities: bool,
    /// Whether a role can grant a security context constraint.
    pub grants_constraints: bool,
    /// Whether the router tells being ready from being alive.
    pub router_has_readiness: bool,
    /// Whether the registry takes its settings as options of its middleware.
    pub registry_has_middleware: bool,
    pub catalog: CatalogBuild,
    /// Whether the template broker is a program of its own, and not a command of `openshift`.
    pub template_broker_is_apart: bool,
    pub template_broker_on_masters: bool,
    /// Whether the Ansible broker keeps its state in an etcd, and not in custom resources.
    pub ansible_broker_has_etcd: bool,
    /// The path under which the Ansible broker serves.
    pub ansible_broker_path: &'static str,
}

impl Components {
    pub(super) const V3_6: Self = Self { rbac: RbacApi::OpenShift, ..Self::V3_7 };

    pub(super) const V3_7: Self = Self {
        rbac: RbacApi::V1beta1,
        workloads: "extensions/v1beta1",
        registry_has_middleware: true,
        catalog: CatalogBuild::First,
        template_broker_is_apart: false,
        ..Self::V3_9
    };

    pub(super) const V3_9: Self = Self {
        api_services: "apiregistration.k8s.io/v1beta1",
        infra_label: ("region", "infra"),
        logging_project: "logging",
        grants_constraints: false,
        router_has_readiness: false,
        catalog: CatalogBuild::ConfigMapLease,
        template_broker_on_masters: false,
        ansible_broker_has_etcd: true,
        ..Self::V3_10
    };

    pub(super) const V3_10: Self = Self {
        has_priorities: false,
        catalog: CatalogBuild::Secure,
        ansible_broker_path: "/ansible-service-broker",
        ..Self::NEWEST
    };

    /// Of 3.11, and as far as it applies of Kubernetes.
    pub(super) const NEWEST: Self = Self {
        rbac: RbacApi::V1,
        workloads: "apps/v1",
        api_services: "apiregistration.k8s.io/v1",
        infra_label: ("node-role.kubernetes.io/infra", "true"),
        logging_project: "openshift-logging",
        has_priorities: true,
        grants_constraints: true,
        router_has_readiness: true,
        registry_has_middleware: false,
        catalog: CatalogBuild::SharedAdmission,
        template_broker_is_apart: true,
        template_broker_on_masters: true,
        ansible_broker_has_etcd: false,
        ansible_broker_path: "/osb",
    };
}
