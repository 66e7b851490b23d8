//! The first look at a host: its facts, and the files that show which cluster it belongs to.

use cluster::{
    Config, HostConfig, Layout, LocalData, PodNetwork, Product, Stateful, Survey, Version,
};
use futures::future::try_join_all;
use resources::{
    Error, Probe, Result,
    etcd::{MEMBER_DIR, WAL_DIR},
    system::{EmptyDir, Package, STATE_DIR, installed_versions},
};

use crate::{examples, kubeadm, marks, ownership, read::files, services};

/// openshift-ansible leaves this on every host.
const ANSIBLE_FACTS: &str = "/etc/ansible/facts.d/openshift.fact";
/// A shell's status for a command that it cannot find.
const NOT_FOUND: i32 = 127;

/// Where a node may have a component's data.
pub struct DataPlace {
    pub of: Stateful,
    pub in_pod: EmptyDir,
    pub folders: Vec<String>,
}

/// `disks` are the paths whose free space is wanted.
pub async fn survey(
    config: &Config,
    host: &HostConfig,
    disks: &[String],
    places: &[DataPlace],
    probe: &Probe,
) -> Result<Survey> {
    let deployment = config.release.deployment;
    let packages = [Package::any(deployment.node_package()), Package::any("etcd")];
    let needs_tag = host.roles.master && config.release.last_published_patch().is_some();
    let master_config = needs_tag.then(|| Layout::UNITS.master_settings[0].to_owned());
    let settings = services::settings().filter(|(edition, _)| *edition == deployment);
    let kubeconfigs = Layout::ALL.iter().map(|it| it.api_kubeconfig).chain([kubeadm::ADMIN]);
    let kubeconfigs = kubeconfigs.filter(|_| host.roles.master).map(str::to_owned);
    let adoption = marks::ADOPTION.path();
    let (adopted, founded) = (marks::ADOPTED.path(), Layout::of(config.release).founding_mark);
    let marks = [STATE_DIR, &adopted, marks::REPOSITORIES, ANSIBLE_FACTS, MEMBER_DIR, WAL_DIR];
    let networks =
        [PodNetwork::Routed, PodNetwork::Vxlan].map(|it| (it, it.cni_file(config.release)));
    let marks = marks
        .into_iter()
        .chain([founded, marks::KEEPALIVED])
        .chain(host.roles.master.then_some(&*adoption))
        .chain(networks.iter().map(|(_, path)| path.as_str()));
    let (facts, data, versions, examples, settings, ca_files, kubeconfigs, marks, master_config) = tokio::join!(
        probe.facts(disks),
        try_join_all(places.iter().map(|place| local_data(place, probe))),
        installed_versions(&packages, probe),
        examples::on_host(config, host, probe),
        files(settings.map(|(_, path)| path).collect(), probe),
        files(ownership::paths(), probe),
        files(kubeconfigs.collect(), probe),
        files(marks.map(str::to_owned).collect(), probe),
        files(Vec::from_iter(master_config), probe),
    );
    let facts = facts?;
    // Without root the other reads may have failed. The caller reports the real cause.
    if !facts.is_root {
        return Ok(Survey { facts, ..Survey::default() });
    }
    let (marks, ca_files) = (marks?, ca_files?);
    let has = |path: &str| marks.contains_key(path);
    let mut versions = match versions {
        // A host without rpm is reported later, by the `operating_system` check.
        Err(Error::Host(host::Error::Failed(failure))) if failure.status == NOT_FOUND => {
            Default::default()
        }
        versions => versions?,
    };
    let lost_records = !has(STATE_DIR) && has(marks::REPOSITORIES) && !has(ANSIBLE_FACTS);
    let has_ca = |it: &&Layout| {
        [it.node_ca, it.etcd_ca, &format!("{}/ca.crt", it.keys)]
            .iter()
            .any(|path| ca_files.contains_key(*path))
    };
    let keepalived = String::from_utf8_lossy(marks.get(marks::KEEPALIVED).map_or(&[][..], |it| it));
    let words = || keepalived.split_whitespace();
    let mut survey = Survey {
        facts,
        installed_version: versions.remove(deployment.node_package()),
        etcd_package: versions.get("etcd").and_then(|it| it.parse().ok()),
        image_tag: master_config?.values().find_map(|it| image_tag(it)),
        recorded_release: settings?.values().find_map(|it| services::recorded_release(it)),
        managed: has(STATE_DIR) || lost_records,
        lost_records,
        adopted: has(&adopted),
        knows_of_adoption: has(&adoption),
        pod_network: networks.iter().find(|(_, path)| has(path)).map(|(it, _)| *it),
        has_cluster: Layout::ALL.iter().any(has_ca),
        virtual_address: words().find_map(|it| it.strip_suffix("/32")?.parse().ok()),
        vrrp_peers: words().filter_map(|it| it.parse().ok()).collect(),
        began_with_defaults: has(founded),
        ca_files,
        data: data?.concat(),
        examples: examples?,
        ..Survey::default()
    };
    // A failed etcd start leaves `member` without a WAL. That counts as data only on a bare host.
    survey.has_etcd_data = has(WAL_DIR) || (survey.is_bare() && has(MEMBER_DIR));
    let is_kubeadms = survey.is_inherited() && config.release.product == Product::Kubernetes;
    // Of kubeadm's masters, only the first has the kubeconfig that ours all have.
    let telling =
        kubeconfigs?.into_iter().filter(|(path, _)| is_kubeadms || path != kubeadm::ADMIN);
    // openshift-ansible's points at localhost until an adoption rewrites it.
    survey.api_url = telling
        .rev()
        .find_map(|(_, it)| Some(pki::Kubeconfig::parse(&it).ok()?.server))
        .filter(|url| is_kubeadms || (survey.managed && !url.starts_with("https://localhost:")));
    Ok(survey)
}

fn image_tag(master_config: &[u8]) -> Option<Version> {
    let config = resources::yaml::read(master_config).ok()?;
    crate::Image(config.pointer("/imageConfig/format")?.as_str()?.to_owned()).version()
}

async fn local_data(place: &DataPlace, probe: &Probe) -> Result<Vec<(Stateful, LocalData)>> {
    let found = place.in_pod.survey(&place.folders, probe).await?;
    let pod = |has_data| if has_data { LocalData::InPod } else { LocalData::EmptyPod };
    let folders = found.folders.into_iter().map(LocalData::InFolder);
    Ok(folders.chain(found.pods.into_iter().map(pod)).map(|it| (place.of, it)).collect())
}
