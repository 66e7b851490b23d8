//! Checking and planning large inventories, offline.

use std::fmt::Write as _;
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use super::{excess, measure};
use crate::command::cmd;

const HOSTS: usize = 5000;
const MANY_HOSTS: usize = 50_000;
const PLANNED: [usize; 2] = [2000, 20_000];

const SHARED: [(&str, &str); 6] = [
    ("ansible_user", "root"),
    ("openshift_deployment_type", "origin"),
    ("osm_cluster_network_cidr", "100.0.0.0/8"),
    ("osm_host_subnet_length", "8"),
    ("openshift_master_default_subdomain", "apps.example.com"),
    ("openshift_master_cluster_hostname", "api.example.com"),
];
const RELEASE: (&str, &str) = ("openshift_release", "v3.11");

type Variables = Vec<(&'static str, String)>;
/// Each file's path and text.
pub type Files = Vec<(String, String)>;

pub fn run(binary: &Path) -> Result<()> {
    let template = (
        "openshift_public_hostname",
        "{{ inventory_hostname_short }}.{{ openshift_master_default_subdomain }}",
    );
    let cases = [
        ("INI", ini(HOSTS, grouped, &[RELEASE])),
        ("INI, with a template for each host", ini(HOSTS, grouped, &[RELEASE, template])),
        ("INI, with no release named and 3.9 the newest that fits", ini(HOSTS, labelled, &[])),
        ("YAML", yaml(HOSTS)),
        ("INI, with a `host_vars` file for each host", host_vars()),
    ];
    for (name, files) in cases {
        row(binary, "check --offline", &format!("{HOSTS} hosts: {name}"), &files, None)?;
    }
    let many = ini(MANY_HOSTS, grouped, &[RELEASE, template]);
    for (command, name, files) in [
        ("check --offline", "INI, with a template for each host", &many),
        ("check --offline", "YAML", &yaml(MANY_HOSTS)),
        ("inventory", "INI", &many),
    ] {
        row(binary, command, &format!("{MANY_HOSTS} hosts: {name}"), files, None)?;
    }
    for hosts in PLANNED {
        let files = ini(hosts, grouped, &[RELEASE]);
        row(binary, "plan --offline", &format!("{hosts} hosts"), &files, None)?;
    }
    for (name, cause, files) in excess::cases() {
        row(binary, "check --offline", name, &files, Some(cause))?;
    }
    Ok(())
}

/// With a `refusal`, the command must exit with 2 and say that.
fn row(
    binary: &Path,
    command: &str,
    name: &str,
    files: &Files,
    refusal: Option<&str>,
) -> Result<()> {
    let folder = tempfile::tempdir()?;
    for within in ["host_vars", "group_vars"] {
        fs::create_dir(folder.path().join(within))?;
    }
    files.iter().try_for_each(|(path, text)| fs::write(folder.path().join(path), text))?;
    let mut install = cmd!(binary, "-i", folder.path().join("hosts"));
    install.args(command.split(' ')).env("XDG_STATE_HOME", folder.path());
    let (processor, memory) = measure::median(|| {
        let (cost, said) = measure::exiting(refusal.map_or(0, |_| 2), &mut install)?;
        ensure!(refusal.is_none_or(|cause| said.contains(cause)), "{name}: {said}");
        Ok((cost.processor, cost.memory))
    })?;
    let (seconds, megabytes) = (processor.as_secs_f64(), memory / 1_000_000);
    println!("| `{command}` | {name} | {seconds:.2} s | {megabytes} MB |");
    Ok(())
}

/// A sound inventory, with `more` variables for all of its hosts.
pub fn with_variables(hosts: usize, more: &[(&str, &str)]) -> Files {
    ini(hosts, grouped, &[&[RELEASE], more].concat())
}

fn name(number: usize) -> String {
    format!("node{number}.example.com")
}

fn addresses(number: usize) -> Variables {
    let address = |net| format!("10.{net}.{}.{}", number / 250, number % 250 + 1);
    vec![("ansible_host", address(1)), ("openshift_ip", address(2))]
}

/// The first three hosts are the masters.
fn grouped(number: usize) -> Variables {
    let role = if number < 3 { "master-infra" } else { "compute" };
    [addresses(number), vec![("openshift_node_group_name", format!("node-config-{role}"))]].concat()
}

fn labelled(number: usize) -> Variables {
    let region = if number < 3 { "infra" } else { "primary" };
    [addresses(number), vec![("openshift_node_labels", format!("\"{{'region': '{region}'}}\""))]]
        .concat()
}

fn ini(hosts: usize, own: fn(usize) -> Variables, more: &[(&str, &str)]) -> Files {
    let mut text =
        "[masters]\nnode[0:2].example.com\n[etcd:children]\nmasters\n[all:vars]\n".to_owned();
    text.extend(SHARED.iter().chain(more).map(|(name, value)| format!("{name}={value}\n")));
    text += "[nodes]";
    for number in 0..hosts {
        let _ = write!(text, "\n{}", name(number));
        text.extend(own(number).iter().map(|(name, value)| format!(" {name}={value}")));
    }
    vec![("hosts".into(), text)]
}

fn mapping(number: usize, indent: &str) -> String {
    grouped(number).iter().map(|(name, value)| format!("{indent}{name}: {value}\n")).collect()
}

fn yaml(hosts: usize) -> Files {
    let mut text = "masters:\n  hosts:\n    node[0:2].example.com:\netcd:\n  children:\n    masters:\nall:\n  vars:\n".to_owned();
    text.extend(
        SHARED.iter().chain([&RELEASE]).map(|(name, value)| format!("    {name}: {value}\n")),
    );
    text += "nodes:\n  hosts:\n";
    text.extend(
        (0..hosts).map(|number| format!("    {}:\n{}", name(number), mapping(number, "      "))),
    );
    vec![("hosts".into(), text)]
}

fn host_vars() -> Files {
    let files =
        (0..HOSTS).map(|number| (format!("host_vars/{}", name(number)), mapping(number, "")));
    ini(HOSTS, |_| Vec::new(), &[RELEASE]).into_iter().chain(files).collect()
}
