//! dnsmasq on each node, through which its pods and the host itself resolve the cluster's names.
//!
//! Other programs rewrite `resolv.conf`, so a script on the host maintains it, not the installer.

use cluster::{Cluster, Host};
use engine::Resources;
use host::sh;
use ipnet::Ipv4Net;
use manifests::formats;
use resources::system::{Command, File, Service};

const KEEPER: &str = "/usr/local/bin/install-dns";
const UNITS: &str = "/etc/systemd/system";

pub(super) fn resolver(cluster: &Cluster, host: &Host) -> Resources {
    let (network, own) = (&cluster.config.network, &host.config.network);
    let zones = [network.services, network.pods].into_iter().flat_map(reverse_zones);
    let settings = include_str!("assets/origin-dns.conf")
        .lines()
        .map(str::to_owned)
        .chain(zones.map(|zone| format!("server=/{zone}/127.0.0.1")))
        .chain(own.dnsmasq_except.iter().map(|name| format!("except-interface={name}")));
    let config = |name, text| {
        File::new(format!("/etc/dnsmasq.d/{name}.conf"), text)
            .validated_by(&["dnsmasq", "--test", "-C"])
    };
    let unit = |name, text| File::new(format!("{UNITS}/{name}"), text);
    let inputs = [
        config("origin-dns", formats::lines(settings)),
        // Written even when empty, so that lines removed from the inventory leave the host too.
        config("openshift-ansible", formats::lines(own.dnsmasq_config.lines())),
        unit("dnsmasq.service.d/20-install.conf", include_str!("assets/dnsmasq-unit.conf")),
    ];
    let dnsmasq = Service::running("dnsmasq").restart_on(inputs.iter().map(File::path));
    let watch = unit("install-dns.path", include_str!("assets/install-dns.path"));
    let watcher = Service::running("install-dns.path").restart_on([watch.path()]);
    let dispatcher = File::new(
        "/etc/NetworkManager/dispatcher.d/99-install-dns",
        include_str!("assets/dns-dispatcher.sh"),
    );
    let keep = |name, extent| {
        let run = sh!("{} {} {}", KEEPER, host.ip, extent);
        Command::new(name, sh!("{} {} {} check", KEEPER, host.ip, extent), run)
    };
    Resources::default()
        .with(File::new(KEEPER, include_str!("assets/install-dns.sh")).mode(0o755))
        .with(File::new("/etc/sysconfig/install-dns", formats::environment([("ADDRESS", host.ip)])))
        .with(unit("install-dns.service", include_str!("assets/install-dns.service")))
        .with(keep("upstream name servers", "upstream"))
        .with_all(inputs)
        .with(dnsmasq)
        .with(keep("dnsmasq as the resolver", "resolver"))
        .with(watch)
        .with(watcher)
        // Written even without NetworkManager, which may be installed or started later.
        .with(dispatcher.mode(0o755))
}

/// The zones cover exactly `range`, so that other reverse lookups do not depend on cluster DNS.
fn reverse_zones(range: Ipv4Net) -> impl Iterator<Item = String> {
    let octets = range.prefix_len().div_ceil(8);
    range.subnets(octets * 8).into_iter().flatten().map(move |zone| {
        let labels = zone.network().octets().into_iter().take(octets.into());
        labels.fold("in-addr.arpa".to_owned(), |name, octet| format!("{octet}.{name}"))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn reverse_zones_cover_a_range_and_no_more() {
        let zones = |range: &str| Vec::from_iter(super::reverse_zones(range.parse().unwrap()));
        assert_eq!(zones("172.30.0.0/16"), ["30.172.in-addr.arpa"]);
        assert_eq!(zones("10.1.2.0/23"), ["2.1.10.in-addr.arpa", "3.1.10.in-addr.arpa"]);
    }
}
