//! Repositories and packages.

use inventory::Value;
use secret::Secret;

use crate::variables::*;

variables! {
    /// Whether to add the repositories of Kubernetes and of the container runtime. Default: true.
    UPSTREAM_REPOS: bool = "kubernetes_enable_upstream_repos", only Kubernetes;
    /// Whether to add the repository of OKD's packages on RHEL and CentOS. Default: true.
    ORIGIN_REPO: bool = "openshift_enable_origin_repo", only OpenShift;
    /// Yum repositories to add: a list of mappings with `id`, `baseurl` and any other option.
    ADDITIONAL_REPOS: Vec<Value> = "openshift_additional_repos";
    /// Whether to add the unsigned testing repository beside OKD's. Default: false.
    TESTING_REPO: bool = "openshift_repos_enable_testing", only OpenShift;
    /// Whether to install both excluders on RHEL and CentOS. Default: true, unless the host is containerized.
    EXCLUDERS: bool = "openshift_enable_excluders" | "enable_excluders", only OpenShift;
    /// Whether to install the excluder that keeps yum from updating OpenShift.
    OPENSHIFT_EXCLUDER: bool = "openshift_enable_openshift_excluder" | "enable_openshift_excluder", only OpenShift;
    /// Whether to install the excluder that keeps yum from a Docker that is too new.
    DOCKER_EXCLUDER: bool = "openshift_enable_docker_excluder" | "enable_docker_excluder", only OpenShift;
    /// The account with which to register a RHEL host with Red Hat.
    SUBSCRIPTION_USER: Word = "rhsub_user", only OpenShift;
    /// That account's password.
    SUBSCRIPTION_PASSWORD: Secret = "rhsub_pass", only OpenShift;
    /// The organisation with which to register a RHEL host, in place of an account.
    SUBSCRIPTION_ORGANISATION: Word = "rhsub_orgid", only OpenShift;
    /// That organisation's activation key.
    SUBSCRIPTION_KEY: Secret = "rhsub_ak", only OpenShift;
    /// The id of the pool to attach to a registered host.
    SUBSCRIPTION_POOL: Word = "rhsub_pool", only OpenShift;
}
