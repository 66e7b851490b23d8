//! The configuration and service of containerd or CRI-O.

use cluster::Host;
use engine::Resources;
use manifests::{formats, logins, selinux};
use resources::{
    Result,
    system::{File, Runtime},
};
use serde_json::json;

use super::{hardening, kept, registries};
use crate::{Context, common::runtime_service};

const CRIO_LOGINS: &str = "/etc/crio/install-logins.json";

/// Writes version 2 of the configuration, which containerd 1.6 reads and containerd 2 converts.
pub(super) fn containerd(context: &Context, host: &Host, sandbox: &str) -> Result<Resources> {
    let Context { cluster, .. } = context;
    let config = &host.config.runtime;
    let runc =
        json!({ "runtime_type": "io.containerd.runc.v2", "options": { "SystemdCgroup": true } });
    let mut cri = json!({
        "sandbox_image": sandbox,
        "registry": { "config_path": registries::FOLDER },
        // Where `kubernetes-cni` puts the plugins. A distribution's build may look elsewhere.
        "cni": { "bin_dir": "/opt/cni/bin" },
        "containerd": { "runtimes": { "runc": runc } },
    });
    if let Some(logins) = registries::containerd_logins(cluster) {
        cri["registry"]["configs"] = logins;
    }
    // CRI-O labels its containers unasked.
    if selinux::is_enabled(host) && hardening::hardens_pods(cluster) {
        cri["enable_selinux"] = true.into();
    }
    let ours = json!({ "version": 2, "plugins": { "io.containerd.grpc.v1.cri": cri } });
    let kept = context.live.on(host).found.as_ref().map(kept::containerd).unwrap_or_default();
    let settings = config.settings.over(kept.over(ours));
    let settings = File::new("/etc/containerd/config.toml", formats::toml(&settings)?)
        .mode(0o600)
        .validated_by(&["sh", "-c", r#"containerd --config "$0" config dump >/dev/null"#]);

    let all = registries::containerd_files(cluster, host)?;
    Ok(runtime_service(cluster, host, Runtime::Containerd.unit(), vec![settings], all))
}

/// Tells `crictl` which runtime to ask, unless the operator or a package has.
pub(super) fn crictl(host: &Host) -> Result<File> {
    let settings = json!({ "runtime-endpoint": super::runtime(host).socket() });
    Ok(File::new("/etc/crictl.yaml", resources::yaml::write(&settings)?).seed())
}

pub(super) fn crio(context: &Context, host: &Host, sandbox: &str) -> Result<Resources> {
    let Context { cluster, live, .. } = context;
    let found = live.on(host).found.as_ref();
    let driver = found.and_then(|it| it.of_kubelet("cgroup-driver", "cgroupDriver"));
    let mut images = json!({ "pause_image": sandbox });
    if !cluster.config.logins.is_empty() {
        images["global_auth_file"] = CRIO_LOGINS.into();
    }
    let settings = json!({ "crio": { "runtime": { "cgroup_manager": driver.unwrap_or("systemd") }, "image": images } });
    let settings = formats::toml(&host.config.runtime.settings.over(settings))?;
    let files = vec![
        File::new("/etc/crio/crio.conf.d/50-install.conf", settings).mode(0o600),
        registries::crio_file(cluster, host)?,
    ];
    // It is read at each pull. Written even without logins, so that the last one leaves the host.
    let logins =
        File::secret(CRIO_LOGINS, logins::document(cluster).unwrap_or_else(|| "{}\n".into()));
    Ok(runtime_service(
        cluster,
        host,
        Runtime::Crio.unit(),
        files,
        Resources::default().with(logins),
    ))
}
