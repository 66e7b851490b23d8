//! The bastion's `helm`, which fetches and renders charts. It never reaches the cluster.

use std::{
    collections::HashMap,
    env, fs,
    path::{Path, PathBuf},
    sync::{LazyLock, Mutex, PoisonError},
};

use aws_lc_rs::digest::{SHA256, digest};

use crate::config::fields::Reading;

/// A chart in a repository.
pub(super) struct Remote<'a> {
    pub chart: &'a str,
    pub version: &'a str,
    pub repo: Option<&'a str>,
}

type Runs = HashMap<(Vec<String>, String, usize), Reading<String>>;

/// An inventory is read several times in a run, and a chart's made-up values must not change meanwhile.
static RUNS: LazyLock<Mutex<Runs>> = LazyLock::new(Mutex::default);

/// What helm prints. Each `attempt` of the same command is a run of its own.
pub(super) fn run(arguments: &[String], input: &str, attempt: usize) -> Reading<String> {
    let run = || inventory::output_of("helm", arguments, input).map_err(|it| complaint(&it));
    let mut runs = RUNS.lock().unwrap_or_else(PoisonError::into_inner);
    runs.entry((arguments.to_vec(), input.to_owned(), attempt)).or_insert_with(run).clone()
}

/// Without helm's warnings, and its advice on flags that the operator cannot pass.
fn complaint(said: &str) -> String {
    let error = said.split_once("Error: ").map_or(said, |(_, error)| error);
    let lines = error.lines().map(str::trim).filter(|it| !it.is_empty() && !it.contains("--debug"));
    secret::scrub_foreign(&Vec::from_iter(lines.take(10)).join(" "))
}

impl Remote<'_> {
    /// Its archive. It is fetched once, so that a repository that is down stops no later run.
    pub(super) fn archive(&self) -> Reading<PathBuf> {
        let Self { chart, version, repo } = *self;
        let sum = digest(&SHA256, [repo.unwrap_or_default(), chart, version].join("\n").as_bytes());
        let (cache, name) = (cache(), hex::encode(sum) + ".tgz");
        let kept = cache.join(name);
        if kept.exists() {
            return Ok(kept);
        }
        let unwritable = |error| format!("cannot be kept in {}: {error}", cache.display());
        fs::create_dir_all(&cache).map_err(unwritable)?;
        let draft = tempfile::tempdir_in(&cache).map_err(unwritable)?;
        let mut arguments = vec![
            "pull".to_owned(),
            format!("--version={version}"),
            format!("--destination={}", draft.path().display()),
        ];
        arguments.extend(repo.map(|it| format!("--repo={it}")));
        arguments.extend(["--".to_owned(), chart.to_owned()]);
        run(&arguments, "", 0).map_err(|why| format!("cannot be fetched: {why}"))?;
        for fetched in fs::read_dir(&draft).map_err(unwritable)?.flatten() {
            fs::rename(fetched.path(), &kept).map_err(unwritable)?;
        }
        Ok(kept)
    }
}

fn cache() -> PathBuf {
    let given = env::var_os("XDG_CACHE_HOME").filter(|it| !it.is_empty());
    let usual = || inventory::expand_home(Path::new("~/.cache"));
    given.map_or_else(usual, PathBuf::from).join("install/charts")
}
