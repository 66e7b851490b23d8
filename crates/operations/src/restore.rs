//! `etcd restore`: puts a snapshot in the place of every member's data, and then applies.

use std::path::PathBuf;

use cluster::{Cluster, Finding, Host, Layout, Version};
use distros::{Intent, RestoredKeys};
use engine::{Step, StepName};
use host::{Words, sh};
use jiff::Timestamp;
use live::{Image, Live, Rotated, Rotations, marks};
use phases::{certificates, nodes::approver, prerequisites};
use resources::{
    Action, Name,
    etcd::Restored,
    system::{SystemPods, Task},
};
use serde::{Deserialize, Serialize};
use trust::rotation;

use crate::{
    Backup, Command, Given, Needs, Operation, PackageMoves, Refusal, Rotate, Runbook, apply,
    backup, desired, rotate, shared::roll::is_mid_turn,
};

const PHASE: &str = "restore";
const RETIRE: StepName = StepName::new(PHASE, "retire");
const UNPACK: StepName = StepName::new(PHASE, "unpack");
const BEGIN: StepName = StepName::new(PHASE, "begin");
const STOP: StepName = StepName::new(PHASE, "stop");
const SWAP: StepName = StepName::new(PHASE, "swap");
const END: StepName = StepName::new(PHASE, "end");

/// These pods cache API state that is newer than the snapshot, so they must be restarted.
const WATCHERS: [SystemPods; 3] = [
    SystemPods {
        namespaces: "^(kube-system|kube-service-catalog|openshift-node|openshift-.*-broker)$",
        names: ".",
    },
    SystemPods { namespaces: "^openshift-sdn$", names: "^sdn-" },
    SystemPods { namespaces: "^default$", names: "^router-" },
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Restore {
    pub file: PathBuf,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub identity: Option<PathBuf>,
    /// The members have the snapshot, so all that is left is to start the cluster on it.
    pub is_swapped: bool,
}

impl Runbook for Restore {
    fn name(&self) -> String {
        "etcd restore".into()
    }

    fn needs(&self) -> Needs<'_> {
        let (consent, backup) = (!self.is_swapped, Some((&*self.file, self.identity.as_deref())));
        Needs {
            consent,
            handles_adoption: true,
            backup,
            packages: PackageMoves::ToInventory,
            ..Needs::default()
        }
    }

    fn operation(&self, given: &Given) -> Result<Operation, Refusal> {
        let Given { spec, is_preview, now, .. } = *given;
        let backup = given.backup.ok_or(Refusal::Internal("no backup was read".into()))?;
        if backup.release != spec.config.release.to_string() {
            let (file, wanted) = (self.file.display(), spec.config.release);
            let why = format!("it is of {}, and the inventory asks for {wanted}", backup.release);
            let message = format!("cannot restore {file}: {why}");
            return Err(Refusal::Input(Finding::error("backup", message).into()));
        }
        Refusal::unless_none(checks::conflicts_at_any_release(spec, given.live))?;
        let live = backup::with_keys_of(backup, spec, given.live)?;
        if self.is_swapped {
            let (rotations, keys) = (Rotations::read(spec, &live)?, desired::keys(spec, now));
            // One that a member made by itself does not say which keys it had.
            let is_replaced = |path: &str| {
                backup.files.get(path).map_or(!rotations.retired.is_empty(), |it| {
                    rotation::is_retired(&rotations, it)
                        && Some(&it[..]) != live.on_a_master(spec, path)
                })
            };
            let restored_keys = RestoredKeys {
                ca: is_replaced(&spec.layout().ca()),
                service_accounts: keys.account_key().is_some_and(is_replaced)
                    && rotate::own_flag(Rotated::ServiceAccounts, &spec.config).is_none(),
                sessions: keys.session_secrets().is_some_and(is_replaced),
            };
            let intent = Intent { restores: true, restored_keys, ..Intent::default() };
            let mut operation = apply::converge(&Given { live: &live, ..*given }, intent)?;
            // The backup's Secrets may be encrypted with a key that has been retired since.
            let of = Rotated::Encryption;
            let finish = |_| Command::Rotate(Rotate { of, asked: now, has_begun: true });
            operation.then = rotations.round_of(of).map(finish);
            if operation.then.is_some() {
                // It would tell the operator to finish what this run goes on to finish.
                operation.findings.retain(|it| it.id != rotation::ROTATE);
            }
            return Ok(operation);
        }
        let context = desired::context(
            spec,
            &live,
            Intent { is_preview, moves_packages: true, ..Intent::default() },
            now,
        )?;
        let (operation, all) = desired::begin(given, &context)?;
        let then = Some(Command::Restore(Self { is_swapped: true, ..self.clone() }));
        Operation { adds_hosts: true, then, ..operation }
            .asking(format!("The cluster will be put back to the backup of {} from {:.0}, and later changes lost.", backup.api, backup.made))
            .converge(spec.hosts.iter().filter_map(|it| without_pods(spec, &live, it)))?
            // A bare host needs etcd's tools, and the masters the backup's keys.
            .converge_phases(&all, &[prerequisites::PHASE.name, certificates::PHASE.name])
            .converge(swap_data(spec, &live, backup, now))
    }
}

/// Where the backup is from before 3.10, the host first loses what that release gave it.
fn without_pods(cluster: &Cluster, live: &Live, host: &Host) -> Option<Step> {
    let ours = host.survey.managed && !cluster.layout().static_pods;
    live.file(host, Layout::PODS.node_ca).filter(|_| ours)?;
    let distro = distros::of(cluster);
    let mut superseded = distro.superseded(cluster, live, host);
    superseded.units.push(approver::SERVICE.into());
    let pods =
        SystemPods { namespaces: "^(kube-system|openshift-node|openshift-sdn)$", names: "." };
    let step = Step::on(&host.name, RETIRE).with_all(distro.footprint(cluster, host).halt(&[pods]));
    Some(step.with_all(superseded.retirement().into_iter().flatten()))
}

/// More revisions than a cluster can have reached since, even if this backup was restored before.
fn revisions_since(made: Timestamp, now: Timestamp) -> u64 {
    const WRITES_A_SECOND: u64 = 10_000;
    let age = u64::try_from(now.duration_since(made).as_secs()).unwrap_or_default();
    1_000_000_000 + age * WRITES_A_SECOND
}

/// A server of a later release must not start on the restored data, which it would convert.
fn newer_servers(cluster: &Cluster, live: &Live, host: &Host) -> Option<Task> {
    let (installed, software, layout) = (live.on(host), &cluster.config.software, cluster.layout());
    let etcd = installed.etcd.image.as_ref().and_then(Image::version);
    let is_newer = |has: Option<Version>, wanted: Option<Version>| {
        has.zip(wanted).is_some_and(|(has, wanted)| has.minor > wanted.minor)
    };
    let mut manifests = Vec::from_iter(
        is_newer(etcd, Image(software.etcd_image.clone()).version())
            .then_some(layout.etcd_manifest),
    );
    if is_newer(installed.server_versions().max(), Some(cluster.config.release.version())) {
        manifests.extend([layout.api_manifest].iter().chain(layout.controller_manifests));
    }
    let (name, delete) =
        (Name::new("static pods", "of a later release"), sh!("rm -f {}", Words(&manifests)));
    (!manifests.is_empty())
        .then(|| Task::always(name, Action::Delete, manifests.join(", "), delete))
}

/// A later upgrade would take the mark for its own, and go on without its checks or a backup.
fn end_of_turn(host: &Host) -> Task {
    Task::always(Name::new("turn", host.name.as_str()), Action::Update, "end", marks::TURN.remove())
}

fn swap_data(cluster: &Cluster, live: &Live, backup: &Backup, now: Timestamp) -> Vec<Step> {
    let (distro, stamp) = (distros::of(cluster), now.strftime("%Y%m%dT%H%M%SZ").to_string());
    let mut steps = Vec::new();
    for host in cluster.etcd_members() {
        let flags = vec![
            format!("--name={}", host.node_name),
            format!("--initial-advertise-peer-urls={}", host.peer_url()),
            format!("--initial-cluster={}", live::etcd::listing(cluster.etcd_members())),
            // A new token keeps a returning member of the old cluster out of the restored one.
            format!("--initial-cluster-token=restored-{stamp}"),
        ];
        let owner = distros::etcd_user(distro.etcd_is_packaged(host));
        let restored = Restored {
            tool: distros::etcd_tool(cluster, host),
            gzipped: backup.snapshot.clone(),
            bytes: backup.snapshot_bytes,
            flags,
            owner,
            bump_revision: revisions_since(backup.made, now),
        };
        let mark = |action, detail, work| {
            Task::always(Name::new("file", marks::RESTORING.path()), action, detail, work)
        };
        let step = |name| Step::on(&host.name, name);
        steps.extend([
            step(UNPACK).with(restored),
            step(BEGIN).needs_all(UNPACK).with(mark(
                Action::Create,
                "until all members have the snapshot",
                marks::RESTORING.write(stamp.as_str()),
            )),
            step(SWAP).needs_all(STOP).with(Restored::swap(&format!("member.before-{stamp}"))),
            step(END).needs_all(SWAP).with(mark(Action::Delete, "", marks::RESTORING.remove())),
        ]);
    }
    for host in &cluster.hosts {
        let halt = distro.footprint(cluster, host).halt(&WATCHERS).into_iter();
        // A bare host has no runtime to ask.
        steps.push(
            Step::on(&host.name, STOP)
                .needs_all(BEGIN)
                .with_all(halt.filter(|_| !host.survey.is_bare()))
                .with_all(newer_servers(cluster, live, host))
                .with_all(is_mid_turn(live, host).then(|| end_of_turn(host))),
        );
    }
    let order = [UNPACK, BEGIN, STOP, SWAP, END];
    steps.sort_by_key(|step| order.iter().position(|name| *name == step.id().name));
    steps
}
