//! The container runtime's configuration and service.

use cluster::{Host, Product, Registry};
use engine::Step;
use host::{Words, sh};
use resources::{
    Result,
    system::{Command, File, Runtime, Service},
};
use serde_json::json;

use super::{FIREWALL, KERNEL, PACKAGES, RESOLVER, RUNTIME, SYSTEM, docker, old_crio};
use crate::{
    Install,
    adoption::{Unseen, unless_as_found},
    formats,
};

const REGISTRIES: &str = "/etc/containerd/certs.d";

/// The resolver comes first, since a pod keeps the copy of resolv.conf that it started with.
pub(super) fn steps(install: &Install, host: &Host, runtime: Runtime) -> Result<Vec<Step>> {
    let Install { cluster, plane, .. } = install;
    let mut steps = Vec::new();
    // Starting a firewall clears the rules that a runtime adds.
    let mut step = Step::on(&host.name, RUNTIME).needs(FIREWALL).needs(KERNEL).needs(SYSTEM);
    if let Some(resolver) = plane.resolver(cluster, host, Step::on(&host.name, RESOLVER)) {
        steps.push(unless_as_found(install, host, resolver.needs(PACKAGES), Unseen::default())?);
        step = step.needs(RESOLVER);
    }
    let proxies = cluster.proxy_environment(host).into_values();
    let secrets = &String::from_iter(proxies.filter(|url| url.contains('@')));
    let step = describe(install, host, runtime, step)?;
    steps.push(unless_as_found(install, host, step, Unseen { secrets, ..Unseen::default() })?);
    Ok(steps)
}

fn describe(install: &Install, host: &Host, runtime: Runtime, step: Step) -> Result<Step> {
    let step = match runtime {
        Runtime::Docker => return Ok(docker::describe(install, host, step)),
        Runtime::Crio if install.cluster.config.release.product == Product::OpenShift => {
            let step = old_crio::describe(install, host, step)?;
            if host.config.runtime.builds_with_docker {
                docker::describe(install, host, step)
            } else {
                step
            }
        }
        Runtime::Containerd => containerd(install, host, step)?,
        Runtime::Crio => crio(install, host, step)?,
    };
    Ok(step.until(runtime.serves()))
}

/// Version 2 of the configuration, which containerd 1.6 reads and 2 converts.
fn containerd(install: &Install, host: &Host, mut step: Step) -> Result<Step> {
    let config = &host.config.runtime;
    let runc =
        json!({ "runtime_type": "io.containerd.runc.v2", "options": { "SystemdCgroup": true } });
    let cri = json!({
        "sandbox_image": install.plane.sandbox_image(install.cluster),
        "registry": { "config_path": REGISTRIES },
        "containerd": { "runtimes": { "runc": runc } },
    });
    let settings = config
        .settings
        .over(json!({ "version": 2, "plugins": { "io.containerd.grpc.v1.cri": cri } }));
    let settings = File::new("/etc/containerd/config.toml", formats::toml(&settings)?)
        .mode(0o600)
        .validated_by(&["sh", "-c", r#"containerd --config "$0" config dump >/dev/null"#]);

    // These are read at each pull, so they need no restart.
    let insecure = config.insecure_registries.iter().map(|registry| {
        let tls = json!({ format!("https://{registry}"): { "skip_verify": true } });
        (registry.clone(), json!({ "server": format!("http://{registry}"), "host": tls }))
    });
    // That of the cluster's own registry is written with the registry.
    let own = own_registry(install, host).map(|(name, _)| containerd_hosts(&name));
    let mut kept = Vec::from_iter(own);
    for (registry, hosts) in insecure {
        let file = File::new(containerd_hosts(&registry), formats::toml(&hosts)?);
        kept.push(file.path().to_owned());
        step = step.with(file);
    }
    let stale = |action| {
        sh!("stale_registries {} {} {}", action, formats::HEADER.trim_end(), Words(&kept))
            .using(include_str!("stale-registries.bash"))
    };
    let prune = Command::new("no other insecure registry", stale("false"), stale("rm"));
    Ok(service(
        install,
        host,
        Runtime::Containerd.unit(),
        vec![settings],
        step.with(prune.assumed_done()),
    ))
}

/// The file that tells containerd how to reach `registry`.
pub(crate) fn containerd_hosts(registry: &str) -> String {
    format!("{REGISTRIES}/{registry}/hosts.toml")
}

/// The name by which pods know the cluster's registry, and its address, since a node does not
/// resolve that name. A registry that the inventory has turned off may still be there.
fn own_registry(install: &Install, host: &Host) -> Option<(String, String)> {
    let address = install.cluster.config.hosted.registry_address.filter(|_| host.roles.node)?;
    Some((Registry::address(), format!("{address}:{}", Registry::PORT)))
}

fn crio(install: &Install, host: &Host, step: Step) -> Result<Step> {
    let config = &host.config.runtime;
    let settings = config.settings.over(json!({ "crio": {
        "runtime": { "cgroup_manager": "systemd" },
        "image": { "pause_image": install.plane.sandbox_image(install.cluster) },
    }}));
    let own = own_registry(install, host);
    let registries: Vec<_> = config
        .insecure_registries
        .iter()
        .map(|registry| json!({ "location": registry, "insecure": true }))
        .chain(own.iter().map(|(name, address)| json!({ "prefix": name, "location": address })))
        .collect();
    let files = vec![
        File::new("/etc/crio/crio.conf.d/50-install.conf", formats::toml(&settings)?).mode(0o600),
        File::new(
            "/etc/containers/registries.conf.d/50-install.conf",
            formats::toml(&json!({ "registry": registries }))?,
        ),
    ];
    Ok(service(install, host, Runtime::Crio.unit(), files, step))
}

/// A runtime's unit, with the proxy's settings and restarted when they or `files` change.
pub(super) fn service(
    install: &Install,
    host: &Host,
    unit: &str,
    mut files: Vec<File>,
    step: Step,
) -> Step {
    let environment = format!("/etc/sysconfig/{unit}");
    let drop_in =
        formats::lines(["[Service]".to_owned(), format!("EnvironmentFile={environment}")]);
    files.push(
        File::new(environment, formats::environment(install.cluster.proxy_environment(host)))
            .mode(0o600),
    );
    files.push(File::new(format!("/etc/systemd/system/{unit}.service.d/20-install.conf"), drop_in));
    let service = Service::running(unit).restart_on(files.iter().map(File::path)).disruptive();
    step.with_all(files).with(service)
}

/// With the cluster's own, if it speaks plain HTTP.
pub(super) fn insecure_registries(install: &Install, host: &Host) -> Vec<String> {
    let config = &install.cluster.config;
    let own = config
        .hosted
        .registry
        .iter()
        .filter(|registry| registry.insecure)
        .map(|_| config.network.services.to_string());
    host.config.runtime.insecure_registries.iter().cloned().chain(own).collect()
}
