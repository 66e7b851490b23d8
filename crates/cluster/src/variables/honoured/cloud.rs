//! Cloud providers.

use secret::Secret;

use crate::{CloudKind, variables::*};

crate::variables! {
    /// The cloud that the hosts run in: `aws`, `gce`, `openstack`, from 3.9 `vsphere`, or from 3.10 `azure`.
    CLOUD: OneOf<CloudKind> = "openshift_cloudprovider_kind", only OpenShift;
    /// Whether a cloud controller among your additions initialises the nodes.
    EXTERNAL_CLOUD: bool = "kubernetes_external_cloud_provider", only Kubernetes;
    /// AWS: the access key. Default: the instances' roles.
    AWS_KEY_ID: Secret = "openshift_cloudprovider_aws_access_key", only OpenShift;
    /// AWS: its secret.
    AWS_SECRET: Secret = "openshift_cloudprovider_aws_secret_key", only OpenShift;
    /// AWS: the file of the CAs of its endpoints. Default: the hosts'.
    AWS_CA: String = "openshift_cloudprovider_aws_ca_bundle", only OpenShift, in 11..=11;
    /// OpenStack: Keystone's URL.
    OPENSTACK_URL: String = "openshift_cloudprovider_openstack_auth_url", only OpenShift;
    /// OpenStack: the user.
    OPENSTACK_USER: String = "openshift_cloudprovider_openstack_username", only OpenShift;
    /// OpenStack: its password.
    OPENSTACK_PASSWORD: Secret = "openshift_cloudprovider_openstack_password", only OpenShift;
    /// OpenStack: the project's id.
    OPENSTACK_TENANT_ID: String = "openshift_cloudprovider_openstack_tenant_id", only OpenShift;
    /// OpenStack: or its name.
    OPENSTACK_TENANT: String = "openshift_cloudprovider_openstack_tenant_name", only OpenShift;
    /// OpenStack: the domain's id.
    OPENSTACK_DOMAIN_ID: String = "openshift_cloudprovider_openstack_domain_id", only OpenShift;
    /// OpenStack: or its name.
    OPENSTACK_DOMAIN: String = "openshift_cloudprovider_openstack_domain_name", only OpenShift;
    /// OpenStack: the region.
    OPENSTACK_REGION: String = "openshift_cloudprovider_openstack_region", only OpenShift;
    /// OpenStack: the CAs of its endpoints, as PEM text. Default: the hosts'.
    OPENSTACK_CA: Lines = "openshift_cloudprovider_openstack_ca_file", only OpenShift, in 10..=11;
    /// OpenStack: the subnet of Services' balancers.
    OPENSTACK_SUBNET: String = "openshift_cloudprovider_openstack_lb_subnet_id", only OpenShift;
    /// OpenStack: the network of their floating addresses.
    OPENSTACK_FLOATING: String = "openshift_cloudprovider_openstack_lb_floating_network_id", only OpenShift, in 11..=11;
    /// OpenStack: whether Octavia makes them. Default: true.
    OPENSTACK_OCTAVIA: bool = "openshift_cloudprovider_openstack_use_octavia", only OpenShift, in 11..=11;
    /// OpenStack: the version of Cinder's API.
    OPENSTACK_CINDER: String = "openshift_cloudprovider_openstack_blockstorage_version", only OpenShift;
    /// OpenStack: whether a volume's zone is ignored.
    OPENSTACK_ANY_ZONE: bool = "openshift_cloudprovider_openstack_blockstorage_ignore_volume_az", only OpenShift, in 9..=11;
    /// OpenStack: a whole configuration file, in place of these variables.
    OPENSTACK_FILE: String = "openshift_cloudprovider_openstack_conf_file", only OpenShift, in 10..=11;
    /// vSphere: vCenter.
    VSPHERE_HOST: String = "openshift_cloudprovider_vsphere_host", only OpenShift, in 9..=11;
    /// vSphere: the user.
    VSPHERE_USER: String = "openshift_cloudprovider_vsphere_username", only OpenShift, in 9..=11;
    /// vSphere: its password, which only the masters get.
    VSPHERE_PASSWORD: Secret = "openshift_cloudprovider_vsphere_password", only OpenShift, in 9..=11;
    /// vSphere: whether vCenter's certificate goes unverified. Default: false, but for an adopted cluster.
    VSPHERE_INSECURE: bool = "openshift_cloudprovider_vsphere_insecure", only OpenShift, in 9..=11;
    /// vSphere: the datacenter.
    VSPHERE_DATACENTER: String = "openshift_cloudprovider_vsphere_datacenter", only OpenShift, in 9..=11;
    /// vSphere: the datastore of volumes.
    VSPHERE_DATASTORE: String = "openshift_cloudprovider_vsphere_datastore", only OpenShift, in 9..=11;
    /// vSphere: the folder of the machines.
    VSPHERE_FOLDER: String = "openshift_cloudprovider_vsphere_folder", only OpenShift, in 9..=11;
    /// vSphere: their network. Default: VM Network.
    VSPHERE_NETWORK: String = "openshift_cloudprovider_vsphere_network", only OpenShift, in 11..=11;
    /// Azure: the tenant.
    AZURE_TENANT: String = "openshift_cloudprovider_azure_tenant_id", only OpenShift, in 10..=11;
    /// Azure: the subscription.
    AZURE_SUBSCRIPTION: String = "openshift_cloudprovider_azure_subscription_id", only OpenShift, in 10..=11;
    /// Azure: the service principal's id.
    AZURE_CLIENT: String = "openshift_cloudprovider_azure_client_id", only OpenShift, in 10..=11;
    /// Azure: its secret.
    AZURE_SECRET: Secret = "openshift_cloudprovider_azure_client_secret", only OpenShift, in 10..=11;
    /// Azure: the resource group.
    AZURE_GROUP: String = "openshift_cloudprovider_azure_resource_group", only OpenShift, in 10..=11;
    /// Azure: the location.
    AZURE_LOCATION: String = "openshift_cloudprovider_azure_location", only OpenShift, in 10..=11;
    /// Azure: which of its clouds. Default: AzurePublicCloud.
    AZURE_CLOUD: String = "openshift_cloudprovider_azure_cloud", only OpenShift, in 10..=11;
    /// Azure: the virtual network.
    AZURE_NETWORK: String = "openshift_cloudprovider_azure_vnet_name", only OpenShift, in 10..=11;
    /// Azure: the security group.
    AZURE_SECURITY_GROUP: String = "openshift_cloudprovider_azure_security_group_name", only OpenShift, in 10..=11;
    /// Azure: the availability set behind Services' balancers.
    AZURE_SET: String = "openshift_cloudprovider_azure_availability_set_name", only OpenShift, in 10..=11;
    /// AWS: whether nodes use their instance's role, and are not given the key.
    INSTANCE_PROFILES: bool = "openshift_node_use_instance_profiles", only OpenShift, in 9..=11;
    /// GCE: the project.
    GCE_PROJECT: String = "openshift_gcp_project", only OpenShift, in 9..=11;
    /// GCE: what the instances' names begin with.
    GCE_PREFIX: String = "openshift_gcp_prefix", only OpenShift, in 9..=11;
    /// GCE: the network. Default: the prefix, and `network`.
    GCE_NETWORK: String = "openshift_gcp_network_name", only OpenShift, in 9..=11;
    /// GCE: that network's project. Default: the instances'.
    GCE_NETWORK_PROJECT: String = "openshift_gcp_network_project", only OpenShift, in 9..=11;
    /// GCE: the subnetwork.
    GCE_SUBNETWORK: String = "openshift_gcp_subnetwork_name", only OpenShift, in 11..=11;
    /// GCE: whether the instances are in several zones.
    GCE_MULTIZONE: bool = "openshift_gcp_multizone", only OpenShift, in 9..=11;
    /// A host's further names and addresses, which its kubelet's certificate may have. A cloud provider asks for all that it knows.
    KUBELET_NAMES: List = "install_kubelet_names";
}
