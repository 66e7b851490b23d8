//! The whole cluster as the inventory has it, which most operations converge some part of.

use std::sync::Arc;

use checks::Adoption;
use cluster::{Cluster, Export, Host};
use distros::{Context, Intent};
use engine::Graph;
use jiff::Timestamp;
use live::Live;
use trust::Keys;

use crate::{Given, Operation, Refusal};

pub fn keys(spec: &Cluster, now: Timestamp) -> Keys {
    let mut keys = distros::of(spec).keys(spec, now);
    keys.cas.extend(addons::authorities(spec));
    Keys { served: addons::certificates(spec), ..keys }
}

/// The files of a host that the phases read from [`Live`].
pub fn paths(spec: &Cluster, keys: &Keys, host: &Host) -> Vec<String> {
    let mut paths = keys.paths(spec, host);
    if host.roles.master {
        paths.extend(htpasswd_files(spec).chain(addons::record_paths(&spec.config)));
    }
    paths.extend(phases::prerequisites::paths(spec, host));
    paths.extend(addons::on_host(spec, host).paths);
    paths.extend(host.roles.nfs.then(|| Export::FILE.to_owned()));
    paths
}

pub(crate) fn htpasswd_files(spec: &Cluster) -> impl Iterator<Item = String> {
    spec.config.api.master.oauth.htpasswd.files.iter().map(|path| path.as_str().to_owned())
}

/// The images that a host pulls, each with the phase that needs it.
pub fn images(spec: &Cluster, host: &Host) -> impl Iterator<Item = (&'static str, String)> {
    let own = phases::prerequisites::own_images(spec, host);
    own.map(|it| (phases::prerequisites::PHASE.name, it)).chain(addons::images(spec, host))
}

/// Refuses if a component's data would be abandoned, or a lost key that is in use replaced.
pub fn context<'a>(
    spec: &'a Cluster,
    live: &'a Live,
    intent: Intent,
    now: Timestamp,
) -> Result<Context<'a>, Refusal> {
    Refusal::unless_none(addons::conflicts(spec, live))?;
    Refusal::unless_none(addons::storage::conflict(spec))?;
    Ok(Context::new(spec, live, &keys(spec, now), intent, now)?)
}

/// The graph of all phases, and an operation that has their findings and credentials.
pub(crate) fn begin(given: &Given, context: &Context) -> Result<(Operation, Arc<Graph>), Refusal> {
    let adoption = match given.selection.adopts {
        _ if given.is_preview || given.live.leaver.is_some() => Adoption::Previewed,
        true => Adoption::Allowed,
        false => Adoption::Refused,
    };
    let mut findings = checks::awaiting_adoption(given.spec, adoption);
    let is_selected = |host| given.selected.hosts.contains(host);
    let of_keys = context.trust.findings.iter();
    findings.extend(of_keys.filter(|it| it.host.as_ref().is_some_and(is_selected)).cloned());
    let credentials = Some(context.trust.admin.credentials());
    let requirements = Vec::from_iter(super::requirements::volumes(given));
    let operation = Operation { findings, credentials, requirements, ..Operation::default() };
    let steps = phases::steps(context)?;
    if let Some(clash) = addons::additions::clashes(given.spec, &steps).into_iter().next() {
        return Err(Refusal::Input(clash.into()));
    }
    Ok((operation, Graph::new(steps)?.into()))
}
