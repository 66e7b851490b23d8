//! One renderer serving many hosts: what it remembers must never reach the wrong one.

use std::sync::{Arc, Mutex};
use std::thread;

use inventory::{Inventory, Value};
use jinja::Facts;
use serde_json::json;

use crate::Site;

#[test]
fn each_host_gets_its_own_reading() {
    let site = Site::parse(
        "a.x port=1\nb.x\nc.x port=3 domain=own\n[g]\nb.x\n[all:vars]\ndomain=shared\n\
         inner={{ domain }}:{{ port | default(0) }}\nouter={{ inner }} {{ group_names[0] }}\n\
         name={{ hostvars[inventory_hostname].inventory_hostname_short }}\n\
         first={{ hostvars['a.x'].inner }}",
    );
    let expected = [
        ("a.x", ["shared:1 ungrouped", "a", "shared:1"]),
        ("b.x", ["shared:0 g", "b", "shared:1"]),
        ("c.x", ["own:3 ungrouped", "c", "shared:1"]),
    ];
    thread::scope(|scope| {
        for (host, texts) in expected.into_iter().cycle().take(9) {
            let read = |host, name| site.var_of(host, name).unwrap().text;
            scope.spawn(move || {
                assert_eq!(["outer", "name", "first"].map(|name| read(host, name)), texts);
            });
        }
    });
}

#[test]
fn a_fault_of_one_host_is_not_anothers() {
    let site = Site::parse("a n=0\nb n=2\n[all:vars]\ninner={{ 4 // n }}\nouter={{ inner }}");
    assert!(site.var_of("a", "outer").is_err());
    assert_eq!(site.var_of("b", "outer").unwrap().value, "2");
    assert!(site.var_of("a", "outer").is_err());
}

/// Facts by host and then by name.
#[derive(Default)]
struct Gathered(Mutex<Value>);

impl Facts for Gathered {
    fn get(&self, host: &str, name: &str) -> Option<Value> {
        self.0.lock().unwrap().get(host)?.get(name).cloned()
    }
}

#[test]
fn facts_count_from_when_they_are_known() {
    let text = "a\nb\n[all:vars]\nip={{ ansible_default_ipv4.address }}\nfqdn={{ ansible_fqdn }}\n\
                all={{ groups.all | map('extract', hostvars, 'ip') | join(',') }}";
    let facts = Arc::new(Gathered::default());
    let site = Site::new(Inventory::parse("hosts", text).unwrap(), facts.clone());
    assert_eq!(site.var("all").unwrap_err().message, "ansible_default_ipv4 is undefined");
    *facts.0.lock().unwrap() = json!({
        "a": {"ansible_default_ipv4": {"address": "10.0.0.1"}, "ansible_fqdn": "{{ ip }}"},
        "b": {"ansible_default_ipv4": {"address": "10.0.0.2"}},
    });
    assert_eq!(site.var("all").unwrap().value, "10.0.0.1,10.0.0.2");
    assert_eq!(site.var("fqdn").unwrap().value, "{{ ip }}", "a host's answer is never rendered");
}
