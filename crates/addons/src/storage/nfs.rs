//! The export of the class `nfs`, on every node. It is mounted on demand: while the server is away a
//! pod then fails to start, and never writes to the bare folder of its node instead.

use cluster::{Cluster, Host};
use distros::Context;
use engine::{Step, StepName};
use host::sh;
use live::Live;
use manifests::formats;
use resources::{
    api::{ApiCondition, text},
    system::{File, Service, ShellCondition, TakenBack},
};

use super::config::{NFS, Nfs, Storage};
use crate::{HOSTED, OnHost, base, shared::switch::Optional as _};

/// A node has it before it takes pods.
pub const MOUNT: StepName = StepName::new(base::NFS_CLIENT.phase, "storage's mount");
pub(super) const REACHED: StepName = StepName::new(HOSTED, "storage's export");
pub(super) const FOLDER: &str = "/var/lib/kubernetes/nfs";
/// systemd names them after their folder.
const ON_DEMAND: &str = "var-lib-kubernetes-nfs.automount";
const MOUNTED: &str = "var-lib-kubernetes-nfs.mount";

fn path(unit: &str) -> String {
    format!("/etc/systemd/system/{unit}")
}

pub(super) fn on_host(host: &Host) -> OnHost {
    if !host.roles.node {
        return OnHost::default();
    }
    OnHost { paths: vec![path(MOUNTED)], units: [ON_DEMAND, MOUNTED].map(str::to_owned).into() }
}

fn wanted(cluster: &Cluster) -> Option<&Nfs> {
    Storage::of(cluster)?.nfs.as_ref()
}

fn source(nfs: &Nfs) -> String {
    format!("What={}:{}", nfs.server, nfs.export.path.replace('%', "%%"))
}

pub(super) fn steps(context: &Context) -> Vec<Step> {
    let steps = |host: &Host| match wanted(context.cluster) {
        Some(nfs) => vec![mount(host, nfs), reach(host, nfs)],
        None => Vec::from_iter(context.live.file(host, &path(MOUNTED)).map(|_| {
            let unit = |it: &str| TakenBack { path: path(it), units: vec![it.to_owned()] };
            Step::on(&host.name, MOUNT).with_all([ON_DEMAND, MOUNTED].map(unit))
        })),
    };
    context.cluster.nodes().flat_map(steps).collect()
}

fn mount(host: &Host, nfs: &Nfs) -> Step {
    let (what, place) = (source(nfs), format!("Where={FOLDER}"));
    // After five quick failures systemd would give the automount up, and leave the bare folder.
    let mounted = [
        "[Unit]",
        "StartLimitIntervalSec=0",
        "[Mount]",
        &what,
        &place,
        "Type=nfs4",
        "Options=hard",
        "TimeoutSec=30",
        "LazyUnmount=true",
    ];
    let on_demand = ["[Automount]", &place, "[Install]", "WantedBy=local-fs.target"];
    Step::on(&host.name, MOUNT)
        .needs(base::NFS_CLIENT)
        .with(File::new(path(MOUNTED), formats::lines(mounted)))
        .with(File::new(path(ON_DEMAND), formats::lines(on_demand)))
        .with(Service::running(ON_DEMAND).restart_on([path(MOUNTED)]))
}

fn reach(host: &Host, nfs: &Nfs) -> Step {
    let is_mounted = sh!(
        r#"[ "$(timeout 40 stat -f -c %T {}/.)" = nfs ] || {{ journalctl -q -o cat -n 20 -u {} | grep mount.nfs | tail -n 1; false; }}"#,
        FOLDER,
        MOUNTED
    );
    let is_mounted = ShellCondition::new(format!("{} to be mounted", nfs.export.path), is_mounted);
    let step = Step::on(&host.name, REACHED).needs(MOUNT).until(is_mounted.within(120));
    if nfs.is_ours { step.needs_all(base::NFS_SERVER) } else { step }
}

/// `None` unless a node has mounted another export than the inventory's.
pub fn old_export_is_unused(cluster: &Cluster, live: &Live) -> Option<ApiCondition> {
    let wanted = wanted(cluster).map(source);
    let is_other = |unit: &[u8]| {
        !String::from_utf8_lossy(unit).lines().any(|it| Some(it) == wanted.as_deref())
    };
    let goal = "no volume to be on the NFS export that the inventory no longer names";
    (cluster.nodes().filter_map(|it| live.file(it, &path(MOUNTED))).any(is_other))
        .then(|| super::no_volume(goal.into(), |it| text(it, "/spec/storageClassName") == NFS))
}
