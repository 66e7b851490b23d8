//! Inventories that are past a limit.

use super::inventories::{Files, with_variables};

/// Each with its name and words of its refusal.
pub fn cases() -> Vec<(&'static str, &'static str, Files)> {
    let file = |path: &str, text: String| vec![(path.to_owned(), text)];
    let lines = |count, line: fn(usize) -> String| String::from_iter((0..count).map(line));
    let aliases = |width| {
        let (inner, outer) = ("x,".repeat(width), "*inner,".repeat(width));
        format!("inner: &inner [{inner}]\nouter: &outer [{outer}]\n")
    };
    let for_all = |text| [with_variables(200, &[]), file("group_vars/all", text)].concat();
    let each_host = |name, value| with_variables(2000, &[(name, value)]);
    let options = "openshift_docker_options";
    let loops = "{% for a in range(600) %}{% for b in range(500) %}{% endfor %}{% endfor %}\
                 {{ inventory_hostname }}";
    let others = "{{ groups.nodes | map('extract', hostvars, 'openshift_ip') \
                  | reject('equalto', openshift_ip) | list | length }}";
    let registries = "a,".repeat(20_000);
    let by_node = |n| format!("node{n}.example.com\n");
    vec![
        ("Aliases for 4 million values", "once expanded", for_all(aliases(2000))),
        ("Aliases for a million values, on 200 hosts", "GiB", for_all(aliases(1000))),
        (
            "A YAML list of 8 million numbers",
            "once expanded",
            for_all(format!("a: [{}]", "0,".repeat(8_000_000))),
        ),
        (
            "300,000 variables",
            "different variables",
            for_all(lines(300_000, |n| format!("v{n}: 1\n"))),
        ),
        ("500,000 hosts", "100000 hosts", file("hosts", lines(500_000, by_node))),
        (
            "90,000 hosts, each in 1,000 groups",
            "once expanded",
            file("hosts", lines(1000, |n| format!("[g{n}]\nh[1:90000]\n"))),
        ),
        ("A template of 300,000 turns, on 2,000 hosts", "all hosts", each_host(options, loops)),
        ("A template over all other hosts, on 2,000", "all hosts", each_host(options, others)),
        (
            "20,000 registries, on 2,000 hosts",
            "settings of all hosts",
            each_host("openshift_docker_insecure_registries", &registries),
        ),
    ]
}
