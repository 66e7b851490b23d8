use cluster::{Cluster, LocalData, Stateful, Survey};
use engine::Graph;
use jiff::Timestamp;
use resources::Artifact;

use super::{BROKER, Departure, REGISTRY, conflicts, holder::Whereabouts};
use crate::{Install, Intent, Stored};

const KUBERNETES: &str = "openshift_deployment_type=kubernetes";
const NODES: &str = "[masters]\nm\n[nodes]\nm\nc\nb openshift_node_group_name=node-config-infra\n\
    a openshift_node_group_name=node-config-infra";

fn images() -> LocalData {
    LocalData::InFolder(Stateful::Registry.default_folder())
}

/// `data` is the registry's, by node. `down` did not answer.
fn cluster(vars: &str, data: &[(&str, LocalData)], down: &str) -> Cluster {
    let mut cluster = crate::tests::cluster(NODES, &format!("{KUBERNETES}\n{vars}"));
    cluster.hosts.retain(|host| host.node_name != down);
    for host in &mut cluster.hosts {
        let own = data.iter().filter(|(node, _)| *node == host.node_name);
        host.survey.data = own.map(|(_, it)| (Stateful::Registry, it.clone())).collect();
    }
    cluster
}

fn recording(node: Option<&str>) -> Stored {
    let record = node.map(|node| (REGISTRY.record.path(), format!("{node}\n").into()));
    let mut stored = Stored::default();
    stored.files.insert(host::HostName::new("m"), record.into_iter().collect());
    stored
}

#[test]
fn the_registry_runs_where_its_images_are() {
    use LocalData::{EmptyPod, InPod};
    for (why, recorded, data, down, expected) in [
        ("by name, whatever the order of lines", None, vec![], "", "a"),
        ("an old pod may get a push", None, vec![("b", EmptyPod)], "", "b"),
        ("an old pod has them", None, vec![("a", EmptyPod), ("c", InPod)], "", "c"),
        ("they were saved from an earlier pod", None, vec![("a", InPod), ("b", images())], "", "b"),
        ("nothing calls for a move", Some("b"), vec![], "", "b"),
        ("a node that is down may have them", Some("b"), vec![("a", images())], "b", "b"),
        ("a copy does not count", Some("b"), vec![("a", images()), ("b", images())], "", "b"),
        ("they were moved", Some("b"), vec![("a", images())], "", "a"),
        ("the selector gives way", Some("c"), vec![("c", images())], "", "c"),
        ("an empty registry follows the selector", Some("c"), vec![], "", "a"),
        ("a pod after the move is not the registry's", Some("b"), vec![("a", InPod)], "", "b"),
    ] {
        let (cluster, stored) = (cluster("", &data, down), recording(recorded));
        let holder = Whereabouts::new(&REGISTRY, &cluster, &stored, None).holder();
        assert_eq!(holder, Some(expected), "{why}");
    }
}

#[test]
fn a_named_node_must_have_the_images_unless_theirs_is_gone() {
    let (named, stored) = ("install_registry_node=a", recording(Some("b")));
    let refused = conflicts(&cluster(named, &[("b", images())], ""), &stored, None);
    assert!(refused[0].help.as_ref().unwrap().contains("| ssh a "), "{refused:?}");
    let without = cluster(named, &[], "b");
    assert!(conflicts(&without, &stored, None).is_empty());
    assert_eq!(Whereabouts::new(&REGISTRY, &without, &stored, None).holder(), Some("a"));
}

#[test]
fn a_node_with_images_is_not_removed() {
    let with =
        |data: LocalData| Survey { data: vec![(Stateful::Registry, data)], ..Survey::default() };
    for (vars, recorded, survey, advice) in [
        ("", Some("b"), Some(with(images())), Some("ssh b 'sudo tar")),
        ("", Some("a"), Some(with(images())), Some("delete that folder")),
        ("", None, Some(with(LocalData::InPod)), Some("`install apply` first")),
        ("", Some("b"), None, Some("-e install_registry_node=a")),
        ("install_registry_node=a", Some("b"), None, None),
        ("", Some("b"), Some(Survey::default()), None),
        ("", Some("a"), None, None),
    ] {
        let (cluster, stored) = (cluster(vars, &[], "b"), recording(recorded));
        let leaver = Departure::new("b", None, survey.as_ref());
        let help = conflicts(&cluster, &stored, Some(&leaver)).pop().and_then(|it| it.help);
        match advice {
            Some(advice) => {
                assert!(help.as_ref().is_some_and(|it| it.contains(advice)), "{help:?}")
            }
            None => {
                let holder = Whereabouts::new(&REGISTRY, &cluster, &stored, Some(&leaver)).holder();
                assert_eq!((help, holder), (None, Some("a")));
            }
        }
    }
}

#[test]
fn an_old_brokers_data_is_saved_before_its_node_is_touched_and_then_mounted() {
    let vars = "openshift_deployment_type=origin\nopenshift_release=3.9";
    let mut cluster = crate::tests::cluster("[masters]\nm\n[nodes]\nm\nn", vars);
    cluster.hosts[1].survey.data = vec![(Stateful::Broker, LocalData::InPod)];
    let install =
        Install::new(&cluster, Stored::default(), &Intent::preview(None), Timestamp::now());
    let graph = Graph::new(install.ok().unwrap().steps().unwrap()).unwrap();
    let on_n = graph.steps().filter(|it| it.id().host == Some(cluster.hosts[1].name.clone()));
    let names: Vec<_> = on_n.map(|it| it.id().name).collect();
    assert!(names[0] == BROKER.save && names.contains(&BROKER.hand_over), "{names:?}");
    let mut artifacts =
        graph.steps().flat_map(|it| it.resources()).map(|it| it.artifact().unwrap());
    let pod = artifacts.find_map(|it| match it? {
        Artifact::Object(it)
            if it["kind"] == "DeploymentConfig" && it["metadata"]["name"] == "asb" =>
        {
            Some(it["spec"]["template"]["spec"].to_string())
        }
        _ => None,
    });
    let pod = pod.unwrap();
    assert!(pod.contains(r#""kubernetes.io/hostname":"n""#) && pod.contains("etcd-local-claim"));
    assert!(!pod.contains("emptyDir"), "{pod}");
}
