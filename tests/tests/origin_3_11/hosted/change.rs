//! Changing the components of a live cluster.

use std::fs;

use serde_json::json;

use super::{Site, faults::fails};

pub fn second_apply(Site { install, oc, .. }: &Site) {
    oc.run("annotate service/docker-registry dc/docker-registry owner=ops");
    oc.run("set env dc/router ROUTER_THREADS=2");
    oc.run("rollout status dc/router");
    assert!(oc.get("service docker-registry")["spec"]["sessionAffinityConfig"].is_object());
    install.json("apply").exits(0).changes_nothing();
    install.run("plan --exit-code").exits(0).never_says("warning");
}

pub fn one_change(Site { install, oc, .. }: &Site) {
    for (line, object) in [
        ("openshift_web_console_replica_count=2", "Deployment openshift-web-console/webconsole"),
        ("openshift_hosted_router_replicas=0", "DeploymentConfig default/router"),
        ("openshift_hosted_registry_replicas=2", "DeploymentConfig default/docker-registry"),
    ] {
        let plan = install.set(&[line]).json("plan").exits(0);
        assert_eq!(plan.changed(), [format!(" update {object}")]);
    }
    assert_eq!(install.json("apply").exits(0).changed().len(), 1);
    assert_eq!(oc.get("dc docker-registry")["metadata"]["annotations"]["owner"], "ops");
    install.set(&[]).run("apply").exits(0);
    install.set(&["openshift_hosted_registry_selector=node-role.kubernetes.io/compute=true"]);
    install
        .json("plan")
        .exits(0)
        .changes_nothing()
        .says("are on master1.lab.test, so the pods stay");
    install.set(&[]);
}

pub fn routers(Site { lab, install, oc, .. }: &Site) {
    let routers = format!(
        "openshift_hosted_routers=[{{'name': 'router'}}, {{'name': 'second', 'namespace': 'edge', 'ports': ['81:81', '444:444'], 'stats_port': 1937, 'certificate': {}, \
         'edits': [{{'action': 'append', 'key': 'spec.template.spec.containers[0].env', 'value': {{'name': 'ROUTE_LABELS', 'value': 'app=web'}}}}]}}]",
        install.certificate("second", "*.apps.lab.test")
    );
    let route = format!(
        "openshift_hosted_registry_routecertificates={}",
        install.certificate("images", "images.example.test")
    );
    install.set(&[&routers, &route, "openshift_hosted_registry_routehost=images.example.test"]);
    install.run("apply --diff").exits(0).never_says("PRIVATE KEY");
    for name in ["second.crt", "images.crt"] {
        lab.put(
            "node1",
            &format!("/root/{name}"),
            "644",
            fs::read(install.folder().join(name)).unwrap(),
        );
    }
    oc.await_route("https://web-shop.apps.lab.test:444/", "--cacert /root/second.crt", "hello");
    oc.await_route("https://images.example.test/v2/", "--cacert /root/images.crt", "UNAUTHORIZED");
    oc.await_route("https://images.example.test:444/v2/", "-k -w '%{http_code}'", "503");
    install.json("apply").exits(0).changes_nothing();

    install.set(&[]).run("apply").exits(0).says("no longer asks for edge/second");
    oc.run("-n edge delete dc second");
}

/// The lab's kernel cannot mount it, which the registry's step says.
pub fn nfs(site: &Site) {
    site.install.set(&[
        "openshift_hosted_registry_storage_kind=nfs",
        "openshift_hosted_registry_storage_volume_size=100Gi",
        "[nfs]",
        "node2.lab.test",
    ]);
    site.install.run("apply --phase prerequisites --phase nfs").exits(0);
    site.install.run("plan").exits(0).says("images stay in the claim registry-local-claim");
    fails(site, "hosted", &["cannot start", "registry-volume", "mount.nfs: No such device"]);
    let (volume, claim) = (site.oc.get("pv registry-volume"), site.oc.get("pvc registry-claim"));
    assert_eq!(
        volume["spec"]["nfs"],
        json!({ "server": "node2.lab.test", "path": "/exports/registry" })
    );
    assert_eq!(
        [&claim["status"]["phase"], &claim["status"]["capacity"]["storage"]],
        ["Bound", "100Gi"]
    );
    assert!(
        site.lab.holds("node2", "exportfs -s | grep ^/exports/registry; iptables -S | grep 2049")
    );
}

pub fn host_path(site: &Site) {
    site.install.set(&[
        "openshift_hosted_registry_storage_kind=hostpath",
        "openshift_hosted_registry_storage_volume_name=local",
    ]);
    site.install.run("apply").exits(0);
    site.alice.push("2");
    site.oc.run("delete pods -l docker-registry=default");
    site.install.json("apply").exits(0).changes_nothing();
    site.alice.pull("2");
    assert!(site.lab.holds(
        "master1",
        "test -d /var/lib/openshift_volumes/docker/registry/v2/repositories/shop/web"
    ));
}

pub fn removal(Site { install, oc, .. }: &Site) {
    let off = install
        .set(&["openshift_enable_service_catalog=false"])
        .json("apply --phase service-catalog");
    assert_eq!(
        off.exits(0)
            .changes_nothing()
            .says("openshift_service_catalog_remove=true")
            .events("warning")
            .len(),
        3
    );
    assert_eq!(oc.get("clusterservicebrokers")["items"].as_array().unwrap().len(), 2);

    install
        .set(&["openshift_service_catalog_remove=true"])
        .run("apply --phase service-catalog")
        .exits(0);
    let left = oc.run("get namespaces,apiservices,clusterroles,clusterrolebindings -o name");
    let is_ours = |name: &&str| {
        ["catalog", "asb", "openshift-template-service-broker"]
            .iter()
            .any(|word| name.contains(word))
    };
    assert_eq!(left.lines().filter(is_ours).collect::<Vec<_>>(), [""; 0]);
    install.json("apply --phase service-catalog").exits(0).changes_nothing().never_says("warning");
}
