//! Curator, which deletes old indices once a day. Up to 3.10 it keeps the time itself.

use distros::Context;
use engine::{Step, StepName};
use manifests::{objects, pod};
use resources::{
    Result,
    api::{Absent, Object},
    yaml,
};
use serde_json::json;

use super::{Logging, STACK, config::Generation, keys::Client};
use crate::{HOSTED, app};

const CURATOR: StepName = StepName::new(HOSTED, "curator");
const CLIENT: Client = Client::Curator;

pub(super) fn step(context: &Context, logging: &Logging) -> Result<Step> {
    let (pods, namespace, name) = (&logging.curator.pods, STACK.namespace, CLIENT.name());
    let ((identity, inputs), [hour, minute]) = (CLIENT.identity(context)?, logging.time);
    let own = [
        pod::variable("K8S_HOST_URL", "https://kubernetes.default.svc"),
        pod::variable("CURATOR_DEFAULT_DAYS", logging.days),
        pod::variable("CURATOR_RUN_HOUR", hour),
        pod::variable("CURATOR_RUN_MINUTE", minute),
        pod::variable("CURATOR_RUN_TIMEZONE", "UTC"),
        pod::variable("CURATOR_SCRIPT_LOG_LEVEL", "INFO"),
        pod::variable("CURATOR_LOG_LEVEL", "ERROR"),
        pod::variable("CURATOR_TIMEOUT", 300),
    ];
    let environment = [&CLIENT.environment("ES")[..], &own].concat();
    let container = json!({ "name": CLIENT.to_string(), "env": environment, "resources": logging.curator.resources });
    let spec = json!({ "serviceAccountName": CLIENT.account(), "containers": [container] });
    let app = super::app(&name, super::labels("curator"), pods);
    let draft =
        app.workload(context, spec, &[&inputs]).mount_config(&name, "/etc/curator/settings");
    let draft = CLIENT.with_keys(draft);
    let files = json!({ "config.yaml": "", "actions.yaml": "", "curator5.yaml": connection()? });
    // Operators give each project its own age in it.
    let settings = objects::config_map(namespace, &name, files).if_absent();
    let step =
        super::after_elasticsearch(context, CURATOR, pods).and(identity).and(STACK.own([settings]));
    if logging.generation == Generation::Two {
        return Ok(app::deploy(step, draft.recreated().build()));
    }
    let mut template = draft.template();
    template["spec"]["restartPolicy"] = "Never".into();
    let job = Object::named("batch/v1beta1", "CronJob", Some(namespace), &name).with(
        "spec",
        json!({
            "schedule": format!("{minute} {hour} * * *"),
            "concurrencyPolicy": "Forbid",
            "jobTemplate": { "spec": { "backoffLimit": 0, "template": template } },
        }),
    );
    let older = Object::named("apps.openshift.io/v1", "DeploymentConfig", Some(namespace), &name);
    Ok(step.and(STACK.own([job])).with(Absent::if_ours(older)))
}

/// Curator 5 fills these in from its environment.
fn connection() -> Result<String> {
    yaml::write(&json!({
        "client": {
            "hosts": ["${ES_HOST}"],
            "port": "${ES_PORT}",
            "use_ssl": true,
            "certificate": "${ES_CA}",
            "client_cert": "${ES_CLIENT_CERT}",
            "client_key": "${ES_CLIENT_KEY}",
            "timeout": "${CURATOR_TIMEOUT}",
        },
        "logging": { "loglevel": "${CURATOR_LOG_LEVEL}" },
    }))
}
