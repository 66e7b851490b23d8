//! The operator's own manifests, charts and files.

mod chart_values;
mod charts;
mod documents;
mod files;
mod helm;
mod manifest;
mod manifests;

use std::collections::{HashMap, hash_map::Entry};

pub use charts::Chart;
pub use files::AddedFile;
pub(crate) use files::mode as file_mode;
pub use manifest::{Hook, Manifest};

use super::Software;
use crate::{Finding, Release, variables::*};

/// The id of findings about them.
pub const ADDITIONS_CHECK: &str = "additions";

#[derive(Debug, Default)]
pub struct Additions {
    /// Those of `install_manifests`, in its order.
    pub manifests: Vec<Manifest>,
    pub charts: Vec<Chart>,
    pub prunes: bool,
}

impl Additions {
    pub(super) fn read(vars: Vars, release: &Release, software: &Software) -> Self {
        let manifests = manifests::read(vars);
        let charts = charts::read(vars, release, software, &manifests);
        let mut all = Self { manifests, charts, prunes: vars.get(&PRUNE).unwrap_or(false) };
        all.drop_namespaces_of_cluster_kinds();
        all.keep_each_once(vars);
        all
    }

    pub fn all(&self) -> impl Iterator<Item = &Manifest> {
        self.manifests.iter().chain(self.charts.iter().flat_map(|it| &it.objects))
    }

    fn lists(&mut self) -> impl Iterator<Item = &mut Vec<Manifest>> {
        [&mut self.manifests].into_iter().chain(self.charts.iter_mut().map(|it| &mut it.objects))
    }

    pub(super) fn hold_a_network(&self) -> bool {
        self.all().any(Manifest::installs_a_network)
    }

    /// A custom kind's scope is known only once every definition has been read.
    fn drop_namespaces_of_cluster_kinds(&mut self) {
        let is_global = |it: &&Manifest| it.object["spec"]["scope"] == "Cluster";
        let kinds = self.all().filter(is_global).filter_map(Manifest::defines);
        let kinds = Vec::from_iter(kinds.map(|(group, kind)| (group.to_owned(), kind.to_owned())));
        for it in self.lists().flatten() {
            if kinds.iter().any(|(group, kind)| group == it.group() && kind == it.kind()) {
                it.object["metadata"].as_object_mut().map(|it| it.shift_remove("namespace"));
            }
        }
    }

    /// Manifests often repeat a namespace. Two that differ would undo each other at every run.
    fn keep_each_once(&mut self, vars: Vars) {
        let mut seen = HashMap::new();
        let mut is_first = |it: &Manifest| match seen.entry((it.group().to_owned(), it.to_string()))
        {
            Entry::Vacant(place) => {
                place.insert((it.object.clone(), it.origin.clone()));
                true
            }
            Entry::Occupied(first) => {
                let (object, origin) = first.get();
                if *object != it.object {
                    let message = format!(
                        "{it} is given twice, and differs: in {origin} and in {}",
                        it.origin
                    );
                    let finding = Finding::error(ADDITIONS_CHECK, message).help("keep one of them");
                    vars.findings.push(finding.at(&it.location));
                }
                false
            }
        };
        self.lists().for_each(|list| list.retain(&mut is_first));
    }
}

#[cfg(test)]
mod tests;
