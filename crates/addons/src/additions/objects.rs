//! The manifests and the charts' objects as resources, in the order in which they are applied.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use cluster::{Chart, Cluster, Hook, Manifest, Product};
use manifests::objects;
use resources::api::{Addition, Applier, Generated, Object, is_custom, items, rank, text};
use serde_json::Value;

pub(super) struct Objects {
    /// Those of the charts, which helm's `--create-namespace` would make.
    pub namespaces: Vec<Object>,
    /// The Secrets of the values that charts have made up.
    pub stores: Vec<Object>,
    /// Namespaces and CustomResourceDefinitions, wherever they are given.
    pub definitions: Vec<Addition>,
    pub manifests: Vec<Addition>,
    pub charts: Vec<Addition>,
    /// The manifests' custom resources.
    pub custom: Vec<Addition>,
}

impl Objects {
    pub(super) fn of(cluster: &Cluster) -> Self {
        let (additions, maker) = (&cluster.config.additions, Maker::new(cluster));
        let (mut all, mut charts) = (maker.in_order(&additions.manifests, None), Vec::new());
        // The others' hooks and webhooks need the pod network, and nodes that take pods.
        let mut sorted = Vec::from_iter(&additions.charts);
        let initialises = |it: &Manifest| it.tolerates(Some(cluster::Cloud::UNINITIALIZED));
        sorted.sort_by_key(|it| {
            let is_controller =
                cluster.config.has_cloud_controller && it.objects.iter().any(initialises);
            (!is_controller, !it.objects.iter().any(Manifest::installs_a_network))
        });
        for chart in sorted {
            charts.extend(maker.in_order(&chart.objects, Some(chart)));
        }
        let is_first = |it: &mut Addition| rank(it.object.desired()) == 0;
        let definitions =
            Vec::from_iter(all.extract_if(.., is_first).chain(charts.extract_if(.., is_first)));
        let (mut custom, manifests): (Vec<_>, _) =
            all.into_iter().partition(|it| is_custom(it.object.desired()));
        // So does a webhook that judges a custom resource, while another resource may start the network.
        let webhooks = additions.all().flat_map(|it| items(&it.object["webhooks"]));
        let rules = webhooks.flat_map(|it| items(&it["rules"]));
        let judged =
            Vec::from_iter(rules.flat_map(|it| items(&it["apiGroups"])).filter_map(Value::as_str));
        let group = |it: &Addition| {
            text(it.object.desired(), "/apiVersion").split('/').next().map(str::to_owned)
        };
        custom.sort_by_key(|it| group(it).is_some_and(|it| judged.contains(&it.as_str())));
        let mut namespaces =
            BTreeSet::from_iter(additions.charts.iter().map(|it| it.namespace.as_str()));
        namespaces.retain(|name| {
            !additions.all().any(|it| it.to_string() == format!("Namespace {name}"))
        });
        let namespace = |name| Object::named("v1", "Namespace", None, name).if_absent();
        Self {
            namespaces: namespaces.into_iter().map(namespace).collect(),
            stores: additions.charts.iter().filter_map(store).collect(),
            definitions,
            manifests,
            charts,
            custom,
        }
    }
}

pub(super) fn applier(cluster: &Cluster) -> Applier {
    match cluster.config.release.product {
        Product::Kubernetes => Applier::Server,
        Product::OpenShift => Applier::Client,
    }
}

pub(super) fn is_awaited(manifest: &Manifest) -> bool {
    manifest.hook.is_some() && manifest.kind() == "Job"
}

pub(super) fn each(cluster: &Cluster) -> impl Iterator<Item = (&Manifest, Addition)> {
    let (additions, maker) = (&cluster.config.additions, Maker::new(cluster));
    let of_charts = additions
        .charts
        .iter()
        .flat_map(|chart| chart.objects.iter().map(move |it| (it, Some(chart))));
    let all = additions.manifests.iter().map(|it| (it, None)).chain(of_charts);
    all.map(move |(it, chart)| (it, maker.addition(it, chart)))
}

struct Maker<'a> {
    applier: Applier,
    /// By the group and the kind that each defines.
    definitions: HashMap<(&'a str, &'a str), Arc<[Addition]>>,
    /// A controller may define its kinds as it starts.
    controllers: Arc<[Addition]>,
}

impl<'a> Maker<'a> {
    fn new(cluster: &'a Cluster) -> Self {
        let all = || cluster.config.additions.all();
        let bare =
            Self { applier: applier(cluster), definitions: HashMap::new(), controllers: [].into() };
        let of = |it: &'a Manifest| Some((it.defines()?, [bare.addition(it, None)].into()));
        let controllers =
            all().filter(|it| it.kind() == "Deployment").map(|it| bare.addition(it, None));
        Self {
            definitions: all().filter_map(of).collect(),
            controllers: controllers.collect(),
            ..bare
        }
    }

    /// Hooks by their weights and the rest by kind, and otherwise as they are written.
    fn in_order(&self, all: &[Manifest], chart: Option<&Chart>) -> Vec<Addition> {
        let place = |it: &&Manifest| match it.hook {
            Some(Hook::Before { weight }) => (0, weight, rank(&it.object)),
            None => (1, 0, rank(&it.object)),
            Some(Hook::After { weight }) => (2, weight, rank(&it.object)),
        };
        let mut all = Vec::from_iter(all);
        all.sort_by_key(place);
        all.into_iter().map(|it| self.addition(it, chart)).collect()
    }

    fn addition(&self, manifest: &Manifest, chart: Option<&Chart>) -> Addition {
        let definition = self.definitions.get(&(manifest.group(), manifest.kind()));
        let definers = definition.or(is_custom(&manifest.object).then_some(&self.controllers));
        Addition {
            object: Object::new(manifest.object.clone()),
            origin: manifest.origin.clone(),
            applier: self.applier,
            definers: definers.cloned().unwrap_or_default(),
            generated: chart.and_then(|it| generated(manifest, it)),
            is_awaited: is_awaited(manifest),
        }
    }
}

fn made_up(manifest: &Manifest) -> Option<Value> {
    Some(Generated::parts(&manifest.object, manifest.other_rendering.as_ref()?))
}

fn generated(manifest: &Manifest, chart: &Chart) -> Option<Generated> {
    let own = made_up(manifest)?.to_string();
    let shares = |other: &&Manifest| {
        let data =
            made_up(other).and_then(|it| it["data"].as_object().cloned()).unwrap_or_default();
        key(other) != key(manifest) && data.values().any(|it| own.contains(&it.to_string()))
    };
    Some(Generated {
        other: manifest.other_rendering.clone()?,
        store: store(chart)?,
        key: key(manifest),
        sibling: chart.objects.iter().find(shares).map(ToString::to_string),
    })
}

/// `None` for a chart that makes nothing up.
fn store(chart: &Chart) -> Option<Object> {
    let entry = |it: &Manifest| Some((key(it), made_up(it)?.to_string()));
    let entries = Vec::from_iter(chart.objects.iter().filter_map(entry));
    let entries = Vec::from_iter(entries.iter().map(|(key, parts)| (key.as_str(), parts.as_str())));
    let name = format!("install-chart-v1.{}", chart.name);
    (!entries.is_empty()).then(|| objects::secret(&chart.namespace, &name, &entries).if_absent())
}

fn key(manifest: &Manifest) -> String {
    let parts =
        ["/kind", "/metadata/namespace", "/metadata/name"].map(|it| text(&manifest.object, it));
    parts.join(".").replace([':', '@'], "_")
}
