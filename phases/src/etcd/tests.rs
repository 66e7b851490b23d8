//! Who joins, and what is refused.

use resources::etcd::Member;

use super::*;
use crate::{Stored, restore, tests::cluster};

const API: &str = "/etc/kubernetes/manifests/kube-apiserver.yaml";

/// Three masters, of which `full` have data and `listed` are members. A name in brackets has not started.
fn site(full: &[&str], listed: &[&str], is_live: bool) -> (Cluster, Stored) {
    let mut cluster =
        cluster("[masters]\nm[1:3]\n[nodes]\nm[1:3]", "openshift_deployment_type=kubernetes");
    cluster
        .hosts
        .iter_mut()
        .for_each(|host| host.survey.has_etcd_data = full.contains(&host.name.as_str()));
    let member = |(word, id): (&&str, u64)| {
        let name = word.trim_matches(['(', ')']);
        let url = cluster
            .hosts
            .iter()
            .find(|it| it.node_name == name)
            .map_or("https://192.0.2.9:2380".into(), peer_url);
        let client_urls = Vec::from_iter((name == *word).then(|| url.clone()));
        Member { id, name: name.into(), peer_urls: vec![url], client_urls, is_learner: false }
    };
    let files = [(
        cluster.hosts[0].name.clone(),
        is_live.then(|| (API.to_owned(), b"x".to_vec())).into_iter().collect(),
    )];
    let members = (!listed.is_empty()).then(|| listed.iter().zip(1..).map(member).collect());
    let stored = Stored { files: files.into(), members };
    (cluster, stored)
}

#[test]
fn a_host_without_data_joins_unless_it_is_a_founder() {
    let joiners = |full, listed, is_live| {
        let (cluster, stored) = site(full, listed, is_live);
        assert!(conflicts(&cluster, &stored).is_empty());
        Vec::from_iter(membership::joiners(&cluster, &stored).iter().map(|it| it.node_name.clone()))
    };
    assert_eq!(joiners(&[], &[], false), [""; 0]);
    assert_eq!(joiners(&["m1"], &["m1", "(m2)", "(m3)"], false), [""; 0]);
    assert_eq!(joiners(&["m1"], &["m1"], true), ["m2", "m3"]);
    assert_eq!(joiners(&["m1"], &["m1", "(m3)"], true), ["m3", "m2"]);
    assert_eq!(joiners(&["m2", "m3"], &["m1", "m2", "m3"], false), ["m1"]);
}

#[test]
fn data_that_is_lost_or_stray_is_refused() {
    let all = &["m1", "m2", "m3"];
    let refusal = |(cluster, stored): (Cluster, Stored)| {
        let [finding] = &conflicts(&cluster, &stored)[..] else { panic!("not one finding") };
        finding.help.clone().unwrap()
    };
    assert!(refusal(site(&[], &[], true)).contains("etcd restore"));
    assert!(
        refusal(site(all, &["m1", "m2", "m3", "gone"], true)).contains("`install remove gone`")
    );
    assert!(refusal(site(all, &["m1", "m2"], true)).contains("empty the host"));
    let (cluster, mut stored) = site(all, all, true);
    stored
        .files
        .values_mut()
        .for_each(|files| drop(files.insert(restore::UNDER_WAY.path(), Vec::new())));
    assert!(refusal((cluster, stored)).contains("restore FILE` again"));
}
