//! Compares the inventory's etcd members with those that etcd has.

use cluster::{Cluster, Finding, Host};
use live::{History, Live, marks};
use resources::etcd::{DATA_DIR, Member};

pub fn conflicts(cluster: &Cluster, live: &Live) -> Vec<Finding> {
    let history = &History::of(cluster, live);
    let of_hosts = cluster.etcd_members().filter_map(|host| of_host(cluster, live, history, host));
    let mut findings = Vec::from_iter(of_hosts.chain(history.split()));
    if live.has_api(cluster) && !cluster.etcd_members().any(|host| host.survey.has_etcd_data) {
        let finding = Finding::error(
            History::CHECK,
            "the masters are installed, and no host of [etcd] has data",
        );
        findings.push(
            finding.help("put the members back in [etcd], or run `install etcd restore FILE`"),
        );
    }
    let is_wanted =
        |member: &&Member| cluster.etcd_members().any(|host| member.is_at(&host.peer_url()));
    if findings.is_empty() {
        findings.extend(
            history.members().into_iter().flatten().filter(|it| !is_wanted(it)).map(stranger),
        );
    }
    findings
}

fn stranger(member: &Member) -> Finding {
    let urls = member.peer_urls.join(",");
    let address = member.address().unwrap_or_default();
    let name = if member.name.is_empty() { address } else { &member.name };
    Finding::error(
        History::CHECK,
        format!("etcd has the member {name} at {urls}, which is not in [etcd]"),
    )
    .help(format!("put it back, or run `install remove {name}`"))
}

fn of_host(cluster: &Cluster, live: &Live, history: &History, host: &Host) -> Option<Finding> {
    let held = &live.on(host).etcd.settings;
    let other =
        |flag: &str, wanted: &str| held.get(flag).filter(|it| it.trim_end_matches('/') != wanted);
    let has_data = host.survey.has_etcd_data;
    let (message, help) = if live.file(host, &marks::RESTORING.path()).is_some() {
        ("is in the middle of a restore".to_owned(), "run `install etcd restore FILE` again")
    } else if let Some(folder) = other("data-dir", DATA_DIR) {
        (
            format!("has etcd's data in {folder}"),
            "install keeps it in /var/lib/etcd; move or mount it there",
        )
    } else if let Some(url) =
        other("initial-advertise-peer-urls", &host.peer_url()).filter(|_| has_data)
    {
        (
            format!("is an etcd member at {url}, and the inventory makes that {}", host.peer_url()),
            "restore its address; to change it, `install remove` the host and add it again",
        )
    } else if has_data && history.view.is_some() && history.listed(host).is_none() {
        (
            "has the data of a member that etcd does not list".to_owned(),
            "empty the host with `install remove`; it then joins as a new member",
        )
    } else {
        let founders = other("initial-cluster", &live::etcd::listing(cluster.etcd_members()));
        let founders =
            founders.filter(|_| has_data && history.view.is_none() && !live.has_api(cluster))?;
        (
            format!("is founding an etcd cluster of {founders}, which is not the inventory's"),
            "restore [etcd] as it was until the install has finished",
        )
    };
    Some(Finding::error(History::CHECK, message).help(help).on(&host.name))
}
