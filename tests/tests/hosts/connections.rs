//! The ways in to a host, and what is said when there is none.

use std::fs;

use tests::{Installer, Run, Story, TestLab, Topology};

use crate::{APPLY, AS_SUDO_USER, lab, require_tty, sudoers};

/// Reads root's files and writes one, from the same state each time.
fn assert_gets_root(lab: &TestLab, install: &Installer) {
    let key = "/etc/origin/master/admin.key";
    lab.sh("master1", &format!("rm -f {key}"));
    install.json(APPLY).exits(0).says(key);
    assert_eq!(lab.sh("master1", &format!("stat -c '%U %a' {key}")), "root 600");
    install.json(APPLY).exits(0).changes_nothing();
}

#[test]
fn each_kind_of_login_gets_root() {
    let lab = lab(Topology::Single);
    let (install, mut story) = (lab.installer(), Story::default());
    story.part("root", || assert_gets_root(&lab, &install));
    install.set(&[AS_SUDO_USER]);
    story.part("sudo", || assert_gets_root(&lab, &install));
    story.part("a login script that prints", || {
        let noise =
            r"echo Welcome; echo '@install 0 done'; echo oops >&2; printf '\377 no newline'";
        lab.put("master1", "/home/operator/.bashrc", "644", noise);
        assert_gets_root(&lab, &install);
    });
    story.part("requiretty", || {
        require_tty(&lab);
        assert_gets_root(&lab, &install);
    });
    story.part("ansible.cfg alone", || settings_lead_to_the_host(&lab));
    story.part("few open files", || terminals_count_as_open_files(&install));
}

/// The inventory says nothing of the way in, and the command has no option for it.
fn settings_lead_to_the_host(lab: &TestLab) {
    let inventory = fs::read_to_string(lab.inventory()).unwrap();
    let bare = inventory.lines().filter(|line| !line.starts_with("ansible_"));
    let install = Installer::new(String::from_iter(bare.map(|line| format!("{line}\n"))));
    let (key, address) = (lab.folder().join("keys/client"), lab.address("master1").unwrap());
    let apply = |more: &str| -> Run {
        install.configure(format!(
            "[defaults]\ninventory = hosts\nremote_user = nobody\nprivate_key_file = {}\n{more}\n\
             [ssh_connection]\nssh_args = -F /dev/null -o User=operator -o ControlMaster=auto -o ControlPersist=60s\n\
             ssh_common_args = -o HostName={address} -o UserKnownHostsFile=/dev/null\n",
            key.display()
        ));
        install.command(APPLY).output().unwrap().into()
    };
    lab.sh("master1", "rm /etc/origin/master/admin.key");
    apply("").exits(4).says("Host key verification failed");
    apply("remote_port = 2222").exits(4).says("Connection refused");
    apply("host_key_checking = False").exits(0).says("admin.key");
    assert!(lab.holds("master1", "journalctl -u ssh | grep Accepted | tail -1 | grep -w operator"));
}

/// With `requiretty`, and 24 more names for the one host.
fn terminals_count_as_open_files(install: &Installer) {
    let group = "openshift_node_group_name=node-config-compute";
    let again = format!("again[1:24] ansible_host=master1.lab.test {group}");
    install.set(&[AS_SUDO_USER, "[nodes]", &again]);
    let limited = |flags| install.limited(flags, "status").never_says("Too many open files");
    limited("-n 53").exits(2).says(
        "with sudo's requiretty, 25 hosts need up to 78 open files, and the hard limit is 53",
    );
    let unlimited = install.run("status");
    let enough = limited("-n 78").never_says("open file").never_says("cannot connect");
    assert_eq!(enough.code, unlimited.code, "{enough}");

    // What the caller has left open counts too.
    let inherited = "-n 78; for n in {20..59}; do eval \"exec $n</dev/null\"; done";
    limited(inherited).exits(2).says("open files, and the hard limit is 78");
}

#[test]
fn passwords_log_in_and_are_never_shown() {
    const PASSWORD: &str = r#"p'a"s $(s) %w\d"#;
    let lab = lab(Topology::Single);
    let (install, mut story) = (lab.installer(), Story::default());
    lab.put("master1", "/root/password", "600", format!("operator:{PASSWORD}\n"));
    lab.sh("master1", "chpasswd </root/password; rm ~operator/.ssh/authorized_keys
        sed -i 's/^PasswordAuthentication no/PasswordAuthentication yes/' /etc/ssh/sshd_config; systemctl restart ssh");
    sudoers(&lab, "operator ALL=(ALL) ALL");
    let [for_ssh, for_sudo] =
        ["ansible_password", "ansible_become_password"].map(|name| format!("{name}={PASSWORD}"));

    story.part("from the inventory", || {
        assert_gets_root(&lab, install.set(&[AS_SUDO_USER, &for_ssh, &for_sudo]))
    });
    story.part("with requiretty", || {
        sudoers(&lab, "Defaults requiretty\noperator ALL=(ALL) ALL");
        assert_gets_root(&lab, &install);
        install.run("check -v").exits(0).never_says(PASSWORD);
    });
    story.part("typed", || {
        let dialogue = [("SSH password: ", PASSWORD), ("Password for sudo: ", "")];
        install.set(&[AS_SUDO_USER]).answering("check -k -K", &dialogue).exits(0);
    });
    story.part("wrong ones", || {
        let refused =
            |lines: &[&str]| install.set(&[&[AS_SUDO_USER], lines].concat()).run("check").exits(4);
        refused(&["ansible_password=wrong"]).says("the host refused the password");
        refused(&[&for_ssh, "ansible_become_password=wrong"])
            .says("check what -K or ansible_become_password gives");
    });
    assert!(tests::files_under(&install.state()).values().all(|text| !text.contains(PASSWORD)));
}

#[test]
fn a_refused_login_is_explained() {
    let lab = lab(Topology::Single);
    let (install, mut story) = (lab.installer(), Story::default());
    let refused = |lines: &[&str]| -> Run {
        install.set(lines).run(APPLY).exits(4).says("initialize/connect on master1.lab.test")
    };
    let known_hosts = install.folder().join("known_hosts");
    let own_keys = format!("ansible_ssh_extra_args=-oUserKnownHostsFile={}", known_hosts.display());

    story.part("an unknown host key", || {
        refused(&[&own_keys]).says("Host key verification failed").says("log in once with ssh");
    });
    story.part("a changed host key", || {
        let other = fs::read_to_string(lab.folder().join("keys/client.pub")).unwrap();
        fs::write(&known_hosts, format!("{} {other}", lab.address("master1").unwrap())).unwrap();
        refused(&[&own_keys]).says("IDENTIFICATION HAS CHANGED").says("ssh-keygen -R");
    });
    story.part("sudo that is turned off", || {
        let run = install.set(&[AS_SUDO_USER, "ansible_become=false"]).run(APPLY).exits(4);
        run.says("on master1.lab.test: the login is not root").says("set ansible_become=true");
    });
    story.part("sudo that wants a password", || {
        sudoers(&lab, "operator ALL=(ALL) ALL");
        refused(&[AS_SUDO_USER]).says("a password is required").says("NOPASSWD");
    });
    story.part("a refused key", || {
        lab.sh("master1", "rm ~operator/.ssh/authorized_keys");
        refused(&[AS_SUDO_USER]).says("Permission denied").says("refused the key");
    });
    story.part("a configuration that silences ssh", || {
        refused(&[AS_SUDO_USER, "ansible_ssh_extra_args=-oLogLevel=QUIET"]).says("refused the key");
    });
    story.part("a closed port", || {
        refused(&["ansible_port=2222"]).says("Connection refused").says("ansible_port");
    });
    assert!(!lab.holds("master1", "test -e /etc/origin"));
}

#[test]
fn a_jump_host_leads_to_hosts_that_admit_no_other() {
    let lab = lab(Topology::Small);
    let (install, [user, jump]) = (lab.installer(), lab.admit_only_through("node2"));
    install.set(&[&user]).run("check").exits(4).says("Permission denied");
    assert_gets_root(&lab, install.set(&[&user, &jump]));

    lab.sh("node1", "systemctl stop ssh");
    install.run("check").exits(4).says("node1.lab.test").says("Connection refused");

    // On a terminal, ssh would ask whether to trust a jump host that it does not know.
    let config = fs::read_to_string(lab.ssh_config()).unwrap();
    fs::write(lab.ssh_config(), config.replace("Checking yes", "Checking ask")).unwrap();
    fs::write(lab.folder().join("known_hosts"), "").unwrap();
    install.on_terminal("check").exits(4).says("Host key verification failed").never_says("yes/no");
}

#[test]
fn a_stopped_node_stops_only_itself_and_a_stopped_master_everything() {
    let lab = lab(Topology::Small);
    let install = lab.installer();
    let has_ca = |host| lab.holds(host, "test -e /etc/origin/node/client-ca.crt");

    lab.stop("master1").unwrap();
    install.json(APPLY).exits(4).changes_nothing().says("check that the host is up");
    lab.start("master1").unwrap();

    lab.stop("node1").unwrap();
    let run = install.run(APPLY).exits(4).says("initialize/connect on node1.lab.test");
    run.says("check that the host is up").says("To continue: install resume -i hosts");
    assert!(has_ca("master1") && has_ca("node2"));

    lab.start("node1").unwrap();
    let resumed = install.json("resume").exits(0);
    assert_eq!(resumed.changed(), ["node1 create /etc/origin/node/client-ca.crt"]);
}

#[test]
fn a_crowded_jump_host_and_few_open_files_only_slow_a_run() {
    let lab = lab(Topology::Ha);
    let (install, [user, jump]) = (lab.installer(), lab.admit_only_through("nfs"));
    lab.sh("nfs", "echo MaxStartups 1 >>/etc/ssh/sshd_config; systemctl restart ssh");
    install.set(&[&user, &jump]).run("status").exits(0).never_says("cannot connect");

    let limited = |flags| install.limited(flags, "plan --phase certificates");
    limited("-Sn 16").exits(0);
    limited("-n 36").exits(0);
    limited("-n 20").exits(2).says("7 hosts need 35 open files, and the hard limit is 20");
}
