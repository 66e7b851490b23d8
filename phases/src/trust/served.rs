//! The certificates that pods serve with. Every master keeps the same ones, and they reach the
//! pods as Secrets.

use std::collections::BTreeMap;

use cluster::{Cluster, Finding, Product, Registry};

use pki::{KeyKind, LeafSpec, Name, Pair, Subject, Usage};
use resources::system::File;

use super::{Ca, Issuer, Result, in_parallel, pair_files, pair_paths};
use crate::{Stored, plane::Plane};

pub(crate) const CATALOG_KEYS: &str = "/etc/origin/service-catalog";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Served {
    Router,
    Registry,
    Catalog,
    /// With which the catalog's API server reaches etcd.
    CatalogEtcd,
}

pub(super) struct Declared {
    served: Served,
    pub(super) stem: String,
    ca: Ca,
    spec: LeafSpec,
}

pub(super) fn declared(cluster: &Cluster, plane: &dyn Plane) -> Vec<Declared> {
    let (hosted, days, layout) = (&cluster.config.hosted, cluster.config.lifetimes, plane.layout());
    let leaf = |served, stem, ca, usage, name: &str, names: &[String], days| Declared {
        served,
        stem,
        ca,
        spec: LeafSpec {
            subject: Subject::new(name, []),
            names: names.iter().map(|name| Name::parse(name)).collect(),
            usage,
            key: KeyKind::Rsa2048,
            days,
        },
    };
    let mut all = Vec::new();
    if hosted.routers.iter().any(|router| router.certificate.is_none()) {
        let domain = &cluster.config.api.subdomain;
        let mut names = vec![format!("*.{domain}"), domain.clone()];
        // Kubernetes' router serves the registry, whose name may lie outside the domain. haproxy
        // would prefer this certificate to a route's own for any name that it has.
        let is_traefik = cluster.config.release.product == Product::Kubernetes;
        names.extend(hosted.registry.iter().filter(|_| is_traefik).map(|it| it.host.clone()));
        let stem = format!("{}/{}-router", layout.keys, layout.product);
        all.push(leaf(
            Served::Router,
            stem,
            Ca::Cluster,
            Usage::Server,
            "router",
            &names,
            days.master,
        ));
    }
    if let Some(registry) = &hosted.registry {
        let service = Registry::SERVICE;
        let mut names =
            vec![service.into(), format!("{service}.cluster.local"), registry.host.clone()];
        names.extend(hosted.registry_address.map(|address| address.to_string()));
        let stem = format!("{}/registry", layout.keys);
        all.push(leaf(
            Served::Registry,
            stem,
            Ca::Cluster,
            Usage::Server,
            service,
            &names,
            registry.certificate_days,
        ));
    }
    if hosted.catalog.on().is_some() {
        let names = [".svc", ".svc.cluster.local", ""]
            .map(|end| format!("apiserver.kube-service-catalog{end}"));
        let [server, client] =
            ["apiserver", "etcd-client"].map(|name| format!("{CATALOG_KEYS}/{name}"));
        all.push(leaf(
            Served::Catalog,
            server,
            Ca::Catalog,
            Usage::Server,
            &names[0],
            &names,
            days.master,
        ));
        all.push(leaf(
            Served::CatalogEtcd,
            client,
            Ca::Etcd,
            Usage::Client,
            "service-catalog",
            &[],
            days.etcd,
        ));
    }
    all
}

/// Each is the first master's that has it, or its successor.
pub(super) fn ensure(
    cluster: &Cluster,
    plane: &dyn Plane,
    issuer: &Issuer,
    stored: &Stored,
) -> Result<(BTreeMap<Served, Pair>, Vec<File>)> {
    let declared = declared(cluster, plane);
    let leaves = in_parallel(&declared, |Declared { stem, ca, spec, .. }| {
        let [certificate, key] = pair_paths(stem);
        let held = cluster.masters().find_map(|master| {
            Some(pki::Stored {
                certificate: Some(stored.get(master, &certificate)?),
                key: stored.get(master, &key),
            })
        });
        let fault = |why: String| {
            Finding::error(super::UNUSABLE, format!("cannot issue {certificate}: {why}"))
        };

        let held = held.unwrap_or(pki::Stored { certificate: None, key: None });
        Ok(issuer.leaf(*ca, spec, held).map_err(fault)?)
    })?;
    let files = declared
        .iter()
        .zip(&leaves)
        .flat_map(|(it, leaf)| pair_files(&it.stem, leaf, "root"))
        .collect();
    Ok((declared.iter().zip(leaves).map(|(it, leaf)| (it.served, leaf.pair)).collect(), files))
}
