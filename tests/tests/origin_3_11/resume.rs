//! Installs that are cut short, by each way of reaching the hosts.

use std::{collections::BTreeSet, fs};

use tests::{Change, Lab, Run, Topology, binary};

use crate::{assert_works, lab_without_components};

/// The changes of the runs so far.
#[derive(Default)]
struct Done(BTreeSet<Change>);

impl Done {
    #[track_caller]
    fn add_without_repeats(&mut self, run: &Run) {
        let changes = run.changes();
        assert!(!changes.is_empty(), "the run got no further\n{run}");
        let repeated: Vec<_> = changes.intersection(&self.0).collect();
        assert!(repeated.is_empty(), "finished work was done again: {repeated:#?}");
        self.0.extend(changes);
    }
}

fn assert_failed_on_an_image(run: &Run) {
    let finished = run.events("step_finished");
    let failed: Vec<_> = finished.iter().filter(|step| step["status"] == "failed").collect();
    assert!(!failed.is_empty(), "{run}");
    for step in failed {
        assert_eq!(step["step"], "images");
        assert!(
            step.to_string().contains("registry.lab.test:5000/openshift/origin-pod:v3.11"),
            "{step}"
        );
    }
    assert!(run.summary()["resume"].as_str().unwrap().starts_with("install resume -i "));
    eprintln!("the run failed after {} s", run.summary()["seconds"]);
}

#[test]
#[ignore = "needs ORIGIN_3_11"]
fn a_sudo_user_behind_a_jump_host_resumes_after_a_failure_and_two_kills() {
    let lab = lab_without_components(Topology::Small);
    let (install, mut done) = (lab.installer(), Done::default());
    let [user, jump] = lab.admit_only_through("node2");
    install.set(&[&user, &jump]);

    lab.stop("registry").unwrap();
    install.json("apply").exits(3).changes_nothing().says("the registry does not answer");
    let failed = install.set(&[&user, &jump, "openshift_disable_check=*"]).json("apply").exits(1);
    install.set(&[&user, &jump]);
    assert_failed_on_an_image(&failed);
    done.add_without_repeats(&failed);
    lab.start("registry").unwrap();

    for (phase, step) in [("masters", "api"), ("nodes", "kubelet")] {
        let mut resumed = install.spawn("resume --output json");
        resumed.await_event("change", |event| event["phase"] == phase && event["step"] == step);
        let killed = resumed.kill();
        assert_eq!(killed.code, None, "it ended before the kill");
        done.add_without_repeats(&killed);
    }

    fs::remove_dir_all(install.state()).unwrap();
    done.add_without_repeats(&install.json("resume").exits(0).says("continuing the run"));
    assert_works(&lab, "node1", "node2");
    install.json("plan").exits(0).changes_nothing();
    install.run("resume").exits(0).says("there is no unfinished run");
}

#[test]
#[ignore = "needs ORIGIN_3_11"]
fn a_host_installs_itself_and_resumes_when_the_registry_is_back() {
    let lab = lab_without_components(Topology::Single);
    // Without the early check, it is the pull that fails.
    let more = "ansible_connection=local\nopenshift_disable_check=memory_availability,disk_availability,docker_image_availability\n";
    let inventory = fs::read_to_string(lab.inventory()).unwrap() + more;
    lab.put("master1", "/opt/hosts", "644", inventory);
    lab.put("master1", "/opt/install", "755", fs::read(binary()).unwrap());
    lab.sh("master1", "systemctl stop ssh");
    let install = |command| {
        let command = format!("/opt/install {command} -i /opt/hosts --output json");
        lab.try_sh("master1", &format!("timeout 900 runuser -l {} -c '{command}'", Lab::SUDO_USER))
    };
    let mut done = Done::default();

    lab.stop("registry").unwrap();
    let failed = install("apply").exits(1);
    assert_failed_on_an_image(&failed);
    done.add_without_repeats(&failed);

    lab.start("registry").unwrap();
    done.add_without_repeats(&install("resume").exits(0));
    assert_works(&lab, "master1", "master1");
    install("apply").exits(0).changes_nothing();
}
