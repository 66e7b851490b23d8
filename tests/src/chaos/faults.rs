//! What is done to an install. Each fault is mended before the next run.

use std::{collections::BTreeSet, process::Command, thread, time::Duration};

use super::{Trial, step_of};
use crate::Run;

/// Fewer than an install on three hosts makes.
const CHANGES: usize = 120;

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    KillAtEachBoundary,
    /// At most this many times.
    KillAtRandom(usize),
    DropConnection,
    Partition,
    RestartHost,
    /// The disk of this folder, on the master.
    FillDisk(&'static str),
    Stop(&'static str),
    SecondApply,
}

impl Trial<'_> {
    pub fn suffer(&mut self, fault: Fault) {
        match fault {
            Fault::KillAtEachBoundary => self.kill_at_each_boundary(),
            Fault::KillAtRandom(times) => self.kill_at_random(times),
            Fault::DropConnection => self.drop_connection(),
            Fault::Partition => self.partition(),
            Fault::RestartHost => self.restart_host(),
            Fault::FillDisk(folder) => self.fill_disk(folder),
            Fault::Stop(service) => self.stop(service),
            Fault::SecondApply => self.second_apply(),
        }
    }

    /// Each run is killed at the end of one step, at which none was before.
    fn kill_at_each_boundary(&mut self) {
        let mut passed = BTreeSet::new();
        loop {
            let next = |run: &Run| {
                run.events("step_finished").iter().map(step_of).find(|it| !passed.contains(it))
            };
            let mut running = self.start();
            running.until(|run| next(run).is_some());
            let run = running.kill();
            assert!(matches!(run.code, None | Some(0)), "{run}");
            let (step, has_ended) = (next(&run), run.code.is_some());
            self.keep(run);
            if has_ended {
                return;
            }
            passed.extend(step);
        }
    }

    fn kill_at_random(&mut self, times: usize) {
        for _ in 0..times {
            let mut running = self.start();
            // Until then it only finds what earlier runs have done.
            running.until(|run| ["change", "waiting"].iter().any(|it| !run.events(it).is_empty()));
            thread::sleep(Duration::from_millis(self.random.u64(..3000)));
            let run = running.kill();
            assert!(matches!(run.code, None | Some(0)), "{run}");
            let has_ended = run.code.is_some();
            self.keep(run);
            if has_ended {
                return;
            }
        }
    }

    fn drop_connection(&mut self) {
        let (running, host) = (self.under_way(CHANGES / 4), self.any_host());
        let (parent, line) = (running.id().to_string(), format!("-- {host}[.]"));
        let found = Command::new("pgrep").args(["-P", &parent, "-f", "--", &line]).output();
        let ssh = Run::from(found.unwrap()).exits(0).stdout;
        assert!(Command::new("kill").args(["-9", ssh.trim()]).status().unwrap().success());
        self.keep(running.wait().exits(4).says(host));
    }

    fn partition(&mut self) {
        const RULE: &str = "blackhole to 10.77.0.0/16 pref 1";
        let (running, host) = (self.under_way(CHANGES), self.any_host());
        self.lab.sh(host, &format!("ip rule add {RULE}"));
        let run = running.wait().exits(4).says(host);
        self.lab.sh(host, &format!("ip rule delete {RULE}"));
        self.keep(run);
    }

    fn restart_host(&mut self) {
        let (running, host) = (self.under_way(CHANGES), self.any_host());
        self.lab.stop(host).unwrap();
        self.lab.start(host).unwrap();
        self.keep(running.wait().exits(4).says(host));
    }

    /// The lab's hosts share the machine's disk, so the folder is given a small one.
    fn fill_disk(&mut self, folder: &str) {
        let mount = format!("mkdir -p {folder}; mount -t tmpfs -o size=8m,mode=755 disk {folder}");
        self.lab.sh("master1", &mount);
        let running = self.under_way(CHANGES / 4);
        self.lab.sh("master1", &format!("! cat /dev/zero >{folder}/filler"));
        let run = running.wait().exits(1).says("No space left on device");
        self.lab.sh("master1", &format!("rm {folder}/filler"));
        self.keep(run);
    }

    /// Once the checks have found it well.
    fn stop(&mut self, service: &str) {
        let running = self.under_way(1);
        self.lab.stop(service).unwrap();
        let run = running.wait().exits(1).says(&format!("{service}.lab.test"));
        self.lab.start(service).unwrap();
        self.keep(run);
    }

    /// The one that gets the lock is killed at its first change.
    fn second_apply(&mut self) {
        let mut both = [self.start(), self.start()];
        let works = both.each_mut().map(|it| it.until(|run| !run.events("change").is_empty()));
        assert_ne!(works[0], works[1], "exactly one must get the lock");
        for (running, works) in both.into_iter().zip(works) {
            self.keep(if works { running.kill() } else { running.wait().exits(5) });
        }
    }
}
