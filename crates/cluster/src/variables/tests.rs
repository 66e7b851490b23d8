use std::{collections::HashMap, sync::Arc};

use host::{Address, Facts, HostName};
use inventory::Inventory;

use crate::{
    Config, Login, Survey,
    tests::{BASE, findings, read},
};

#[test]
fn what_is_not_honoured_is_told_by_its_weight() {
    let cases: [(&str, &[&str]); 10] = [
        ("ansible_ssh_user=a", &["11 note: ansible_ssh_user is read as ansible_user"]),
        (
            "openshift_metering_config=a\nopenshift_metering_operator_image=b",
            &[
                "11 note: openshift_metering_config has no effect: install does not support metering",
            ],
        ),
        (
            "openshift_metering_config=a\nopenshift_metering_install=yes",
            &[
                "12 warning: openshift_metering_install is not acted on: install does not support metering",
            ],
        ),
        ("on=no\nopenshift_use_calico={{ on }}", &[]),
        ("openshift_use_calico=yes\n[nodes:vars]\nopenshift_use_calico=no", &[]),
        ("[others]\nx openshift_use_calico=yes", &[]),
        ("openshift_domain=a.b\nopenshift_master_default_subdomain={{ openshift_domain }}", &[]),
        ("unused={{ missing | nonsense }}", &[]),
        (
            "deployment_type=openshift-enterprise",
            &[
                "11 warning: deployment_type is not acted on: openshift_deployment_type is the same setting, and outranks it",
            ],
        ),
        (
            "[nodes]\nn1 openshift_node_group_name=node-config-compute osm_host_subnet_length=8",
            &[
                "12 warning: osm_host_subnet_length is not acted on here: it holds for the whole cluster, as it is set for m1",
            ],
        ),
    ];
    for (lines, expected) in cases {
        assert_eq!(findings(lines), expected, "{lines}");
    }
}

#[test]
fn what_openshift_ansible_adds_by_default_is_a_note() {
    let left_out = |more| read(more).1.iter().filter(|it| it.id == "left_out").count();
    assert_eq!(left_out("openshift_deployment_type=openshift-enterprise"), 1);
    assert_eq!(
        left_out("openshift_deployment_type=openshift-enterprise\nosm_use_cockpit=false"),
        0
    );
}

#[test]
fn a_template_is_rendered_for_each_host_and_its_fault_is_at_the_innermost_line() {
    let config = read(
        "zone=example.com\nopenshift_master_default_subdomain=apps.{{ groups.masters[0] }}.{{ zone }}\n\
         openshift_public_hostname={{ inventory_hostname }}.{{ zone }}\n[lb]\nfront",
    ).0.unwrap();
    assert_eq!(config.api.subdomain, "apps.m1.example.com");
    assert_eq!(config.hosts[1].public_hostname.as_deref(), Some("front.example.com"));
    assert!(!config.awaits_hosts());
    assert_eq!(
        findings("oreg_url={{ mirror }}\nmirror={{ site }}"),
        ["12 error: oreg_url cannot be rendered: site is undefined"]
    );
    assert!(
        findings("oreg_url={{ oreg_url }}")[0].starts_with("11 error: oreg_url cannot be rendered")
    );
}

/// Only m1 has answered.
fn surveyed(more: &str) -> Result<Config, String> {
    let address = |interface: &str, network: &str| Address {
        interface: interface.into(),
        network: network.parse().unwrap(),
    };
    let facts = Facts {
        hostname: "one".into(),
        fqdn: "one.example.com".into(),
        addresses: vec![address("eth0", "10.0.2.15/24"), address("eth1", "192.0.2.7/24")],
        default_interface: Some("eth0".into()),
        ..Facts::default()
    };
    let surveys = HashMap::from([(HostName::new("m1"), Survey { facts, ..Survey::default() })]);
    let inventory = Arc::new(Inventory::parse("hosts", &format!("{BASE}{more}\n")).unwrap());
    let (config, findings) =
        Config::read_with(&inventory, &Default::default(), &Login::default(), &surveys);
    config.ok_or_else(|| {
        findings.into_iter().filter(|it| it.is_error()).map(|it| it.message).collect()
    })
}

#[test]
fn facts_have_stand_ins_until_hosts_answer() {
    let lines = "openshift_ip={{ ansible_eth1.ipv4.address }}\netcd_ip={{ ansible_facts['default_ipv4'].address }}\n\
        openshift_master_default_subdomain=apps.{{ ansible_domain }}\n[lb]\nfront";
    assert!(read(lines).0.unwrap().awaits_hosts());
    let config = surveyed(lines).unwrap();
    assert_eq!(
        [config.hosts[0].ip, config.hosts[0].etcd_ip],
        [Some([192, 0, 2, 7].into()), Some([10, 0, 2, 15].into())]
    );
    assert_eq!(config.api.subdomain, "apps.example.com");
}

#[test]
fn a_stand_in_never_reaches_a_real_host() {
    assert_eq!(
        findings("ansible_host={{ ansible_fqdn }}"),
        ["11 error: ansible_host uses a fact, and is needed before any host can be asked for one"]
    );
    let other = "openshift_master_cluster_hostname={{ hostvars.front.ansible_fqdn }}\n[lb]\nfront";
    assert!(surveyed(other).unwrap_err().contains("a host that this run has not reached"));
    assert!(
        surveyed("openshift_ip={{ ansible_eth2.ipv4.address }}")
            .unwrap_err()
            .contains("ansible_eth2 is undefined")
    );
}
