//! The masters: their names, settings, and who may log in.

use std::num::NonZeroU16;

use inventory::Value;

use crate::variables::*;

variables! {
    /// The name by which the cluster reaches its API. Default: the first balancer, else the first master.
    CLUSTER_HOSTNAME: DnsName = "openshift_master_cluster_hostname";
    /// The name by which users reach the API. Default: the cluster's name for it.
    CLUSTER_PUBLIC_HOSTNAME: DnsName = "openshift_master_cluster_public_hostname";
    /// The API's port. Default: the release's.
    API_PORT: NonZeroU16 = "openshift_master_api_port";
    /// Flags of the API server: a mapping of names to lists.
    API_SERVER_ARGS: Arguments = "osm_api_server_args";
    /// Flags of the controller manager.
    CONTROLLER_ARGS: Arguments = "osm_controller_args";
    /// Flags of the scheduler.
    SCHEDULER_ARGS: Arguments = "osm_scheduler_args";
    /// Where pods run unless their project says otherwise. Default: on compute nodes.
    DEFAULT_NODE_SELECTOR: String = "osm_default_node_selector", only Origin;
    /// The domain of routes.
    DEFAULT_SUBDOMAIN: DnsName = "openshift_master_default_subdomain";
    /// Certificates for the API's public names: a list of mappings with `certfile`, `keyfile`, `cafile` and `names`.
    NAMED_CERTIFICATES: Vec<Value> = "openshift_master_named_certificates";
}
