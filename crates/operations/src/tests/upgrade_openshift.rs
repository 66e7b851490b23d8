//! The stages of an upgrade of OpenShift.

use cluster::{Cluster, LocalData, Stateful};
use live::{Image, Live, marks};
use resources::system::HEADER;
use serde_json::json;

use super::{operation, refusals, upgrade::UPGRADE};
use crate::Command;

const API_SETTINGS: &str = "/etc/sysconfig/origin-master-api";
const NODE_SETTINGS: &str = "/etc/sysconfig/origin-node";

/// A master `m` and a node `n` with the packages `has`, whose inventory has `vars`.
fn installed(has: &str, vars: &str) -> (Cluster, Live) {
    installed_on("[masters]\nm\n[nodes]\nm\nn", has, vars)
}

fn installed_on(hosts: &str, has: &str, vars: &str) -> (Cluster, Live) {
    let vars = format!(
        "deployment_type=origin\nopenshift_node_group_name=node-config-all-in-one\nopenshift_release={vars}"
    );
    let (mut spec, mut live) = (fixtures::cluster(hosts, &vars), Live::default());
    let (minor, _) = has.rsplit_once('.').unwrap();
    for host in &mut spec.hosts {
        (host.survey.managed, host.survey.installed_version) = (true, Some(format!("{has}-1")));
        let own = live.hosts.entry(host.name.clone()).or_default();
        if cluster::is_older(has, "3.10") {
            let settings = format!("{HEADER}INSTALL_RELEASE={minor}\n");
            own.files.insert(NODE_SETTINGS.into(), settings.into());
        } else if host.roles.master {
            own.api_image = Some(Image(format!("origin-control-plane:v{minor}")));
        }
    }
    (spec, live)
}

/// The steps that only an upgrade has, but for a turn's first and last, and each `masters/api`.
fn order((spec, live): &(Cluster, Live)) -> String {
    let made = operation(&UPGRADE, spec, live, None).unwrap();
    let shown = made.steps().map(|it| it.id()).filter(|it| {
        let is_usual =
            ["fetch", "authority", "health", "uncordon", "network"].contains(&it.name.name);
        (it.name.phase == "upgrade" && !is_usual) || it.name == phases::masters::API
    });
    let name = |it: &engine::StepId| match &it.host {
        Some(host) if host.as_str() == "n" => format!("{}@n", it.name.name),
        _ => it.name.name.to_owned(),
    };
    Vec::from_iter(shown.map(name)).join(" ")
}

fn refusal(command: &Command, (spec, live): &(Cluster, Live)) -> String {
    let finding = refusals(operation(command, spec, live, None)).remove(0);
    format!("{}; {}", finding.message, finding.help.unwrap_or_default())
}

#[test]
fn each_hop_has_its_order() {
    for (has, wanted, between) in [
        ("3.6.1", "3.7", "drain kubelet drain@n kubelet@n"),
        ("3.7.2", "3.9", "servers migrate drain kubelet drain@n kubelet@n"),
        ("3.9.0", "3.10", "drain kubelet tidy drain@n kubelet@n tidy@n"),
        ("3.10.0", "3.11", "api drain kubelet drain@n kubelet@n"),
        ("3.11.43", "3.11.51", "api drain kubelet drain@n kubelet@n"),
    ] {
        let expected = format!("backup prepare migrate {between} policy migrate");
        assert_eq!(order(&installed(has, wanted)), expected, "{has} to {wanted}");
    }
    assert_eq!(order(&installed("3.11.43", "3.11")), "api");
}

#[test]
fn the_masters_let_go_of_the_catalogs_vanished_pods_before_pods_are_needed() {
    let (mut spec, live) = installed("3.10.0", "3.11");
    spec.hosts[0].survey.has_etcd_data = true;
    let mut live = super::rotate::converge(&spec, &live);
    live.hosts.get_mut(&spec.hosts[0].name).unwrap().api_settings = Some(API_SETTINGS);
    let made = operation(&UPGRADE, &spec, &live, None).unwrap();
    let names = made.steps().map(|it| it.id().name.name);
    let shown = names.filter(|it| ["uncordon", "connected", "served"].contains(it));
    assert_eq!(Vec::from_iter(shown), ["uncordon", "connected", "uncordon", "connected", "served"]);
}

#[test]
fn the_itinerary_of_hosts_that_have_arrived_names_no_hop() {
    let (spec, live) = installed("3.11.0", "3.11");
    let made = operation(&UPGRADE, &spec, &live, None).unwrap();
    assert_eq!(made.findings[0].message, "the hosts have 3.11.0 already");
}

#[test]
fn the_storage_migrations_can_be_left_out() {
    let vars = "3.11\nopenshift_upgrade_pre_storage_migration_enabled=false\nopenshift_upgrade_post_storage_migration_enabled=no";
    assert!(!order(&installed("3.10.0", vars)).contains("migrate"));
}

#[test]
fn a_master_that_was_left_without_its_servers_gets_them_before_the_api_is_asked() {
    let mut state = installed("3.9.0", "3.10");
    state.0.hosts[0].survey.installed_version = Some("3.10.0-1".into());
    let master = state.1.hosts.get_mut(&state.0.hosts[0].name).unwrap();
    master.files.insert(marks::TURN.path(), "at work".into());
    assert!(order(&state).starts_with("servers prepare drain kubelet tidy"), "{}", order(&state));
    assert!(operation(&UPGRADE, &state.0, &state.1, None).unwrap().requirements.is_empty());
}

#[test]
fn a_master_of_static_pods_ends_its_turns_work_before_its_servers_are_waited_for() {
    let mut state = installed("3.10.0", "3.11");
    state.0.hosts[0].survey.installed_version = Some("3.11.0-1".into());
    let master = state.1.hosts.get_mut(&state.0.hosts[0].name).unwrap();
    master.api_image = Some(Image("origin-control-plane:v3.11".into()));
    master.files.insert(marks::TURN.path(), "at work".into());
    assert!(order(&state).starts_with("servers api drain"), "{}", order(&state));
}

#[test]
fn controllers_of_3_6_and_3_7_never_run_together() {
    let hosts = "[masters]\na\nb\nc\n[nodes]\na\nb\nc\n[lb]\nl";
    let (mut spec, live) =
        installed_on(hosts, "3.6.1", "3.7\nopenshift_master_cluster_method=native");
    let stopped = |spec: &Cluster| {
        let made = operation(&UPGRADE, spec, &live, None).unwrap();
        let steps = made.steps().map(|it| it.id()).filter(|it| it.name.name == "one leader");
        String::from_iter(steps.filter_map(|it| Some(it.host.as_ref()?.as_str())))
    };
    assert_eq!(stopped(&spec), "bc");
    spec.hosts[0].survey.installed_version = Some("3.7.2-1".into());
    assert_eq!(stopped(&spec), "bc");
    spec.hosts[1].survey.installed_version = Some("3.7.2-1".into());
    assert_eq!(stopped(&spec), "c");
}

#[test]
fn a_hop_that_there_is_no_way_for_is_refused() {
    let why = |has, vars| refusal(&UPGRADE, &installed(has, vars));
    assert!(why("3.7.2", "3.11").ends_with("first upgrade with openshift_release=3.9"));
    assert!(why("3.11.0", "3.10").contains("asks for the older 3.10"));
    let errata = "3.11\nopenshift_pkg_version=-3.11.51";
    assert!(why("3.11.43", errata).ends_with("set openshift_image_tag=v3.11.51"));

    let mut state = installed_on("[masters]\nm\n[nodes]\nm\n[etcd]\ne", "3.9.0", "3.10");
    assert!(operation(&UPGRADE, &state.0, &state.1, None).is_ok());
    let member = &state.0.etcd_members().next().unwrap().name;
    let files = &mut state.1.hosts.get_mut(member).unwrap().files;
    files.insert(live::services::ETCD_CONTAINER.into(), Vec::new());
    assert!(refusal(&UPGRADE, &state).starts_with("runs etcd in a container"));
}

#[test]
fn a_containerized_master_goes_through_3_8_once() {
    let mut state = installed("3.7.2", "3.9\ncontainerized=true");
    let set = |state: &mut (Cluster, Live), index: usize, path: &str, minor: &str| {
        let settings = format!("{HEADER}INSTALL_RELEASE={minor}\nIMAGE_VERSION=v{minor}\n");
        state.0.hosts[index].survey.installed_version = None;
        let own = state.1.hosts.get_mut(&state.0.hosts[index].name).unwrap();
        own.files.insert(path.into(), settings.into());
    };
    for (index, path) in [(0, API_SETTINGS), (0, NODE_SETTINGS), (1, NODE_SETTINGS)] {
        set(&mut state, index, path, "3.7");
    }
    assert!(order(&state).contains("servers"));
    let images = operation(&UPGRADE, &state.0, &state.1, None).unwrap().more_images;
    let passing = Vec::from_iter(images.iter().filter(|(_, it)| it.ends_with(":v3.8")));
    assert!(matches!(passing[..], [(host, it)] if host.as_str() == "m" && it.contains("/origin:")));
    set(&mut state, 0, API_SETTINGS, "3.9");
    assert!(!order(&state).contains("servers"), "{}", order(&state));
}

fn errors((spec, live): &(Cluster, Live)) -> Vec<String> {
    let findings = operation(&UPGRADE, spec, live, None).unwrap().findings;
    findings.into_iter().filter(|it| it.is_error()).map(|it| it.message).collect()
}

#[test]
fn what_the_move_to_pods_would_lose_is_carried_over_or_found_first() {
    let mut state = installed("3.9.0", "3.10");
    state.0.hosts.iter_mut().for_each(|it| it.survey.adopted = true);
    let node =
        json!({ "kubeletArguments": { "node-labels": ["a=b"], "feature-gates": ["A=true"] } });
    let record = json!({ "format": 1, "node_configs": { &state.0.hosts[1].node_name: node } });
    let users = json!({ "kind": "HTPasswdPasswordIdentityProvider", "file": "/etc/origin/users" });
    let config = json!({
        "oauthConfig": { "identityProviders": [{ "name": "own", "provider": users }] },
        "servingInfo": { "certFile": "/etc/ours-replaces.crt" },
        "projectConfig": { "seen": "/etc/origin/master/a" },
    });
    let master = state.1.hosts.get_mut(&state.0.hosts[0].name).unwrap();
    master.files.insert(marks::ADOPTION.path(), record.to_string().into());
    master.files.insert("/etc/origin/master/master-config.yaml".into(), config.to_string().into());
    assert!(order(&state).contains("migrate take over drain passwords kubelet"));
    let [file, flag] = &errors(&state)[..] else { panic!("{:#?}", errors(&state)) };
    assert!(file.starts_with("has /etc/origin/users as oauthConfig.identityProviders."), "{file}");
    assert_eq!(flag, "has its own kubeletArguments.feature-gates, unlike its group");
}

#[test]
fn an_adopted_cluster_gets_our_sdn_and_new_images_only_by_an_upgrade() {
    let has = |command: &Command, has, step| {
        let (mut spec, live) = installed(has, "3.11\ninstall_pod_network=sdn");
        spec.hosts.iter_mut().for_each(|it| it.survey.adopted = true);
        let made = operation(command, &spec, &live, None).unwrap();
        made.steps().any(|it| it.id().name.name == step)
    };
    for step in ["services", "routers' image", "registry's image"] {
        assert!(has(&UPGRADE, "3.10.0", step), "{step}");
        assert!(!has(&UPGRADE, "3.11.0", step) && !has(&Command::Apply, "3.11.0", step), "{step}");
    }
}

#[test]
fn a_components_image_is_fetched_wherever_its_pods_may_run() {
    let (spec, live) = installed("3.10.0", "3.11");
    let images = operation(&UPGRADE, &spec, &live, None).unwrap().more_images;
    let of_router = images.iter().filter(|(_, it)| it.contains("haproxy-router"));
    assert_eq!(Vec::from_iter(of_router.map(|(host, _)| host.as_str())), ["m", "n"]);
}

#[test]
fn images_in_the_registrys_pod_stop_its_drain() {
    let mut state = installed("3.10.0", "3.11");
    assert_eq!(errors(&state), [""; 0]);
    state.0.hosts[1].survey.data = vec![(Stateful::Registry, LocalData::InPod)];
    assert!(errors(&state)[0].starts_with("keeps the registry's images in a pod"));
}

#[test]
fn an_apply_moves_no_host_between_releases() {
    let why = |state: &_| refusal(&Command::Apply, state);
    assert!(why(&installed("3.7.2", "3.9")).contains("run `install upgrade`"));
    assert!(why(&installed("3.9.0", "3.10")).contains("run `install upgrade`"));

    let mut state = installed("3.10.0", "3.10");
    let master = state.1.hosts.get_mut(&state.0.hosts[0].name).unwrap();
    master.api_image = Some(Image("origin-control-plane:v3.11".into()));
    assert!(why(&state).contains("would go back to 3.10"));
}
