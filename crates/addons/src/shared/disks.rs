//! The storage of a database with several servers, each of which has a claim of its own.

use cluster::{
    Claim, Claimant, Finding, Reader, StorageKind, VolumeSource,
    variables::{About, Quantity, Variable},
};
use distros::Context;
use engine::Step;
use resources::api::{NoLeftovers, SameStorage};
use serde_json::{Value, json};

use super::{
    app::{App, Draft},
    local::Store,
    volumes,
};

/// What the database's own variables ask for, beside the `storage_kind` of its volume.
#[derive(Clone, Copy, PartialEq)]
pub enum Wish {
    /// The data goes with the pod.
    EmptyDir,
    Claims,
    Dynamic,
}

pub struct Disks {
    pub claimant: &'static Claimant,
    pub wish: Option<Wish>,
    /// The names of the claims, one for each server.
    pub names: Vec<String>,
    /// The variable that gives their number.
    pub count: &'static Variable<std::num::NonZeroU16>,
    pub size: Option<Quantity>,
    pub class: Option<String>,
    /// The variable that takes `emptydir`.
    pub with_emptydir: &'static About,
}

impl Disks {
    /// Empty if the data is to go with the pods. By default, one server uses a folder of its node.
    pub fn claims(self, reader: Reader) -> Vec<Claim> {
        let (vars, of) = (reader.vars, self.claimant);
        let kind = match (self.wish, vars.get(of.kind)) {
            (Some(Wish::EmptyDir), _) => return Vec::new(),
            (Some(Wish::Dynamic), _) => StorageKind::Dynamic,
            (_, Some(kind @ (StorageKind::Nfs | StorageKind::Dynamic | StorageKind::Claim))) => {
                kind
            }
            (_, Some(other)) => {
                let message = format!("install makes no volume on {other} for {}", of.what);
                let finding = Finding::warning(Finding::UNSUPPORTED, message);
                vars.report(of.kind, finding.help("make one yourself for each of its claims"));
                StorageKind::Claim
            }
            (Some(Wish::Claims), None) => StorageKind::Claim,
            (None, None) if self.names.len() == 1 => return vec![Claim::local(reader, of)],
            (None, None) => {
                let message = format!("{} has several servers, and no storage for them", of.what);
                let help = format!(
                    "set {}; or {}=emptydir, with which a server's data goes with its pod",
                    of.kind,
                    self.with_emptydir.name()
                );
                vars.report(self.count, Finding::error("storage", message).help(help));
                return Vec::new();
            }
        };
        let Some(first) = Claim::read(reader, of, kind, true) else { return Vec::new() };
        let selector = vars.get(of.labels).filter(|_| kind == StorageKind::Claim);
        let claim = |(name, number): (&String, u16)| {
            let mut it = Claim {
                name: name.clone(),
                size: self.size.clone().map_or(first.size.clone(), |it| it.0),
                class: self.class.clone().or(first.class.clone()),
                selector: selector.clone().unwrap_or_default(),
                ..first.clone()
            };
            // The first server has the volume that openshift-ansible makes.
            if let Some((volume, export)) = it.volume.as_mut().zip(it.export.as_mut())
                && let VolumeSource::Nfs { path, .. } = &mut volume.source
                && number > 1
            {
                for text in [&mut volume.name, path, &mut export.path] {
                    *text += &format!("-{number}");
                }
            }
            it
        };
        self.names.iter().zip(1..=u16::MAX).map(claim).collect()
    }
}

/// Gives a server its data at `path`. `step` makes its claim, and warns if it had another.
pub fn attach(
    context: &Context,
    (store, claim): (&Store, Option<&Claim>),
    (app, draft): (&App, Draft),
    path: &str,
    step: Step,
) -> (Draft, Step) {
    let Some(claim) = claim else {
        return (draft.mount("scratch", path, json!({ "emptyDir": {} })).recreated(), step);
    };
    let source: Value = json!({ "persistentVolumeClaim": { "claimName": claim.name } });
    let workload = app.path_in(context.cluster, app.namespace);
    let is_same = store.same_storage(vec![workload], SameStorage::place_of_claim(&claim.name));
    let step = volumes::mounted_by(context, claim, volumes::volume_and_claim(claim, step));
    (draft.mount(store.in_pod.volume, path, source).recreated(), step.warns_unless(is_same))
}

/// Holds unless there are more servers with `label` than the `wanted`. They have data, and with
/// another idea of the quorum they could part from the rest.
pub fn no_surplus(
    collection: String,
    label: &str,
    namespace: &str,
    wanted: &[String],
) -> NoLeftovers {
    NoLeftovers {
        collection,
        selector: label.into(),
        wanted: wanted.iter().map(|it| format!("{namespace}/{it}")).collect(),
        advice: "move its data to the others, and delete it".into(),
    }
}
