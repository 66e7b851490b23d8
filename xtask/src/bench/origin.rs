//! Origin 3.11 on three hosts: `install`, the work that it cannot avoid, and openshift-ansible.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::measure;
use super::site::Site;
use crate::command::Run;
use crate::lab::{Flavour, Host, OpenshiftAnsible, Topology};

/// Prints an archive of the files that an install wrote on the host, with its ledger.
const FINISHED: &str = r"cd /var/lib/install/v1
    { sed -n 's/^file //p' ledger; find original -type f -printf '/%P\n'; echo $PWD/ledger; } |
        tar -cP --ignore-failed-read -T -";

pub fn run(binary: &Path, files: &Path, ansible: Option<&OpenshiftAnsible>) -> Result<()> {
    let bare = || Site::up(binary, Topology::Small, Flavour::Origin(files.into()));
    let archives = tempfile::tempdir()?;
    let archive = |host: &Host| archives.path().join(host.label());

    let site = bare()?;
    site.measure_installer()?;
    site.on_each(|host| {
        site.lab.ssh(host.label())?.arg(FINISHED).stdout(File::create(archive(host))?).run()
    })?;
    let address = site.lab.address("master1")?;
    drop(site);

    let site = bare()?;
    ensure!(site.lab.address("master1")? == address, "another lab has taken this one's addresses");
    let copy_in = |host: &Host| {
        let mut ssh = site.lab.ssh(host.label())?;
        let ended =
            ssh.arg(include_str!("unavoidable.sh")).stdin(File::open(archive(host))?).output()?;
        ensure!(ended.status.success(), "{}", String::from_utf8_lossy(&ended.stderr));
        Ok(())
    };
    measure::row("The unavoidable work", measure::time(|| site.on_each(copy_in))?);
    drop(site);

    let Some(ansible) = ansible else {
        println!("skipped openshift-ansible: --ansible is not given");
        return Ok(());
    };
    let site = bare()?;
    ansible.prepare(&site.lab)?;
    let play = |playbook| ansible.play(&site.lab, &site.inventory, playbook);
    let [_, deploy] = OpenshiftAnsible::INSTALL;
    let first: Result<Duration> = OpenshiftAnsible::INSTALL.into_iter().map(play).sum();
    measure::row("openshift-ansible on bare hosts", first?);
    measure::row("`deploy_cluster.yml` again", play(deploy)?);
    Ok(())
}
