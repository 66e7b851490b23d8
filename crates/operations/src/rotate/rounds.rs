//! What must follow the servers' restarts in a round, before the next may begin.

use cluster::Host;
use distros::{Context, Role};
use engine::{Step, StepName};
use host::sh;
use live::{Rotated, Rotation, Round};
use phases::{certificates::rotation, nodes};
use resources::{
    Action, Name, Result,
    api::{EndedLogins, Mounted, PodTokens, ReissuedTokens, RewrittenSecrets, SecondTokens},
    etcd::Defragmented,
    system::{Restarted, Service, ShellCondition, Task},
};
use trust::rotation::ROTATE;

const PODS: StepName = StepName::new(ROTATE, "pods");
const SECRETS: StepName = StepName::new(ROTATE, "secrets");
const TOKENS: StepName = StepName::new(ROTATE, "tokens");
const CONTROLLERS: StepName = StepName::new(ROTATE, "controllers");
const LOGINS: StepName = StepName::new(ROTATE, "logins");
const GRACE: StepName = StepName::new(ROTATE, "grace");
const HISTORY: StepName = StepName::new(ROTATE, "history");
const TIDY: StepName = StepName::new(ROTATE, "tidy");

pub(super) fn steps(context: &Context, rotation: &Rotation) -> Result<Vec<Step>> {
    let (pods, tokens) = (Step::on_cluster(PODS), context.distro.traits().pod_tokens);
    Ok(match (rotation.of, rotation.round, tokens) {
        (Rotated::Ca, Round::Trust, _) => {
            vec![pods.and(rotation::new_pods(context, Mounted::Anything))]
        }
        (Rotated::Ca, Round::Use, PodTokens::InSecrets) => vec![
            pods.with_all(rotation::serving_certificates(context))
                .and(rotation::new_pods(context, Mounted::Certificate)),
        ],
        (Rotated::Ca, Round::Drop, _) => {
            let pods = pods
                .with_all(rotation::forgotten_authorities(context))
                .and(rotation::new_pods(context, Mounted::Anything));
            context.cluster.masters().map(|it| tidy(context, it)).chain([pods]).collect()
        }
        (Rotated::ServiceAccounts, Round::Use, PodTokens::Projected) => projected_tokens(context)?,
        (Rotated::ServiceAccounts, Round::Use, PodTokens::InSecrets) => tokens_in_secrets(context)?,
        (Rotated::Encryption, Round::Use, _) => {
            vec![Step::on_cluster(SECRETS).with(RewrittenSecrets)]
        }
        (Rotated::Encryption, Round::Drop, _) => Vec::from_iter(old_revisions(context)),
        (Rotated::Passwords, _, PodTokens::InSecrets) => {
            vec![Step::on_cluster(LOGINS).with(EndedLogins)]
        }
        _ => Vec::new(),
    })
}

fn tidy(context: &Context, master: &Host) -> Step {
    let path = context.cluster.layout().signer();
    let delete = Task::always(Name::new("file", &path), Action::Delete, "", sh!("rm -f {}", path));
    Step::on(&master.name, TIDY).with(delete)
}

/// etcd keeps what the old key encrypted, and so would each new backup.
fn old_revisions(Context { cluster, .. }: &Context) -> Option<Step> {
    let members = live::etcd::client(cluster, cluster.etcd_members());
    Some(Step::on(&cluster.etcd_members().next()?.name, HISTORY).with(Defragmented(members)))
}

/// Pods are replaced, since nothing tells which programs read their token only once. Those that
/// cannot be get a new token from their kubelet when it starts, which leaves them running.
fn projected_tokens(context: &Context) -> Result<Vec<Step>> {
    let Context { cluster, trust, .. } = context;
    let key = trust.account_key()?;
    let kubelet = Service::running(cluster.config.release.deployment.node_package()).disruptive();
    let renew = |node: &Host| {
        let test = sh!(
            r#"for file in /var/lib/kubelet/pods/*/volumes/kubernetes.io~projected/kube-api-access-*/token; do
                grep -qsF {} "$file" || [ ! -e "$file" ] || {{ echo "$file is old"; exit 1; }}
            done"#,
            key.token_header()
        );
        let renewed = ShellCondition::new("the pods to have new tokens", test)
            .served_by(nodes::kubelet_process(cluster));
        Step::on(&node.name, TOKENS)
            .with_inputs_in_place()
            .with_all(Restarted::of(&kubelet))
            .until(renewed)
    };
    let grace = |master: &Host| {
        let name = Name::new("wait", "of a minute");
        let wait = Task::always(
            name,
            Action::Update,
            "in which clients read their tokens again",
            sh!("sleep 60"),
        );
        Step::on(&master.name, GRACE).needs_all(TOKENS).needs_all(SECRETS).with(wait)
    };
    let mut steps =
        Vec::from_iter(cluster.nodes().map(renew).chain(cluster.masters().take(1).map(grace)));
    steps.push(Step::on_cluster(SECRETS).with(ReissuedTokens(key)));
    let pods = Step::on_cluster(PODS).needs_all(TOKENS).needs_all(SECRETS);
    steps.push(pods.and(rotation::new_pods(context, Mounted::Anything)));
    Ok(steps)
}

/// The controllers and the pods move to new Secrets while their old tokens still work.
fn tokens_in_secrets(context: &Context) -> Result<Vec<Step>> {
    let Context { cluster, distro, live, trust, .. } = context;
    let key = trust.account_key()?;
    let mut steps = vec![
        Step::on_cluster(TOKENS).with(SecondTokens(key.clone())),
        Step::on_cluster(PODS)
            .needs_all(CONTROLLERS)
            .and(rotation::new_pods(context, Mounted::Anything)),
        Step::on_cluster(SECRETS)
            .needs_all(PODS)
            .with(ReissuedTokens(key))
            .and(rotation::new_pods(context, Mounted::NamedToken)),
    ];
    for master in cluster.masters() {
        let servers = distro.servers(cluster, live, master)?.into_iter();
        steps.extend(servers.filter(|it| it.role == Role::Controllers).map(|server| {
            Step::on(&master.name, CONTROLLERS)
                .needs_all(TOKENS)
                .with_inputs_in_place()
                .with_all(server.resources.resources().filter_map(Restarted::of))
                .until(server.healthy)
        }));
    }
    Ok(steps)
}
