//! Kibana, behind a proxy at which users log in with OpenShift.

use distros::Context;
use engine::{Step, StepName};
use manifests::{objects, pod};
use resources::{Result, api::Object};
use serde_json::{Value, json};
use trust::Ca;

use super::{
    Logging, STACK,
    config::Generation,
    elasticsearch::{PORT, SERVICE},
    keys::{self, Client},
};
use crate::{HOSTED, app};

const KIBANA: StepName = StepName::new(HOSTED, "kibana");
const CLIENT: Client = Client::Kibana;
const PROXY: &str = "kibana-proxy";
const PROXY_SECRET: &str = "logging-kibana-proxy";
const PROXY_PORT: u16 = 3000;
const BACKEND: &str = "http://localhost:5601";
/// Enough to learn who a user is and which projects are theirs.
const SCOPES: [&str; 3] = ["user:info", "user:check-access", "user:list-projects"];

pub(super) fn step(context: &Context, logging: &Logging) -> Result<Step> {
    let (pods, name, trust) = (&logging.kibana.pods, CLIENT.name(), &context.trust);
    let (identity, inputs) = CLIENT.identity(context)?;
    let (chain, key) = STACK.pair(context, Ca::Logging, &keys::proxy(context.cluster))?;
    let (secret, session) = (trust.derive(PROXY), trust.derive("kibana's sessions"));
    // The newer proxy takes it as an AES key.
    let length = if logging.generation == Generation::Five { 32 } else { session.len() };
    let files = [
        ("oauth-secret", &*secret),
        ("session-secret", &format!("{session:.length$}")),
        ("server-cert", &chain),
        ("server-key", key),
        // The older proxy runs it as JavaScript.
        (
            "server-tls.json",
            "tls_options = { ciphers: 'ECDHE+AESGCM:ECDHE+AES', honorCipherOrder: true }\n",
        ),
    ];
    let client = objects::oauth_client(PROXY, &secret, &format!("https://{}", logging.host))
        .with("scopeRestrictions", json!([{ "literals": SCOPES }]));
    let tls = json!({
        "termination": "reencrypt",
        "insecureEdgeTerminationPolicy": "Redirect",
        "destinationCACertificate": trust.authority(Ca::Logging),
    });
    let app = super::app(&name, super::labels("kibana"), pods);
    let step = super::after_elasticsearch(context, KIBANA, pods).and(identity).and(STACK.own([
        objects::secret(STACK.namespace, PROXY_SECRET, &files),
        client,
        Object::new(app.service(&[("https", 443, PROXY_PORT)])),
        app.route(&logging.host, tls, logging.certificate.as_ref()),
    ]));
    let spec = json!({ "serviceAccountName": CLIENT.account(), "containers": [kibana(logging), proxy(context, logging)] });
    let draft = CLIENT.with_keys(app.workload(context, spec, &[&inputs, &chain, &secret]));
    let source = json!({ "secret": { "secretName": PROXY_SECRET } });
    Ok(app::deploy(step, draft.mount_in(Some(PROXY), PROXY, "/secret", source).build()))
}

fn kibana(logging: &Logging) -> Value {
    let mut environment = match logging.generation {
        Generation::Two => vec![pod::variable("ES_HOST", SERVICE), pod::variable("ES_PORT", PORT)],
        Generation::Five => {
            vec![pod::variable("ELASTICSEARCH_URL", format!("https://{SERVICE}:{PORT}"))]
        }
    };
    environment.push(app::limit_variable("KIBANA_MEMORY_LIMIT", "memory", "1"));
    let mut ready = app::exec("/usr/share/kibana/probe/readiness.sh");
    (ready["timeoutSeconds"], ready["periodSeconds"]) = (4.into(), 5.into());
    json!({
        "name": CLIENT.to_string(),
        "env": environment,
        "resources": logging.kibana.resources,
        "readinessProbe": ready,
        "terminationMessagePolicy": "FallbackToLogsOnError",
    })
}

fn proxy(Context { cluster, .. }: &Context, logging: &Logging) -> Value {
    let mut container = json!({
        "name": PROXY,
        "image": logging.proxy.pods.image,
        "ports": [{ "name": "oaproxy", "containerPort": PROXY_PORT }],
        "resources": logging.proxy.resources,
        "terminationMessagePolicy": "FallbackToLogsOnError",
    });
    let mut environment = vec![app::limit_variable("OCP_AUTH_PROXY_MEMORY_LIMIT", "memory", "1")];
    match logging.generation {
        Generation::Two => environment.extend(
            [
                ("BACKEND_URL", BACKEND),
                ("AUTH_MODE", "oauth2"),
                ("TRANSFORM", "user_header,token_header"),
                ("OAUTH_ID", PROXY),
                ("MASTER_URL", "https://kubernetes.default.svc"),
                ("PUBLIC_MASTER_URL", &cluster.public_api_url()),
                ("LOGOUT_REDIRECT", &format!("{}/logout", cluster.console_url())),
                ("MASTER_CA_FILE", &format!("{}/ca.crt", pod::ACCOUNT)),
                ("OAUTH_SECRET_FILE", "/secret/oauth-secret"),
                ("SESSION_SECRET_FILE", "/secret/session-secret"),
                ("SERVER_CERT_FILE", "/secret/server-cert"),
                ("SERVER_KEY_FILE", "/secret/server-key"),
                ("SERVER_TLS_FILE", "/secret/server-tls.json"),
            ]
            .map(|(name, value)| pod::variable(format!("OAP_{name}"), value)),
        ),
        Generation::Five => {
            environment.extend(app::proxy_variables(cluster));
            container["args"] = json!([
                "--provider=openshift",
                format!("--https-address=:{PROXY_PORT}"),
                format!("--upstream={BACKEND}"),
                format!("--client-id={PROXY}"),
                format!("--scope={}", SCOPES.join(" ")),
                "--client-secret-file=/secret/oauth-secret",
                "--cookie-secret-file=/secret/session-secret",
                "--tls-cert=/secret/server-cert",
                "--tls-key=/secret/server-key",
                "--pass-access-token",
                "--skip-provider-button",
            ]);
        }
    }
    container["env"] = environment.into();
    container
}
