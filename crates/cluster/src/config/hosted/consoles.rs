//! OpenShift's three consoles.

use serde_json::json;

use super::{Context, Pods, Registry, Selector, placement::Usually};
use crate::{NamedCertificate, variables::*};

#[derive(Clone, Debug)]
pub struct Consoles {
    pub web: Option<WebConsole>,
    pub cluster: Option<ClusterConsole>,
    pub registry: Option<Pods>,
    /// Whether the web console and the cluster console link to each other.
    pub are_linked: bool,
    pub logout_url: Option<String>,
}

#[derive(Clone, Debug)]
pub struct WebConsole {
    pub pods: Pods,
    pub idle_minutes: Option<u16>,
    pub hides_overridden_limits: Option<bool>,
    pub scripts: Option<List>,
    pub stylesheets: Option<List>,
    pub properties: Option<Pairs>,
}

#[derive(Clone, Debug)]
pub struct ClusterConsole {
    pub pods: Pods,
    pub host: String,
    pub certificate: Option<NamedCertificate>,
}

impl Consoles {
    pub(super) fn read(context: Context, registry: Option<&Registry>) -> Self {
        let vars = context.vars;
        let pods = |what, image, selector: &Variable<Selector>, replicas| Pods {
            image,
            replicas: vars.get(replicas).unwrap_or(context.masters()),
            placement: context.place(what, context.selector(selector), Usually::Masters),
        };
        let web = context.has(&WEB_CONSOLE).then(|| WebConsole {
            pods: pods(
                "the web console",
                context.image_in_parts(
                    [&WEB_CONSOLE_IMAGE, &WEB_CONSOLE_PREFIX, &WEB_CONSOLE_VERSION],
                    "web-console",
                ),
                &WEB_CONSOLE_SELECTOR,
                &WEB_CONSOLE_REPLICAS,
            ),
            idle_minutes: vars.get(&WEB_CONSOLE_TIMEOUT),
            hides_overridden_limits: vars.get(&WEB_CONSOLE_OVERRIDES),
            scripts: urls(vars, &WEB_CONSOLE_SCRIPTS),
            stylesheets: urls(vars, &WEB_CONSOLE_STYLES),
            properties: vars.get(&WEB_CONSOLE_PROPERTIES),
        });
        if web.as_ref().is_some_and(|web| matches!(web.idle_minutes, Some(1..5))) {
            vars.reject(&WEB_CONSOLE_TIMEOUT, "must be 0, or at least 5");
        }
        let cluster = context.has(&CONSOLE).then(|| ClusterConsole {
            pods: pods(
                "the cluster console",
                context.image(&CONSOLE_IMAGE, "console"),
                &CONSOLE_SELECTOR,
                &CONSOLE_REPLICAS,
            ),
            host: vars
                .get(&CONSOLE_HOST)
                .map_or_else(|| format!("console.{}", context.api.subdomain), |name| name.0),
            certificate: certificate(vars),
        });
        let has_route = registry.is_some_and(|registry| !registry.insecure);
        let registry = (has_route && context.has(&REGISTRY_CONSOLE)).then(|| Pods {
            image: context
                .word(&REGISTRY_CONSOLE_IMAGE)
                .unwrap_or_else(|| context.software.registry_console_image(context.release)),
            replicas: 1,
            placement: context.place("the registry's console", None, Usually::Masters),
        });
        Self {
            web,
            cluster,
            registry,
            are_linked: vars.get(&CONSOLE_LINKS).unwrap_or(true),
            logout_url: context.word(&LOGOUT_URL),
        }
    }
}

/// The console refuses to start with any other kind.
fn urls(vars: Vars, variable: &Variable<List>) -> Option<List> {
    let urls = vars.get(variable)?;
    if !urls.0.iter().all(|url| url.starts_with("https://")) {
        vars.reject(variable, "must hold https:// URLs");
    }
    Some(urls)
}

fn certificate(vars: Vars) -> Option<NamedCertificate> {
    let [certificate, key, authority] = [&CONSOLE_CERT, &CONSOLE_KEY, &CONSOLE_CA]
        .map(|it| vars.get(it).filter(|path| !path.is_empty()));
    if certificate.is_some() != key.is_some() {
        let (given, missing) = if key.is_some() {
            (&CONSOLE_KEY, &CONSOLE_CERT)
        } else {
            (&CONSOLE_CERT, &CONSOLE_KEY)
        };
        vars.reject(given, format!("needs {missing}"));
    }
    let mut files = json!({ "certfile": certificate?, "keyfile": key? });
    if let Some(authority) = authority {
        files["cafile"] = authority.into();
    }
    NamedCertificate::read(vars, &files).map_err(|why| vars.reject(&CONSOLE_CERT, why)).ok()
}
