//! Both firewalls, seen from outside. A host with etcd alone needs no package of Origin's.

use std::{fs, net::TcpStream, time::Duration};

use tests::{Installer, TestLab, Topology, eventually};

use crate::lab;

const APPLY: &str = "apply --phase prerequisites --limit etcd";

fn lets_through(lab: &TestLab, port: u16) -> bool {
    let socket = (lab.address("node1").unwrap(), port).into();
    TcpStream::connect_timeout(&socket, Duration::from_secs(2)).is_ok()
}

fn only_etcd_is_open(lab: &TestLab) -> bool {
    lets_through(lab, 2379) && lets_through(lab, 2380) && !lets_through(lab, 2381)
}

#[test]
fn a_hosts_ports_are_opened_in_either_firewall_and_stay_open() {
    let lab = lab(Topology::Small);
    let inventory = fs::read_to_string(lab.inventory()).unwrap();
    let inventory = inventory
        .replace("node1.lab.test openshift_node_group_name=node-config-compute\n", "")
        .replace("[etcd]\nmaster1", "[etcd]\nnode1");
    // sshd is about to take etcd's ports.
    let install = Installer::new(inventory + "openshift_disable_check=*\n");
    let listen = "printf 'Port %s\\n' 22 2379 2380 2381 >>/etc/ssh/sshd_config";
    lab.sh("node1", &format!("{listen}; systemctl restart ssh"));
    eventually("sshd to stand in for etcd", 30, || lets_through(&lab, 2381));

    for (firewalld, undo) in
        [(false, "iptables -F INPUT"), (true, "firewall-cmd --remove-port=2379/tcp")]
    {
        install.set(&[&format!("os_firewall_use_firewalld={firewalld}")]).json(APPLY).exits(0);
        assert_eq!(lab.holds("node1", "systemctl is-active firewalld"), firewalld);
        assert_eq!(lab.holds("node1", "systemctl is-enabled install-firewall"), !firewalld);
        assert!(only_etcd_is_open(&lab), "with firewalld={firewalld}");
        install.json(APPLY).exits(0).changes_nothing();

        lab.sh("node1", undo);
        assert_eq!(install.json(APPLY).exits(0).summary()["changed"], 1);
        assert!(lets_through(&lab, 2379));

        lab.stop("node1").unwrap();
        lab.start("node1").unwrap();
        eventually("the firewall after a reboot", 60, || only_etcd_is_open(&lab));
    }
}
