//! The routers, the registry and its storage, projects and examples.

use std::{net::Ipv4Addr, num::NonZeroU16};

use inventory::Value;

use crate::{AccessModes, Selector, StorageKind, Termination, variables::*};

variables! {
    /// The default of the routers', the registry's and the Ansible broker's selectors. Default: the infra role, and up to 3.9 `region=infra`.
    INFRA_SELECTOR: Selector = "openshift_hosted_infra_selector";
    /// Projects to create: a mapping of names to mappings with `default_node_selector`.
    ADDITIONAL_PROJECTS: Value = "openshift_additional_projects", only OpenShift;
    /// Replaces the usual projects, whose pods may run on any node.
    DEFAULT_PROJECTS: Value = "openshift_default_projects", only OpenShift;

    /// Whether to install the router, which for Kubernetes is an ingress controller. Default: true.
    ROUTER: bool = "openshift_hosted_manage_router";
    /// The router's nodes, as `KEY=VALUE,…`.
    ROUTER_SELECTOR: Selector = "openshift_hosted_router_selector" | "openshift_router_selector";
    /// The router's pods. Default: one on each of its nodes.
    ROUTER_REPLICAS: u16 = "openshift_hosted_router_replicas";
    /// The router's default certificate: a mapping with `certfile`, `keyfile` and `cafile`. Default: a wildcard from the cluster's CA.
    ROUTER_CERTIFICATE: Value = "openshift_hosted_router_certificate";
    /// Whether the router checks the certificates of routes. Default: true.
    ROUTER_VALIDATION: bool = "openshift_hosted_router_extended_validation", only OpenShift;
    /// Changes to every router's workload: a list of mappings with `key`, `value` and `action`.
    ROUTER_EDITS: Vec<Value> = "openshift_hosted_router_edits";
    /// The router's image, with or without `${component}` and `${version}`.
    ROUTER_IMAGE: Word = "openshift_hosted_router_registryurl", only OpenShift;
    /// The Traefik image. Default: Docker Hub's, or that of the mirror of the other images.
    INGRESS_IMAGE: Word = "kubernetes_ingress_image", only Kubernetes;
    /// Several routers: a list of mappings with `name`, `namespace`, `serviceaccount`, `selector`, `replicas`, `ports`, `stats_port`, `images`, `certificate`, `extended_validation` and `edits`.
    ROUTERS: Vec<Value> = "openshift_hosted_routers";

    /// Whether to install the registry. Default: true.
    REGISTRY: bool = "openshift_hosted_manage_registry";
    /// The registry's nodes, as `KEY=VALUE,…`.
    REGISTRY_SELECTOR: Selector = "openshift_hosted_registry_selector" | "openshift_registry_selector";
    /// The registry's pods. Default: 1.
    REGISTRY_REPLICAS: u16 = "openshift_hosted_registry_replicas";
    /// The registry's image, with or without `${component}` and `${version}`.
    REGISTRY_IMAGE: Word = "openshift_hosted_registry_registryurl", only OpenShift;
    /// The registry's image. Default: Docker Hub's, or that of the mirror of the other images.
    DISTRIBUTION_IMAGE: Word = "kubernetes_registry_image", only Kubernetes;
    /// The address of the registry's Service.
    REGISTRY_ADDRESS: Ipv4Addr = "openshift_hosted_registry_clusterip";
    /// Plain HTTP, and no route. Default: false.
    REGISTRY_INSECURE: bool = "openshift_docker_hosted_registry_insecure" | "openshift_hosted_docker_registry_insecure" | "openshift_hosted_docker_registry_insecure_default", only OpenShift;
    /// Days for which the registry's certificate is valid. Default: 730.
    REGISTRY_CERT_DAYS: NonZeroU16 = "openshift_hosted_registry_cert_expire_days";
    /// The registry's name outside the cluster. Default: `docker-registry-default` in the domain of routes.
    REGISTRY_HOST: DnsName = "openshift_hosted_registry_routehost";
    /// The certificate for that name: a mapping with `certfile`, `keyfile` and `cafile`.
    REGISTRY_CERTIFICATE: Value = "openshift_hosted_registry_routecertificates";
    /// `passthrough` or `reencrypt`. Default: `reencrypt` if a certificate is given.
    REGISTRY_TERMINATION: Termination = "openshift_hosted_registry_routetermination", only OpenShift;
    /// Whether the registry serves images that streams import. Default: true.
    REGISTRY_PULLTHROUGH: bool = "openshift_hosted_registry_pullthrough", only OpenShift;
    /// Whether the registry takes manifests of schema 2. Default: true.
    REGISTRY_SCHEMA_2: bool = "openshift_hosted_registry_acceptschema2", only OpenShift;
    /// Whether the registry holds projects to their quotas. Default: false.
    REGISTRY_QUOTA: bool = "openshift_hosted_registry_enforcequota", only OpenShift;
    /// The registry's log level. Default: info.
    REGISTRY_LOG_LEVEL: Word = "openshift_hosted_registry_log_level";
    /// More of the registry's environment, as a mapping.
    REGISTRY_ENVIRONMENT: Pairs = "openshift_hosted_registry_env_vars";
    /// Changes to the registry's workload, like the router's.
    REGISTRY_EDITS: Vec<Value> = "openshift_hosted_registry_edits";
    /// Whether to install the registry's console. Default: true.
    REGISTRY_CONSOLE: bool = "openshift_hosted_manage_registry_console", only OpenShift;
    /// The image of the registry's console.
    REGISTRY_CONSOLE_IMAGE: Word = "openshift_cockpit_deployer_image", only OpenShift;
    /// Where the consoles send a user who logs out.
    LOGOUT_URL: Word = "openshift_master_logout_url", only OpenShift;

    /// Where the registry keeps images: `nfs`, `hostpath`, `dynamic`, `claim` or `object`. Default: a folder of one node.
    STORAGE_KIND: StorageKind = "openshift_hosted_registry_storage_kind";
    /// The node whose folder the registry uses, by its name in the inventory. Default: the one that has the images.
    REGISTRY_NODE: Word = "install_registry_node";
    /// The same for Hawkular's Cassandra.
    METRICS_NODE: Word = "install_metrics_node", only OpenShift, in 9..=11;
    /// The same for Elasticsearch.
    LOGGING_NODE: Word = "install_logging_node", only OpenShift, in 9..=11;
    /// Names the export, `NAME-volume` and `NAME-claim`. Default: registry.
    VOLUME_NAME: DnsName = "openshift_hosted_registry_storage_volume_name";
    /// The claim's name, in the registry's namespace.
    CLAIM_NAME: DnsName = "openshift_hosted_registry_storage_claim_name";
    /// The volume's size. Default: 5Gi.
    VOLUME_SIZE: Word = "openshift_hosted_registry_storage_volume_size";
    /// The volume's access modes. Default: ReadWriteMany, and for a host path ReadWriteOnce.
    ACCESS_MODES: AccessModes = "openshift_hosted_registry_storage_access_modes";
    /// The volume's labels, as a mapping.
    VOLUME_LABELS: Selector = "openshift_hosted_registry_storage_labels";
    /// The claim's storage class.
    STORAGE_CLASS: DnsName = "openshift_hosted_registry_storage_storageclass";
    /// False if the volume exists already.
    CREATE_VOLUME: bool = "openshift_hosted_registry_storage_create_pv";
    /// False if the claim exists already. Default: the same as for the volume.
    CREATE_CLAIM: bool = "openshift_hosted_registry_storage_create_pvc";
    /// An NFS server of your own. Default: the host in [nfs].
    NFS_HOST: DnsName = "openshift_hosted_registry_storage_host";
    /// The folder that holds the export. Default: /exports.
    NFS_DIRECTORY: Parent = "openshift_hosted_registry_storage_nfs_directory";
    /// The export's clients and options. Default: each node's address, with `rw,root_squash`.
    NFS_OPTIONS: String = "openshift_hosted_registry_storage_nfs_options";
    /// The folder on the registry's node. Default: /var/lib/openshift_volumes.
    HOST_PATH: Folder = "openshift_hosted_registry_storage_hostpath_path";
    /// The object store: `s3`.
    STORAGE_PROVIDER: Word = "openshift_hosted_registry_storage_provider";
    /// The S3 bucket.
    S3_BUCKET: Word = "openshift_hosted_registry_storage_s3_bucket";
    /// The bucket's region.
    S3_REGION: Word = "openshift_hosted_registry_storage_s3_region";
    /// The address of a store other than Amazon's.
    S3_ENDPOINT: Word = "openshift_hosted_registry_storage_s3_regionendpoint";
    /// The access key. Default: the node's role.
    S3_ACCESS_KEY: Word = "openshift_hosted_registry_storage_s3_accesskey";
    /// The secret key.
    S3_SECRET_KEY: Word = "openshift_hosted_registry_storage_s3_secretkey";
    /// Whether the store encrypts. Default: false.
    S3_ENCRYPT: bool = "openshift_hosted_registry_storage_s3_encrypt";
    /// The KMS key with which it does.
    S3_KMS_KEY: Word = "openshift_hosted_registry_storage_s3_kmskeyid";
    /// The prefix in the bucket. Default: /registry.
    S3_ROOT: Word = "openshift_hosted_registry_storage_s3_rootdirectory";
    /// The bytes in each part of an upload. Default: 26214400.
    S3_CHUNK_SIZE: u32 = "openshift_hosted_registry_storage_s3_chunksize";

    /// Whether to create the default image streams and templates. Default: true, if there are any.
    EXAMPLES: bool = "openshift_install_examples", only OpenShift;
    /// The bastion's folder of image streams and templates. Default: the first master's.
    EXAMPLES_DIRECTORY: String = "install_examples_directory", only OpenShift;
    /// Whether to take the streams for CentOS. Default: true for OKD.
    EXAMPLES_CENTOS: bool = "openshift_examples_load_centos", only OpenShift;
    /// Whether to take the streams for RHEL. Default: true for OpenShift Enterprise.
    EXAMPLES_RHEL: bool = "openshift_examples_load_rhel", only OpenShift;
    /// Whether to take `db-templates`. Default: true.
    EXAMPLES_DATABASES: bool = "openshift_examples_load_db_templates", only OpenShift;
    /// Whether to take `quickstart-templates`. Default: true.
    EXAMPLES_QUICKSTARTS: bool = "openshift_examples_load_quickstarts", only OpenShift;
    /// Whether to take the xPaaS streams and templates. Default: true for OpenShift Enterprise.
    EXAMPLES_XPAAS: bool = "openshift_examples_load_xpaas", only OpenShift;
    /// Points streams at the registry of `oreg_url` in place of Red Hat's. Default: false.
    EXAMPLES_MIRRORED: bool = "openshift_examples_modify_imagestreams", only OpenShift;
}
