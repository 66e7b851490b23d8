//! `cargo xtask chaos`: the tests that disturb an install.

use anyhow::Result;

use crate::command::Run;
use crate::suite::cargo;

pub fn run(seed: u64, faults: &[String]) -> Result<()> {
    cargo("build --workspace --all-targets").show()?;
    cargo("test --workspace --test chaos -- --ignored --nocapture --test-threads=1")
        .args(faults)
        .env("CHAOS_SEED", seed.to_string())
        .show()
}
