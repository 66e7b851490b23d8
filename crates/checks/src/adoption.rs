//! Checks whether a cluster that openshift-ansible built can be adopted.

use cluster::{
    Cluster, Finding, Host, Version,
    variables::{CONTAINERIZED, DEPLOYMENT_TYPE, HTPASSWD_USERS, MANAGE_HTPASSWD},
};
use live::{FOREIGN_CLUSTER, Live, services};
use resources::{
    api::text,
    system::{STATE_DIR, environment},
    yaml,
};
use serde_json::Value;

/// What a run does about hosts that have yet to be taken over.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Adoption {
    Refused,
    /// Only a warning, for a run that does not adopt them, such as a plan.
    #[default]
    Previewed,
    Allowed,
}

pub fn awaiting_adoption(cluster: &Cluster, adoption: Adoption) -> Vec<Finding> {
    let Some(first) = cluster.hosts.iter().find(|host| host.survey.awaits_adoption()) else {
        return cluster
            .masters()
            .filter_map(|it| crate::kubeadm::new_master(cluster, it))
            .collect();
    };
    let message = "carries a cluster that install did not build";
    let finding = match adoption {
        Adoption::Refused => Finding::error(FOREIGN_CLUSTER, message).help(
            "see what would change with `install plan --diff`, and take it over with --adopt",
        ),
        Adoption::Previewed => {
            Finding::warning(FOREIGN_CLUSTER, message).help("`install apply --adopt` takes it over")
        }
        Adoption::Allowed => {
            Finding::note(FOREIGN_CLUSTER, format!("{message}, which is now taken over")).help(
                format!("each host keeps the files that are replaced in {STATE_DIR}/original"),
            )
        }
    };
    let release = cluster.config.release;
    let untried = ((3, 0)..(3, 9)).contains(&release.minor).then(|| {
        Finding::warning(
            FOREIGN_CLUSTER,
            format!("has {release}, and only 3.9 and later have been taken over in tests"),
        )
        .help("read the plan closely, and make a backup first")
    });
    [finding].into_iter().chain(untried).map(|it| it.on(&first.name)).collect()
}

/// A message that completes "was installed …", and its help.
pub(super) type Obstacle = (String, String);

pub(super) fn refusal(host: &Host, (how, help): Obstacle) -> Finding {
    Finding::error(FOREIGN_CLUSTER, format!("was installed {how}")).help(help).on(&host.name)
}

pub(super) fn obstacles(cluster: &Cluster, host: &Host, live: &Live) -> Vec<Finding> {
    let config =
        |path| live.file(host, path).and_then(|it| yaml::read(it).ok()).unwrap_or_default();
    let (master, node) =
        (config(cluster.layout().master_settings[0]), config(cluster.layout().kubelet_config));
    let all = [
        other_software(cluster, host, live),
        other_storage(&master),
        other_domain(&node),
        lost_users(cluster, host, live),
    ];
    all.into_iter().flatten().map(|it| refusal(host, it)).collect()
}

fn other_software(cluster: &Cluster, host: &Host, live: &Live) -> Option<Obstacle> {
    let wanted = cluster.config.release;
    let held: Vec<_> = services::settings()
        .filter_map(|(edition, path)| Some((edition, live.file(host, &path)?)))
        .collect();
    let Some((_, settings)) = held.iter().find(|(edition, _)| *edition == wanted.deployment) else {
        let (edition, _) = held.first()?;
        return Some((format!("as {edition}"), format!("set {DEPLOYMENT_TYPE}={edition}")));
    };
    let is_containerized = host.survey.installed_version.is_none();
    if host.roles.node && is_containerized != host.config.containers.is_some() {
        let way = if is_containerized { "in containers" } else { "from packages" };
        return Some((
            way.into(),
            format!(
                "set {CONTAINERIZED}={is_containerized} for it; system containers are not supported"
            ),
        ));
    }
    if wanted.units().is_some()
        && host.roles.master
        && live
            .file(host, &format!("/etc/sysconfig/{}-master-api", wanted.deployment.prefix()))
            .is_none()
    {
        return Some((
            "with the API and the controllers in one service".into(),
            "upgrade it to 3.7 with openshift-ansible first".into(),
        ));
    }
    // A package's version has a check of its own.
    let tag =
        environment(settings).filter(|_| is_containerized)?.remove(services::IMAGE_VERSION)?;
    let release: Version = tag.trim_start_matches('v').parse().ok()?;
    (release.minor != wanted.minor).then(|| {
        (
            format!("with release {release}"),
            "name that release, and upgrade once it is adopted".into(),
        )
    })
}

/// With other etcd storage settings than ours, the API would find none of its objects.
fn other_storage(master: &Value) -> Option<Obstacle> {
    let unsupported = |how: &str, help: &str| Some((how.to_owned(), help.to_owned()));
    let differs = |pointer, ours| !["", ours].contains(&text(master, pointer));
    if master["etcdConfig"].is_object() {
        unsupported("with etcd inside the master", "move it out with openshift-ansible first")
    } else if differs("/kubernetesMasterConfig/apiServerArguments/storage-backend/0", "etcd3") {
        unsupported(
            "with its objects in etcd's version 2 store",
            "migrate them with openshift-ansible first",
        )
    } else if differs("/etcdStorageConfig/kubernetesStoragePrefix", "kubernetes.io")
        || differs("/etcdStorageConfig/openShiftStoragePrefix", "openshift.io")
    {
        unsupported("with storage prefixes of its own", "install cannot take this cluster over")
    } else {
        None
    }
}

fn other_domain(node: &Value) -> Option<Obstacle> {
    let domain = node["dnsDomain"].as_str().filter(|domain| *domain != "cluster.local")?;
    Some((format!("with the DNS domain {domain}"), "install supports only cluster.local".into()))
}

/// Users are commonly added on the masters, long after the inventory was written.
fn lost_users(cluster: &Cluster, host: &Host, live: &Live) -> Option<Obstacle> {
    let wanted = cluster.config.api.master.oauth.htpasswd.users.as_ref()?;
    cluster.config.api.master.oauth.htpasswd.files.iter().map(|it| it.as_str()).find_map(|path| {
        let text = String::from_utf8_lossy(live.file(host, path)?);
        let users = text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.trim().split_once(':'));
        let lost: Vec<_> = users.filter(|(name, hash)| wanted.get(*name).is_none_or(|it| it.expose() != *hash)).map(|(name, _)| name).collect();
        (!lost.is_empty()).then(|| (
            format!("with passwords in {path} that the inventory would remove or change: those of {}", lost.join(", ")),
            format!("set {MANAGE_HTPASSWD}=false to keep the file, or bring {HTPASSWD_USERS} up to date"),
        ))
    })
}
