//! A host's container runtime.

use crate::{Finding, Product, variables::*};

const FIRST_WITH_CRIO: (u32, u32) = (3, 9);

#[derive(Clone, Debug)]
pub struct RuntimeConfig {
    pub crio: bool,
    /// Whether Docker runs beside CRI-O, for OpenShift's builds.
    pub builds_with_docker: bool,
    pub settings: Settings,
    pub docker: DockerConfig,
    pub insecure_registries: Vec<String>,
    pub mirrors: super::Mirrors,
    pub additional_registries: Vec<String>,
    pub blocked_registries: Vec<String>,
    /// Whether the images that were pulled outlast the cluster.
    pub keeps_images: bool,
}

impl RuntimeConfig {
    pub(super) fn read(vars: Vars) -> Self {
        let list = |variable| vars.get::<List>(variable).unwrap_or_default().0;
        let asks = [&CRIO_ONLY, &USE_CRIO].into_iter().find(|it| vars.get(it) == Some(true));
        let (crio, mut insecure_registries) = (asks.is_some(), list(&INSECURE_REGISTRIES));
        if vars.product == Some(Product::Kubernetes) {
            let is_host = |registry: &String| {
                DnsName::parse(registry.split(':').next().unwrap_or_default()).is_some()
                    && !registry.contains('/')
            };
            for other in insecure_registries.extract_if(.., |registry| !is_host(registry)) {
                let message = format!(
                    "{other} in {INSECURE_REGISTRIES} is not acted on: only Docker takes more than HOST:PORT"
                );
                vars.report(&INSECURE_REGISTRIES, Finding::warning(Finding::UNSUPPORTED, message));
            }
        } else if let Some(variable) = asks {
            if vars.release.is_some_and(|release| release.minor < FIRST_WITH_CRIO) {
                vars.reject(variable, "asks for CRI-O, which has no package before 3.9");
            } else if vars.get(&CONTAINERIZED) == Some(true) {
                vars.reject(variable, "asks for CRI-O, but a containerized host runs on Docker");
            }
        }
        Self {
            crio,
            settings: vars.get(&RUNTIME_SETTINGS).unwrap_or_default(),
            builds_with_docker: crio
                && vars.product == Some(Product::OpenShift)
                && vars.get(&CRIO_ONLY) != Some(true),
            docker: DockerConfig::read(vars),
            insecure_registries,
            mirrors: super::Mirrors::read(vars),
            additional_registries: list(&ADDITIONAL_REGISTRIES),
            blocked_registries: list(&BLOCKED_REGISTRIES),
            keeps_images: vars.get(&UNINSTALL_IMAGES) == Some(false),
        }
    }
}

#[derive(Clone, Debug)]
pub struct DockerConfig {
    pub version: Option<String>,
    pub options: String,
    pub log_driver: Option<String>,
    pub log_options: Vec<String>,
    pub uses_selinux: bool,
    pub verifies_signatures: bool,
    /// `None` leaves it as the host has it.
    pub storage: Option<DockerStorage>,
}

#[derive(Clone, Debug)]
pub enum DockerStorage {
    Overlay,
    /// On a disk of its own.
    OverlayOn(String),
}

impl DockerConfig {
    fn read(vars: Vars) -> Self {
        // openshift-ansible's default for these is False.
        let word = |variable| {
            vars.get::<Word>(variable).map(|it| it.0).filter(|it| truth(it) != Some(false))
        };
        let log_driver = word(&DOCKER_LOG_DRIVER);
        let usual = || {
            Vec::from_iter(
                (log_driver.as_deref() == Some("json-file")).then(|| "max-size=50m".into()),
            )
        };
        let device = vars.get(&DOCKER_STORAGE_DEVICE).map(|device| device.0);
        let storage = match word(&DOCKER_STORAGE).as_deref() {
            Some("overlay2") => {
                Some(device.map_or(DockerStorage::Overlay, DockerStorage::OverlayOn))
            }
            Some(_) => {
                vars.reject(&DOCKER_STORAGE, "must be overlay2");
                None
            }
            None if device.is_some() => {
                let message =
                    format!("{DOCKER_STORAGE_DEVICE} has no effect without {DOCKER_STORAGE}");
                vars.report(&DOCKER_STORAGE_DEVICE, Finding::warning("variable", message));
                None
            }
            None => None,
        };
        let version = word(&DOCKER_VERSION);
        if let Some((version, release)) = version.as_ref().zip(vars.release)
            && crate::is_older(version, release.oldest.runtime)
        {
            vars.reject(
                &DOCKER_VERSION,
                format!("must be {} or later for {release}", release.oldest.runtime),
            );
        }
        let docker = Self {
            version,
            options: vars
                .get(&DOCKER_OPTIONS)
                .filter(|it| truth(it) != Some(false))
                .unwrap_or_default(),
            log_options: vars.get(&DOCKER_LOG_OPTIONS).map_or_else(usual, |options| options.0),
            log_driver,
            uses_selinux: vars.get(&DOCKER_SELINUX).unwrap_or(true),
            verifies_signatures: vars.get(&DOCKER_SIGNATURES).unwrap_or(false),
            storage,
        };
        docker.check_log_options(vars);
        docker
    }

    /// The daemon does not start with an option that its log driver lacks.
    fn check_log_options(&self, vars: Vars) {
        let words = Vec::from_iter(self.options.split([' ', '=']).filter(|it| !it.is_empty()));
        let after = |flag| words.windows(2).filter(move |it| it[0] == flag).map(|it| it[1]);
        let driver = after("--log-driver").next_back().or(self.log_driver.as_deref());
        let Some(driver) = driver.filter(|it| !["json-file", "local"].contains(it)) else { return };
        let is_for_files = |name: &&str| ["compress", "max-file", "max-size"].contains(name);
        let complaint =
            |name| format!("has {name}, which Docker's log driver {driver} does not take");
        let mut listed = self.log_options.iter().filter_map(|it| it.split('=').next());
        if let Some(name) = after("--log-opt").find(is_for_files) {
            vars.reject(&DOCKER_OPTIONS, complaint(name));
        } else if let Some(name) = listed.find(is_for_files) {
            vars.reject(&DOCKER_LOG_OPTIONS, complaint(name));
        }
    }
}
