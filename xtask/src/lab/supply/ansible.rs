//! Ansible for the machine, and what its modules expect to find on a CentOS 7 host.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use super::cache::Cache;
use super::content::Item::{self, Folder, Links, Script, Take, Text};
use super::content::{Source, Sources};
use super::debian::{self, Suite};
use crate::command::{Run, cmd};
use crate::lab::Edition;
use crate::lab::tree::Mode::{Executable, Plain};
use crate::lab::tree::Tree;

const PYTHON: &str = "python=3.8";
const SITE_PACKAGES: &str = "lib/python3.8/site-packages";
/// Later versions of Jinja and MarkupSafe lack names that this Ansible imports, and
/// PyYAML 6 refuses the way that some of openshift-ansible's modules call it.
const REQUIREMENTS: &[&str] = &[
    "ansible==2.9.13",
    "Jinja2==2.11.3",
    "MarkupSafe==2.0.1",
    "PyYAML==5.4.1",
    "jmespath==1.0.1",
    "passlib==1.7.4",
    "six==1.17.0",
];

/// Ansible 2.8 began to rename what the modules of openshift-ansible 3.9 and 3.10 return.
const RENAMES_RESULTS: &str = "if 'results' in data and ";

macro_rules! asset {
    ($name:literal) => {
        include_str!(concat!("../assets/ansible/", $name))
    };
}

#[rustfmt::skip]
const HOST: &[Item] = &[
    // dnf's interpreter, since the module that installs packages needs dnf's library.
    Links("/usr/bin", &["python"], "../libexec/platform-python"),
    Links("/usr/sbin", &["restorecon", "semanage"], "../bin/true"),
    Links("/usr/bin", &["update-ca-trust"], "true"),
    Links("/etc/pki/tls", &["openssl.cnf"], "../../ssl/openssl.cnf"),
    // The static pods mount it, and Docker would make it a folder. Empty, it means UTC.
    Text("/etc/localtime", ""),
    Script("/usr/bin/repoquery", asset!("repoquery.sh")),
    Script("/usr/libexec/iptables/iptables.init", asset!("iptables.init.sh")),
    Text("/usr/lib/systemd/system/NetworkManager.service", asset!("NetworkManager.service")),
    Folder("/etc/NetworkManager/dispatcher.d", Executable),
    Text("/etc/sysconfig/network-scripts/network-functions", ""),
    Folder("/etc/containers", Executable),
    Take(Source::Debian("/usr/lib/cni"), &["bridge", "host-local", "loopback"], "/opt/cni/bin"),
    Script("/usr/libexec/lab/ansible/node", asset!("node.sh")),
    Script("/usr/libexec/lab/ansible/pods", asset!("pods.sh")),
    Text("/usr/lib/systemd/system/lab-pods.service", asset!("lab-pods.service")),
];

pub struct Ansible {
    /// A conda environment. It has been moved, so its scripts' first lines are wrong.
    pub environment: PathBuf,
    /// Modules that take the place of Ansible's own, and the folder `filters`.
    pub modules: PathBuf,
}

impl Ansible {
    /// Builds whatever the cache lacks.
    pub fn build() -> Result<Self> {
        let cache = Cache::open()?;
        let entry = cache.entry("ansible", (PYTHON, REQUIREMENTS, RENAMES_RESULTS), |folder| {
            cmd!("micromamba", "create", "--yes", "--prefix", folder.join("env"))
                .args(["--override-channels", "--channel=conda-forge", PYTHON, "pip"])
                .run()?;
            cmd!(folder.join("env/bin/python"), "-m", "pip", "install").args(REQUIREMENTS).run()?;
            let actions =
                folder.join("env").join(SITE_PACKAGES).join("ansible/plugins/action/__init__.py");
            Ok(fs::write(
                &actions,
                fs::read_to_string(&actions)?.replace(RENAMES_RESULTS, "if False and "),
            )?)
        })?;
        let environment = entry.join("env");

        let mut modules = Tree::default();
        modules.text("seboolean.py", asset!("seboolean.py"), Plain);
        modules.text("filters/lab.py", asset!("filters.py"), Plain);
        // Ansible takes CentOS 7 to have yum 3.
        let dnf = environment.join(SITE_PACKAGES).join("ansible/modules/packaging/os/dnf.py");
        modules.copy("yum.py", &dnf)?;
        let modules = cache.quiet_entry("ansible-modules", &modules, |to| modules.write(to))?;
        Ok(Self { environment, modules })
    }

    /// The files that every host needs.
    pub fn host_files(&self) -> Result<Tree> {
        let cache = Cache::open()?;
        let provides = provides(&cache)?;
        let sources = Sources {
            host: debian::host_root(&cache, Suite::Bookworm)?,
            programs: debian::programs(&cache, Suite::Bookworm)?,
            origin: None,
            edition: Edition::LATEST,
            cache,
        };
        let mut files = sources.tree(HOST)?;
        files.copy("/usr/libexec/lab/ansible/provides.rpm", &provides)?;
        // PyYAML does without its compiled part, which is for another Python.
        let yaml = self.environment.join(SITE_PACKAGES).join("yaml");
        files.copy("/usr/lib/python3/dist-packages/yaml", &yaml)?;
        Ok(files)
    }
}

/// An empty RPM that answers to the names of the packages that the lab lacks.
fn provides(cache: &Cache) -> Result<PathBuf> {
    let spec = asset!("provides.spec");
    let entry = cache.quiet_entry("ansible-provides", spec, |folder| {
        let work = tempfile::tempdir_in(folder)?;
        let spec_file = work.path().join("provides.spec");
        fs::write(&spec_file, spec)?;
        cmd!("rpmbuild", "-bb", "--nodeps", spec_file, "--define=_rpmfilename provides.rpm")
            .arg(format!("--define=_topdir {}", work.path().display()))
            .arg(format!("--define=_dbpath {}/db", work.path().display()))
            .arg(format!("--define=_rpmdir {}", folder.display()))
            .run()
    })?;
    Ok(entry.join("provides.rpm"))
}
