//! `cargo xtask dist`: a static binary with its completions and manual, as a tarball and an RPM.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::Result;

use crate::command::{Run, cmd};
use crate::lab::machine;
use crate::suite::cargo;

/// coreutils owns `/usr/bin/install` and its manual page.
const NAME: &str = "cluster-install";
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Each file under `share`, and the command that prints it.
const GENERATED: [(&str, &str); 4] = [
    ("man/man1/cluster-install.1", "man-page"),
    ("bash-completion/completions/cluster-install", "completions bash"),
    ("zsh/site-functions/_cluster-install", "completions zsh"),
    ("fish/vendor_completions.d/cluster-install.fish", "completions fish"),
];

/// Builds the binary that is shipped. It has glibc within it, so the bastion's does not matter.
pub fn binary() -> Result<PathBuf> {
    // With a target named, the flag does not reach the macros, which must be shared libraries.
    let target = format!("{}-unknown-linux-gnu", env::consts::ARCH);
    cargo(&format!("build --release --locked --target {target}"))
        .env("RUSTFLAGS", "-C target-feature=+crt-static")
        .show()?;
    Ok(crate::workspace().join(format!("target/{target}/release/install")))
}

pub fn run() -> Result<()> {
    machine::install(&[("rpmbuild", "rpm")])?;
    let (folder, work) = (crate::workspace().join("target/dist"), tempfile::tempdir()?);
    let stem = format!("{NAME}-{VERSION}-{}", env::consts::ARCH);
    let prefix = work.path().join(&stem);
    fs::create_dir_all(&folder)?;
    fill(&prefix)?;

    let spec = work.path().join("spec");
    fs::write(&spec, include_str!("dist.spec"))?;
    let macros = [
        format!("_topdir {}", work.path().display()),
        format!("_rpmdir {}", folder.display()),
        format!("files_from {}", prefix.display()),
        format!("version {VERSION}"),
    ];
    cmd!("rpmbuild", "-bb", spec).args(macros.iter().flat_map(|it| ["--define", it])).run()?;

    // Whoever unpacks the tarball decides what comes first on their PATH.
    symlink(NAME, prefix.join("bin/install"))?;
    let tarball = folder.join(format!("{stem}.tar.gz"));
    cmd!("tar", "--owner=0", "--group=0", "-czf", tarball, "-C", work.path(), stem).run()?;
    cmd!("ls", "-l", folder).show()
}

fn fill(prefix: &Path) -> Result<()> {
    let program = prefix.join("bin").join(NAME);
    fs::create_dir_all(prefix.join("bin"))?;
    fs::copy(binary()?, &program)?;
    for (path, arguments) in GENERATED {
        let path = prefix.join("share").join(path);
        path.parent().map(fs::create_dir_all).transpose()?;
        fs::write(path, cmd!(&program).args(arguments.split(' ')).read()? + "\n")?;
    }
    let manual = prefix.join("share/doc").join(NAME);
    fs::create_dir_all(&manual)?;
    cmd!("cp", "-r", "README.md", "docs", "inventories", manual)
        .current_dir(crate::workspace())
        .run()
}
