//! Runs the user's checkout of openshift-ansible on a lab, for a cluster to adopt.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{env, iter};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::supply::ansible::Ansible;
use super::tree::Mode::Plain;
use super::{Host, Lab, Service};
use crate::command::{Run, cmd};

/// htpasswd with one user, and nothing hosted.
const VARIABLES: &str = include_str!("assets/ansible/variables.ini");
/// Before 3.11, a kubelet cannot use the lab's systemd for its cgroups. These follow an inventory that
/// says so.
const CGROUPFS: [(&str, &str); 2] = [
    ("docker", "ExecStart=\nExecStart=/usr/bin/dockerd $OPTIONS $INSECURE_REGISTRY"),
    ("origin-node", "ExecStartPre=/usr/libexec/lab/ansible/node"),
];
const LOG_LINES: usize = 60;

/// A checkout of openshift-ansible, and an Ansible that can run it.
pub struct OpenshiftAnsible {
    checkout: PathBuf,
    ansible: Ansible,
}

impl OpenshiftAnsible {
    /// The playbooks that install a cluster, in order.
    pub const INSTALL: [&str; 2] = ["playbooks/prerequisites.yml", "playbooks/deploy_cluster.yml"];
    /// The user in [`Self::inventory`].
    pub const USER: &str = "alice";
    pub const PASSWORD: &str = "wonderland";

    /// Gets Python and Ansible, if the cache lacks them.
    pub fn new(checkout: &Path) -> Result<Self> {
        for playbook in Self::INSTALL {
            ensure!(
                checkout.join(playbook).is_file(),
                "{} is not a checkout of openshift-ansible: it has no {playbook}",
                checkout.display()
            );
        }
        Ok(Self { checkout: checkout.canonicalize()?, ansible: Ansible::build()? })
    }

    /// Installs a cluster on bare hosts, and returns the inventory that describes it.
    pub fn install(&self, lab: &Lab) -> Result<PathBuf> {
        self.prepare(lab)?;
        let inventory = folder(lab)?.join("hosts");
        fs::write(&inventory, Self::inventory(lab)?)?;
        for playbook in Self::INSTALL {
            eprintln!("lab: playing {playbook}, logged in {}", log(lab, playbook)?.display());
            let took = self.play(lab, &inventory, playbook)?;
            eprintln!("lab: {playbook} took {} s", took.as_secs());
        }
        Ok(inventory)
    }

    /// Gives the hosts Python, the stand-ins and, unless the inventory has the SDN, a pod network.
    pub fn prepare(&self, lab: &Lab) -> Result<()> {
        let registry = Service::Registry.authority();
        // Red Hat's Docker learns of the registry from registries.conf, which the lab's ignores.
        let docker = format!(
            "[Unit]\nWants=lab-pods.service\n\n\
             [Service]\nEnvironment=INSECURE_REGISTRY=--insecure-registry={registry}\n"
        );
        let script = format!(
            "tar --extract --no-overwrite-dir --file /tmp/ansible.tar -C / && rm /tmp/ansible.tar \
             || exit\nREPOSITORY=http://{}/\n{}",
            Service::Repository.authority(),
            include_str!("assets/ansible/prepare.sh")
        );
        let inventory = fs::read_to_string(lab.inventory())?;
        let has_sdn = !inventory.contains("use_openshift_sdn=false");
        let archive = tempfile::NamedTempFile::new()?;
        for host in lab.hosts() {
            let mut files = self.ansible.host_files()?;
            files.text("/usr/lib/systemd/system/docker.service.d/lab.conf", &docker, Plain);
            files.text("/usr/libexec/lab/ansible/routes", routes(lab, host), Plain);
            for (unit, text) in CGROUPFS.into_iter().filter(|_| inventory.contains("cgroupfs")) {
                let path = format!("/usr/lib/systemd/system/{unit}.service.d/lab-cgroups.conf");
                files.text(&path, format!("[Service]\n{text}\n"), Plain);
            }
            if !has_sdn {
                files.text("/etc/cni/net.d/90-lab.conf", format!("{:#}\n", bridge(host)), Plain);
            }
            files.archive(archive.path())?;
            let destination = format!("{}:/tmp/ansible.tar", host.name());
            cmd!("scp", "-F", lab.ssh_config(), archive.path(), destination).run()?;
            lab.ssh(host.label())?.arg(&script).run()?;
        }
        Ok(())
    }

    /// The lab's inventory with more variables, for openshift-ansible and `install` alike.
    pub fn inventory(lab: &Lab) -> Result<String> {
        Ok(with_variables(&fs::read_to_string(lab.inventory())?))
    }

    /// Runs a playbook, named from the top of the checkout, and returns how long it took.
    pub fn play(&self, lab: &Lab, inventory: &Path, playbook: &str) -> Result<Duration> {
        let log = log(lab, playbook)?;
        let output = File::create(&log)?;
        let programs = self.ansible.environment.join("bin");
        let path = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths(iter::once(programs.clone()).chain(env::split_paths(&path)))?;
        // The lab's folder may be too deep for a socket's name.
        let sockets = tempfile::tempdir()?;

        let started = Instant::now();
        let status = cmd!(programs.join("python"), programs.join("ansible-playbook"), playbook)
            .arg("--inventory")
            .arg(std::path::absolute(inventory)?)
            .args(["--extra-vars", &allowances().to_string()])
            // For the checkout's ansible.cfg, which puts its log and its facts under HOME.
            .current_dir(&self.checkout)
            .env("HOME", folder(lab)?)
            .env("PATH", path)
            .env("PYTHONDONTWRITEBYTECODE", "1")
            .env("ANSIBLE_LIBRARY", &self.ansible.modules)
            .env("ANSIBLE_FILTER_PLUGINS", self.ansible.modules.join("filters"))
            .env("ANSIBLE_HOST_KEY_CHECKING", "true")
            .env("ANSIBLE_SSH_ARGS", "-o ControlMaster=auto -o ControlPersist=60s")
            .env("ANSIBLE_SSH_CONTROL_PATH_DIR", sockets.path())
            .stdin(Stdio::null())
            .stderr(output.try_clone()?)
            .stdout(output)
            .status()
            .context("cannot run ansible-playbook")?;
        if !status.success() {
            let text = String::from_utf8_lossy(&fs::read(&log)?).into_owned();
            let lines: Vec<_> = text.lines().collect();
            let last = lines[lines.len().saturating_sub(LOG_LINES)..].join("\n");
            bail!("{playbook} ended with {status}; {} ends in:\n{last}", log.display());
        }
        Ok(started.elapsed())
    }
}

fn folder(lab: &Lab) -> Result<PathBuf> {
    let folder = lab.folder().join("ansible");
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

fn log(lab: &Lab, playbook: &str) -> Result<PathBuf> {
    let name = playbook.trim_start_matches("playbooks/").replace('/', "-");
    Ok(folder(lab)?.join(name).with_extension("log"))
}

/// Appends those of [`VARIABLES`] that the inventory does not set.
fn with_variables(inventory: &str) -> String {
    let name = |line: &str| line.split_once('=').map(|(name, _)| name.to_owned());
    let is_new = |line: &&str| inventory.lines().all(|set| name(set) != name(line));
    inventory.lines().chain(VARIABLES.lines().filter(is_new)).flat_map(|it| [it, "\n"]).collect()
}

/// What a lab's host cannot do for openshift-ansible. It says nothing of the cluster, so it
/// stays out of the inventory.
fn allowances() -> Value {
    json!({
        // Beyond the sizes, these need yum 3's library, skopeo or Docker's Python client.
        "openshift_disable_check": "disk_availability,memory_availability,package_availability,\
            package_version,docker_image_availability,docker_storage",
        // The default is a URL outside the lab.
        "openshift_epel_rpm_url": "epel-release",
        "osn_storage_plugin_deps": [],
    })
}

/// At the top of the default cluster network, far from the ranges that controllers give out.
fn pod_range(host: &Host) -> String {
    let [.., octet] = host.address().octets();
    format!("10.131.{octet}.0/24")
}

/// Its file sorts after that of the installer's routed network and its bridge has another name,
/// so the two can coexist.
fn bridge(host: &Host) -> Value {
    json!({
        "cniVersion": "0.3.1",
        "name": "lab",
        "type": "bridge",
        "bridge": "lab0",
        "isDefaultGateway": true,
        "ipam": {"type": "host-local", "subnet": pod_range(host)},
    })
}

/// Input for `ip -batch`.
fn routes(lab: &Lab, host: &Host) -> String {
    let others = lab.hosts().iter().filter(|other| other.label() != host.label());
    others.map(|it| format!("route replace {} via {}\n", pod_range(it), it.address())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_variable_is_set_twice() {
        let inventory = with_variables("[OSEv3:vars]\nopenshift_console_install=false\n");
        assert_eq!(inventory.matches("\nopenshift_console_install=").count(), 1);
        assert!(inventory.contains("\nopenshift_web_console_install=false\n"));
    }

    #[test]
    fn a_folder_without_the_playbooks_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let error = OpenshiftAnsible::new(folder.path()).err().unwrap();
        assert!(error.to_string().contains("has no playbooks/prerequisites.yml"));
    }
}
