//! A saved plan is applied as it was reviewed, or not at all.

use std::fs;

use tests::{Story, Topology};

use crate::lab;

const SAVE: &str = "plan --phase certificates --save reviewed";
const APPLY: &str = "apply --plan reviewed";
const LOGIN: [&str; 2] =
    ["oreg_auth_user=ann", "oreg_auth_password={{ lookup('password', 'key') }}"];

#[test]
fn a_saved_plan_binds() {
    let lab = lab(Topology::Single);
    let (install, mut story) = (lab.installer(), Story::default());
    let [key, saved] = ["key", "reviewed"].map(|name| install.folder().join(name));
    // The lock's folder, which even a refused apply makes.
    lab.sh("master1", "mkdir -p /run/install");
    let refused = |cause: &str| {
        let run = lab.assert_untouched_by(|| install.run(APPLY)).exits(6).says(cause);
        run.says("Nothing was changed").never_says("To continue");
        install.run("resume").exits(0).says("there is no unfinished run");
    };
    story.part("another inventory", || {
        install.set(&LOGIN).run(SAVE).exits(0).says("key is missing, so it gets a new password");
        install.set(&[LOGIN[0], LOGIN[1], "openshift_master_cluster_public_hostname=api.test"]);
        refused("the inventory, or something that it reads, has changed");
        assert!(!key.exists());
    });
    story.part("the same one, with a comment", || {
        let planned = install.set(&LOGIN).json(SAVE).exits(0).changed();
        install.set(&["# Reviewed.", LOGIN[1], LOGIN[0]]);
        assert_eq!(install.json(APPLY).exits(0).changed(), planned);
        assert!(!lab.holds("master1", "test -e /etc/origin/master/master-config.yaml"));
    });
    story.part("another password", || {
        install.run(SAVE).exits(0).says("No changes");
        let password = fs::read_to_string(&key).unwrap();
        assert!(!fs::read_to_string(&saved).unwrap().contains(password.trim()));
        fs::write(&key, "hunter4").unwrap();
        refused("the inventory, or something that it reads, has changed");
    });
    story.part("hosts that have moved on", || {
        install.run(SAVE).exits(0);
        lab.sh("master1", "chmod 644 /etc/origin/master/admin.key");
        refused("file /etc/origin/master/admin.key would change too");
        install.run(SAVE).exits(0);
        lab.sh("master1", "chmod 666 /etc/origin/master/admin.key");
        refused("file /etc/origin/master/admin.key would change in another way");
        install.run(SAVE).exits(0);
        install.run(APPLY).exits(0).says("1 change");
        refused("would no longer change");
    });
    story.part("a file that is no plan", || {
        install.run("apply --plan hosts").exits(2).says("hosts is no saved plan");
        fs::write(&saved, r#"{"format": 2}"#).unwrap();
        install.run(APPLY).exits(2).says("was saved by a newer install");
    });
}
