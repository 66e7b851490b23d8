//! The components in `plan --offline`.

use std::path::Path;

use tests::{assert_no_secret, files_under};

use crate::example;

#[test]
fn an_nfs_volume_is_reserved_for_its_claim() {
    let install = example("three-hosts");
    install.run("plan --offline --out out").exits(0);
    let files = files_under(&install.folder().join("out"));
    let volume = &files[Path::new("objects/persistentvolume-registry-volume.yaml")];
    for words in [
        "  capacity:\n    storage: 100Gi\n",
        "  claimRef:\n    namespace: default\n    name: registry-claim\n",
        "  nfs:\n    server: master.example.com\n    path: /exports/registry\n",
    ] {
        assert!(volume.contains(words), "{volume}");
    }
    assert!(!volume.contains("claimName"));
    let exports =
        &files[Path::new("hosts/master.example.com/etc/exports.d/openshift-ansible.exports")];
    let nodes = [1, 2, 3].map(|host| format!("198.18.0.{host}(rw,root_squash)")).join(" ");
    assert!(exports.ends_with(&format!("\n\"/exports/registry\" {nodes}\n")), "{exports}");
}

#[test]
fn by_default_no_component_keeps_data_in_its_pod() {
    for (name, workloads) in [("kubernetes", 1), ("origin-3.9", 2)] {
        let install = example(name);
        install.run("plan --offline --out out").exits(0);
        let files = files_under(&install.folder().join("out/objects"));
        let has_data = |text: &&String| {
            text.contains("name: registry-storage") || text.contains("broker-etcd")
        };
        let with_data: Vec<_> = files.values().filter(has_data).collect();
        assert!(
            with_data.len() == workloads && !with_data.iter().any(|it| it.contains("emptyDir")),
            "{with_data:?}"
        );
    }
}

#[test]
fn kubernetes_default_namespace_gets_only_the_registrys_name() {
    let install = example("kubernetes");
    install.run("plan --offline --out out").exits(0);
    let files = files_under(&install.folder().join("out/objects/default"));
    assert_eq!(Vec::from_iter(files.keys()), [Path::new("service-docker-registry.yaml")]);
}

#[test]
fn no_components_secret_is_shown() {
    for name in ["three-hosts", "kubernetes"] {
        let install = example(name);
        let certificate = install.certificate("own", "*.apps.example.com");
        install.set(&[
            "[OSEv3:vars]",
            &format!("openshift_hosted_router_certificate={certificate}"),
            &format!("openshift_hosted_registry_routecertificates={certificate}"),
            "openshift_console_cert=own.crt",
            "openshift_console_key=own.key",
            "openshift_hosted_registry_storage_kind=object",
            "openshift_hosted_registry_storage_provider=s3",
            "openshift_hosted_registry_storage_s3_bucket=images",
            "openshift_hosted_registry_storage_s3_region=eu-west-1",
            "openshift_hosted_registry_storage_s3_secretkey=hunter2",
            "openshift_hosted_registry_env_vars={'AWS_SECRET_ACCESS_KEY': 'hunter2'}",
            "ansible_service_broker_registry_user=a",
            "ansible_service_broker_registry_password=hunter2",
        ]);
        let plan = install.run("plan --offline --diff --out out").exits(0);
        let files = files_under(&install.folder().join("out"));
        assert!(files.keys().any(|path| path.ends_with("secret-registry-config.yaml")));
        for text in files.into_values().chain([plan.text()]) {
            assert_no_secret(name, &text);
            assert!(!text.contains("hunter2"), "{text}");
        }
    }
}

#[test]
fn no_component_waits_for_another_that_it_does_not_use() {
    let graph = example("three-hosts").run("plan --offline --graph dot").exits(0).stdout;
    let id = |step: &str| {
        let line = graph.lines().find(|line| line.contains(&format!("\"{step}\""))).unwrap();
        line.trim().split([' ', '[']).next().unwrap()
    };
    let components = [
        "hosted/routers",
        "hosted/registry",
        "web-console/web console",
        "service-catalog/api server",
        "service-catalog/template broker",
    ]
    .map(id);
    for component in components {
        let edge = |from: &str| {
            graph
                .lines()
                .any(|line| line.trim_matches([' ', ';']) == format!("{from} -> {component}"))
        };
        assert!(edge(id("network/ready on master.example.com")));
        assert!(
            !edge(id("network/ready on node1.example.com")) && !components.into_iter().any(edge)
        );
    }
}
