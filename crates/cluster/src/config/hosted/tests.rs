use std::fs;

use inventory::Inventory;
use serde_json::json;

use crate::*;

const HOSTS: &str = "[masters]\nm1 osm_default_node_selector=node-role.kubernetes.io/infra=true\n[etcd]\nm1\n[nodes]\nm1 openshift_node_group_name=node-config-master\n\
    i[1:2] openshift_node_group_name=node-config-infra\n[all:vars]\nopenshift_deployment_type=origin\nopenshift_release=3.11\n";

/// `more` begins at line 11.
fn read(hosts: &str, more: &str) -> (Option<Hosted>, Vec<String>) {
    let inventory = Inventory::parse("hosts", &format!("{hosts}{more}\n")).unwrap();
    let (config, findings) = Config::read(inventory, &Default::default(), &Login::default());
    let show = |finding: &Finding| {
        let line = finding.location.as_ref().map_or(0, |at| at.line);
        format!("{line} {}: {}", finding.severity, finding.message)
    };
    (
        config.map(|config| config.hosted),
        findings.iter().filter(|it| it.id != "left_out").map(show).collect(),
    )
}

fn hosted(more: &str) -> Hosted {
    let (hosted, findings) = read(HOSTS, more);
    assert_eq!(findings, [""; 0]);
    hosted.unwrap()
}

#[test]
fn what_could_not_work_is_found_at_its_line() {
    const KIND: &str = "openshift_hosted_registry_storage_kind";
    for (lines, expected) in [
        (
            "openshift_hosted_router_selector='region=infra'",
            "11 error: the router could run nowhere: no node has region=infra",
        ),
        (
            "openshift_hosted_registry_selector='a in (b)'",
            "11 error: openshift_hosted_registry_selector must be labels",
        ),
        (
            "openshift_hosted_router_replicas=3",
            "11 error: 3 pods of router need the same ports, and so 3 nodes; the selector gives 2",
        ),
        (
            "openshift_hosted_routers=[{'name': 'a'}, {'name': 'b', 'replicas': 1}]",
            "11 error: 3 pods of a and b need the same ports",
        ),
        (
            "openshift_hosted_routers=[{'ports': ['8080:80', '443:443']}]",
            "11 error: openshift_hosted_routers has an item, number 1, that has `ports`",
        ),
        (
            "openshift_hosted_routers=[{'replica': 1}]",
            "11 error: openshift_hosted_routers has an item, number 1, that has the unknown key `replica`",
        ),
        (
            "openshift_hosted_router_edits=[{'key': 'spec.a[x]', 'value': 1}]",
            "11 error: openshift_hosted_router_edits has an item, number 1, that needs a `key`",
        ),
        (
            "openshift_hosted_router_certificate={'certfile': '/no/such.crt'}",
            "11 error: openshift_hosted_router_certificate names /no/such.crt, which cannot be read",
        ),
        (
            "openshift_hosted_router_selector=node-role.kubernetes.io/master=true\nopenshift_master_api_port=443",
            "11 error: router would need port 443 on m1",
        ),
        (
            "openshift_hosted_registry_replicas=2",
            "11 warning: the registry's 2 pods all run on the node that has its images",
        ),
        (
            "openshift_hosted_registry_clusterip=10.0.0.1",
            "11 error: openshift_hosted_registry_clusterip is outside",
        ),
        (&format!("{KIND}=nfs"), "11 error: the registry is to use NFS, and there is no server"),
        (
            &format!(
                "{KIND}=nfs\nopenshift_hosted_registry_storage_nfs_options='* (rw)'\n[nfs]\nf"
            ),
            "12 error: openshift_hosted_registry_storage_nfs_options must be clients",
        ),
        (
            &format!("{KIND}=dynamic\nopenshift_hosted_registry_storage_volume_size=10GB"),
            "12 error: openshift_hosted_registry_storage_volume_size must be a size",
        ),
        (
            "install_registry_node=i3",
            "11 error: install_registry_node names i3, which is not among",
        ),
        (&format!("{KIND}=glusterfs"), "11 warning: the registry is left out"),
        (
            &format!("{KIND}=object"),
            "11 error: openshift_hosted_registry_storage_kind is object, which needs openshift_hosted_registry_storage_provider",
        ),
        (
            "openshift_hosted_registry_storage_s3_bucket=a",
            "11 warning: openshift_hosted_registry_storage_s3_bucket has no effect without",
        ),
        (
            "openshift_additional_projects={'A b': {}}",
            "11 error: openshift_additional_projects must be like",
        ),
        (
            "openshift_enable_service_catalog=false  # later",
            "11 warning: openshift_enable_service_catalog is read without its comment",
        ),
        (
            "template_service_broker_instal=false",
            "11 warning: template_service_broker_instal is not a variable",
        ),
    ] {
        let (_, findings) = read(HOSTS, lines);
        assert!(
            matches!(&findings[..], [only] if only.starts_with(expected)),
            "{lines}: {findings:#?}"
        );
    }
}

#[test]
fn nodes_labelled_by_hand_can_be_vouched_for() {
    let hosted =
        hosted("openshift_hosted_router_selector=a=b\nopenshift_disable_check=pod_placement");
    assert_eq!(hosted.routers[0].pods.replicas, 1);
}

#[test]
fn a_component_that_is_only_on_by_default_is_helped() {
    let without_infra = HOSTS.replace("config-infra", "config-compute");
    let (hosted, findings) = read(&without_infra, "openshift_disable_check=*");
    let hosted = hosted.unwrap();
    assert_eq!(
        findings.iter().filter(|it| it.starts_with("0 note: no schedulable node has")).count(),
        3
    );
    assert_eq!(hosted.routers[0].pods.placement.place, Place::Masters);
    assert_eq!(hosted.ansible_broker.on().unwrap().pods.placement.nodes.len(), 3);

    let (hosted, findings) = read(&without_infra, "openshift_master_api_port=443");
    assert!(hosted.unwrap().routers.is_empty());
    assert!(findings.iter().any(|it| it.contains("warning: the router is left out")));
}

#[test]
fn infra_nodes_that_are_all_unschedulable_are_an_error() {
    let (hosted, findings) = read(&HOSTS.replace("i[1:2]", "i1 openshift_schedulable=false"), "");
    assert!(hosted.is_none());
    assert_eq!(
        findings
            .iter()
            .filter(|it| it.starts_with("7 error") && it.ends_with("are unschedulable"))
            .count(),
        2
    );
}

#[test]
fn a_router_runs_on_each_of_its_nodes_and_routers_with_other_ports_share_them() {
    let routers = hosted("openshift_hosted_routers=[{'name': 'a', 'ports': [443, 80]}, {'name': 'a', 'namespace': 'b', 'ports': ['81:81', '444:444'], 'stats_port': 1937}]").routers;
    assert_eq!(
        routers.iter().map(|it| (it.pods.replicas, it.ports[0])).collect::<Vec<_>>(),
        [(2, 80), (2, 81)]
    );
}

#[test]
fn edits_put_append_and_update() {
    let edits = "openshift_hosted_router_edits=[{'key': 'a.list[0].env', 'action': 'append', 'value': {'name': 'X', 'value': 2}}, \
        {'key': 'a.map', 'action': 'update', 'value': {'b': 2}}, {'key': 'a.new.list[9]', 'value': 3}]";
    let mut workload =
        json!({ "a": { "list": [{ "env": [{ "name": "X", "value": "1" }] }], "map": { "a": 1 } } });
    hosted(edits).routers[0].edits.iter().for_each(|edit| edit.apply(&mut workload));
    let expected = json!({ "list": [{ "env": [{ "name": "X", "value": "2" }] }], "map": { "a": 1, "b": 2 }, "new": { "list": [3] } });
    assert_eq!(workload["a"], expected);
}

#[test]
fn an_existing_claim_is_not_made() {
    for lines in [
        "openshift_hosted_registry_storage_kind=claim\nopenshift_hosted_registry_storage_claim_name=a-claim",
        "openshift_hosted_registry_storage_kind=glusterfs\nopenshift_hosted_registry_storage_create_pv=false\nopenshift_hosted_registry_storage_volume_name=a",
    ] {
        let storage = hosted(lines).storage.unwrap();
        let claim = storage.claim().unwrap();
        assert_eq!(
            (claim.name.as_str(), claim.creates, claim.volume.is_some()),
            ("a-claim", false, false)
        );
    }
}

#[test]
fn a_volume_of_the_operators_is_still_exported() {
    let storage = hosted("openshift_hosted_registry_storage_kind=nfs\nopenshift_hosted_registry_storage_create_pv=false\n[nfs]\nf").storage;
    assert_eq!(
        storage.unwrap().claim().unwrap().export.as_ref().unwrap().path,
        "/exports/registry"
    );
}

#[test]
fn brokers_go_with_the_catalog() {
    assert!(matches!(hosted("openshift_enable_service_catalog=no").template_broker, Wanted::Off));
    assert!(matches!(
        hosted("openshift_service_catalog_remove=yes").ansible_broker,
        Wanted::Removed
    ));
}

#[test]
fn images_from_elsewhere_follow_a_mirror() {
    let images = |more| {
        let hosted = hosted(more);
        [
            hosted.registry_console.unwrap().image,
            hosted.ansible_broker.on().unwrap().pods.image.clone(),
        ]
    };
    assert_eq!(images("oreg_url=docker.io/openshift/origin-${component}:${version}"), images(""));
    assert_eq!(
        images(""),
        [
            "registry.access.redhat.com/openshift3/registry-console:v3.11",
            "docker.io/ansibleplaybookbundle/origin-ansible-service-broker:v3.11"
        ]
    );
    assert_eq!(
        images(
            "oreg_url=m.test/openshift/origin-${component}:${version}\nopenshift_image_tag=v3.11.0"
        ),
        [
            "m.test/openshift3/registry-console:v3.11",
            "m.test/openshift/origin-ansible-service-broker:v3.11.0"
        ]
    );
}

#[test]
fn each_edition_gets_its_own_image_streams() {
    let taken = |more| {
        let examples = hosted(more).examples.unwrap();
        [
            "image-streams/image-streams-centos7.json",
            "image-streams/dotnet_imagestreams_centos.json",
            "image-streams/image-streams-rhel7.json",
            "image-streams/dotnet_imagestreams.json",
            "xpaas-streams/fis-image-streams.json",
        ]
        .map(|path| examples.takes(path))
    };
    assert_eq!(taken(""), [true, true, false, false, false]);
    let enterprise = "openshift_deployment_type=openshift-enterprise\noreg_auth_user=u\noreg_auth_password=hunter2";
    assert_eq!(taken(enterprise), [false, false, true, true, true]);
}

#[test]
fn examples_are_read_as_people_save_them_and_faults_are_named() {
    let folder = tempfile::tempdir().unwrap();
    let put = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    put(
        "a.json",
        "\u{feff}{\"kind\": \"List\", \"items\": [{\"kind\": \"ImageStream\",\r\n\"metadata\": {\"name\": \"a\"}, \"spec\": {\"tags\": [{\"from\": {\"name\": \"registry.redhat.io/a:1\"}}]}}]}",
    );
    put(
        "b.yml",
        "\u{feff}kind: Template\r\nmetadata: {name: b}\r\n---\r\nkind: Template\r\nmetadata: {name: c}\r\n",
    );
    put("streams-rhel7.json", "not read");
    put(".b.yml.swp", "not read");
    let lines = format!(
        "install_examples_directory={}\nopenshift_examples_modify_imagestreams=true\noreg_url=m.test/o/${{component}}",
        folder.path().display()
    );
    let given = hosted(&lines).examples.unwrap().given.unwrap();
    assert_eq!(
        given.iter().map(|it| it.0["metadata"]["name"].as_str().unwrap()).collect::<Vec<_>>(),
        ["a", "b", "c"]
    );
    assert_eq!(given[0].0["spec"]["tags"][0]["from"]["name"], "m.test/a:1");

    for (text, why) in [
        ("{\n\"kind\" 1}", "is not JSON: expected `:` at line 2"),
        ("[1]", "has something other than"),
    ] {
        put("c.json", text);
        let (_, findings) = read(HOSTS, &lines);
        assert!(findings[0].contains(&format!("c.json, which {why}")), "{findings:?}");
    }
}
