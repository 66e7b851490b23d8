//! A lab that lasts as long as its test.

use std::{
    collections::BTreeSet,
    env,
    fs::{self, File},
    io::Write as _,
    ops::Deref,
    path::PathBuf,
    process::Stdio,
};

use host::quote;
use xtask::lab::{Flavour, Lab, Options, Topology};

use crate::{Installer, Run};

/// The files of an Origin release such as `3.7`, which `ORIGIN_3_7` names.
pub fn release(number: &str) -> PathBuf {
    release_of(&format!("ORIGIN_{}", number.replace('.', "_")))
}

/// The folder that this variable of the environment names.
pub fn release_of(variable: &str) -> PathBuf {
    env::var_os(variable).unwrap_or_else(|| panic!("{variable} must name a folder")).into()
}

/// Removed when dropped, unless `KEEP_LAB` is set.
pub struct TestLab {
    lab: Lab,
    pub(crate) is_openshift: bool,
    _name_held: File,
}

/// The first name that no running test holds. Names are reused, so that a lab left by a killed
/// test is replaced by the next.
fn free_name() -> (String, File) {
    let stem = env::var("TEST_LAB").unwrap_or_else(|_| "t-suite".into());
    let held = |name: String| {
        let lock = File::create(env::temp_dir().join(format!("install-lab-{name}.lock"))).unwrap();
        lock.try_lock().is_ok().then_some((name, lock))
    };
    (1..=u8::MAX).find_map(|number| held(format!("{stem}-{number}"))).unwrap()
}

impl TestLab {
    pub fn up(topology: Topology, flavour: Flavour) -> Self {
        Self::up_with(topology, flavour, Options::default())
    }

    /// A lab for the [`release`] of this number.
    pub fn origin(number: &str, topology: Topology, options: Options) -> Self {
        Self::up_with(topology, Flavour::Origin(release(number)), options)
    }

    pub fn up_with(topology: Topology, flavour: Flavour, options: Options) -> Self {
        let ((name, held), is_openshift) = (free_name(), flavour != Flavour::Kubernetes);
        let lab = Lab::up_with(&name, topology, flavour, options)
            .inspect_err(|_| drop(Lab::remove(&name)));
        Self { lab: lab.unwrap(), is_openshift, _name_held: held }
    }

    /// An installer with a copy of the lab's inventory.
    pub fn installer(&self) -> Installer {
        Installer::new(fs::read_to_string(self.inventory()).unwrap())
    }

    /// Like [`TestLab::installer`], with OpenShift SDN and these `lines` after it.
    pub fn installer_with_sdn(&self, lines: &str) -> Installer {
        Installer::new(self.inventory_with_sdn(lines))
    }

    pub fn inventory_with_sdn(&self, lines: &str) -> String {
        let inventory = fs::read_to_string(self.inventory()).unwrap();
        let is_kept =
            |line: &&str| !line.contains("_sdn") && !line.starts_with("install_pod_network");
        inventory.split_inclusive('\n').filter(is_kept).chain([lines]).collect()
    }

    /// An installer with someone else's inventory as it is, and the lab's overrides as `-e`.
    /// Each run reads them anew, so they follow [`Lab::restock`].
    pub fn installer_for(&self, inventory: impl Into<String>) -> Installer {
        Installer::new(inventory).overridden_by(self.overrides())
    }

    /// For `small`, with `node2` as the only etcd member and not a node.
    pub fn installer_with_etcd_apart(&self) -> Installer {
        let inventory = fs::read_to_string(self.inventory()).unwrap();
        let others: String =
            inventory.split_inclusive('\n').filter(|line| !line.starts_with("node2")).collect();
        Installer::new(others.replace("[etcd]\nmaster1", "[etcd]\nnode2"))
    }

    /// An installer whose inventory has only these of the lab's hosts.
    pub fn installer_of(&self, hosts: &[&str]) -> Installer {
        let inventory = fs::read_to_string(self.inventory()).unwrap();
        let is_kept = |line: &&str| {
            self.labels()
                .all(|host| hosts.contains(&host) || !line.starts_with(&format!("{host}.")))
        };
        Installer::new(inventory.split_inclusive('\n').filter(is_kept).collect::<String>())
    }

    pub fn labels(&self) -> impl Iterator<Item = &str> {
        self.hosts().iter().map(|host| host.label())
    }

    /// Runs a script as root, without SSH. It stops at the first command that fails.
    pub fn try_sh(&self, host: &str, script: &str) -> Run {
        self.run(host, &format!("set -eo pipefail\n{script}")).unwrap().into()
    }

    /// The trimmed output of a script that must succeed.
    #[track_caller]
    pub fn sh(&self, host: &str, script: &str) -> String {
        let run = self.try_sh(host, script);
        assert!(run.code == Some(0), "on {host}: {script}\n{run}");
        run.stdout.trim().to_owned()
    }

    pub fn holds(&self, host: &str, script: &str) -> bool {
        self.try_sh(host, script).code == Some(0)
    }

    /// Writes a file of any size, with a mode as `chmod` takes it.
    pub fn put(&self, host: &str, path: &str, mode: &str, content: impl AsRef<[u8]>) {
        let write = format!("cat >{0} && chmod {mode} {0}", quote(path));
        let mut ssh = self.ssh(host).unwrap().arg(write).stdin(Stdio::piped()).spawn().unwrap();
        ssh.stdin.take().unwrap().write_all(content.as_ref()).unwrap();
        assert!(ssh.wait().unwrap().success(), "cannot write {path} on {host}");
    }

    /// Lets the sudo user in only by way of `jump`, and returns the variables that go that way.
    pub fn admit_only_through(&self, jump: &str) -> [String; 2] {
        let (user, jump) = (Lab::SUDO_USER, self.host(jump).unwrap());
        let restrict = format!("s/^/from=\"{}\" /", jump.address());
        for host in self.labels() {
            self.sh(host, &format!("sed -i '{restrict}' ~{user}/.ssh/authorized_keys"));
        }
        [format!("ansible_user={user}"), format!("ansible_ssh_extra_args=-J {}", jump.name())]
    }

    /// Fails if `work` adds, removes or alters anything on a host's disk, logs aside.
    #[track_caller]
    pub fn assert_untouched_by<T>(&self, work: impl FnOnce() -> T) -> T {
        let before = self.trees();
        let result = work();
        let after = self.trees();
        let differences: Vec<_> = before.symmetric_difference(&after).collect();
        assert!(differences.is_empty(), "the hosts were changed: {differences:#?}");
        result
    }

    fn trees(&self) -> BTreeSet<String> {
        // SQLite touches its shared memory even for a query of rpm's database.
        const LIST: &str = r"find / /var -xdev \( -path /var/log -o -name 'rpmdb.sqlite-*' \) -prune \
            -o -type d -printf '%p %m %u\n' -o -printf '%p %m %u %s %T@ %l\n'
            find /run /tmp -maxdepth 1 -name '*install*'";
        let tree = |host| -> Vec<_> {
            self.sh(host, LIST).lines().map(|line| format!("{host} {line}")).collect()
        };
        self.labels().flat_map(tree).collect()
    }
}

impl Deref for TestLab {
    type Target = Lab;

    fn deref(&self) -> &Lab {
        &self.lab
    }
}

impl Drop for TestLab {
    fn drop(&mut self) {
        if env::var_os("KEEP_LAB").is_none()
            && let Err(error) = self.lab.down()
        {
            eprintln!("cannot remove the lab: {error:#}");
        }
    }
}
