//! Prometheus' alerting rules. The metrics named `install_…` come from `kubernetes-health.sh`.

use std::collections::BTreeSet;

use cluster::{Cluster, Host};
use serde_json::{Value, json};

/// The name, severity, how long it must hold, its expression and its summary. Every master reports
/// on the whole cluster, so those reports are merged.
const ALERTS: &[[&str; 5]] = &[
    [
        "NodeDown",
        "critical",
        "1m",
        r#"up{job="kubelet"} == 0"#,
        "The kubelet of {{ $labels.instance }} does not answer",
    ],
    [
        "NodeNotReady",
        "critical",
        "2m",
        r#"max by (node) (install_node_condition{condition="Ready"}) == 0"#,
        "{{ $labels.node }} is not Ready",
    ],
    [
        "NodeUnderPressure",
        "warning",
        "2m",
        r#"max by (node, condition) (install_node_condition{condition=~".+Pressure"}) == 1"#,
        "{{ $labels.node }} has {{ $labels.condition }}, and refuses pods",
    ],
    [
        "NodeCordoned",
        "warning",
        "2h",
        r#"max by (node) (install_node_cordoned{node!~"UNSCHEDULABLE"}) == 1"#,
        "{{ $labels.node }} has been left cordoned",
    ],
    [
        "NodeDiskFilling",
        "warning",
        "10m",
        r#"node_filesystem_avail_bytes{fstype=~"ext.|xfs|btrfs"} / node_filesystem_size_bytes < 0.15 and node_filesystem_readonly == 0"#,
        "{{ $labels.mountpoint }} on {{ $labels.instance }} has less than 15% free",
    ],
    [
        "EtcdMemberDown",
        "critical",
        "2m",
        "max by (member) (install_etcd_member_healthy) == 0",
        "etcd is not healthy at {{ $labels.member }}",
    ],
    [
        "ControlPlaneServerDown",
        "critical",
        "3m",
        "install_server_healthy == 0",
        "The {{ $labels.server }} on {{ $labels.instance }} is not healthy",
    ],
    [
        "ComponentNotReady",
        "warning",
        "10m",
        "max by (kind, name) (install_pods_wanted - install_pods_ready) > 0",
        "The {{ $labels.kind }} kube-system/{{ $labels.name }} lacks ready pods",
    ],
    [
        "BackupFailed",
        "warning",
        "1m",
        "install_backup_failed == 1",
        "The last backup on {{ $labels.instance }} failed; see journalctl -u install-backup",
    ],
    [
        "CertificateNearItsEnd",
        "warning",
        "1m",
        "install_certificate_seconds_left < 30 * 86400",
        "The certificate {{ $labels.name }} on {{ $labels.instance }} ends within 30 days; run `install certificates`",
    ],
    [
        "KubeletCertificateNotRenewed",
        "warning",
        "15m",
        "kubelet_certificate_manager_server_ttl_seconds < 7 * 86400 or kubelet_certificate_manager_client_ttl_seconds < 7 * 86400",
        "A certificate of the kubelet on {{ $labels.instance }} ends within 7 days",
    ],
    [
        "HealthUnknown",
        "warning",
        "5m",
        r#"up{job="node"} == 0 or time() - node_textfile_mtime_seconds > 300 or absent(install_server_healthy)"#,
        "No report of health comes from {{ or $labels.instance `any master` }}",
    ],
];

pub(super) fn rules(cluster: &Cluster) -> Value {
    let is_closed =
        |it: &&Host| it.config.node.as_ref().is_some_and(|it| it.schedulable == Some(false));
    let closed = BTreeSet::from_iter(cluster.nodes().filter(is_closed).map(|it| &*it.node_name));
    let closed = Vec::from_iter(closed).join("|");
    let rule = |&[name, severity, duration, expression, summary]: &[&str; 5]| {
        json!({
            "alert": name,
            "expr": expression.replace("UNSCHEDULABLE", &closed),
            "for": duration,
            "labels": { "severity": severity },
            "annotations": { "summary": summary },
        })
    };
    json!({ "groups": [{ "name": "install", "rules": Vec::from_iter(ALERTS.iter().map(rule)) }] })
}
