//! What a host says about itself, in one exchange.

use std::{
    collections::BTreeMap,
    fmt,
    net::{IpAddr, Ipv4Addr},
};

use ipnet::Ipv4Net;

use crate::{Connection, Error, Words, sh};

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub is_root: bool,
    /// The kernel's name for the host, which is what a kubelet registers as.
    pub hostname: String,
    pub os: Os,
    pub memory_bytes: u64,
    /// Bytes available under each path that was asked about.
    pub free_bytes: BTreeMap<String, u64>,
    pub addresses: Vec<Address>,
    /// By interface.
    pub mtus: BTreeMap<String, u32>,
    pub default_interface: Option<String>,
    pub nameservers: Vec<IpAddr>,
    pub selinux: Selinux,
    pub cgroup_v2: bool,
    /// Its version.
    pub systemd: u32,
    pub firewalld_active: bool,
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
    /// The first address of the interface that has the default route.
    pub fn default_address(&self) -> Option<Ipv4Addr> {
        let interface = self.default_interface.as_ref()?;
        self.addresses
            .iter()
            .find(|address| &address.interface == interface)
            .map(|address| address.network.addr())
    }

    fn read(&mut self, line: &str) -> Option<()> {
        let (name, value) = line.split_once(' ')?;
        match name {
            "uid" => self.is_root = value == "0",
            "hostname" => self.hostname = value.to_owned(),
            "os_id" => self.os.id = value.to_owned(),
            "os_like" => self.os.like = value.split_whitespace().map(str::to_owned).collect(),
            "os_version" => self.os.version = value.to_owned(),
            "ostree" => self.os.ostree = true,
            "memory_kib" => self.memory_bytes = value.parse::<u64>().ok()?.checked_mul(1024)?,
            "nameserver" => self.nameservers.push(value.parse().ok()?),
            "selinux" if value == "1" => self.selinux = Selinux::Enforcing,
            "selinux" => self.selinux = Selinux::Permissive,
            "systemd" => self.systemd = value.parse().ok()?,
            "cgroup2" => self.cgroup_v2 = true,
            "default" => self.default_interface = Some(value.to_owned()),
            "other_clock" => self.has_other_clock = true,
            "firewalld" => self.firewalld_active = true,
            "address" => {
                let (interface, network) = value.split_once(' ')?;
                // A point-to-point address is printed without a prefix.
                let network = network
                    .parse()
                    .or_else(|_| network.parse::<Ipv4Addr>().map(Ipv4Net::from))
                    .ok()?;
                self.addresses.push(Address { interface: interface.to_owned(), network });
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
