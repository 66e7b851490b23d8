//! The pod network, firewalls and proxies.

use std::{net::Ipv6Addr, num::NonZeroU16};

use inventory::Value;
use ipnet::{Ipv4Net, Ipv6Net};

use crate::{PodNetwork, PortRange, variables::*};

variables! {
    /// The pod network: `sdn` (OKD's default), `vxlan` (a new Kubernetes cluster's), `routed`, or `none` to bring a CNI plugin.
    POD_NETWORK: PodNetwork = "install_pod_network";
    /// False means `install_pod_network=none`, unless that is set.
    USE_SDN: bool = "openshift_use_openshift_sdn", only OpenShift;
    /// The SDN's plugin. Default: redhat/openshift-ovs-subnet. `cni` means `install_pod_network=none`, unless that is set.
    NETWORK_PLUGIN: Word = "os_sdn_network_plugin_name";
    /// The MTU of pods on the SDN or on `vxlan`. Default: 50 less than that of the masters' links.
    SDN_MTU: NonZeroU16 = "openshift_node_sdn_mtu";
    /// The UDP port of the SDN's tunnels. Default: 4789.
    VXLAN_PORT: NonZeroU16 = "openshift_sdn_vxlan_port", only OpenShift, in 11..=11;
    /// The pods' addresses. Default: 10.128.0.0/14.
    POD_CIDR: Ipv4Net = "osm_cluster_network_cidr";
    /// The services' addresses. Default: 172.30.0.0/16.
    SERVICE_CIDR: Ipv4Net = "openshift_portal_net" | "openshift_master_portal_net";
    /// The bits of a pod's address that are the node's to give. Default: 9.
    HOST_SUBNET_LENGTH: u8 = "osm_host_subnet_length";
    /// The pods' IPv6 addresses. With the services', it makes a new cluster dual-stack.
    POD_CIDR_6: Ipv6Net = "kubernetes_pod_cidr_ipv6", only Kubernetes;
    /// The services' IPv6 addresses.
    SERVICE_CIDR_6: Ipv6Net = "kubernetes_service_cidr_ipv6", only Kubernetes;
    /// The node's IPv6 address in a dual-stack cluster. Default: the lowest lasting one on the interface of its IPv4 address.
    IP_6: Ipv6Addr = "kubernetes_ip_ipv6", only Kubernetes;
    /// The domain of Services' names. Default: cluster.local.
    DNS_DOMAIN: DnsName = "kubernetes_dns_domain", only Kubernetes;

    /// A file on the bastion with further settings for the nodes' dnsmasq.
    DNSMASQ_CONFIG: String = "openshift_node_dnsmasq_additional_config_file", only OpenShift;
    /// Interfaces on which dnsmasq does not listen. Loopback is always one.
    DNSMASQ_EXCEPT: List = "openshift_node_dnsmasq_except_interfaces", only OpenShift;

    /// Whether to manage the host's firewall. Default: true.
    FIREWALL: bool = "os_firewall_enabled";
    /// firewalld or iptables. Default: firewalld where it is running.
    USE_FIREWALLD: bool = "os_firewall_use_firewalld";
    /// Further ports to open on masters, as in [{'service': 'name', 'port': '12-13/tcp'}].
    MASTER_OPEN_PORTS: Vec<Value> = "openshift_master_open_ports";
    /// Further ports to open on nodes, in the same form.
    NODE_OPEN_PORTS: Vec<Value> = "openshift_node_open_ports";
    /// From 3.9: whether the routers' ports for statistics are opened on nodes. Default: true.
    ROUTER_STATS_OPEN: bool = "openshift_router_stats_port_enable", only OpenShift, in 9..=11;
    /// The ports of NodePort services. If set, they are also opened. Default: 30000-32767.
    NODE_PORTS: PortRange = "openshift_node_port_range";

    /// The proxy for HTTP.
    HTTP_PROXY: Word = "openshift_http_proxy";
    /// The proxy for HTTPS.
    HTTPS_PROXY: Word = "openshift_https_proxy";
    /// What to reach without the proxy, beside the cluster's own names and addresses.
    NO_PROXY: List = "openshift_no_proxy";
    /// Whether the cluster's hosts reach each other without the proxy. Default: true.
    NO_PROXY_HOSTS: bool = "openshift_generate_no_proxy_hosts";
}
