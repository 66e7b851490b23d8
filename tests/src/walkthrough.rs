//! Runs the commands of a page of the docs.

use std::{fs, process::Command};

use crate::{Installer, Run, TestLab};

impl TestLab {
    /// An installer whose folder has no inventory yet.
    pub fn installer_for_walkthroughs(&self) -> Installer {
        let install = self.installer_for("");
        fs::remove_file(install.folder().join("hosts")).unwrap();
        install
    }
}

impl Installer {
    /// Runs each line of the page's `sh` blocks, with the lab's domain for `example.com`. Each must succeed.
    #[track_caller]
    pub fn follow(&self, page: &str) {
        let text = fs::read_to_string(xtask::workspace().join("docs").join(page)).unwrap();
        let blocks = text.split("```sh\n").skip(1).map(|it| it.split("```").next().unwrap());
        let lines = Vec::from_iter(blocks.flat_map(str::lines));
        assert!(!lines.is_empty(), "{page} has no commands");
        for line in lines {
            let line = line.replace("example.com", "lab.test").replace("# asks first", "--yes");
            eprintln!("{page}: {line}");
            let mut shell = Command::new("sh");
            shell.args(["-c", &line]).current_dir(self.folder());
            let mut command = line.strip_prefix("install ").map_or(shell, |it| self.command(it));
            Run::from(command.output().unwrap()).exits(0);
        }
    }
}
