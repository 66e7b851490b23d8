//! Renewing the copies of certificates that are in other programs' files, and in the API.

use cluster::{Cluster, Host};
use engine::{Step, journal::Renewal};
use resources::{
    api::{Found, Recertified, Replaced, certified_fields, items, text},
    system::{File, RecertifiedFiles, Search},
};

use super::{IN_CLUSTER, PUBLISH};
use crate::{
    Install,
    component::{on_api, own_pods},
    hosted::local::POD_VOLUMES,
    nodes,
    plane::{self, ROOT_KUBECONFIG},
    trust::Leaves,
};

/// Where a host may have certificates.
pub fn certificate_places(cluster: &Cluster) -> Vec<String> {
    let folders = plane::of(cluster).layout().certificate_folders.iter().copied();
    folders.chain([ROOT_KUBECONFIG]).map(str::to_owned).collect()
}

/// The API paths of the Secrets of the cluster's own parts.
pub fn secret_collections(cluster: &Cluster) -> Vec<String> {
    let namespaces = plane::of(cluster).layout().namespaces.iter();
    namespaces.map(|namespace| format!("/api/v1/namespaces/{namespace}/secrets")).collect()
}

/// Any apply brings an extended CA to the two files that we write only once.
pub(super) fn other_files(install: &Install, host: &Host, issue: &Step) -> RecertifiedFiles {
    let Install { cluster, plane, trust, .. } = install;
    let days = cluster.config.lifetimes.master;
    let Some(renewal) = install.renewal else {
        let kubelets =
            (host.roles.node && plane.layout().static_pods).then(|| plane.kubelet_kubeconfig(host));
        let paths = kubelets.into_iter().chain(host.roles.master.then(|| ROOT_KUBECONFIG.into()));
        return RecertifiedFiles {
            search: Search::Files(paths.collect()),
            successor: trust.successor(Leaves::None, days),
        };
    };
    let shared = trust.shared.iter().filter(|_| host.roles.master).map(File::path);
    let supplied = cluster.config.api.master.files.supplied.keys().map(|path| path.as_str());
    let written = issue.resources().filter_map(|it| it.writes()).chain(shared).chain(supplied);
    RecertifiedFiles {
        search: Search::Within {
            places: certificate_places(cluster),
            except: written.map(str::to_owned).collect(),
        },
        successor: trust.successor(Leaves::of(renewal), days),
    }
}

/// Once the controllers and the kubelets run with their new certificates.
pub(super) fn in_cluster(install: &Install, renewal: Renewal) -> [Step; 2] {
    let Install { cluster, plane, trust, .. } = install;
    let (layout, days) = (plane.layout(), cluster.config.lifetimes.master);
    let published = |namespace| {
        let successor = trust.successor(Leaves::None, days);
        let path = format!("/api/v1/namespaces/{namespace}/{}", layout.published_authority);
        Found::new(format!("the controllers to give {namespace} the CA"), path, move |list| {
            let is_stale = |(_, content): &(String, Vec<u8>)| {
                pki::replace_in(content, |old| successor(old)).is_some()
            };
            let stale = items(list).iter().find(|it| certified_fields(it).iter().any(is_stale));
            stale
                .map_or(Ok(()), |it| Err(format!("{} has the old one", text(it, "/metadata/name"))))
        })
    };
    let publish = layout.namespaces.iter().map(published).fold(on_api(PUBLISH), Step::until);
    let replaced = (renewal == Renewal::Authorities).then(|| Replaced(own_pods(layout)));
    let bundles = [
        "apiregistration.k8s.io/v1beta1/apiservices",
        "servicecatalog.k8s.io/v1beta1/clusterservicebrokers",
    ];
    let bundles = bundles.map(|path| format!("/apis/{path}"));
    let successor = trust.successor(Leaves::of(renewal), days);
    let recertified =
        |collection| Recertified { collection, successor: successor.clone(), spared: POD_VOLUMES };
    let step = on_api(IN_CLUSTER).needs_all(PUBLISH).follows(nodes::REGISTER).with_all(replaced);
    [
        publish,
        step.with_all(secret_collections(cluster).into_iter().chain(bundles).map(recertified)),
    ]
}
