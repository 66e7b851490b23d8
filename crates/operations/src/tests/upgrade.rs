//! The stages of an upgrade, a reboot and a restart.

use cluster::{Cluster, Host};
use jiff::Timestamp;
use live::{Image, Installed, Live, marks};

use super::{begun_or_resumed, operation, refusals};
use crate::{Batch, Command, Pace, Reboot, Upgrade};

const PACE: Pace = Pace { batch: None, drain_seconds: 300 };
pub(super) const UPGRADE: Command =
    Command::Upgrade(Upgrade { pace: PACE, control_plane_only: false });

/// A master `m` and the nodes `a` to `d`, whose inventory asks for `wanted`.
fn installed(wanted: &str, [api, controllers, kubelets]: [&str; 3]) -> (Cluster, Live) {
    let vars = format!("deployment_type=kubernetes\nkubernetes_version={wanted}");
    let mut spec = fixtures::cluster("[masters]\nm\n[nodes]\nm\na\nb\nc\nd", &vars);
    for host in &mut spec.hosts {
        (host.survey.managed, host.survey.installed_version) =
            (true, Some(format!("{kubelets}-1")));
    }
    let image = |version| Image(format!("registry.k8s.io/server:v{version}"));
    let master = Installed {
        api_image: Some(image(api)),
        controller_images: vec![image(controllers)],
        ..Installed::default()
    };
    let live = Live { hosts: [(spec.hosts[0].name.clone(), master)].into(), ..Live::default() };
    (spec, live)
}

fn itinerary(wanted: &str, has: [&str; 3]) -> String {
    let (spec, live) = installed(wanted, has);
    let message = operation(&UPGRADE, &spec, &live, None).unwrap().findings.remove(0).message;
    message
        .replace(" for the control plane", "")
        .replace(" and the kubelets (5 hosts, 5 turns)", "+")
}

/// The hosts of each stage that drains.
fn turns(command: &Command, spec: &Cluster, live: &Live) -> Vec<String> {
    let stages = operation(command, spec, live, None).unwrap().stages;
    let drained = |stage: &crate::Stage| {
        let drains = stage.steps().filter(|it| it.id().name.name == "drain");
        String::from_iter(drains.filter_map(|it| Some(it.id().host.as_ref()?.as_str())))
    };
    stages.iter().map(drained).filter(|it| !it.is_empty()).collect()
}

fn mark(live: &mut Live, host: &Host, path: String, text: &str) {
    live.hosts.entry(host.name.clone()).or_default().files.insert(path, text.into());
}

#[test]
fn minors_go_one_at_a_time_and_kubelets_only_as_often_as_the_skew_needs() {
    assert_eq!(itinerary("1.34.2", ["1.34.1"; 3]), "from 1.34.1 to 1.34.2+");
    assert_eq!(itinerary("1.34.3", ["1.32.3"; 3]), "from 1.32.3 to 1.33.13, then 1.34.3+");
    assert_eq!(
        itinerary("1.37.4", ["1.32.3"; 3]),
        "from 1.32.3 to 1.33.13, then 1.34.11, then 1.35.8+, then 1.36.4, then 1.37.4+"
    );
}

#[test]
fn a_hop_is_not_over_until_the_controllers_have_made_it() {
    assert_eq!(
        itinerary("1.34.3", ["1.33.20", "1.32.3", "1.32.3"]),
        "from 1.32.3 to 1.33.20, then 1.34.3+"
    );
}

#[test]
fn a_mirror_that_lacks_our_patch_release_gives_its_newest() {
    let (spec, mut live) = installed("1.34.3", ["1.32.3"; 3]);
    let mut through = |offered: &[&str]| {
        live.offered = offered.iter().map(|it| it.parse().unwrap()).collect();
        operation(&UPGRADE, &spec, &live, None).unwrap().findings.remove(0).message
    };
    assert!(through(&["1.33.2", "1.33.4", "1.34.3"]).contains("to 1.33.4 "));
    assert!(through(&["1.33.13", "1.33.14"]).contains("to 1.33.13 "));
}

#[test]
fn nothing_goes_back_to_an_older_release() {
    let (spec, live) = installed("1.33.4", ["1.34.3", "1.33.4", "1.33.4"]);
    let why = |command| refusals(operation(command, &spec, &live, None)).remove(0).message;
    assert!(why(&UPGRADE).ends_with("asks for the older 1.33.4"));
    assert!(why(&Command::Apply).ends_with("would go back to 1.33.4"));
}

#[test]
fn the_control_plane_goes_first_and_a_turn_that_was_cut_short_is_finished() {
    let (spec, live) = installed("1.34.3", ["1.33.4"; 3]);
    let upgrade = |batch: &str, control_plane_only| {
        Command::Upgrade(Upgrade {
            pace: Pace { batch: batch.parse::<Batch>().ok(), ..PACE },
            control_plane_only,
        })
    };
    assert_eq!(turns(&upgrade("3", false), &spec, &live), ["m", "abc", "d"]);
    assert_eq!(turns(&upgrade("50%", false), &spec, &live), ["m", "ab", "cd"]);
    assert_eq!(turns(&upgrade("", true), &spec, &live), ["m"]);

    let (spec, mut live) = installed("1.34.3", ["1.34.3"; 3]);
    assert_eq!(turns(&UPGRADE, &spec, &live), [""; 0]);
    mark(&mut live, &spec.hosts[3], marks::TURN.path(), "");
    assert_eq!(turns(&UPGRADE, &spec, &live), ["c"]);
}

#[test]
fn a_resumed_upgrade_makes_its_backup_unless_a_server_has_moved() {
    let backs_up = |api| {
        let (spec, mut live) = installed("1.34.3", [api, "1.33.4", "1.33.4"]);
        // As a reboot that failed leaves it.
        mark(&mut live, &spec.hosts[3], marks::TURN.path(), "");
        let made = begun_or_resumed(&UPGRADE, &spec, &live, None, true).unwrap();
        made.steps().any(|it| it.id().name.name == "backup")
    };
    assert_eq!(["1.33.4", "1.34.3"].map(backs_up), [true, false]);
}

#[test]
fn a_resumed_reboot_passes_over_the_hosts_that_it_has_had() {
    let ((spec, mut live), asked) = (installed("1.34.3", ["1.34.3"; 3]), Timestamp::now());
    mark(&mut live, &spec.hosts[0], marks::ROLLED.path(), &asked.to_string());
    mark(&mut live, &spec.hosts[1], marks::ROLLED.path(), "2026-01-01T00:00:00Z");
    mark(&mut live, &spec.hosts[3], marks::TURN.path(), "");
    let reboot =
        Command::Reboot(Reboot { pace: PACE, asked, updates: false, only_if_needed: false });
    assert_eq!(turns(&reboot, &spec, &live), ["c", "a", "b", "d"]);
}
