//! What the operator adds to the cluster and its hosts.

use inventory::Value;

variables! {
    /// Files or folders of manifests on the bastion.
    MANIFESTS: Value = "install_manifests";
    /// Charts for `helm` to render, as in [{'name': 'web', 'chart': 'charts/web', 'namespace': 'shop', 'values': {}}].
    HELM_CHARTS: Vec<Value> = "install_helm_charts";
    /// Files to put on hosts, as in [{'src': 'motd', 'dest': '/etc/motd', 'mode': '0644', 'groups': ['nodes'], 'restart': []}].
    FILES: Vec<Value> = "install_files";
    /// Whether to delete the objects and files that have left the three variables above. Default: false.
    PRUNE: bool = "install_prune";
}
