//! Container runtimes, and the rest of a host's system.

use inventory::Value;
use secret::Secret;

use crate::variables::*;

variables! {
    /// CRI-O in place of containerd, or from 3.9 in place of Docker, which then stays for builds.
    USE_CRIO: bool = "openshift_use_crio";
    /// CRI-O, and no Docker beside it.
    CRIO_ONLY: bool = "openshift_use_crio_only";
    /// Settings of containerd or CRI-O, as a mapping in the shape of its TOML file.
    RUNTIME_SETTINGS: Settings = "kubernetes_runtime_settings", only Kubernetes;
    /// Whether `uninstall` and `remove` delete the images that `install` pulled. Default: true.
    UNINSTALL_IMAGES: bool = "openshift_uninstall_images";
    /// More options for Docker's daemon.
    DOCKER_OPTIONS: String = "openshift_docker_options", only OpenShift;
    /// Registries that speak plain HTTP, or whose certificate is not to be checked.
    INSECURE_REGISTRIES: List = "openshift_docker_insecure_registries";
    /// Registries that Docker searches for short image names.
    ADDITIONAL_REGISTRIES: List = "openshift_docker_additional_registries", only OpenShift;
    /// Registries that Docker refuses.
    BLOCKED_REGISTRIES: List = "openshift_docker_blocked_registries", only OpenShift;
    /// Docker's version, such as `1.13.1`. Default: the newest in the repositories.
    DOCKER_VERSION: Word = "docker_version", only OpenShift;
    /// Docker's log driver, such as `json-file` or `journald`.
    DOCKER_LOG_DRIVER: Word = "openshift_docker_log_driver", only OpenShift;
    /// That driver's options, each as `KEY=VALUE`. Default: `max-size=50m` for `json-file`, and with it `max-file=3` if no driver is named here.
    DOCKER_LOG_OPTIONS: List = "openshift_docker_log_options", only OpenShift;
    /// Whether Docker labels containers on a host with SELinux. Default: true.
    DOCKER_SELINUX: bool = "openshift_docker_selinux_enabled", only OpenShift;
    /// Whether Docker verifies the signatures of images. Default: false.
    DOCKER_SIGNATURES: bool = "openshift_docker_signature_verification", only OpenShift;
    /// Docker's storage driver: `overlay2`. Default: what the host has set up.
    DOCKER_STORAGE: Word = "container_runtime_docker_storage_type", only OpenShift;
    /// An empty disk for that storage.
    DOCKER_STORAGE_DEVICE: Folder = "container_runtime_docker_storage_setup_device", only OpenShift;
    /// The user with which nodes log in to the registry of the cluster's images.
    REGISTRY_USER: Word = "oreg_auth_user";
    /// That user's password or token.
    REGISTRY_PASSWORD: Secret = "oreg_auth_password";
    /// Logins to other registries: a list of mappings with `host`, `user` and `password`.
    REGISTRY_LOGINS: Vec<Value> = "openshift_additional_registry_credentials";
    /// The mirrors that are tried before each registry, as in {'docker.io': ['mirror.example.com/hub']}.
    REGISTRY_MIRRORS: Value = "kubernetes_registry_mirrors", only Kubernetes;
    /// Whether to run chrony on a host that runs no time service. Default: true for OpenShift.
    CLOCK: bool = "openshift_clock_enabled";
    /// Settings of the journal on masters and nodes: a list of mappings with `var` and `val`. Default: the host's own.
    JOURNAL: Vec<Value> = "journald_vars_to_replace";
    /// Whether the masters of `openshift-enterprise` run Cockpit, on port 9090. Default: false.
    COCKPIT: bool = "osm_use_cockpit", only OpenShift;
    /// More packages for Cockpit. Default: cockpit-kubernetes.
    COCKPIT_PLUGINS: List = "osm_cockpit_plugins", only OpenShift;
    /// The storage clients that nodes get beside NFS's. Default: ceph, glusterfs, iscsi.
    STORAGE_CLIENTS: List = "osn_storage_plugin_deps", only OpenShift;
    /// Whether masters and nodes are given a tuned profile. Default: true.
    TUNED: bool = "install_tuned_profile", only OpenShift;
}
