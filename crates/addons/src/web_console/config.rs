//! What the inventory says of the web console.

use cluster::{
    Pods, Reader, Selector,
    variables::{About, AddonConfig, List, Pairs, Variable, Word},
};

cluster::variables! {
    /// Whether to install the web console. Default: true.
    INSTALL: bool = "openshift_web_console_install", only OpenShift, in 9..=11;
    /// The web console's nodes. Default: the masters.
    SELECTOR: Selector = "openshift_web_console_nodeselector", only OpenShift, in 9..=11;
    /// The web console's pods. Default: as many as there are masters.
    REPLICAS: u16 = "openshift_web_console_replica_count", only OpenShift, in 9..=11;
    /// The web console's image.
    IMAGE: Word = "openshift_web_console_image", only OpenShift, in 9..=11;
    /// In 3.9: what that image's name begins with.
    PREFIX: Word = "openshift_web_console_prefix", only OpenShift, in 9..=9;
    /// In 3.9: that image's tag.
    VERSION: Word = "openshift_web_console_version", only OpenShift, in 9..=9;
    /// Minutes after which the web console logs an idle user out. Default: never.
    TIMEOUT: u16 = "openshift_web_console_inactivity_timeout_minutes", only OpenShift, in 9..=11;
    /// Whether the web console hides the limits that ClusterResourceOverride sets.
    OVERRIDES: bool = "openshift_web_console_cluster_resource_overrides_enabled", only OpenShift, in 9..=11;
    /// URLs of scripts that extend the web console.
    SCRIPTS: List = "openshift_web_console_extension_script_urls", only OpenShift, in 9..=11;
    /// URLs of stylesheets that extend the web console.
    STYLES: List = "openshift_web_console_extension_stylesheet_urls", only OpenShift, in 9..=11;
    /// Properties for those scripts, as a mapping.
    PROPERTIES: Pairs = "openshift_web_console_extension_properties", only OpenShift, in 9..=11;
    /// Whether each console links to the other. Default: true.
    LINKS: bool = "openshift_web_console_enable_context_selector", only OpenShift, in 11..=11;
}

pub struct WebConsole {
    pub pods: Pods,
    pub idle_minutes: Option<u16>,
    pub hides_overridden_limits: Option<bool>,
    pub scripts: Option<List>,
    pub stylesheets: Option<List>,
    pub properties: Option<Pairs>,
    /// Whether the web console and the cluster console link to each other.
    pub is_linked: bool,
}

impl AddonConfig for WebConsole {
    const VARIABLES: &[&About] = ALL;

    fn read(reader: Reader) -> Option<Self> {
        let (vars, is_linked) = (reader.vars, reader.vars.get(&LINKS).unwrap_or(true));
        if !reader.is_on(&INSTALL, true) || reader.api.master.is_registry_alone {
            return None;
        }
        let image = reader.image_in_parts([&IMAGE, &PREFIX, &VERSION], "web-console");
        let idle_minutes = vars.get(&TIMEOUT);
        if matches!(idle_minutes, Some(1..5)) {
            vars.reject(&TIMEOUT, "must be 0, or at least 5");
        }
        Some(Self {
            pods: reader.on_masters("the web console", image, &SELECTOR, &REPLICAS),
            idle_minutes,
            hides_overridden_limits: vars.get(&OVERRIDES),
            scripts: urls(reader, &SCRIPTS),
            stylesheets: urls(reader, &STYLES),
            properties: vars.get(&PROPERTIES),
            is_linked,
        })
    }
}

/// The console refuses to start with URLs of any other scheme.
fn urls(Reader { vars, .. }: Reader, variable: &Variable<List>) -> Option<List> {
    let urls = vars.get(variable)?;
    if !urls.0.iter().all(|url| url.starts_with("https://")) {
        vars.reject(variable, "must hold https:// URLs");
    }
    Some(urls)
}
