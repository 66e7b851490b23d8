//! A component's persistent volume, and its claim.

use host::HostName;
use inventory::Var;

use super::{AnsibleBroker, Hosted, Reader, Selector, Stateful, StorageKind};
use crate::{Finding, variables::*};

#[derive(Clone, Debug)]
pub struct AccessModes(pub Vec<String>);

impl FromVar for AccessModes {
    fn from_var(var: &Var) -> Result<Self, String> {
        const MODES: [&str; 3] = ["ReadWriteOnce", "ReadWriteMany", "ReadOnlyMany"];
        let modes = List::from_var(var).unwrap_or_default().0;
        let is_valid = !modes.is_empty() && modes.iter().all(|mode| MODES.contains(&mode.as_str()));
        is_valid.then_some(Self(modes)).ok_or_else(|| format!("a list of {}", MODES.join(", ")))
    }
}

#[derive(Clone, Debug)]
pub struct Claim {
    pub namespace: &'static str,
    pub name: String,
    /// Whether install creates the claim. If not, it must exist already.
    pub creates: bool,
    pub size: String,
    pub modes: AccessModes,
    /// The storage class. `None` for the cluster's default.
    pub class: Option<String>,
    /// The labels that a volume of the operator's must have.
    pub selector: Selector,
    /// The volume to make for it.
    pub volume: Option<Volume>,
    /// What an NFS server must offer for it, whoever makes the volume.
    pub export: Option<Export>,
    /// The node that the inventory names for a folder.
    pub node: Option<HostName>,
}

#[derive(Clone, Debug)]
pub struct Volume {
    pub name: String,
    pub labels: Selector,
    pub source: VolumeSource,
}

#[derive(Clone, Debug)]
pub enum VolumeSource {
    Nfs { server: String, path: String },
    HostPath(String),
}

#[derive(Clone, Debug)]
pub struct Export {
    pub path: String,
    /// As in `/etc/exports`. `None` for the cluster's nodes.
    pub clients: Option<String>,
    /// Whether the nodes' root is nobody there, unless `clients` has options of its own.
    pub squashes_root: bool,
}

impl Export {
    /// Where the NFS server has the cluster's exports.
    pub const FILE: &str = "/etc/exports.d/openshift-ansible.exports";
}

/// A component that needs a volume, and its variables, some with their defaults.
pub struct Claimant {
    pub what: &'static str,
    pub of: Stateful,
    pub kind: &'static Variable<StorageKind>,
    pub name: (&'static Variable<DnsName>, &'static str),
    pub size: (&'static Variable<Word>, &'static str),
    pub modes: (&'static Variable<AccessModes>, &'static str),
    pub labels: &'static Variable<Selector>,
    pub nfs_host: &'static Variable<DnsName>,
    pub nfs_directory: &'static Variable<Parent>,
    pub nfs_options: &'static Variable<String>,
}

impl Claim {
    /// Unless `is_ours`, the claim and its volume must exist already.
    pub fn read(reader: Reader, of: &Claimant, kind: StorageKind, is_ours: bool) -> Option<Self> {
        let vars = reader.vars;
        let stem = vars.get(of.name.0).map_or_else(|| of.name.1.into(), |name| name.0);
        let export = (kind == StorageKind::Nfs).then(|| of.export(vars, &stem));
        let source = match (kind, &export) {
            _ if !is_ours => None,
            (_, Some(export)) => Some(VolumeSource::Nfs {
                server: of.nfs_server(reader)?,
                path: export.path.clone(),
            }),
            (StorageKind::Hostpath, _) => Some(VolumeSource::HostPath(
                vars.get(&HOST_PATH).map_or_else(|| "/var/lib/openshift_volumes".into(), |it| it.0),
            )),
            _ => None,
        };
        let size = reader.word(of.size.0).unwrap_or_else(|| of.size.1.into());
        let unit = ["Ki", "Mi", "Gi", "Ti", "k", "M", "G", "T"]
            .iter()
            .find_map(|unit| size.strip_suffix(unit));
        if !unit
            .and_then(|number| number.parse::<f64>().ok())
            .is_some_and(|it| it.is_normal() && it > 0.0)
        {
            vars.reject(of.size.0, "must be a size such as 10Gi");
        }
        let mode = if kind == StorageKind::Hostpath { "ReadWriteOnce" } else { of.modes.1 };
        let labels = vars.get(of.labels).unwrap_or_default();
        Some(Self {
            namespace: of.namespace(reader),
            name: format!("{stem}-claim"),
            creates: is_ours,
            size,
            modes: vars.get(of.modes.0).unwrap_or_else(|| AccessModes(vec![mode.into()])),
            // A default class would provision another volume in place of ours.
            class: (kind != StorageKind::Dynamic).then(String::new),
            selector: Selector::default(),
            volume: source.map(|source| Volume { name: format!("{stem}-volume"), labels, source }),
            export,
            node: of.of.given_node(reader),
        })
    }

    /// The default: a folder on one node. Its names differ, so that other storage can replace it.
    pub fn local(reader: Reader, of: &Claimant) -> Self {
        let (stem, source) = (of.name.1, VolumeSource::HostPath(of.of.default_folder()));
        let name = format!("{stem}-local-volume");
        Self {
            namespace: of.namespace(reader),
            name: format!("{stem}-local-claim"),
            creates: true,
            size: of.size.1.into(),
            modes: AccessModes(vec!["ReadWriteOnce".into()]),
            class: Some(String::new()),
            selector: Selector::default(),
            volume: Some(Volume { name, labels: Selector::default(), source }),
            export: None,
            node: of.of.given_node(reader),
        }
    }

    /// Whether pods on several nodes can use it at once.
    pub fn is_shared(&self) -> bool {
        self.modes.0.iter().any(|mode| mode == "ReadWriteMany")
    }

    pub fn host_path(&self) -> Option<&str> {
        if let VolumeSource::HostPath(path) = self.source()? { Some(path) } else { None }
    }

    /// Its host path, unless the inventory says that the nodes share what is mounted there.
    pub fn local_folder(&self) -> Option<&str> {
        self.host_path().filter(|_| !self.is_shared())
    }

    pub fn source(&self) -> Option<&VolumeSource> {
        Some(&self.volume.as_ref()?.source)
    }
}

impl Claimant {
    fn namespace(&self, reader: Reader) -> &'static str {
        match self.of {
            Stateful::Registry => reader.namespace(),
            Stateful::Broker => AnsibleBroker::NAMESPACE,
            Stateful::Metrics => Hosted::METRICS,
            Stateful::Logging => Hosted::LOGGING,
        }
    }

    fn nfs_server(&self, reader: Reader) -> Option<String> {
        let ours =
            reader.hosts.iter().find(|host| host.roles.nfs).map(|host| host.name().to_string());
        let server = reader.vars.get(self.nfs_host).map(|name| name.0).or(ours);
        if server.is_none() {
            let message = format!("{} is to use NFS, and there is no server", self.what);
            let help = format!("add a host to [nfs], or set {}", self.nfs_host);
            reader.vars.report(self.kind, Finding::error("storage", message).help(help));
        }
        server
    }

    fn export(&self, vars: Vars, stem: &str) -> Export {
        let clients = vars.get(self.nfs_options).filter(|it| !it.trim().is_empty());
        // `host (rw)` would export to everyone, and to the host with other options.
        let is_client = |word: &str| {
            let (client, options) =
                word.strip_suffix(')').and_then(|it| it.split_once('(')).unwrap_or((word, ""));
            let plain = |text: &str| !text.contains(['(', ')', '"', '\\', '#']);
            !client.is_empty() && plain(client) && plain(options)
        };
        if !clients.iter().flat_map(|it| it.split_whitespace()).all(is_client) {
            let form = "clients as in /etc/exports, such as 192.0.2.0/24(rw,root_squash)";
            vars.reject(
                self.nfs_options,
                format!("must be {form}, with no space before a bracket"),
            );
        }
        let folder = vars.get(self.nfs_directory).map_or_else(|| "/exports".into(), |it| it.0);
        Export { path: format!("{folder}/{stem}"), clients, squashes_root: true }
    }
}
