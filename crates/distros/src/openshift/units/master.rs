//! A master's API and controllers, a unit each.

use cluster::{Cluster, Host, Registry};
use engine::Resources;
use host::sh;
use resources::system::{Command, Directory, Process};

use crate::{
    Server,
    openshift::{
        DATA, MASTER_CONFIG, cloud, image, master,
        master::{MasterServer, POLICY},
    },
};

pub fn files(cluster: &Cluster, host: &Host) -> Resources {
    let images = host.config.containers.as_ref();
    let client = if images.is_some() { image::CLIENT } else { "/usr/bin/oc" };
    // The bootstrap policy differs by release, so the release's own `oc` generates it.
    let policy = || {
        let make = sh!(
            "{0} adm create-bootstrap-policy-file --filename={1}.install; sync; mv -fT {1}.install {1}",
            client,
            POLICY
        );
        Command::new(POLICY, sh!("test -s {}", POLICY), make)
    };
    let reads_policy = cluster.config.release.units().is_some_and(|it| it.reads_policy_file);
    Resources::default()
        .with_all(images.map(|images| image::of_release(cluster, &images.master, true)))
        .with(Directory::new(DATA, 0o755))
        .with_all(reads_policy.then(policy))
}

pub fn server(cluster: &Cluster, host: &Host, server: MasterServer) -> Server {
    let role: &str = server.role.into();
    let name = format!("{}-master-{role}", cluster.config.release.deployment.prefix());
    let level = format!("--loglevel={}", master::log_level(cluster));
    let options: Vec<_> = [level].into_iter().chain(server.flag.clone()).collect();
    let mut variables =
        vec![("OPTIONS", options.join(" ")), ("OPENSHIFT_DEFAULT_REGISTRY", Registry::address())];
    variables.extend(cloud::environment(cluster, cloud::User::Master));
    let (mut unit, settings) =
        super::openshift(cluster, host, &name, &["master", role], MASTER_CONFIG, variables);
    if let Some(images) = &host.config.containers {
        unit = unit.in_container(&images.master, &["--privileged"]).mounting([
            "/etc/origin",
            DATA,
            "/var/log",
            "/etc/pki:ro",
        ]);
    }
    let service = unit.service().restart_on([settings.path()]).restart_on(&server.inputs);
    let process = Process::Unit(name);
    Server {
        role: server.role,
        resources: Resources::default().with_all([settings, unit.file()]).with(service),
        healthy: server.healthy(host).served_by(process.clone()),
        process,
    }
}
