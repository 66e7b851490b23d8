//! The masters: their names, settings, and who may log in.

use std::{net::Ipv4Addr, num::NonZeroU16};

use inventory::Value;
use ipnet::Ipv4Net;

use crate::{Count, GrantMethod, McsRange, TlsVersion, UidRange, WebUrl, variables::*};

variables! {
    /// `registry` makes a stand-alone registry: no web console and, up to 3.9, no builds. Default: basic.
    SUBTYPE: OneOf<crate::Subtype> = "openshift_deployment_subtype" | "deployment_subtype", only OpenShift;
    /// The name by which the cluster reaches its API. Default: the virtual address, else the first balancer, else the first master.
    CLUSTER_HOSTNAME: DnsName = "openshift_master_cluster_hostname";
    /// The name by which users reach the API. Default: the cluster's name for it.
    CLUSTER_PUBLIC_HOSTNAME: DnsName = "openshift_master_cluster_public_hostname";
    /// An address for the API that keepalived moves between the balancers, or without any between the masters.
    VIRTUAL_ADDRESS: Ipv4Addr = "install_api_virtual_address";
    /// The port of a balancer of your own at that name. Default: the API's.
    BALANCER_PORT: NonZeroU16 = "kubernetes_api_balancer_port", only Kubernetes;
    /// Whether each node reaches the masters through a haproxy of its own, so that the cluster needs no balancer or virtual address. Default: false.
    LOCAL_BALANCER: bool = "kubernetes_api_local_balancer", only Kubernetes;
    /// More names and addresses for the API's certificate.
    API_NAMES: List = "kubernetes_api_names", only Kubernetes;
    /// How several masters work together. No other way than the default is supported. Default: native.
    CLUSTER_METHOD: Word = "openshift_master_cluster_method";
    /// The API's port. Default: the release's.
    API_PORT: NonZeroU16 = "openshift_master_api_port";
    /// Flags of the API server: a mapping of names to lists.
    API_SERVER_ARGS: Arguments = "osm_api_server_args";
    /// Flags of the controller manager.
    CONTROLLER_ARGS: Arguments = "osm_controller_args";
    /// Flags of the scheduler.
    SCHEDULER_ARGS: Arguments = "osm_scheduler_args";
    /// Where pods run unless their project says otherwise. Default: on compute nodes.
    DEFAULT_NODE_SELECTOR: String = "osm_default_node_selector", only OpenShift;
    /// The domain of routes.
    DEFAULT_SUBDOMAIN: DnsName = "openshift_master_default_subdomain";
    /// Certificates for the API's public names: a list of mappings with `certfile`, `keyfile`, `cafile` and `names`.
    NAMED_CERTIFICATES: Vec<Value> = "openshift_master_named_certificates";
    /// The API's address as users know it. Default: its public name and port.
    PUBLIC_API_URL: WebUrl = "openshift_master_public_api_url", only OpenShift;
    /// The web console's address. Default: `/console` at the API's public address.
    PUBLIC_CONSOLE_URL: WebUrl = "openshift_master_public_console_url", only OpenShift;
    /// The port in the web console's default address. Default: the API's.
    PUBLIC_CONSOLE_PORT: NonZeroU16 = "openshift_master_console_port", only OpenShift;
    /// More hosts whose pages may call the API.
    CORS_ORIGINS: List = "osm_custom_cors_origins", only OpenShift;
    /// The oldest TLS that the masters speak. Default: VersionTLS12.
    MASTER_MIN_TLS: TlsVersion = "openshift_master_min_tls_version", only OpenShift;
    /// The masters' cipher suites, by Go's names.
    MASTER_CIPHERS: List = "openshift_master_cipher_suites", only OpenShift;
    /// How much the masters log. Default: `debug_level`.
    MASTER_DEBUG_LEVEL: u8 = "openshift_master_debug_level", only OpenShift;

    /// Who may log in: a list of mappings with `name`, `kind` and the kind's own keys. Default: nobody.
    IDENTITY_PROVIDERS: Vec<Value> = "openshift_master_identity_providers", only OpenShift;
    /// The htpasswd provider's users: a mapping of names to hashes.
    HTPASSWD_USERS: Value = "openshift_master_htpasswd_users", only OpenShift;
    /// An htpasswd file on the bastion.
    HTPASSWD_FILE: String = "openshift_master_htpasswd_file", only OpenShift;
    /// False leaves the masters' htpasswd files to you.
    MANAGE_HTPASSWD: bool = "openshift_master_manage_htpasswd", only OpenShift;
    /// The CA of LDAP servers, as PEM.
    LDAP_CA: Value = "openshift_master_ldap_ca", only OpenShift;
    /// A file on the bastion with the CA of LDAP servers.
    LDAP_CA_FILE: String = "openshift_master_ldap_ca_file", only OpenShift;
    /// The CA of OpenID providers, as PEM.
    OPENID_CA: Value = "openshift_master_openid_ca", only OpenShift;
    /// A file on the bastion with the CA of OpenID providers.
    OPENID_CA_FILE: String = "openshift_master_openid_ca_file", only OpenShift;
    /// The CA of GitHub Enterprise, as PEM.
    GITHUB_CA: Value = "openshift_master_github_ca", only OpenShift, in 11..=11;
    /// A file on the bastion with the CA of GitHub Enterprise.
    GITHUB_CA_FILE: String = "openshift_master_github_ca_file", only OpenShift, in 11..=11;
    /// The CA of authenticating proxies, as PEM.
    REQUEST_HEADER_CA: Value = "openshift_master_request_header_ca", only OpenShift;
    /// A file on the bastion with the CA of authenticating proxies.
    REQUEST_HEADER_CA_FILE: String = "openshift_master_request_header_ca_file", only OpenShift;
    /// The name of the login cookie. Default: ssn.
    SESSION_NAME: Word = "openshift_master_session_name", only OpenShift;
    /// The login cookie's life. Default: 3600.
    SESSION_SECONDS: Count = "openshift_master_session_max_seconds", only OpenShift;
    /// A list of keys that sign login cookies. Default: one made at the install.
    SESSION_AUTH_SECRETS: Value = "openshift_master_session_auth_secrets", only OpenShift;
    /// A list of as many keys that encrypt them.
    SESSION_ENCRYPTION_SECRETS: Value = "openshift_master_session_encryption_secrets", only OpenShift;
    /// An access token's life. Default: 86400.
    ACCESS_TOKEN_SECONDS: Count = "openshift_master_access_token_max_seconds", only OpenShift;
    /// An authorisation code's life. Default: 500.
    AUTH_TOKEN_SECONDS: Count = "openshift_master_auth_token_max_seconds", only OpenShift;
    /// The answer to a client that asks for a user's grant: auto, the default, prompt or deny.
    GRANT_METHOD: GrantMethod = "openshift_master_oauth_grant_method", only OpenShift;
    /// Pages on the masters: a mapping with `login`, `providerSelection` and `error`.
    OAUTH_TEMPLATES: Value = "openshift_master_oauth_templates", only OpenShift;
    /// The login page alone.
    OAUTH_LOGIN_TEMPLATE: Value = "openshift_master_oauth_template", only OpenShift;
    /// Whether to offer the choice of providers when there is only one.
    SHOW_PROVIDER_SELECTION: bool = "openshift_master_oauth_always_show_provider_selection", only OpenShift;

    /// The OpenID Connect provider whose ID tokens log in, exactly as its tokens spell it.
    OIDC_ISSUER: Word = "kubernetes_oidc_issuer_url", only Kubernetes;
    /// The client for which those tokens must be issued.
    OIDC_CLIENT: Word = "kubernetes_oidc_client_id", only Kubernetes;
    /// A file on the bastion with the provider's CA. Default: the CAs that the masters trust.
    OIDC_CA_FILE: String = "kubernetes_oidc_ca_file", only Kubernetes;
    /// The claim that names the user. Default: sub.
    OIDC_USER_CLAIM: Word = "kubernetes_oidc_username_claim", only Kubernetes;
    /// The claim that lists the user's groups. Default: groups.
    OIDC_GROUPS_CLAIM: Word = "kubernetes_oidc_groups_claim", only Kubernetes;
    /// What is put before those users' and groups' names, so that none is one of the cluster's own. Default: `oidc:`.
    OIDC_PREFIX: Word = "kubernetes_oidc_prefix", only Kubernetes;

    /// The master's `auditConfig`.
    AUDIT_CONFIG: Value = "openshift_master_audit_config", only OpenShift;
    /// An audit policy on the bastion. Default: on Kubernetes, who did what, without the objects.
    AUDIT_POLICY_FILE: String = "openshift_master_audit_policyfile", in 7..=11;
    /// What a user who may not create projects is told.
    PROJECT_REQUEST_MESSAGE: String = "osm_project_request_message", only OpenShift;
    /// The template of new projects, as NAMESPACE/NAME.
    PROJECT_REQUEST_TEMPLATE: Word = "osm_project_request_template", only OpenShift;
    /// The user ids that projects share. Default: 1000000000-1999999999/10000.
    UID_RANGE: UidRange = "osm_uid_allocator_range", only OpenShift;
    /// The SELinux categories that projects share. Default: s0:/2.
    MCS_RANGE: McsRange = "osm_mcs_allocator_range", only OpenShift;
    /// The SELinux labels of each project. Default: 5.
    MCS_LABELS: NonZeroU16 = "osm_mcs_labels_per_project", only OpenShift;
    /// The master's `imagePolicyConfig`.
    IMAGE_POLICY: Value = "openshift_master_image_policy_config", only OpenShift;
    /// The registries from which users may import images. Default: all.
    IMPORT_REGISTRIES: List = "openshift_master_image_policy_allowed_registries_for_import", only OpenShift;
    /// Admission plugins: a mapping of names to a `configuration` or a `location`.
    ADMISSION_PLUGINS: Value = "openshift_master_admission_plugin_config", only OpenShift;
    /// The ranges that services may use as external addresses; `!` excludes one. Default: none.
    EXTERNAL_IP_RANGES: List = "openshift_master_external_ip_network_cidrs", only OpenShift;
    /// The addresses of LoadBalancer services. Default: 172.29.0.0/16.
    INGRESS_IP_RANGE: Ipv4Net = "openshift_master_ingress_ip_network_cidr", only OpenShift;
    /// Whether claims get new volumes. Default: true.
    DYNAMIC_PROVISIONING: bool = "openshift_master_dynamic_provisioning_enabled", only OpenShift;
    /// The scheduler's predicates, in place of the default ones.
    SCHEDULER_PREDICATES: Vec<Value> = "openshift_master_scheduler_predicates", only OpenShift;
    /// The scheduler's priorities, in place of the default ones.
    SCHEDULER_PRIORITIES: Vec<Value> = "openshift_master_scheduler_priorities", only OpenShift;

    /// Builds' proxy for HTTP. Default: the cluster's.
    BUILD_HTTP_PROXY: Word = "openshift_builddefaults_http_proxy", only OpenShift;
    /// Builds' proxy for HTTPS. Default: the cluster's.
    BUILD_HTTPS_PROXY: Word = "openshift_builddefaults_https_proxy", only OpenShift;
    /// What builds reach without a proxy. Default: what the masters do.
    BUILD_NO_PROXY: List = "openshift_builddefaults_no_proxy", only OpenShift;
    /// The proxy for cloning over HTTP. Default: builds'.
    BUILD_GIT_HTTP_PROXY: Word = "openshift_builddefaults_git_http_proxy", only OpenShift;
    /// The proxy for cloning over HTTPS. Default: builds'.
    BUILD_GIT_HTTPS_PROXY: Word = "openshift_builddefaults_git_https_proxy", only OpenShift;
    /// What is cloned without a proxy. Default: as for builds.
    BUILD_GIT_NO_PROXY: List = "openshift_builddefaults_git_no_proxy", only OpenShift;
    /// Default labels of built images: a list of mappings with `name` and `value`.
    BUILD_IMAGE_LABELS: Value = "openshift_builddefaults_image_labels", only OpenShift;
    /// The default node selector of builds, as a mapping.
    BUILD_NODE_SELECTOR: Value = "openshift_builddefaults_nodeselectors", only OpenShift;
    /// Default annotations of build pods.
    BUILD_ANNOTATIONS: Value = "openshift_builddefaults_annotations", only OpenShift;
    /// A build's default request of CPU.
    BUILD_CPU_REQUEST: Value = "openshift_builddefaults_resources_requests_cpu", only OpenShift;
    /// A build's default request of memory.
    BUILD_MEMORY_REQUEST: Value = "openshift_builddefaults_resources_requests_memory", only OpenShift;
    /// A build's default limit of CPU.
    BUILD_CPU_LIMIT: Value = "openshift_builddefaults_resources_limits_cpu", only OpenShift;
    /// A build's default limit of memory.
    BUILD_MEMORY_LIMIT: Value = "openshift_builddefaults_resources_limits_memory", only OpenShift;
    /// The whole BuildDefaults plugin, in place of the other build defaults.
    BUILD_DEFAULTS_JSON: Value = "openshift_builddefaults_json", only OpenShift;
    /// Whether every build pulls its builder image.
    FORCED_PULL: Value = "openshift_buildoverrides_force_pull", only OpenShift;
    /// Labels of every built image.
    FORCED_IMAGE_LABELS: Value = "openshift_buildoverrides_image_labels", only OpenShift;
    /// The node selector of every build.
    FORCED_NODE_SELECTOR: Value = "openshift_buildoverrides_nodeselectors", only OpenShift;
    /// Annotations of every build pod.
    FORCED_ANNOTATIONS: Value = "openshift_buildoverrides_annotations", only OpenShift;
    /// Tolerations of every build pod.
    FORCED_TOLERATIONS: Value = "openshift_buildoverrides_tolerations", only OpenShift;
    /// The whole BuildOverrides plugin, in place of the other overrides.
    BUILD_OVERRIDES_JSON: Value = "openshift_buildoverrides_json", only OpenShift;
}
