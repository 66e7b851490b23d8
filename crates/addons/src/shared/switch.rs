//! A component that one variable turns on or off.

use cluster::{
    Cluster, Config, Hosted, Pods, Reader,
    variables::{About, AddonConfig, Variable},
};
use distros::Context;
use engine::{Resources, Step};
use resources::api::{Absent, Kind, NoLeftovers, Object};
use serde_json::json;

use crate::{app::App, on_api, shared::component::Component};

/// Its settings, as the switch leaves them.
pub enum Switched<T> {
    On(T),
    /// On, but not in a cluster that began without it, whose operator may have made other plans.
    OnIfNew(T),
    /// Not installed, and not removed either.
    Unasked,
    Off,
}

pub trait Optional: Send + Sync + Sized + 'static {
    const VARIABLES: &[&About];
    const SWITCH: &Variable<bool>;
    const IS_DEFAULT: bool;
    const COMPONENT: Component;
    /// The kind of its workloads.
    const KIND: Kind;

    fn read(reader: Reader) -> Self;
    fn steps(&self, context: &Context) -> resources::Result<Vec<Step>>;
    /// What is deleted, in order, once it is turned off.
    fn removal(cluster: &Cluster) -> Resources;

    /// `None` leaves it to the default.
    fn is_wanted(reader: Reader) -> Option<bool> {
        reader.vars.get(Self::SWITCH)
    }

    /// Its workload in `kube-system`, whose pods have their `name` as this `label`.
    fn app<'a>(name: &'a str, label: &str, pods: &'a Pods) -> App<'a> {
        let (component, kind, labels) =
            (const { &Self::COMPONENT }, Self::KIND, json!({ label: name }));
        App { component, kind, namespace: Hosted::SYSTEM, name, labels, pods }
    }

    /// `None` unless the cluster is to have it.
    fn of(cluster: &Cluster) -> Option<&Self> {
        Self::in_config(&cluster.config)
    }

    /// On its way, an upgrade may pass through a release that lacks it.
    fn in_config(config: &Config) -> Option<&Self> {
        match config.hosted.addon().filter(|_| Self::SWITCH.about.is_in(config.release))? {
            Switched::On(it) => Some(it),
            Switched::OnIfNew(it) if !config.began_without_defaults => Some(it),
            _ => None,
        }
    }
}

impl<T: Optional> AddonConfig for Switched<T> {
    const VARIABLES: &[&About] = T::VARIABLES;

    fn read(reader: Reader) -> Option<Self> {
        reader.vars.applies(T::SWITCH).then(|| match T::is_wanted(reader) {
            Some(true) => Self::On(T::read(reader)),
            None if T::IS_DEFAULT => Self::OnIfNew(T::read(reader)),
            None => Self::Unasked,
            Some(false) => Self::Off,
        })
    }
}

pub fn is_off<T: Optional>(cluster: &Cluster) -> bool {
    matches!(cluster.config.hosted.addon::<Switched<T>>(), Some(Switched::Off))
}

pub fn steps<T: Optional>(context: &Context) -> resources::Result<Vec<Step>> {
    let cluster = context.cluster;
    Ok(match T::of(cluster) {
        Some(it) => it.steps(context)?,
        None if !T::SWITCH.about.is_in(cluster.config.release) => Vec::new(),
        None if is_off::<T>(cluster) => vec![on_api(T::COMPONENT.step).and(T::removal(cluster))],
        None => vec![unasked(context, &T::COMPONENT, T::KIND, T::SWITCH)],
    })
}

/// The step of a component about which the inventory says nothing, though it may have once.
pub fn unasked(context: &Context, of: &Component, kind: Kind, switch: &Variable<bool>) -> Step {
    let left = of.no_leftovers(context, kind, Vec::new());
    let advice = format!("set {switch} to true to keep it, or to false to delete it");
    on_api(of.step).warns_unless(NoLeftovers { advice, ..left })
}

/// Deletes those of `objects` that we made.
pub fn deleting(objects: impl IntoIterator<Item = Object>) -> Resources {
    Resources::default().with_all(objects.into_iter().map(Absent::if_ours))
}
