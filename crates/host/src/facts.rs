//! What a host says about itself, in one exchange.

use std::{
    collections::BTreeMap,
    fmt,
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
};

use ipnet::Ipv4Net;

use crate::{Connection, Error, Words, sh};

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub is_root: bool,
    /// The kernel's name for the host, which is what a kubelet registers as.
    pub hostname: String,
    /// With its domain, if the resolver knows one.
    pub fqdn: String,
    pub machine_id: String,
    pub os: Os,
    pub kernel: String,
    pub architecture: String,
    pub cpus: u32,
    /// The kernel modules that a node may need and that this host cannot load.
    pub missing_modules: Vec<String>,
    pub memory_bytes: u64,
    /// Bytes available under each path that was asked about.
    pub free_bytes: BTreeMap<String, u64>,
    /// Without `virtual_address`, which may be another host's a moment later.
    pub addresses: Vec<Address>,
    /// The API's, while this host holds it.
    pub virtual_address: Option<Ipv4Addr>,
    /// The global ones that are not temporary, each after its interface.
    pub ipv6_addresses: Vec<(String, Ipv6Addr)>,
    /// By interface.
    pub mtus: BTreeMap<String, u32>,
    pub default_interface: Option<String>,
    pub nameservers: Vec<IpAddr>,
    /// Where a resolver on loopback, if it has one, lists the servers that it asks.
    pub upstream_resolvers: Option<String>,
    pub selinux: Selinux,
    pub cgroup_v2: bool,
    /// systemd's version.
    pub systemd: u32,
    pub firewalld_active: bool,
    /// The unit `iptables` has loaded the host's saved rules.
    pub iptables_active: bool,
    /// The host's own end of the SSH connection, which behind a forwarded port is not the one dialled.
    pub ssh_port: Option<u16>,
    /// The host has iptables or nftables rules that drop or reject packets.
    pub filters_packets: bool,
    /// A time service other than chrony runs.
    pub has_other_clock: bool,
}

/// From os-release.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Os {
    pub id: String,
    pub like: Vec<String>,
    pub version: String,
    /// Atomic Host and CoreOS, where packages cannot be installed.
    pub ostree: bool,
}

impl Os {
    pub fn major(&self) -> Option<u32> {
        self.version.split('.').next()?.parse().ok()
    }
}

impl fmt::Display for Os {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.id, self.version)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub interface: String,
    pub network: Ipv4Net,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Selinux {
    #[default]
    Disabled,
    Permissive,
    Enforcing,
}

impl Facts {
    /// From version 237, systemd refuses to delegate a slice, which older kubelets ask for.
    pub fn can_delegate_slices(&self) -> bool {
        self.systemd < 237
    }

    /// The first address of the interface that has the default route.
    pub fn default_address(&self) -> Option<Ipv4Addr> {
        let interface = self.default_interface.as_ref()?;
        self.addresses
            .iter()
            .find(|address| &address.interface == interface)
            .map(|address| address.network.addr())
    }

    /// The lowest IPv6 address of the interface that has `ip`. The kernel lists them in no lasting order.
    pub fn ipv6_beside(&self, ip: Ipv4Addr) -> Option<Ipv6Addr> {
        let link = self.addresses.iter().find(|it| it.network.addr() == ip)?;
        let beside = self.ipv6_addresses.iter().filter(|(name, _)| *name == link.interface);
        beside.map(|(_, address)| *address).min()
    }

    fn read(&mut self, line: &str) -> Option<()> {
        let (name, value) = line.split_once(' ')?;
        match name {
            "uid" => self.is_root = value == "0",
            "hostname" => self.hostname = value.to_owned(),
            "fqdn" => self.fqdn = value.to_owned(),
            "machine_id" => self.machine_id = value.to_owned(),
            "kernel" => self.kernel = value.to_owned(),
            "architecture" => self.architecture = value.to_owned(),
            "cpus" => self.cpus = value.parse().ok()?,
            "missing_module" => self.missing_modules.push(value.to_owned()),
            "filters" => self.filters_packets = true,
            "os_id" => self.os.id = value.to_owned(),
            "os_like" => self.os.like = value.split_whitespace().map(str::to_owned).collect(),
            "os_version" => self.os.version = value.to_owned(),
            "ostree" => self.os.ostree = true,
            "memory_kib" => self.memory_bytes = value.parse::<u64>().ok()?.checked_mul(1024)?,
            "upstream_resolvers" => self.upstream_resolvers = Some(value.to_owned()),
            "nameserver" => self.nameservers.push(value.parse().ok()?),
            "selinux" if value == "1" => self.selinux = Selinux::Enforcing,
            "selinux" => self.selinux = Selinux::Permissive,
            "systemd" => self.systemd = value.parse().ok()?,
            "cgroup2" => self.cgroup_v2 = true,
            "default" => self.default_interface = Some(value.to_owned()),
            "other_clock" => self.has_other_clock = true,
            "firewalld" => self.firewalld_active = true,
            "iptables" => self.iptables_active = true,
            "ssh_port" => self.ssh_port = Some(value.parse().ok()?),
            "address" => {
                let (interface, address) = value.split_once(' ')?;
                self.addresses
                    .push(Address { interface: interface.to_owned(), network: network(address)? });
            }
            "virtual_address" => self.virtual_address = Some(network(value)?.addr()),
            "address6" => {
                let (interface, address) = value.split_once(' ')?;
                let address = address.split('/').next()?.parse().ok()?;
                self.ipv6_addresses.push((interface.to_owned(), address));
            }
            "mtu" => {
                let (interface, mtu) = value.split_once(' ')?;
                self.mtus.insert(interface.to_owned(), mtu.parse().ok()?);
            }
            "free" => {
                let mut fields = value.splitn(3, ' ');
                let mut number = || fields.next()?.parse::<u64>().ok();
                let bytes = number()?.saturating_mul(number()?);
                self.free_bytes.insert(fields.next()?.to_owned(), bytes);
            }
            _ => {}
        }
        Some(())
    }
}

/// `ip` prints a single address without a prefix.
pub(crate) fn network(text: &str) -> Option<Ipv4Net> {
    text.parse().or_else(|_| text.parse::<Ipv4Addr>().map(Ipv4Net::from)).ok()
}

impl Connection {
    /// Gathers facts, with the free space under each of `paths`.
    pub async fn facts(&self, paths: &[String]) -> Result<Facts, Error> {
        let output =
            self.run(&sh!("facts {}", Words(paths)).using(include_str!("facts.bash"))).await?;
        let mut facts = Facts::default();
        for line in output.text().lines() {
            facts.read(line);
        }
        if facts.hostname.is_empty() { Err(Error::Unreadable("its name")) } else { Ok(facts) }
    }
}
