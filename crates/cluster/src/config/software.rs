//! The release, and where its packages and images come from.

use crate::{ControlPlane, Deployment, Product, Release, Upstream, Version, variables::*};

/// The official locations of OpenShift's images. Any other is taken to be a mirror.
const HOMES: [&str; 6] = [
    "quay.io/openshift/",
    "docker.io/openshift/",
    "openshift/",
    "registry.redhat.io/openshift3/",
    "registry.access.redhat.com/openshift3/",
    "openshift3/",
];

#[derive(Clone, Debug)]
pub struct Software {
    /// The leading parts of the packages' `VERSION-RELEASE`.
    pub package_version: String,
    /// The format of image names, with `${component}` and `${version}` in it.
    format: String,
    is_mirrored: bool,
    /// Whether that mirror has Docker Hub's images too. kubespray's does not.
    mirrors_hub: bool,
    tag: String,
    pub etcd_image: String,
    names_etcd: bool,
    coredns_image: Option<String>,
    /// The inventory leaves the packages' patch release to us.
    floating: bool,
    /// The tag is our default, in place of which an installed cluster keeps its own.
    pub(super) tag_awaits_hosts: bool,
    /// The leading parts of the version of etcd's package, if the inventory names one.
    pub etcd_version: Option<String>,
    /// The installed patch release, where the inventory leaves that to us.
    followed: Option<Version>,
}

impl Software {
    /// `installed_tag` is that of the images which the masters are set to use.
    pub(super) fn read(
        vars: Vars,
        release: &Release,
        mut version: Version,
        installed_tag: Option<Version>,
    ) -> Self {
        let word = |variable| vars.get::<Word>(variable).map(|word| word.0);
        let named_patch = version.patch;
        if let ControlPlane::Upstream(upstream) = release.control_plane {
            version.patch = named_patch.or(Some(upstream.patch));
        }
        let repository = word(&IMAGE_REPOSITORY)
            .map(|place| format!("{}/${{component}}:${{version}}", place.trim_end_matches('/')));
        let format = repository.or_else(|| word(&IMAGE_FORMAT));
        if format.as_ref().is_some_and(|format| !format.contains("${component}")) {
            vars.reject(
                &IMAGE_FORMAT,
                format!("must contain ${{component}}, as in {}", release.image_format),
            );
        }
        let pinned =
            word(&PKG_VERSION).map(|version| version.trim_matches(['-', '*', '.']).to_owned());
        if pinned.as_ref().is_some_and(|pinned| pinned.parse::<Version>().is_err()) {
            vars.reject(&PKG_VERSION, "must be a version such as -3.11.0");
        }
        if word(&IMAGE_TAG).is_some_and(|tag| tag.parse::<Version>().is_err()) {
            super::fields::warn(
                vars,
                &IMAGE_TAG,
                format!(
                    "is no version such as v{version}, so its images may be of another release"
                ),
            );
        }
        let pinned_patch =
            pinned.as_ref().map_or(named_patch, |it| it.parse::<Version>().ok()?.patch);
        let last_patch = release.last_published_patch().filter(|_| version.patch.is_none());
        let tagged = last_patch.map_or(version, |last| {
            let installed = installed_tag.filter(|it| it.minor == version.minor);
            installed.unwrap_or(Version { patch: pinned_patch.or(Some(last)), ..version })
        });
        let etcd_version = word(&ETCD_VERSION).map(|it| it.trim_matches(['*', '.']).to_owned());
        if etcd_version.as_ref().is_some_and(|it| it.parse::<Version>().is_err()) {
            vars.reject(&ETCD_VERSION, "must be a version such as 3.2.22");
        }
        Self {
            mirrors_hub: vars
                .source(IMAGE_REPOSITORY.about)
                .is_none_or(|it| it.name != kubespray::KUBE_IMAGES.about.name()),
            floating: pinned_patch.is_none(),
            tag_awaits_hosts: last_patch.is_some() && word(&IMAGE_TAG).is_none(),
            etcd_version,
            package_version: pinned.unwrap_or_else(|| version.to_string()),
            tag: word(&IMAGE_TAG).unwrap_or_else(|| format!("v{tagged}")),
            etcd_image: word(&ETCD_IMAGE).unwrap_or_else(|| etcd_image(release, format.as_deref())),
            is_mirrored: format.as_ref().is_some_and(|format| {
                format != release.image_format && !HOMES.iter().any(|home| format.starts_with(home))
            }),
            format: format.unwrap_or_else(|| release.image_format.to_owned()),
            names_etcd: word(&ETCD_IMAGE).is_some(),
            coredns_image: word(&COREDNS_IMAGE),
            followed: None,
        }
    }

    /// Stays with the installed patch release, unless the inventory names one.
    pub(crate) fn follow(&mut self, release: &Release, installed: Version) {
        self.followed = (self.floating && installed.minor == release.minor).then_some(installed);
        // OpenShift's images have a tag for the minor release.
        if self.followed.is_some() && release.product == Product::Kubernetes {
            (self.package_version, self.tag) = (installed.to_string(), format!("v{installed}"));
        }
    }

    /// Takes exactly `version`, in place of what the inventory names.
    pub(crate) fn pin(&mut self, release: &Release, version: Version) {
        (self.package_version, self.followed) = (version.to_string(), None);
        // OpenShift passes only through 3.8, for which not all images were published.
        if release.product == Product::OpenShift {
            return;
        }
        self.tag = format!("v{version}");
        if !self.names_etcd {
            self.etcd_image = etcd_image(release, Some(&self.format));
        }
    }

    pub fn is_floating(&self) -> bool {
        self.floating
    }

    pub fn followed(&self) -> Option<Version> {
        self.followed
    }

    /// The format of image names, with only `${component}` left to fill in.
    pub fn image_format(&self) -> String {
        self.format.replace("${version}", &self.tag)
    }

    pub fn image(&self, component: &str) -> String {
        self.tagged(component, &self.tag)
    }

    pub fn tag(&self) -> &str {
        &self.tag
    }

    /// An image in the same folder as the others, whose name does not follow their format.
    pub(super) fn beside(&self, name: &str) -> String {
        let named = self.format.split("${component}").next().unwrap_or_default();
        format!("{}{name}", named.trim_end_matches(|c| c != '/'))
    }

    /// An image that has versions of its own.
    pub fn tagged(&self, component: &str, tag: &str) -> String {
        expand(&self.format, component, tag)
    }

    /// A component's image, by its own `format` if it has one.
    pub(super) fn image_by(&self, format: Option<&str>, component: &str) -> String {
        self.tagged_by(format, component, &self.tag)
    }

    pub(super) fn tagged_by(&self, format: Option<&str>, component: &str, tag: &str) -> String {
        expand(format.unwrap_or(&self.format), component, tag)
    }

    /// The registry that the inventory takes its images from, if it names one.
    pub(super) fn mirror(&self) -> Option<String> {
        let (registry, _) = self.format.split_once('/').filter(|_| self.is_mirrored)?;
        registry.contains(['.', ':']).then(|| registry.to_owned())
    }

    /// One of Docker Hub's official images, which a mirror of the others is taken to hold too.
    pub fn library(&self, name: &str, tag: &str) -> String {
        self.of_docker_hub("library", name, tag)
    }

    /// The same, for an image of a project's `account` there.
    pub fn of_docker_hub(&self, account: &str, name: &str, tag: &str) -> String {
        if self.is_mirrored && self.mirrors_hub {
            self.tagged(name, tag)
        } else {
            format!("docker.io/{account}/{name}:{tag}")
        }
    }

    /// An image that Red Hat names without the `ose-` of the others.
    pub fn unprefixed(&self, component: &str, tag: &str) -> String {
        let format = self.format.replace("/ose-${component}", "/${component}");
        expand(&format, component, tag)
    }

    /// The same for one that OKD names without its `origin-`, and builds under tags of its own.
    pub fn borrowed(&self, release: &Release, component: &str, okds_tag: &str) -> String {
        match release.deployment {
            Deployment::OpenshiftEnterprise => self.unprefixed(component, &self.tag),
            _ if self.is_mirrored => {
                expand(&self.format.replace("/origin-${", "/${"), component, okds_tag)
            }
            _ => format!("docker.io/openshift/{component}:{okds_tag}"),
        }
    }

    pub(super) fn image_beside(&self, name: &str) -> String {
        format!("{}:{}", self.beside(name), self.tag)
    }

    fn minor_tag(&self) -> String {
        self.tag.split('.').take(2).collect::<Vec<_>>().join(".")
    }

    /// OKD's broker is from another project, whose older builds have only a minor release tag.
    pub(super) fn ansible_broker_image(&self, release: &Release) -> String {
        const NAME: &str = "ansible-service-broker";
        const HOME: &str = "docker.io/ansibleplaybookbundle/origin-${component}:${version}";
        if self.is_mirrored || release.deployment == Deployment::OpenshiftEnterprise {
            self.image(NAME)
        } else if release.components.ansible_broker_has_etcd {
            expand(HOME, NAME, &self.minor_tag())
        } else {
            expand(HOME, NAME, &self.tag)
        }
    }

    /// OKD has no build of its own, and Red Hat's has only the minor release's tag.
    pub(super) fn registry_console_image(&self, release: &Release) -> String {
        let format = if self.is_mirrored || release.deployment == Deployment::OpenshiftEnterprise {
            self.format
                .replace("openshift/origin-${component}", "openshift3/${component}")
                .replace("/ose-${component}", "/${component}")
        } else {
            "registry.access.redhat.com/openshift3/${component}:${version}".to_owned()
        };
        expand(&format, "registry-console", &self.minor_tag())
    }

    pub fn coredns_image(&self, upstream: &Upstream) -> String {
        self.coredns_image
            .clone()
            .unwrap_or_else(|| self.tagged("coredns/coredns", upstream.coredns))
    }
}

fn expand(format: &str, component: &str, tag: &str) -> String {
    format.replace("${component}", component).replace("${version}", tag)
}

/// A mirror of the other images is taken to hold etcd's too.
fn etcd_image(release: &Release, mirror: Option<&str>) -> String {
    let mirrored = || match release.control_plane {
        ControlPlane::Upstream(_) => {
            Some(expand(mirror?, "etcd", release.etcd_image.rsplit_once(':')?.1))
        }
        ControlPlane::OpenShiftUnits(_) | ControlPlane::OpenShiftStaticPods => {
            // Docker Hub has OKD's older images but not this etcd image, so it is no mirror.
            let mirror = mirror.filter(|it| !it.starts_with("docker.io/openshift/"))?;
            let registry = mirror.rsplitn(3, '/').last().filter(|host| host.contains('.'))?;
            Some(format!("{registry}/{}", release.etcd_image.split_once('/')?.1))
        }
    };
    mirrored().unwrap_or_else(|| release.etcd_image.to_owned())
}

#[cfg(test)]
mod tests {
    use host::HostName;
    use inventory::Inventory;

    use crate::{Cluster, Config, Login, Survey, cluster::stand_in};

    /// The images' tag, and the packages' version on a master, an older node and a new one.
    fn versions(vars: &str, installed: [Option<&str>; 2]) -> [String; 4] {
        let text = format!(
            "[masters]\nm\n[nodes]\nm\nold\nnew\n[all:vars]\nopenshift_node_group_name=node-config-all-in-one\n{vars}"
        );
        let (config, _) = Config::read(
            Inventory::parse("hosts", &text).unwrap(),
            &Default::default(),
            &Login::default(),
        );
        let survey = |(name, version): (&str, Option<&str>)| {
            let (facts, installed_version) =
                (stand_in(name, 1, None, "9"), version.map(Into::into));
            (HostName::new(name), Survey { facts, installed_version, ..Survey::default() })
        };
        let surveys = [("m", installed[0]), ("old", installed[1]), ("new", None)].map(survey);
        let cluster = Cluster::new(config.unwrap(), surveys.into()).unwrap();
        let of = |index: usize| cluster.package_version(&cluster.hosts[index]);
        [cluster.config.software.tag().to_owned(), of(0), of(1), of(2)]
    }

    #[test]
    fn a_new_host_gets_the_clusters_version_and_an_old_one_keeps_its_own() {
        let kubernetes = [Some("1.34.1-1"), Some("1.34.2-1")];
        assert_eq!(
            versions("deployment_type=kubernetes\nkubernetes_version=1.34", kubernetes),
            ["v1.34.1", "1.34.1", "1.34.2", "1.34.1"]
        );
        let errata = [Some("3.11.43-1.el7"), Some("3.11.51-1.el7")];
        assert_eq!(
            versions("deployment_type=origin\nopenshift_release=3.11", errata),
            ["v3.11", "3.11.43", "3.11.51", "3.11.43"]
        );
    }

    #[test]
    fn the_default_tag_is_one_that_was_published_unless_the_cluster_has_another() {
        let tag = |vars: &str, installed: Option<&str>| {
            let text = format!("[masters]\nm\n[nodes]\nm\n[all:vars]\n{vars}");
            let inventory = Inventory::parse("hosts", &text).unwrap().into();
            let image_tag = installed.map(|it| it.parse().unwrap());
            let surveys = [(HostName::new("m"), Survey { image_tag, ..Survey::default() })].into();
            let (config, _) =
                Config::read_with(&inventory, &Default::default(), &Login::default(), &surveys);
            let config = config.unwrap();
            (config.software.tag().to_owned(), config.awaits_hosts())
        };
        let origin = |more| format!("deployment_type=origin\nopenshift_release={more}");
        for (vars, installed, expected, asks_hosts) in [
            (origin("3.6"), None, "v3.6.1", true),
            (origin("3.7"), None, "v3.7.2", true),
            (origin("3.7\nopenshift_pkg_version=-3.7.1"), None, "v3.7.1", true),
            (origin("3.7"), Some("v3.7"), "v3.7", true),
            (origin("3.7"), Some("v3.6.1"), "v3.7.2", true),
            (origin("3.6.0"), Some("v3.6"), "v3.6.0", false),
            (origin("3.6\nopenshift_image_tag=v3.6"), Some("v3.6.1"), "v3.6", false),
            (origin("3.9"), None, "v3.9", false),
            (origin("3.6").replace("origin", "openshift-enterprise"), None, "v3.6", false),
        ] {
            assert_eq!(tag(&vars, installed), (expected.to_owned(), asks_hosts), "{vars}");
        }
    }

    #[test]
    fn etcd_comes_from_a_mirror_and_not_from_docker_hub() {
        let release =
            crate::RELEASES.iter().find(|it| it.etcd_image.starts_with("quay.io")).unwrap();
        let registry =
            |format| super::etcd_image(release, Some(format)).split('/').next().map(str::to_owned);
        assert_eq!(registry("docker.io/openshift/origin-${component}").unwrap(), "quay.io");
        assert_eq!(
            registry("a.example.com/openshift/origin-${component}").unwrap(),
            "a.example.com"
        );
    }
}
