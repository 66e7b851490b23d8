//! The container runtime's configuration and service.

use cluster::Host;
use engine::Step;
use host::Selinux;
use resources::system::{File, Runtime, Service};

use crate::{Install, formats};

pub(super) fn describe(install: &Install, host: &Host, runtime: Runtime, step: Step) -> Step {
    match runtime {
        Runtime::Docker => docker(install, host, step),
    }
}

/// Red Hat's Docker, whose unit takes its flags from sysconfig. `daemon.json` is the operator's.
fn docker(install: &Install, host: &Host, step: Step) -> Step {
    let config = &host.config.runtime;
    let mut options = vec!["--signature-verification=false"];
    options.extend((host.survey.facts.selinux != Selinux::Disabled).then_some("--selinux-enabled"));
    options.extend(Some(config.docker_options.trim()).filter(|own| !own.is_empty()));
    let flags = |flag: &str, values: &[String]| {
        values.iter().map(|value| format!("--{flag}={value}")).collect::<Vec<_>>().join(" ")
    };
    let variables = [
        ("OPTIONS", options.join(" ")),
        ("DOCKER_CERT_PATH", "/etc/docker".to_owned()),
        ("INSECURE_REGISTRY", flags("insecure-registry", &config.insecure_registries)),
        ("ADD_REGISTRY", flags("add-registry", &config.additional_registries)),
        ("BLOCK_REGISTRY", flags("block-registry", &config.blocked_registries)),
    ];
    let settings =
        formats::environment(variables.into_iter().chain(install.cluster.proxy_environment(host)));
    // A proxy's address may hold a password.
    let settings = File::new("/etc/sysconfig/docker", settings).mode(0o600);
    let service = Service::running("docker").restart_on([settings.path()]).disruptive();
    step.with(settings).with(service)
}
