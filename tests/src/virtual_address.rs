//! The API's virtual address on three masters, whichever product they run.

use std::{net::Ipv4Addr, time::Instant};

use crate::{Installer, Story, TestLab, eventually, retry, verify::while_dropping};

pub struct VirtualAddress<'a> {
    lab: &'a TestLab,
    address: Ipv4Addr,
}

impl<'a> VirtualAddress<'a> {
    pub fn new(lab: &'a TestLab) -> Self {
        let [a, b, c, _] = lab.address("master1").unwrap().octets();
        Self { lab, address: Ipv4Addr::new(a, b, c, 100) }
    }

    pub fn story(&self, story: &mut Story, install: &Installer, settings: &[&str]) {
        let (lab, line) = (self.lab, format!("install_api_virtual_address={}", self.address));
        install.set(&[settings, &[&line]].concat());
        story.part("an address that is taken or far is refused", || {
            let [a, b, c, _] = self.address.octets();
            let check =
                |it: String| install.run(&format!("check -e install_api_virtual_address={it}"));
            check(format!("{a}.{b}.{c}.3")).exits(3).says("another machine has it");
            check(format!("{a}.{b}.{c}.12")).exits(3).says("an address of its own");
            check("10.1.2.3".into()).exits(3).says("where no host can have 10.1.2.3");
        });
        install.run("apply").exits(0);
        story.part("with its holder powered off, a client is served again", || {
            self.fails_over(install)
        });
        story.part("two holders are named", || {
            let (holder, standby) = (self.holders()[0], self.standby());
            let split = || {
                eventually("a second holder", 30, || self.holders().len() > 1);
                install.run("status").exits(1).says("probably drops VRRP");
            };
            while_dropping(lab, holder, "-p 112", || while_dropping(lab, standby, "-p 112", split));
            eventually("one holder", 30, || self.holders().len() == 1);
        });
        story.part("its holder is removed", || {
            let (holder, other) = (self.holders()[0], self.standby());
            install.run(&format!("remove {} --yes", lab.host(holder).unwrap().name())).exits(0);
            self.await_answer(other, 10);
            assert!(!lab.holds(holder, "pgrep keepalived || ls /etc/keepalived/*"));
            assert!(matches!(self.holders()[..], [only] if only != holder));
        });
    }

    fn holders(&self) -> Vec<&'a str> {
        let has = format!("ip -4 address | grep -F ' {}/'", self.address);
        self.lab.labels().filter(|it| self.lab.holds(it, &has)).collect()
    }

    fn standby(&self) -> &'a str {
        let holders = self.holders();
        self.lab.labels().find(|it| !holders.contains(it)).unwrap()
    }

    /// A read that needs etcd's quorum, by a client whose kubeconfig names the address.
    fn await_answer(&self, client: &str, seconds: u64) {
        let program = if self.lab.is_openshift { "oc" } else { "kubectl" };
        let read = format!("timeout 2 {program} get --raw /api/v1/namespaces/default");
        retry("the API to answer", seconds, || {
            self.lab.try_sh(client, &read).ok_if(|it| it.code == Some(0))
        });
    }

    fn fails_over(&self, install: &Installer) {
        let (lab, client) = (self.lab, self.standby());
        let [holder] = self.holders()[..] else { panic!("{:?} hold it", self.holders()) };
        lab.sh(client, &format!("grep -F 'server: https://{}:' /root/.kube/config", self.address));
        lab.stop(holder).unwrap();
        let stopped = Instant::now();
        self.await_answer(client, 60);
        eprintln!("served again after {:.1?}", stopped.elapsed());
        lab.start(holder).unwrap();
        retry("the cluster to be healthy", 300, || {
            install.run("status").ok_if(|it| it.code == Some(0))
        });
        assert!(matches!(self.holders()[..], [only] if only != holder), "it moved back");
        install.json("apply").exits(0).changes_nothing();
    }
}
