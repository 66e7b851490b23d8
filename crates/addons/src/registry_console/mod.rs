//! The console in which to browse OpenShift's registry.

use cluster::{Host, Product};
use distros::Context;
use engine::{Step, StepName};
use manifests::{objects, pod::variable};
use resources::{
    api::{Kind, Object},
    system::File,
};
use serde_json::json;

use crate::{
    Addon, HOSTED,
    app::App,
    base,
    projects::PROJECTS,
    shared::{app, component::Component},
};

pub(crate) const ADDON: Addon = Addon {
    pods: |cluster| cluster.config.hosted.registry_console.iter().collect(),
    ..Addon::new(HOSTED, |context| Ok(steps(context)))
};

const NAMESPACE: &str = "default";
const NAME: &str = "registry-console";
const CLIENT: &str = "cockpit-oauth-client";
const CONSOLE: Component = Component::new(NAME, StepName::new(HOSTED, "registry console"));
const TRUST: StepName = StepName::new(HOSTED, "red hat's registry");
const KIND: Kind = Kind::DeploymentConfig;

fn steps(context: &Context) -> Vec<Step> {
    let config = &context.cluster.config;
    let Some((pods, registry)) =
        config.hosted.registry_console.as_ref().zip(config.hosted.registry.as_ref())
    else {
        return Vec::from_iter(
            (config.release.product == Product::OpenShift).then(|| CONSOLE.off(context, KIND)),
        );
    };
    let (name, labels) = (NAME, json!({ "name": NAME }));
    let app = App { component: &CONSOLE, kind: KIND, namespace: NAMESPACE, name, labels, pods };
    let host = format!("{NAME}-{NAMESPACE}.{}", config.api.subdomain);
    let mut container = app::server(NAME, app::Scheme::Http, 9090, "/ping");
    container["env"] = json!([
        variable("OPENSHIFT_OAUTH_PROVIDER_URL", context.cluster.public_api_url()),
        variable("OPENSHIFT_OAUTH_CLIENT_ID", CLIENT),
        variable("REGISTRY_HOST", &registry.host),
        variable("REGISTRY_ONLY", true),
        variable("KUBERNETES_INSECURE", false),
        variable("COCKPIT_KUBE_INSECURE", false),
    ]);
    let step = CONSOLE.on(context, &pods.placement).needs_all(PROJECTS).follows(TRUST).with_all([
        objects::oauth_client(CLIENT, &context.trust.derive(CLIENT), &format!("https://{host}")),
        Object::new(app.service(&[(NAME, 9000, 9090)])),
        app.route(&host, json!({ "termination": "passthrough" }), None),
    ]);
    let workload = app.workload(context, json!({ "containers": [container] }), &[]).build();
    // On CentOS, Docker's CA for this registry is a dangling symlink, which fails every pull.
    let needs_trust = pods.image.starts_with("registry.access.redhat.com/");
    let is_here = |host: &&Host| needs_trust && pods.placement.nodes.contains(&host.name);
    let hosts = context.cluster.nodes().filter(is_here);
    let trust = hosts.map(|host| {
        Step::on(&host.name, TRUST)
            .needs(base::PACKAGES)
            .with(File::new("/etc/rhsm/ca/redhat-uep.pem", "").seed())
    });
    trust.chain([app::deploy(step, workload)]).collect()
}
