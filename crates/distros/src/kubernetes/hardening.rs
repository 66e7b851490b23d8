//! What the CIS benchmark asks beyond a working cluster. `docs/hardening.md` lists the items.

use cluster::Cluster;
use host::sh;
use resources::{
    Result,
    system::{Command, File},
    yaml,
};
use serde_json::json;

pub const LOGS: &str = "/var/log/kubernetes";
const AUDIT_POLICY: &str = "/etc/kubernetes/install-audit-policy.yaml";
pub(super) const ETCD_USER: &str = "etcd";

/// These settings can break pods that ran without them, so an older cluster must ask for them.
pub(super) fn hardens_pods(cluster: &Cluster) -> bool {
    cluster.config.hardens_pods.unwrap_or(!cluster.config.began_without_defaults)
}

pub(super) fn api_flags(hardens_pods: bool) -> Vec<(&'static str, String)> {
    let mut flags = vec![
        ("audit-policy-file", AUDIT_POLICY.into()),
        ("audit-log-path", format!("{LOGS}/audit.log")),
        ("audit-log-maxage", "30".into()),
        ("audit-log-maxbackup", "10".into()),
        ("audit-log-maxsize", "100".into()),
    ];
    flags.extend(hardens_pods.then(|| ("service-account-extend-token-expiration", "false".into())));
    flags
}

/// Who did what, without the objects, which may be secrets. The cluster's own heartbeats and
/// watching are left out, or they would push all else out of the log within hours.
pub(super) fn audit_policy(cluster: &Cluster) -> Result<File> {
    if let Some(own) = &cluster.config.api.audit_policy {
        return Ok(File::new(AUDIT_POLICY, own).mode(0o600));
    }
    let reads = ["get", "list", "watch"];
    let own = ["system:apiserver", "system:kube-controller-manager", "system:kube-scheduler"];
    let heartbeats = json!([
        { "group": "coordination.k8s.io", "resources": ["leases"] },
        { "group": "", "resources": ["events"] },
        { "group": "events.k8s.io", "resources": ["events"] },
    ]);
    let policy = json!({
        "apiVersion": "audit.k8s.io/v1",
        "kind": "Policy",
        "omitStages": ["RequestReceived"],
        "rules": [
            { "level": "None", "nonResourceURLs": ["/healthz*", "/livez*", "/readyz*", "/version"] },
            { "level": "None", "verbs": ["get", "create", "update", "patch"], "resources": heartbeats },
            { "level": "None", "verbs": reads, "users": own },
            { "level": "Metadata", "resources": [{ "group": "", "resources": ["secrets"] }] },
            { "level": "None", "verbs": reads, "userGroups": ["system:nodes", "system:serviceaccounts:kube-system"] },
            { "level": "Metadata" },
        ],
    });
    Ok(File::new(AUDIT_POLICY, yaml::write(&policy)?).mode(0o600))
}

pub(super) fn etcd_user() -> Command {
    let add =
        sh!("useradd --system --no-create-home --home-dir / --shell /sbin/nologin {}", ETCD_USER);
    Command::new(format!("user {ETCD_USER}"), sh!("id {}", ETCD_USER), add)
}

/// The packages' files, whose mode an update of them puts back.
pub(super) fn private_kubelet_unit() -> Command {
    const UNIT: &str = "/usr/lib/systemd/system/kubelet.service";
    let is_private = sh!(r#"test -e {0} && [ -z "$(find {0}* -type f -perm /077)" ]"#, UNIT);
    let chmod = sh!("find {}* -type f -exec chmod 600 {{}} +", UNIT);
    Command::new("the kubelet's unit is root's alone", is_private, chmod).undone_by_packages()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_cluster_that_began_without_keeps_its_pods_unhardened() {
        for (has_cluster, has_mark, line, expected) in [
            (false, false, "", true),
            (true, true, "", true),
            (true, false, "", false),
            (true, false, "kubernetes_harden_pods=true", true),
            (false, false, "kubernetes_harden_pods=false", false),
        ] {
            let vars = format!("deployment_type=kubernetes\n{line}");
            let mut bare = fixtures::cluster("[masters]\nm1\nm2\n[nodes]\nm1\nm2", &vars);
            // The first master is new.
            let second = &mut bare.hosts[1].survey;
            (second.has_cluster, second.began_with_defaults) = (has_cluster, has_mark);
            let surveys = bare.hosts.into_iter().map(|it| (it.name, it.survey)).collect();
            let cluster = Cluster::new(bare.config, surveys).unwrap();
            assert_eq!(hardens_pods(&cluster), expected, "{has_cluster} {has_mark} {line}");
        }
    }
}
