//! Taking over a cluster that openshift-ansible built, without disturbing its pods.

use std::collections::BTreeMap;

use cluster::{Cluster, Finding, Host};
use engine::{Step, StepName};
use resources::{
    Artifact, Result,
    api::{Kind, NotForeign, Object},
    system::{File, STATE_DIR, StateFile},
    yaml,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Install, Stored, adoption_sum, formats, plane, pod, prerequisites};

pub(crate) const CHECK: &str = "foreign_cluster";
/// A folder, on each host that was taken over.
pub const ADOPTED: StateFile = StateFile("adopted");
/// On every master.
pub(crate) const RECORD: StateFile = StateFile("adopted.json");
const FORMAT: u32 = 1;

/// What a run does about hosts that have yet to be taken over.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Adoption {
    Refused,
    /// It changes nothing on them.
    #[default]
    Previewed,
    Allowed,
}

/// What the cluster had when it was taken over, and the inventory does not say.
#[derive(Serialize, Deserialize)]
pub(crate) struct Adopted {
    format: u32,
    /// By node group, or up to 3.9 by node.
    pub(crate) node_configs: BTreeMap<String, Value>,
}

pub(crate) fn stored_paths(host: &Host) -> Vec<String> {
    let marks = prerequisites::LEFT_AS_FOUND.into_iter().filter(|_| host.survey.adopted).map(mark);
    marks.chain(host.roles.master.then(|| RECORD.path())).collect()
}

pub fn awaits_adoption(host: &Host) -> bool {
    host.survey.is_inherited() && !host.survey.managed
}

pub(crate) fn obstacles(cluster: &Cluster, host: &Host, stored: &Stored) -> Vec<Finding> {
    if awaits_adoption(host) {
        plane::of(cluster).obstacles(cluster, host, stored)
    } else {
        Vec::new()
    }
}

pub(crate) fn findings(cluster: &Cluster, adoption: Adoption) -> Vec<Finding> {
    let Some(first) = cluster.hosts.iter().find(|host| awaits_adoption(host)) else {
        return Vec::new();
    };
    let message = "carries a cluster that install did not build";
    let finding = match adoption {
        Adoption::Refused => Finding::error(CHECK, message).help(
            "see what would change with `install plan --diff`, and take it over with --adopt",
        ),
        Adoption::Previewed => {
            Finding::warning(CHECK, message).help("`install apply --adopt` takes it over")
        }
        Adoption::Allowed => Finding::note(CHECK, format!("{message}, which is now taken over"))
            .help(format!("each host keeps the files that are replaced in {STATE_DIR}/original")),
    };
    let release = cluster.config.release;
    let untried = release.units().map(|_| {
        Finding::warning(
            CHECK,
            format!("has {release}, and only 3.11 has been taken over in tests"),
        )
        .help("read the plan closely, and make a backup first")
    });
    [finding].into_iter().chain(untried).map(|it| it.on(&first.name)).collect()
}

impl Adopted {
    /// The masters' record, with the nodes whose files are still openshift-ansible's.
    pub(crate) fn read(cluster: &Cluster, stored: &Stored) -> Result<Option<Self>, Box<Finding>> {
        let (plane, path) = (plane::of(cluster), RECORD.path());
        let mut record =
            match stored.on_a_master(cluster, &path).map(serde_json::from_slice::<Self>) {
                Some(Ok(record)) if record.format == FORMAT => record,
                Some(_) => {
                    return Err(Finding::error(
                        CHECK,
                        format!("the masters' {path} is damaged, or a newer install wrote it"),
                    )
                    .into());
                }
                None if cluster.hosts.iter().any(|host| host.survey.is_inherited()) => {
                    Self { format: FORMAT, node_configs: BTreeMap::new() }
                }
                None => return Ok(None),
            };
        let is_ours = |host| {
            plane.service_settings().iter().any(|path| {
                stored.get(host, path).is_some_and(|it| it.starts_with(formats::HEADER.as_bytes()))
            })
        };
        for host in cluster.nodes().filter(|host| host.survey.is_inherited() && !is_ours(host)) {
            let found = stored.get(host, plane.layout().kubelet_config).map(yaml::read);
            let (Some(Ok(Value::Object(mut config))), Some(node)) = (found, &host.config.node)
            else {
                continue;
            };
            config.retain(|name, _| !["nodeName", "nodeIP"].contains(&name.as_str()));
            let whom = if plane.layout().static_pods { &node.group.name } else { &host.node_name };
            record.node_configs.entry(whom.clone()).or_insert(config.into());
        }
        Ok(Some(record))
    }

    pub(crate) fn file(&self) -> File {
        File::secret(RECORD.path(), formats::json(&json!(self)))
    }
}

fn mark(step: StepName) -> String {
    format!("{}/{}", ADOPTED.path(), step.name)
}

/// What the inventory asks of a step, and the summed text of its files lacks.
#[derive(Default)]
pub(crate) struct Unseen<'a> {
    pub(crate) settings: &'a str,
    pub(crate) secrets: &'a str,
}

/// On an inherited host, `step` is left undone until the inventory asks for something else than it
/// did at the adoption.
pub(crate) fn unless_as_found(
    install: &Install,
    host: &Host,
    step: Step,
    unseen: Unseen,
) -> Result<Step> {
    if !host.survey.is_inherited() {
        return Ok(step);
    }
    let mut wanted = unseen.settings.to_owned();
    for resource in step.resources() {
        if let Some(Artifact::File { path, content }) = resource.artifact()? {
            wanted += &(path + &adoption_sum::summed(&content));
        }
    }
    let (path, sum) = (mark(step.id().name), pod::checksum(&wanted));
    let whole = match unseen.secrets {
        "" => sum.clone(),
        secrets => format!("{sum} {}", install.trust.derive(secrets)),
    };
    let file = |content| File::opaque(&path, content).mode(0o600);
    Ok(match install.stored.get(host, &path) {
        // A mark that has only the first part is given the second.
        Some(recorded) if ![sum.as_bytes(), whole.as_bytes()].contains(&recorded) => {
            step.with(file("managed".to_owned()))
        }
        _ => step.emptied().with(file(whole)),
    })
}

/// `steps`, which run only while no workload of theirs is one that openshift-ansible made.
pub(crate) fn unless_foreign(install: &Install, steps: Vec<Step>) -> Result<Vec<Step>> {
    if install.adopted.is_none() {
        return Ok(steps);
    }
    let mut workloads = Vec::new();
    for resource in steps.iter().flat_map(Step::resources) {
        if let Some(Artifact::Object(object)) = resource.artifact()?
            && Kind::of(&object).is_some()
        {
            workloads.push(NotForeign::from(&Object::new(object)));
        }
    }
    Ok(steps
        .into_iter()
        .map(|step| workloads.iter().cloned().fold(step, Step::only_with))
        .collect())
}
