//! An uninstall takes away what was put there, and no more.

use std::collections::BTreeSet;

use super::Life;
use crate::ha;

/// The files, packages, services and links of hosts, but for those that packages' scripts and the
/// system itself keep.
pub(super) struct Traces(BTreeSet<String>);

impl Traces {
    pub(super) fn of(Life { lab, hosts, .. }: &Life) -> Self {
        const LIST: &str = r"find /etc /usr/local /opt /var/lib/{etcd,kubelet,origin,install,cni} ! -type d 2>/dev/null || true
            rpm -qa
            cat /etc/resolv.conf
            grep -s openshift /etc/tuned/active_profile || true
            ls /sys/class/net | grep -v docker0
            ps -eo comm= | grep -E 'kube|etcd|openshift|haproxy|container|docker|dnsmasq' || true";
        let is_telling = |line: &&str| {
            !["-", ".lock", "/docker/key.json", "/tuned/active_profile", "/tuned/profile_mode"]
                .iter()
                .any(|end| line.ends_with(end))
                && !line.contains("gpg-pubkey")
        };
        let of_host = |host: &&str| {
            Vec::from_iter(
                lab.sh(host, LIST).lines().filter(is_telling).map(|line| format!("{host} {line}")),
            )
        };
        Self(hosts.iter().flat_map(of_host).collect())
    }
}

pub(super) fn all(life: &Life, bare: &Traces) {
    let (lab, install) = (life.lab, &life.installer());

    let own = life.either("/etc/origin/master/mine", "/etc/kubernetes/mine");
    lab.put("master1", own, "600", "the operator's");
    install
        .answering("uninstall", &[("Type yes", "")])
        .exits(130)
        .says("/var/lib/etcd")
        .says("that install pulled")
        .says("Nothing was changed");
    install
        .answering("uninstall -e openshift_uninstall_images=false", &[("Type yes", "")])
        .exits(130)
        .never_says("that install pulled");
    assert!(lab.holds("node1", "pgrep -f '[k]ubelet'"));
    let data = life.either("/var/lib/origin/local data", "/var/lib/kubelet/local data");
    let mount = format!(
        "mkdir -p /var/mine '{data}'; echo kept >/var/mine/file; mount --bind /var/mine '{data}'"
    );
    lab.sh("node1", &mount);
    // The pods are those of the runtime that is installed, whatever the inventory has come to say.
    life.kill_and_resume("uninstall", "-e openshift_use_crio=true", "erase");
    assert_eq!(lab.sh("node1", &format!("cat '{data}/file'; umount '{data}'")), "kept");
    install.json("uninstall --yes").exits(0).changes_nothing();
    let now = Traces::of(life);
    assert_eq!(Vec::from_iter(bare.0.symmetric_difference(&now.0)), [&format!("master1 {own}")]);
}

pub(super) fn then_apply(life: &Life) {
    let install = &life.installer();
    install.json("apply").exits(0);
    life.cluster().try_run("-n default get secret before").exits(1).says("NotFound");
    life.cluster().assert_pods_talk("node1", "node1");
    ha::assert_settled(life.lab, install);
}
