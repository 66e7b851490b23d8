//! What `cargo xtask chaos` runs.

use std::{collections::BTreeSet, env, sync::LazyLock};

use tests::{
    Flavour, TestLab, Topology,
    chaos::{self, Fault, PASSWORD, Trial},
};

static UNDISTURBED: LazyLock<BTreeSet<String>> = LazyLock::new(|| install(None));

fn install(fault: Option<Fault>) -> BTreeSet<String> {
    let seed = env::var("CHAOS_SEED").map_or(1, |it| it.parse().unwrap());
    let lab = TestLab::up(Topology::Small, Flavour::Kubernetes);
    let install = lab.installer();
    install.set(&[&format!("openshift_https_proxy=http://user:{PASSWORD}@127.0.0.1:9")]);
    let mut trial = Trial::new(&lab, &install, seed);
    fault.into_iter().for_each(|fault| trial.suffer(fault));
    eprintln!("{fault:?}, seed {seed}: {}", trial.finish());
    chaos::picture(&lab)
}

macro_rules! survives {
    ($($name:ident: $fault:expr,)*) => {$(
        #[test]
        #[ignore = "`cargo xtask chaos` runs it"]
        fn $name() {
            let picture = install(Some($fault));
            assert_eq!(Vec::from_iter(picture.symmetric_difference(&UNDISTURBED)), [""; 0]);
        }
    )*};
}

survives! {
    kills_at_each_boundary: Fault::KillAtEachBoundary,
    kills_at_random: Fault::KillAtRandom(40),
    dropped_connection: Fault::DropConnection,
    partition: Fault::Partition,
    restarted_host: Fault::RestartHost,
    full_disk_of_settings: Fault::FillDisk("/etc/kubernetes"),
    full_disk_of_records: Fault::FillDisk("/var/lib/install"),
    stopped_repository: Fault::Stop("repository"),
    stopped_registry: Fault::Stop("registry"),
    second_apply: Fault::SecondApply,
}
