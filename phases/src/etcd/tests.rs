//! Who joins, and what is refused.

use resources::{
    Error, Health,
    etcd::{Member, View},
};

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
    let view = View {
        cluster: "c1".into(),
        members: listed.iter().zip(1..).map(member).collect(),
        server_version: "3.6.5".into(),
        cluster_version: "3.6.0".into(),
    };
    // One that has been removed ends as soon as it starts.
    let hear = |name: &&str| {
        let heard = if listed.contains(name) { Heard::View(view.clone()) } else { Heard::Nothing };
        (host::HostName::new(name), heard)
    };
    let stored = Stored { files: files.into(), etcd: full.iter().map(hear).collect() };
    (cluster, stored)
}

const ALL: &[&str] = &["m1", "m2", "m3"];

/// Three members, of which `m1` has started again without its data.
fn with_first(change: impl Fn(&mut Heard)) -> (Cluster, Stored) {
    let (cluster, mut stored) = site(ALL, ALL, true);
    change(stored.etcd.get_mut(&cluster.hosts[0].name).unwrap());
    (cluster, stored)
}

fn alone(heard: &mut Heard) {
    let Heard::View(view) = heard else { panic!("no view") };
    view.members.truncate(1);
}

fn sources(cluster: &Cluster, stored: &Stored, health: &[Health]) -> Result<Vec<String>, String> {
    let health = Vec::from_iter(cluster.hosts.iter().zip(health.iter().cloned()));
    let hosts = History::of(cluster, stored).sources(cluster, &health)?;
    Ok(hosts.iter().map(|it| it.node_name.clone()).collect())
}

#[test]
fn a_member_with_a_history_of_its_own_joins_anew_and_is_not_backed_up() {
    let another_id = |heard: &mut Heard| {
        let Heard::View(view) = heard else { panic!("no view") };
        view.cluster = "c2".into();
    };
    let panicked = |heard: &mut Heard| {
        *heard = Heard::from_log(
            "tocommit(9) is out of range [lastIndex(0)]. Was the raft log corrupted, truncated, or lost?",
        );
    };
    for (cluster, stored) in [with_first(alone), with_first(another_id), with_first(panicked)] {
        assert!(conflicts(&cluster, &stored).is_empty());
        let joiners = membership::joiners(&cluster, &stored);
        assert_eq!(Vec::from_iter(joiners.iter().map(|it| &it.node_name)), ["m1"]);
        assert_eq!(sources(&cluster, &stored, &[const { Health::Up }; 3]).unwrap(), ["m2", "m3"]);
    }
}

#[test]
fn only_a_majority_overrules_a_members_data() {
    let (mut cluster, mut stored) = with_first(alone);
    stored.etcd.insert(cluster.hosts[2].name.clone(), Heard::Nothing);
    assert!(History::of(&cluster, &stored).strays.is_empty());
    assert!(conflicts(&cluster, &stored)[0].message.contains("neither has a majority"));
    assert!(sources(&cluster, &stored, &[Health::Up]).unwrap_err().contains("different clusters"));
    // The others are unreachable.
    cluster.hosts.truncate(1);
    assert!(sources(&cluster, &stored, &[Health::Up]).unwrap_err().contains("only 1 of the 3"));
}

#[test]
fn a_backup_passes_over_a_member_that_cannot_be_asked() {
    let (cluster, stored) = site(ALL, ALL, true);
    let health = [Health::Unknown(Error::verdict("lost")), Health::Down("slow".into()), Health::Up];
    assert_eq!(sources(&cluster, &stored, &health).unwrap(), ["m3"]);
    assert_eq!(
        sources(&cluster, &stored, &health[..2]).unwrap_err(),
        "no etcd member is healthy; m1: lost; m2: slow"
    );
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
