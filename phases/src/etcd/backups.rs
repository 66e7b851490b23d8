//! A timer on each member's host makes backups there, and prunes them.

use cluster::{Cluster, Host};
use distros::Context;
use engine::{Step, StepName};
use host::sh;
use live::marks;
use manifests::formats;
use resources::{
    etcd::{LocalBackup, Occasion},
    system::{Command, File, HEADER, Service, ShellCondition},
};

const BACKUPS: StepName = StepName::new(super::PHASE.name, "backups");
const PROGRAM: &str = "/usr/local/bin/install-backup";
const SERVICE: &str = "install-backup.service";
const TIMER: &str = "install-backup.timer";

/// What a backup holds beside the CAs and secrets.
pub fn other_files(cluster: &Cluster) -> impl Iterator<Item = String> {
    let htpasswd = cluster.config.api.master.oauth.htpasswd.files.iter();
    let htpasswd = htpasswd.map(|path| path.as_str().to_owned());
    let marks = [cluster.layout().founding_mark, marks::VXLAN].map(str::to_owned);
    htpasswd.chain([marks::ADOPTION.path(), marks::ROTATIONS.path()]).chain(marks)
}

pub fn on(context: &Context, member: &Host, occasion: Occasion) -> LocalBackup {
    let cluster = context.cluster;
    let shared = context.trust.shared.iter().map(|it| it.path().to_owned());
    LocalBackup {
        tool: distros::etcd_tool(cluster, member),
        client: live::etcd::client(cluster, [member]),
        release: cluster.config.release.to_string(),
        api: cluster.public_api_url(),
        files: shared.chain(other_files(cluster)).collect(),
        occasion,
        keep: cluster.config.backups.keep,
    }
}

pub(super) fn step(context: &Context, member: &Host) -> Step {
    let step = Step::on(&member.name, BACKUPS).needs(super::QUORUM);
    let unit = |name, lines: &[&str]| {
        File::new(format!("/etc/systemd/system/{name}"), formats::lines(lines))
    };
    let Some(schedule) = &context.cluster.config.backups.schedule else {
        let is_off = sh!("! systemctl -q is-enabled {} 2>/dev/null", TIMER);
        let stop = sh!(
            "systemctl stop {0}; systemctl -q disable {0}; systemctl reset-failed {1} || true",
            TIMER,
            SERVICE
        );
        return step.with(Command::new("no scheduled backups", is_off, stop).assumed_done());
    };
    let program = on(context, member, Occasion::Scheduled).script(None).program(HEADER);
    let service = unit(
        SERVICE,
        &[
            "[Unit]",
            "Description=Backs up etcd",
            "[Service]",
            "Type=oneshot",
            &format!("ExecStart={PROGRAM}"),
        ],
    );
    let timer = unit(
        TIMER,
        &[
            "[Unit]",
            "Description=Backs up etcd on a schedule",
            "[Timer]",
            &format!("OnCalendar={schedule}"),
            "Persistent=true",
            "[Install]",
            "WantedBy=timers.target",
        ],
    );
    let running = Service::running(TIMER).restart_on([service.path(), timer.path()]);
    step.with(File::opaque(PROGRAM, program).mode(0o700)).with(service).with(timer).with(running)
}

pub fn last_succeeded() -> ShellCondition {
    let test =
        sh!("! systemctl -q is-failed {0} || {{ echo see journalctl -u {0}; false; }}", SERVICE);
    ShellCondition::new("the last scheduled backup to have succeeded", test)
}
