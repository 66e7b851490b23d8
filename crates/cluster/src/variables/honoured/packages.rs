//! Repositories and packages.

use inventory::Value;

use crate::variables::*;

variables! {
    /// Whether to add the repositories of Kubernetes and of the container runtime. Default: true.
    UPSTREAM_REPOS: bool = "kubernetes_enable_upstream_repos", only Kubernetes;
    /// Whether to add the repository of OKD's packages on RHEL and CentOS. Default: true.
    ORIGIN_REPO: bool = "openshift_enable_origin_repo", only OpenShift;
    /// Yum repositories to add: a list of mappings with `id`, `baseurl` and any other option.
    ADDITIONAL_REPOS: Vec<Value> = "openshift_additional_repos";
}
