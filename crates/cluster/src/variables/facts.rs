//! Hosts' facts under Ansible's names, for templates.

use std::{
    collections::HashMap,
    net::Ipv4Addr,
    sync::atomic::{AtomicUsize, Ordering},
};

use host::{Address, Facts, HostName, Selinux};
use inventory::{Inventory, Value};
use serde_json::json;

/// How the kernel and udev begin the names of interfaces.
const INTERFACES: [&str; 9] = ["eth", "ens", "enp", "eno", "enx", "em", "bond", "team", "br"];

/// A host that has not answered gets placeholder facts, so that templates can still be checked.
pub(super) struct HostFacts {
    known: HashMap<HostName, Facts>,
    /// Each host's place in the inventory, from 1.
    numbers: HashMap<String, u32>,
    guesses: AtomicUsize,
}

impl HostFacts {
    pub(super) fn new(inventory: &Inventory, known: HashMap<HostName, Facts>) -> Self {
        let numbers = inventory.hosts().iter().map(|host| host.name.clone()).zip(1..).collect();
        Self { known, numbers, guesses: AtomicUsize::new(0) }
    }

    /// How many stand-ins have been given out.
    pub(super) fn guesses(&self) -> usize {
        self.guesses.load(Ordering::Relaxed)
    }

    pub(super) fn knows(&self, host: &str) -> bool {
        self.known.contains_key(&HostName::new(host))
    }

    pub(super) fn knows_any(&self) -> bool {
        !self.known.is_empty()
    }
}

impl jinja::Facts for HostFacts {
    fn get(&self, host: &str, name: &str) -> Option<Value> {
        // Only those of openshift-ansible's own facts that no variable can change.
        if name == "openshift" {
            return Some(
                json!({ "common": { "config_base": "/etc/origin", "data_dir": "/var/lib/origin" } }),
            );
        }
        let name = name.strip_prefix("ansible_")?;
        if let Some(facts) = self.known.get(&HostName::new(host)) {
            return fact(facts, name);
        }
        let mut facts = crate::cluster::stand_in(host, *self.numbers.get(host)?, None, "7");
        if INTERFACES.iter().any(|prefix| name.starts_with(prefix)) {
            facts.addresses.iter_mut().for_each(|address| address.interface = name.to_owned());
        }
        fact(&facts, name).inspect(|_| {
            self.guesses.fetch_add(1, Ordering::Relaxed);
        })
    }
}

/// `name` is without its `ansible_`.
fn fact(facts: &Facts, name: &str) -> Option<Value> {
    const PLAIN: [&str; 19] = [
        "all_ipv4_addresses",
        "architecture",
        "default_ipv4",
        "distribution",
        "distribution_major_version",
        "distribution_version",
        "dns",
        "domain",
        "fqdn",
        "hostname",
        "interfaces",
        "kernel",
        "machine_id",
        "memtotal_mb",
        "nodename",
        "os_family",
        "processor_vcpus",
        "selinux",
        "system",
    ];
    let fqdn = if facts.fqdn.is_empty() { &facts.hostname } else { &facts.fqdn };
    let own = || facts.addresses.iter().filter(|it| !it.network.addr().is_loopback());
    let first_on = |interface: &str| {
        facts.addresses.iter().find(|it| {
            it.interface.replace(['-', ':'], "_") == interface || it.interface == interface
        })
    };
    Some(match name {
        "all_ipv4_addresses" => json!(own().map(|it| it.network.addr()).collect::<Vec<Ipv4Addr>>()),
        "architecture" => json!(facts.architecture),
        "default_ipv4" => {
            let default = facts.default_interface.as_deref().and_then(first_on);
            default.map_or(json!({}), |address| ipv4(facts, address))
        }
        "distribution" => json!(match facts.os.id.as_str() {
            "rhel" => "RedHat",
            "centos" => "CentOS",
            "fedora" => "Fedora",
            "ol" => "OracleLinux",
            "rocky" => "Rocky",
            "almalinux" => "AlmaLinux",
            other => other,
        }),
        "distribution_major_version" => json!(facts.os.major()?.to_string()),
        "distribution_version" => json!(facts.os.version),
        "dns" => json!({ "nameservers": facts.nameservers }),
        "domain" => json!(fqdn.split_once('.').map_or("", |(_, domain)| domain)),
        "fqdn" => json!(fqdn),
        "hostname" => json!(facts.hostname.split('.').next()),
        "interfaces" => json!(facts.mtus.keys().collect::<Vec<_>>()),
        "kernel" => json!(facts.kernel),
        "machine_id" => json!(facts.machine_id),
        "memtotal_mb" => json!(facts.memory_bytes >> 20),
        "nodename" => json!(facts.hostname),
        "os_family" => json!("RedHat"),
        "processor_vcpus" => json!(facts.cpus),
        "selinux" => match facts.selinux {
            Selinux::Disabled => json!({ "status": "disabled" }),
            Selinux::Permissive => json!({ "status": "enabled", "mode": "permissive" }),
            Selinux::Enforcing => json!({ "status": "enabled", "mode": "enforcing" }),
        },
        "system" => json!("Linux"),
        "facts" => {
            let interfaces = facts.addresses.iter().map(|it| it.interface.as_str());
            let names = PLAIN.into_iter().chain(interfaces.filter(|&it| it != "facts"));
            names.filter_map(|name| Some((name, fact(facts, name)?))).collect()
        }
        interface => {
            let address = first_on(interface)?;
            let mtu = facts.mtus.get(&address.interface);
            json!({ "device": address.interface, "mtu": mtu, "ipv4": ipv4(facts, address) })
        }
    })
}

fn ipv4(facts: &Facts, Address { interface, network }: &Address) -> Value {
    json!({
        "address": network.addr(),
        "netmask": network.netmask(),
        "network": network.network(),
        "broadcast": network.broadcast(),
        "interface": interface,
        "mtu": facts.mtus.get(interface),
    })
}
