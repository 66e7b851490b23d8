//! Container runtimes, and the rest of a host's system.

use crate::variables::*;

variables! {
    /// CRI-O in place of containerd, for Kubernetes.
    USE_CRIO: bool = "openshift_use_crio" | "openshift_use_crio_only";
    /// Settings of containerd or CRI-O, as a mapping in the shape of its TOML file.
    RUNTIME_SETTINGS: Settings = "kubernetes_runtime_settings", only Kubernetes;
    /// More options for Docker's daemon.
    DOCKER_OPTIONS: String = "openshift_docker_options", only OpenShift;
    /// Registries that speak plain HTTP, or whose certificate is not to be checked.
    INSECURE_REGISTRIES: List = "openshift_docker_insecure_registries";
    /// Registries that Docker searches for short image names.
    ADDITIONAL_REGISTRIES: List = "openshift_docker_additional_registries", only OpenShift;
    /// Registries that Docker refuses.
    BLOCKED_REGISTRIES: List = "openshift_docker_blocked_registries", only OpenShift;
}
