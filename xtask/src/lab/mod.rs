//! Bare hosts in Podman containers, with the yum repository and the registry that they
//! install from. `docs/lab.md` is the manual.

mod ansible;
mod cloud;
mod components;
mod container;
mod edition;
mod flavour;
mod host;
mod inventory;
pub(crate) mod machine;
mod name;
mod network;
mod service;
mod ssh;
mod supply;
mod topology;
mod tree;
mod variables;
mod vm;

use std::fs;
use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::path::PathBuf;
use std::process::{Command, Output};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use serde::{Deserialize, Serialize};

pub use self::ansible::OpenshiftAnsible;
use self::container::Container;
pub use self::container::Image;
use self::edition::Edition;
pub use self::flavour::{Flavour, Options};
pub use self::host::Host;
use self::name::LabName;
use self::network::Network;
pub use self::service::Service;
use self::supply::Supply;
pub use self::supply::{Helm, Kubernetes};
pub use self::topology::{Role, Topology};
use crate::command::{Run, cmd};

/// The domain of every name in a lab.
const DOMAIN: &str = "lab.test";
const STATE_FILE: &str = "lab.json";
const START_TIMEOUT: Duration = Duration::from_secs(120);

/// A running lab. It outlives this value, until [`Lab::down`].
///
/// Hosts are named in full (`master1.lab.test`) or by their first label.
#[derive(Debug, Serialize, Deserialize)]
pub struct Lab {
    name: LabName,
    network: Network,
    /// The second subnet of [`Topology::Apart`].
    far: Option<Network>,
    hosts: Vec<Host>,
    #[serde(default)]
    options: Options,
}

impl Lab {
    /// The lab whose folder is `target/lab`.
    pub const DEFAULT_NAME: &str = "default";
    /// The account beside root that takes the lab's key, and sudo without a password.
    pub const SUDO_USER: &str = "operator";

    /// Fills the cache, so that labs of this flavour come up in seconds.
    pub fn stock(flavour: &Flavour) -> Result<()> {
        machine::prepare()?;
        Supply::build(flavour, Options::default()).map(drop)
    }

    /// Starts bare hosts in place of any lab of this name, and waits until they answer.
    pub fn up(name: &str, topology: Topology, flavour: Flavour) -> Result<Self> {
        Self::up_with(name, topology, flavour, Options::default())
    }

    pub fn up_with(
        name: &str,
        topology: Topology,
        flavour: Flavour,
        options: Options,
    ) -> Result<Self> {
        machine::prepare()?;
        Self::start_all(name, topology, &flavour, options, Supply::build(&flavour, options)?)
    }

    /// Like [`Lab::up`], with hosts that have the image's packages, and share their files.
    pub fn up_from(
        name: &str,
        topology: Topology,
        flavour: Flavour,
        image: &Image,
    ) -> Result<Self> {
        let options = Options::default();
        let supply = Supply { host_image: image.0.clone(), ..Supply::build(&flavour, options)? };
        Self::start_all(name, topology, &flavour, options, supply)
    }

    /// A host's system with its packages, but for its identity and data. The host is spent.
    pub fn image_of(&self, host: &str) -> Result<Image> {
        // An image leaves out the volume at /var, and has what lies beneath it.
        let keep = "mount --bind / /mnt && cp -a /var/lib/rpm /mnt/var/lib && rm /etc/os-release";
        self.ssh(host)?.arg(keep).run()?;
        self.container(self.host(host)?.label()).commit()
    }

    fn start_all(
        name: &str,
        topology: Topology,
        flavour: &Flavour,
        options: Options,
        supply: Supply,
    ) -> Result<Self> {
        let name = LabName::new(name)?;
        remove(&name)?;

        let network = Network::create(&name, "near")?;
        let far =
            (topology == Topology::Apart).then(|| Network::create(&name, "far")).transpose()?;
        let hosts = topology.hosts(&network, far.as_ref(), options.example_names);
        machine::make_room(hosts.len())?;
        let lab = Self { name, network, far, hosts, options };
        fs::create_dir_all(lab.folder())?;
        fs::write(lab.folder().join(STATE_FILE), serde_json::to_vec_pretty(&lab)?)?;
        lab.describe(flavour, &supply)?;
        let keys = ssh::Keys::generate(&lab)?;

        // The name server is never stopped, so the bridge lasts as long as the lab.
        Service::Dns.launch(&lab, &supply)?;
        lab.network.isolate()?;
        if let Some(far) = &lab.far {
            cloud::connect(&lab, far, &supply)?;
        }
        Service::Registry.launch(&lab, &supply)?;
        Service::Repository.launch(&lab, &supply)?;
        for host in &lab.hosts {
            host.launch(&lab, &supply, flavour, &keys)?;
        }
        for service in Service::ALL {
            lab.await_service(service)?;
        }
        for host in &lab.hosts {
            lab.await_host(host)?;
        }
        Ok(lab)
    }

    /// Makes the repository and the registry offer the Origin releases at `paths` instead, and writes
    /// the inventory and the overrides for the last. Hosts keep all they have, yum's cache too.
    pub fn restock(&self, paths: &[PathBuf]) -> Result<()> {
        let (last, earlier) = paths.split_last().context("name a release")?;
        let flavour = Flavour::Origin(last.clone());
        let supply = Supply::beside(earlier, &flavour, self.options)?;
        for service in [Service::Registry, Service::Repository] {
            self.container(service.label()).remove()?;
            service.launch(self, &supply)?;
            self.await_service(service)?;
        }
        self.describe(&flavour, &supply)
    }

    fn describe(&self, flavour: &Flavour, supply: &Supply) -> Result<()> {
        let needed = variables::needed(self, flavour, supply);
        fs::write(self.overrides(), format!("{:#}\n", variables::overrides(&needed)))?;
        let all = [variables::chosen(self, flavour, supply.edition), needed].concat();
        Ok(fs::write(self.inventory(), inventory::render(&self.hosts, supply.edition, &all))?)
    }

    /// Finds a lab that is already up.
    pub fn open(name: &str) -> Result<Self> {
        let state = fs::read(LabName::new(name)?.folder().join(STATE_FILE))
            .with_context(|| format!("lab {name} is not up; start it with `cargo xtask lab up`"))?;
        Ok(serde_json::from_slice(&state)?)
    }

    /// Removes the lab's containers, network and folder. The cache stays.
    pub fn down(&self) -> Result<()> {
        remove(&self.name)
    }

    /// Removes whatever there is of a lab, even one that never came up.
    pub fn remove(name: &str) -> Result<()> {
        remove(&LabName::new(name)?)
    }

    pub fn folder(&self) -> PathBuf {
        self.name.folder()
    }

    /// The inventory. It ends in `[OSEv3:vars]`, so variables can be appended.
    pub fn inventory(&self) -> PathBuf {
        self.folder().join("hosts")
    }

    /// A JSON object whose text, as the value of `-e`, fits any other inventory to this lab.
    pub fn overrides(&self) -> PathBuf {
        self.folder().join("overrides.json")
    }

    pub fn ssh_config(&self) -> PathBuf {
        self.folder().join("ssh_config")
    }

    pub fn hosts(&self) -> &[Host] {
        &self.hosts
    }

    pub fn host(&self, name: &str) -> Result<&Host> {
        self.hosts.iter().find(|host| host.names().iter().any(|it| it == name)).ok_or_else(|| {
            let known: Vec<_> = self.hosts.iter().map(Host::label).collect();
            anyhow!("lab {} has no host {name}, only {}", self.name, known.join(", "))
        })
    }

    /// A host's address, which this machine can reach too.
    pub fn address(&self, host: &str) -> Result<Ipv4Addr> {
        Ok(self.host(host)?.address())
    }

    /// Runs a bash script as root, without SSH except on a VM. Its failure is in the output.
    pub fn run(&self, host: &str, script: &str) -> Result<Output> {
        let host = self.host(host)?;
        if self.is_vm(host) {
            return vm::exec(self, host, script);
        }
        self.container(host.label()).exec(script)
    }

    /// An `ssh` command to a host, to which the remote command can be added.
    pub fn ssh(&self, host: &str) -> Result<Command> {
        Ok(cmd!("ssh", "-F", self.ssh_config(), "--", self.host(host)?.name()))
    }

    /// Cuts the power of a host, `registry` or `repository`.
    pub fn stop(&self, member: &str) -> Result<()> {
        match Service::stoppable(member) {
            Some(service) => self.container(service.label()).stop(),
            None => self.container(self.host(member)?.label()).stop(),
        }
    }

    /// Undoes [`Lab::stop`], and waits until the member answers.
    pub fn start(&self, member: &str) -> Result<()> {
        if let Some(service) = Service::stoppable(member) {
            self.container(service.label()).start()?;
            return self.await_service(service);
        }
        let host = self.host(member)?;
        self.container(host.label()).start()?;
        self.await_host(host)
    }

    fn container(&self, label: &str) -> Container<'_> {
        Container::new(&self.name, label)
    }

    fn is_vm(&self, host: &Host) -> bool {
        self.options.vm && host.label() == "master1"
    }

    fn network_of(&self, address: Ipv4Addr) -> &Network {
        self.far.as_ref().filter(|far| far.holds(address)).unwrap_or(&self.network)
    }

    /// Where the default route of the member at `address` leads.
    fn gateway_of(&self, address: Ipv4Addr) -> Ipv4Addr {
        let network = self.network_of(address);
        if self.far.is_some() { network.router() } else { network.gateway() }
    }

    /// Every name in the lab, in the format of `/etc/hosts`.
    fn hosts_file(&self) -> String {
        let service = |it: Service| format!("{} {1}.{DOMAIN} {1}\n", it.address(self), it.label());
        let host = |it: &Host| format!("{} {}\n", it.address(), it.names().join(" "));
        self.hosts.iter().map(host).chain(Service::ALL.map(service)).collect()
    }

    fn await_service(&self, service: Service) -> Result<()> {
        self.await_port(service.label(), (service.address(self), service.port()).into())
    }

    fn await_host(&self, host: &Host) -> Result<()> {
        self.await_port(host.label(), (host.address(), ssh::PORT).into())
    }

    fn await_port(&self, label: &str, socket: SocketAddr) -> Result<()> {
        let started = Instant::now();
        while let Err(error) = TcpStream::connect_timeout(&socket, Duration::from_millis(500)) {
            if started.elapsed() > START_TIMEOUT {
                let logs = self.container(label).logs()?;
                bail!("{label} does not answer at {socket}: {error}\n{logs}");
            }
            thread::sleep(Duration::from_millis(50));
        }
        Ok(())
    }
}

fn remove(name: &LabName) -> Result<()> {
    if machine::has("podman") {
        container::remove_all(name)?;
        cloud::remove_filter(name)?;
        Network::remove_all(name)?;
    }
    match fs::remove_dir_all(name.folder()) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result.with_context(|| format!("cannot remove {}", name.folder().display())),
    }
}
