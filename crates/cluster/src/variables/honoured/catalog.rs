//! The service catalog and its brokers.

use inventory::Value;
use secret::Secret;

use crate::{AccessModes, Selector, StorageKind, variables::*};

variables! {
    /// Whether to install the service catalog. Default: true.
    CATALOG: bool = "openshift_enable_service_catalog", only OpenShift, in 7..=11;
    /// Deletes the catalog and its brokers. Default: false.
    CATALOG_REMOVE: bool = "openshift_service_catalog_remove", only OpenShift, in 7..=11;
    /// The catalog's image.
    CATALOG_IMAGE: Word = "openshift_service_catalog_image", only OpenShift, in 7..=11;
    /// Up to 3.9: what that image's name begins with.
    CATALOG_PREFIX: Word = "openshift_service_catalog_image_prefix", only OpenShift, in 7..=9;
    /// Up to 3.9: that image's tag.
    CATALOG_VERSION: Word = "openshift_service_catalog_image_version", only OpenShift, in 7..=9;
    /// Whether brokers may bind asynchronously. Default: true.
    CATALOG_ASYNC: bool = "openshift_service_catalog_async_bindings_enabled", only OpenShift, in 9..=11;
    /// Whether projects may have brokers of their own. Default: true.
    CATALOG_NAMESPACED: bool = "openshift_service_catalog_namespaced_service_brokers_enabled", only OpenShift, in 11..=11;

    /// Whether to install the template service broker. Default: with the catalog.
    TEMPLATE_BROKER: bool = "template_service_broker_install", only OpenShift, in 7..=11;
    /// Deletes the template service broker. Default: false.
    TEMPLATE_BROKER_REMOVE: bool = "template_service_broker_remove", only OpenShift, in 7..=11;
    /// The template service broker's nodes. Default: the masters, and up to 3.9 infra nodes.
    TEMPLATE_BROKER_SELECTOR: Selector = "template_service_broker_selector", only OpenShift, in 7..=11;
    /// The template service broker's image.
    TEMPLATE_BROKER_IMAGE: Word = "template_service_broker_image", only OpenShift, in 7..=11;
    /// The projects whose templates it offers. Default: openshift.
    TEMPLATE_NAMESPACES: List = "openshift_template_service_broker_namespaces", only OpenShift, in 7..=11;

    /// Whether to install the Ansible service broker. Default: with the catalog.
    ANSIBLE_BROKER: bool = "ansible_service_broker_install", only OpenShift, in 7..=11;
    /// Deletes the Ansible service broker. Default: false.
    ANSIBLE_BROKER_REMOVE: bool = "ansible_service_broker_remove", only OpenShift, in 7..=11;
    /// The Ansible service broker's nodes. Default: infra nodes.
    ANSIBLE_BROKER_SELECTOR: Selector = "ansible_service_broker_node_selector", only OpenShift, in 7..=11;
    /// The Ansible service broker's image.
    ANSIBLE_BROKER_IMAGE: Word = "ansible_service_broker_image", only OpenShift, in 7..=11;
    /// Its log level. Default: info.
    ANSIBLE_BROKER_LOG_LEVEL: Word = "ansible_service_broker_log_level", only OpenShift, in 7..=11;
    /// How often it looks for bundles. Default: 600s.
    BUNDLE_REFRESH: Word = "ansible_service_broker_refresh_interval", only OpenShift, in 7..=11;
    /// The role that a bundle runs with. Default: edit.
    BUNDLE_ROLE: Word = "ansible_service_broker_sandbox_role", only OpenShift, in 7..=11;
    /// When a bundle's image is pulled. Default: Always.
    BUNDLE_PULL_POLICY: Word = "ansible_service_broker_image_pull_policy", only OpenShift, in 7..=11;
    /// Whether users may run bundles that need more rights than they have. Default: false.
    BUNDLE_ESCALATE: bool = "ansible_service_broker_auto_escalate", only OpenShift, in 7..=11;
    /// Whether binding runs the bundle. Default: false.
    BUNDLE_ON_BIND: bool = "ansible_service_broker_launch_apb_on_bind", only OpenShift, in 7..=11;
    /// Whether a bundle's namespace is kept. Default: false.
    BUNDLE_KEEP: bool = "ansible_service_broker_keep_namespace", only OpenShift, in 7..=11;
    /// Whether it is kept after a failure. Default: false.
    BUNDLE_KEEP_FAILED: bool = "ansible_service_broker_keep_namespace_on_error", only OpenShift, in 7..=11;
    /// Whether the broker has its endpoints for developers. Default: false.
    BUNDLE_DEVELOPMENT: bool = "ansible_service_broker_dev_broker", only OpenShift, in 7..=11;
    /// Secrets for bundles: a list of mappings with `title`, `secret` and `apb_name`.
    BUNDLE_SECRETS: Vec<Value> = "ansible_service_broker_secrets", only OpenShift, in 7..=11;
    /// Patterns of the bundles to offer from the cluster's registry. Default: none.
    LOCAL_BUNDLES: List = "ansible_service_broker_local_registry_whitelist", only OpenShift, in 7..=11;
    /// The projects that hold them. Default: openshift.
    LOCAL_BUNDLE_NAMESPACES: List = "ansible_service_broker_local_registry_namespaces", only OpenShift, in 7..=11;
    /// Patterns of the bundles to offer from another registry. Default: none.
    REMOTE_BUNDLES: List = "ansible_service_broker_registry_whitelist", only OpenShift, in 7..=11;
    /// Patterns of those to leave out.
    REMOTE_BUNDLES_EXCEPT: List = "ansible_service_broker_registry_blacklist", only OpenShift, in 7..=11;
    /// That registry's type. Default: dockerhub.
    BUNDLE_REGISTRY_TYPE: Word = "ansible_service_broker_registry_type", only OpenShift, in 7..=11;
    /// The prefix of its bundles' names. Default: dh.
    BUNDLE_REGISTRY_NAME: Word = "ansible_service_broker_registry_name", only OpenShift, in 7..=11;
    /// Its URL.
    BUNDLE_REGISTRY_URL: Word = "ansible_service_broker_registry_url", only OpenShift, in 7..=11;
    /// Its organisation. Default: ansibleplaybookbundle.
    BUNDLE_REGISTRY_ORG: Word = "ansible_service_broker_registry_organization", only OpenShift, in 7..=11;
    /// Its bundles' tag. Default: latest.
    BUNDLE_REGISTRY_TAG: Word = "ansible_service_broker_registry_tag", only OpenShift, in 7..=11;
    /// The user with which to log in to it.
    BUNDLE_REGISTRY_USER: Word = "ansible_service_broker_registry_user", only OpenShift, in 7..=11;
    /// That user's password.
    BUNDLE_REGISTRY_PASSWORD: Secret = "ansible_service_broker_registry_password", only OpenShift, in 7..=11;

    /// Up to 3.9: where the Ansible service broker's etcd keeps its data, `nfs`, `dynamic` or `claim`. Default: a folder of one node.
    BROKER_STORAGE_KIND: StorageKind = "openshift_hosted_etcd_storage_kind", only OpenShift, in 7..=9;
    /// The node whose folder it uses, by its name in the inventory. Default: the one that has the data.
    BROKER_NODE: Word = "install_broker_node", only OpenShift, in 7..=9;
    /// Names that etcd's export, `NAME-volume` and `NAME-claim`. Default: etcd.
    BROKER_VOLUME_NAME: DnsName = "openshift_hosted_etcd_storage_volume_name", only OpenShift, in 7..=9;
    /// Its volume's size. Default: 1Gi.
    BROKER_VOLUME_SIZE: Word = "openshift_hosted_etcd_storage_volume_size", only OpenShift, in 7..=9;
    /// Its volume's access modes. Default: ReadWriteOnce.
    BROKER_ACCESS_MODES: AccessModes = "openshift_hosted_etcd_storage_access_modes", only OpenShift, in 7..=9;
    /// Its volume's labels, as a mapping.
    BROKER_VOLUME_LABELS: Selector = "openshift_hosted_etcd_storage_labels", only OpenShift, in 7..=9;
    /// An NFS server of your own for it. Default: the host in [nfs].
    BROKER_NFS_HOST: DnsName = "openshift_hosted_etcd_storage_host", only OpenShift, in 7..=9;
    /// The folder that holds its export. Default: /exports.
    BROKER_NFS_DIRECTORY: Parent = "openshift_hosted_etcd_storage_nfs_directory", only OpenShift, in 7..=9;
    /// Its export's clients and options. Default: each node's address, with `rw,root_squash`.
    BROKER_NFS_OPTIONS: String = "openshift_hosted_etcd_storage_nfs_options", only OpenShift, in 7..=9;
}
