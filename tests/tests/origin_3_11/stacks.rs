//! Metrics, logging, the monitoring operator and the problem detector, with stand-ins for their images.

use serde_json::{Value, json};
use tests::{Story, Topology, stacks::Stacks};

use crate::lab_without_components;

const MORE: &str = "openshift_cluster_monitoring_operator_install=true
openshift_cluster_monitoring_operator_prometheus_storage_enabled=true
openshift_node_problem_detector_install=true
openshift_logging_es_cluster_size=2
openshift_logging_elasticsearch_storage_type=emptydir";

#[test]
#[ignore = "needs ORIGIN_3_11"]
fn metrics_logging_and_monitoring_are_accepted() {
    let lab = &lab_without_components(Topology::Single);
    let (install, oc, mut story) = (&lab.installer(), lab.cluster(), Story::default());
    install.json("apply").exits(0);
    let stacks = Stacks { lab, install, always: "", more: MORE };
    stacks.turn_on(&mut story);

    story.part("the API verifies metrics-server, and the kernel is tuned", || {
        assert!(oc.run("get --raw /apis/metrics.k8s.io/v1beta1").contains("APIResourceList"));
        assert_eq!(lab.sh("master1", "cat /root/maps"), "262144");
    });
    story.part("Curator's job is admitted", || {
        oc.run("-n openshift-logging create job now --from=cronjob/logging-curator");
        oc.run(
            "-n openshift-logging wait --for=condition=Ready pod -l job-name=now --timeout=120s",
        );
        oc.run("-n openshift-logging delete job now");
    });
    story.part("Elasticsearch's servers are changed one at a time", || {
        stacks.set("openshift_logging_es_number_of_replicas=1").json("apply").exits(0);
        let [first, second] = [0, 1].map(|number| {
            let selector = format!("deploymentconfig=logging-es-data-master-{number}");
            oc.get(&format!("-n openshift-logging pods -l {selector}"))["items"][0].take()
        });
        let time = |it: &Value| it.as_str().unwrap().to_owned();
        let conditions = first["status"]["conditions"].as_array().unwrap();
        let ready = conditions.iter().find(|it| it["type"] == "Ready").unwrap();
        let rollout = oc.get("-n openshift-logging rc logging-es-data-master-1-2");
        assert!(
            time(&ready["lastTransitionTime"]) <= time(&rollout["metadata"]["creationTimestamp"])
        );
        assert_eq!(second["metadata"]["labels"]["deployment"], "logging-es-data-master-1-2");
    });
    story.part("a pod without a certificate of its own reads a renewed CA", || {
        let operator = || oc.run("-n openshift-monitoring get pods -o name");
        let before = operator();
        install.json("certs renew --ca").exits(0);
        assert_ne!(operator(), before);
    });
    story.part("a lower count of servers changes none", || {
        let run = stacks.set("openshift_logging_es_cluster_size=1").json("apply").exits(0);
        run.says("logging-es-data-master-1").changes_nothing();
    });
    story.part("nothing is put beside openshift-ansible's servers", || {
        let labels = json!({ "metrics-infra": "heapster" });
        let template = json!({ "metadata": { "labels": { "a": "b" } }, "spec": { "containers": [{ "name": "a", "image": "a" }] } });
        oc.create(
            "-n openshift-infra",
            &json!({
                "apiVersion": "v1", "kind": "ReplicationController", "metadata": { "name": "theirs", "labels": labels },
                "spec": { "replicas": 0, "template": template },
            }),
        );
        let install = stacks.set("openshift_logging_es_number_of_replicas=1\nopenshift_metrics_duration=9");
        install.json("apply").exits(0).says("openshift-infra/theirs").changes_nothing();
        oc.run("-n openshift-infra delete rc theirs");
    });
    // As the operator would have made it.
    oc.run(&format!(
        "-n openshift-monitoring create deployment grafana --image={}",
        tests::Cluster::IMAGE
    ));
    stacks.turn_off(&mut story, "openshift_node_problem_detector_install=false");
    assert_eq!(oc.run("-n openshift-monitoring get deployments -o name"), "");
}
