//! The configuration joined with what the hosts said.

use std::{
    collections::{BTreeMap, HashMap},
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
    sync::OnceLock,
};

use host::{Address, Facts, HostName, Os};

use crate::{
    Config, Distribution, Finding, HostConfig, Layout, LocalData, Product, Release, Roles, Sdn,
    Stateful, Version, ports, variables::IP,
};

/// What was learnt of a host before anything changed.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    pub facts: Facts,
    /// The version of the release's node package, if it is installed.
    pub installed_version: Option<String>,
    /// The release recorded in `/etc/sysconfig`, since a containerized host has no package.
    pub recorded_release: Option<Version>,
    /// On a master of OpenShift: the tag of the images that it is set to use, if that is a version.
    pub image_tag: Option<Version>,
    /// The version of etcd's package, if it is installed.
    pub etcd_package: Option<Version>,
    /// Whether install has run on this host before.
    pub managed: bool,
    /// Whether install has run here, but its state folder has since been deleted.
    pub lost_records: bool,
    /// Whether install took it over from another installer.
    pub adopted: bool,
    /// Whether it has the record that each master of an adopted cluster keeps, even a later one.
    pub knows_of_adoption: bool,
    /// Whether it holds a cluster's certificates, whoever put them there.
    pub has_cluster: bool,
    /// The files that tell which cluster it belongs to, by their paths. None is secret.
    pub ca_files: BTreeMap<String, Vec<u8>>,
    /// On a master: the URL at which the cluster's parts have been told to reach the API.
    pub api_url: Option<String>,
    /// The API's virtual address, if the host is set up to hold one.
    pub virtual_address: Option<Ipv4Addr>,
    /// The addresses to which its keepalived speaks.
    pub vrrp_peers: Vec<Ipv4Addr>,
    /// Whether it has the mark of a cluster that began with today's defaults.
    pub began_with_defaults: bool,
    pub has_etcd_data: bool,
    /// Which of our bridged networks it has.
    pub pod_network: Option<crate::PodNetwork>,
    /// What it has of the components' data.
    pub data: Vec<(Stateful, LocalData)>,
    /// The paths and contents of its image streams and templates, if they are to be taken from it.
    pub examples: Vec<(String, Vec<u8>)>,
}

impl Survey {
    /// Whether no installer has touched the host.
    pub fn is_bare(&self) -> bool {
        !self.managed && !self.has_cluster
    }

    pub fn api_hostname(&self) -> Option<&str> {
        self.api_url.as_ref()?.strip_prefix("https://")?.split(':').next()
    }

    /// Another installer built it, whether or not it has been adopted since.
    pub fn is_inherited(&self) -> bool {
        self.adopted || self.awaits_adoption()
    }

    pub fn awaits_adoption(&self) -> bool {
        self.has_cluster && !self.managed
    }

    pub fn release(&self) -> Option<Version> {
        self.installed_version.as_ref().and_then(|it| it.parse().ok()).or(self.recorded_release)
    }
}

/// Placeholder facts for a bare host. Unless its address is known, it gets the `number`th of
/// 198.18.0.0/15, which is reserved for tests.
pub(crate) fn stand_in(name: &str, number: u32, ip: Option<Ipv4Addr>, os_version: &str) -> Facts {
    let unreal = Ipv4Addr::from_bits(Ipv4Addr::new(198, 18, 0, 0).to_bits() + number);
    let ip = ip.or(name.parse().ok()).unwrap_or(unreal);
    let ipv6 = Ipv6Addr::from_bits((0x2001_0db8 << 96) | u128::from(number));
    Facts {
        hostname: name.to_owned(),
        os: Os { id: "centos".into(), version: os_version.to_owned(), ..Os::default() },
        addresses: vec![Address { interface: "eth0".into(), network: ip.into() }],
        ipv6_addresses: vec![("eth0".into(), ipv6)],
        default_interface: Some("eth0".into()),
        ..Facts::default()
    }
}

#[derive(Clone, Debug)]
pub struct Host {
    pub name: HostName,
    pub roles: Roles,
    /// Its name in the cluster.
    pub node_name: String,
    pub ip: Ipv4Addr,
    pub etcd_ip: Ipv4Addr,
    /// Set on the nodes of a dual-stack cluster.
    pub ipv6: Option<Ipv6Addr>,
    pub config: HostConfig,
    pub survey: Survey,
}

impl Host {
    /// Its address in each of the cluster's families, IPv4 first.
    pub fn ips(&self) -> impl Iterator<Item = IpAddr> + use<> {
        [self.ip.into()].into_iter().chain(self.ipv6.map(IpAddr::from))
    }

    /// Its address, with the link that it is on. `None` if the address is not its own.
    pub fn link(&self) -> Option<&Address> {
        self.survey.facts.addresses.iter().find(|address| address.network.addr() == self.ip)
    }

    /// The source addresses that it may use towards `other`: its own, and any on a shared subnet.
    /// An address that both have, such as that of Docker's bridge, does not make a subnet shared.
    pub fn addresses_towards<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Ipv4Addr> + 'a {
        let is_shared = |it: &&Address| {
            let mut theirs = other.survey.facts.addresses.iter().map(|it| it.network.addr());
            it.network.contains(&other.ip)
                || theirs.any(|ip| {
                    ip != it.network.addr() && it.network.contains(&ip) && self.name != other.name
                })
        };
        let shared = self.survey.facts.addresses.iter().filter(is_shared);
        [self.ip].into_iter().chain(shared.map(|it| it.network.addr()))
    }

    /// EL10 has br_netfilter and iptables' matches in an extra package, tied to the kernel version.
    pub fn has_extra_modules(&self) -> bool {
        let os = &self.survey.facts.os;
        Distribution::of(os) == Some(Distribution::EnterpriseLinux) && os.major() >= Some(10)
    }

    /// Where its etcd member serves clients.
    pub fn client_url(&self) -> String {
        format!("https://{}:{}", self.etcd_ip, ports::ETCD_CLIENT)
    }

    pub fn peer_url(&self) -> String {
        format!("https://{}:{}", self.etcd_ip, ports::ETCD_PEER)
    }

    /// The MTU of the interface that has the host's address.
    pub fn mtu(&self) -> Option<u32> {
        self.survey.facts.mtus.get(&self.link()?.interface).copied()
    }
}

/// The host whose name the API has by default: a balancer, or else a master. Of several, it is
/// the one that the cluster was installed with, so that the order of lines changes nothing.
fn front(hosts: &[Host]) -> Option<&Host> {
    let has_balancer = hosts.iter().any(|host| host.roles.balancer);
    let fronts =
        || hosts.iter().filter(|it| if has_balancer { it.roles.balancer } else { it.roles.master });
    let installed = hosts.iter().find_map(|host| host.survey.api_hostname());
    let is_it = |host: &&Host| {
        installed.is_some_and(|it| it == host.node_name || it == host.ip.to_string())
    };
    fronts().find(is_it).or(fronts().next())
}

#[derive(Clone, Debug)]
pub struct Cluster {
    pub config: Config,
    /// Every control-plane host, and the other hosts that take part in this run.
    pub hosts: Vec<Host>,
    /// The name by which the cluster's own parts reach the API.
    pub api_hostname: String,
    pub public_api_hostname: String,
    pub has_balancer: bool,
    /// These two are cached, since they are needed for each host and computed from all hosts.
    masters_mtu: OnceLock<u32>,
    control_plane_bypass: OnceLock<Vec<String>>,
}

impl Cluster {
    /// Hosts without a survey are left out.
    pub fn new(
        mut config: Config,
        mut surveys: HashMap<HostName, Survey>,
    ) -> Result<Self, Vec<Finding>> {
        let (mut hosts, mut findings) = (Vec::new(), Vec::new());
        for wanted in &config.hosts {
            let Some(survey) = surveys.remove(wanted.name()) else { continue };
            let Some(ip) = wanted.ip.or(survey.facts.default_address()) else {
                let finding =
                    Finding::error("address", "has no default route to tell its address by");
                findings.push(
                    finding.help(format!("set {IP} for it")).on(wanted.name()).at(&wanted.location),
                );
                continue;
            };
            let is_dual = config.network.ipv6.is_some() && wanted.roles.node;
            let ipv6 = wanted.network.ipv6.or_else(|| survey.facts.ipv6_beside(ip));
            hosts.push(Host {
                ipv6: ipv6.filter(|_| is_dual),
                name: wanted.name().clone(),
                roles: wanted.roles,
                node_name: wanted
                    .node_name
                    .clone()
                    .unwrap_or_else(|| survey.facts.hostname.to_lowercase()),
                ip,
                etcd_ip: wanted.etcd_ip.unwrap_or(ip),
                config: wanted.clone(),
                survey,
            });
        }
        let Some(first) =
            hosts.iter().find(|host| host.roles.master).filter(|_| findings.is_empty())
        else {
            return Err(findings);
        };
        let versions = |hosts: &mut dyn Iterator<Item = &Host>| {
            hosts.filter_map(|host| host.survey.installed_version.as_ref()?.parse().ok()).min()
        };
        let of_masters = versions(&mut hosts.iter().filter(|host| host.roles.master));
        if let Some(installed) = of_masters.or_else(|| versions(&mut hosts.iter())) {
            config.software.follow(config.release, installed);
        }
        if let Some(installed) = hosts.iter().find_map(|host| host.survey.pod_network) {
            config.network.follow(installed);
        }
        let masters = || hosts.iter().filter(|it| it.roles.master).map(|it| &it.survey);
        config.began_without_defaults |=
            masters().any(|it| it.has_cluster) && !masters().any(|it| it.began_with_defaults);
        config.is_from_kubeadm |= masters().any(|it| it.is_inherited() || it.knows_of_adoption);
        config.is_from_kubeadm &= config.release.product == Product::Kubernetes;
        if config.is_from_kubeadm {
            config.follow_kubeadm(masters().find_map(|it| it.api_url.as_deref()));
        }
        let front = front(&hosts).unwrap_or(first);
        let given = config.api.virtual_address.map(|it| it.to_string());
        let given = config.api.hostname.clone().or(given);
        let of_front = front.config.public_hostname.as_ref().filter(|_| given.is_none());
        // Not the first, so that the order of lines changes nothing.
        let lowest =
            hosts.iter().filter(|it| it.roles.master).fold(front.ip, |ip, it| ip.min(it.ip));
        let (api_hostname, for_users) = match given {
            Some(name) => (name.clone(), name),
            None if config.api.has_local_balancer => {
                (Ipv4Addr::LOCALHOST.to_string(), lowest.to_string())
            }
            None if config.api.goes_by_address => (front.ip.to_string(), front.ip.to_string()),
            None => (front.node_name.clone(), front.node_name.clone()),
        };
        let public_api_hostname =
            config.api.public_hostname.as_ref().or(of_front).unwrap_or(&for_users).clone();
        Ok(Self {
            has_balancer: front.roles.balancer,
            config,
            hosts,
            api_hostname,
            public_api_hostname,
            masters_mtu: OnceLock::new(),
            control_plane_bypass: OnceLock::new(),
        })
    }

    /// The cluster with placeholder facts, as if every host were bare.
    pub fn assumed(config: Config) -> Result<Self, Vec<Finding>> {
        Self::assumed_of(config, |_| true)
    }

    /// Like [`Cluster::assumed`], with only some of the hosts, as in a run with `--limit`.
    pub fn assumed_of(
        config: Config,
        takes_part: impl Fn(&HostConfig) -> bool,
    ) -> Result<Self, Vec<Finding>> {
        let major = config
            .release
            .systems
            .iter()
            .find(|(system, _)| *system == Distribution::EnterpriseLinux);
        let version = major.map(|(_, majors)| majors.start().to_string()).unwrap_or_default();
        let assume = |(host, number): (&HostConfig, u32)| {
            let facts = stand_in(host.name().as_str(), number, host.ip, &version);
            (host.name().clone(), Survey { facts, ..Survey::default() })
        };
        let hosts = config.hosts.iter().zip(1..).filter(|(host, _)| takes_part(host));
        let surveys = hosts.map(assume).collect();
        Self::new(config, surveys)
    }

    /// The same cluster at another release, or at a patch release that is now chosen.
    pub fn at(&self, release: &'static Release, version: Version) -> Self {
        let mut cluster = self.clone();
        cluster.config.release = release;
        cluster.config.software.pin(release, version);
        let hosts = cluster.hosts.iter_mut().filter(|_| release.minor != self.config.release.minor);
        for images in hosts.filter_map(|it| it.config.containers.as_mut()) {
            images.retag(format!("v{version}"));
        }
        cluster
    }

    pub fn layout(&self) -> &'static Layout {
        Layout::of(self.config.release)
    }

    /// Whether every host of the inventory takes part.
    pub fn is_complete(&self) -> bool {
        self.hosts.len() == self.config.hosts.len()
    }

    pub fn masters(&self) -> impl Iterator<Item = &Host> {
        self.hosts.iter().filter(|host| host.roles.master)
    }

    pub fn etcd_members(&self) -> impl Iterator<Item = &Host> {
        self.hosts.iter().filter(|host| host.roles.etcd)
    }

    pub fn balancers(&self) -> impl Iterator<Item = &Host> {
        self.hosts.iter().filter(|host| host.roles.balancer)
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Host> {
        self.hosts.iter().filter(|host| host.roles.node)
    }

    /// The leading parts of the version of the release's packages on `host`. Unless the inventory
    /// names a patch release, a host keeps the one that it has, and a new host gets the cluster's.
    pub fn package_version(&self, host: &Host) -> String {
        let software = &self.config.software;
        let Some(of_cluster) = software.followed() else { return software.package_version.clone() };
        match host.survey.installed_version.as_ref().map(|it| it.parse::<Version>()) {
            Some(Ok(own)) if own.minor == of_cluster.minor => own.to_string(),
            None if host.roles.node || !host.survey.has_cluster => of_cluster.to_string(),
            _ => software.package_version.clone(),
        }
    }

    /// The cgroup driver of OpenShift's kubelet on `host`. The runtime must use the same one.
    pub fn cgroup_driver<'a>(&self, host: &'a Host) -> &'a str {
        // An adopted host keeps the systemd driver, since a change would restart every pod.
        let is_refused = self.config.release.delegates_slices
            && !host.survey.facts.can_delegate_slices()
            && !host.survey.is_inherited();
        let given =
            host.config.node.as_ref().and_then(|node| node.kubelet_argument("cgroup-driver"));
        given.unwrap_or(if is_refused { "cgroupfs" } else { "systemd" })
    }

    /// The MTU of all pods. It is derived from the masters, since they take part in every run.
    pub fn sdn_mtu(&self) -> u32 {
        let link = self
            .masters_mtu
            .get_or_init(|| self.masters().filter_map(Host::mtu).min().unwrap_or(1500));
        self.config.network.mtu.unwrap_or(link.saturating_sub(Sdn::OVERHEAD))
    }

    /// Sorted, so that reordering the inventory restarts nothing.
    pub fn etcd_urls(&self) -> Vec<String> {
        let mut urls: Vec<_> = self.etcd_members().map(Host::client_url).collect();
        urls.sort();
        urls
    }

    /// A master's kubelet talks to its own API, so that it does not depend on the balancer.
    pub fn kubelet_address(&self, host: &Host) -> (String, u16) {
        match host.roles.master {
            true => (host.ip.to_string(), self.config.api.port),
            false => (self.api_hostname.clone(), self.config.api.front_port),
        }
    }

    pub fn kubelet_server(&self, host: &Host) -> String {
        let (name, port) = self.kubelet_address(host);
        format!("https://{name}:{port}")
    }

    pub fn api_url(&self) -> String {
        format!("https://{}:{}", self.api_hostname, self.config.api.front_port)
    }

    pub fn public_api_url(&self) -> String {
        let usual =
            || format!("https://{}:{}", self.public_api_hostname, self.config.api.front_port);
        self.config.api.public_url.clone().unwrap_or_else(usual)
    }

    pub fn url_at(&self, host: impl std::fmt::Display) -> String {
        format!("https://{host}:{}", self.config.api.port)
    }

    /// The proxy variables for a process on `host`; none without a proxy. Old Go does not
    /// understand ranges in `NO_PROXY`, so the addresses that matter are listed one by one.
    pub fn proxy_environment(&self, host: &Host) -> BTreeMap<&'static str, String> {
        let Some(proxy) = &self.config.proxy else { return BTreeMap::new() };
        let network = &self.config.network;
        let mut bypass = proxy.bypass.clone();
        bypass.extend(
            [".svc", ".cluster.local", "localhost", "127.0.0.1", &self.api_hostname]
                .map(str::to_owned),
        );
        bypass.extend([format!(".{}", network.domain), network.service_address(1).to_string()]);
        bypass
            .extend(network.service_ranges().chain(network.pod_ranges()).map(|it| it.to_string()));
        bypass.extend(self.config.api.virtual_address.map(|it| it.to_string()));
        bypass.extend([host.node_name.clone(), host.ip.to_string()]);
        let names =
            |peer: &Host| [peer.node_name.clone(), peer.ip.to_string(), peer.etcd_ip.to_string()];
        bypass.extend_from_slice(self.control_plane_bypass.get_or_init(|| {
            let is_listed = |peer: &&Host| proxy.bypasses_hosts && peer.roles.is_control_plane();
            let members = self.etcd_members().map(|member| member.etcd_ip.to_string());
            members.chain(self.hosts.iter().filter(is_listed).flat_map(names)).collect()
        }));
        if proxy.bypasses_hosts {
            // Other nodes are covered by link and domain, so that adding one restarts nothing.
            bypass.extend(names(host));
            bypass.extend(host.link().map(|link| link.network.trunc().to_string()));
            bypass.extend(host.node_name.split_once('.').map(|(_, domain)| format!(".{domain}")));
        }
        bypass.sort();
        bypass.dedup();
        let variables = [
            ("HTTP_PROXY", proxy.http.clone()),
            ("HTTPS_PROXY", proxy.https.clone()),
            ("NO_PROXY", Some(bypass.join(","))),
        ];
        variables.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }
}
