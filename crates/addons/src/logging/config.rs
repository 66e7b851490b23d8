//! What the inventory says of Elasticsearch, Fluentd, Kibana and Curator.

use std::num::NonZeroU16;

use cluster::{
    AccessModes, Claim, Claimant, NamedCertificate, Placement, Pods, Reader, Release, Selector,
    Stateful, StorageKind, Usually,
    variables::{DnsName, OneOf, Parent, Quantity, Variable, Word},
};

use crate::shared::{
    disks::{Disks, Wish},
    sized::{self, SizedPods},
    stack,
};

cluster::variables! {
    /// Whether to run Elasticsearch, Fluentd, Kibana and Curator. False deletes them, and keeps their data.
    INSTALL: bool = "openshift_logging_install_logging" | "openshift_hosted_logging_deploy", only OpenShift, in 9..=11;
    /// Elasticsearch's servers. Several need storage. Default: 1.
    SERVERS: NonZeroU16 = "openshift_logging_es_cluster_size", only OpenShift, in 9..=11;
    /// The shards of each index. Default: 1.
    SHARDS: NonZeroU16 = "openshift_logging_es_number_of_shards", only OpenShift, in 9..=11;
    /// The further copies of each shard. Default: 0.
    COPIES: u16 = "openshift_logging_es_number_of_replicas", only OpenShift, in 9..=11;
    /// `pvc` for claims, or `emptydir` to lose the logs with the pod.
    STORAGE_TYPE: OneOf<StorageType> = "openshift_logging_elasticsearch_storage_type", only OpenShift, in 9..=11;
    /// Whether the claims get their volumes from a class.
    IS_DYNAMIC: bool = "openshift_logging_es_pvc_dynamic", only OpenShift, in 9..=11;
    /// What the claims' names begin with. Default: logging-es.
    CLAIM_PREFIX: DnsName = "openshift_logging_es_pvc_prefix", only OpenShift, in 9..=11;
    /// Their size, which also asks for them. Default: the volume's.
    CLAIM_SIZE: Quantity = "openshift_logging_es_pvc_size", only OpenShift, in 9..=11;
    /// Their class.
    CLAIM_CLASS: Word = "openshift_logging_es_pvc_storage_class_name", only OpenShift, in 9..=11;
    /// Elasticsearch's volumes: `nfs`, `dynamic`, or `claim` for your own. Default: a folder of one node.
    STORAGE_KIND: StorageKind = "openshift_logging_storage_kind" | "openshift_hosted_logging_storage_kind", only OpenShift, in 9..=11;
    /// The name of the NFS export, and with `-volume` of its volume. Default: logging-es.
    VOLUME_NAME: DnsName = "openshift_logging_storage_volume_name" | "openshift_hosted_logging_storage_volume_name", only OpenShift, in 9..=11;
    /// Its size. Default: 10Gi.
    VOLUME_SIZE: Word = "openshift_logging_storage_volume_size" | "openshift_hosted_logging_storage_volume_size", only OpenShift, in 9..=11;
    /// Its access modes. Default: ReadWriteOnce.
    ACCESS_MODES: AccessModes = "openshift_logging_storage_access_modes" | "openshift_hosted_logging_storage_access_modes", only OpenShift, in 9..=11;
    /// Its labels, or those that a volume of yours must have.
    VOLUME_LABELS: Selector = "openshift_logging_storage_labels" | "openshift_hosted_logging_storage_labels", only OpenShift, in 9..=11;
    /// The NFS server. Default: the host in `[nfs]`.
    NFS_HOST: DnsName = "openshift_logging_storage_host" | "openshift_hosted_logging_storage_host", only OpenShift, in 9..=11;
    /// The folder that holds the export. Default: /exports.
    NFS_DIRECTORY: Parent = "openshift_logging_storage_nfs_directory" | "openshift_hosted_logging_storage_nfs_directory", only OpenShift, in 9..=11;
    /// The export's clients and their options. Default: the nodes.
    NFS_OPTIONS: String = "openshift_logging_storage_nfs_options" | "openshift_hosted_logging_storage_nfs_options", only OpenShift, in 9..=11;
    /// Kibana's name. Default: `kibana` in the domain of routes.
    HOST: DnsName = "openshift_logging_kibana_hostname" | "openshift_hosted_logging_hostname", only OpenShift, in 9..=11;
    /// The file of the certificate for that name. Default: the router's.
    CERT: String = "openshift_logging_kibana_cert", only OpenShift, in 9..=11;
    /// The file of its key.
    KEY: String = "openshift_logging_kibana_key", only OpenShift, in 9..=11;
    /// The file of its CA.
    CA: String = "openshift_logging_kibana_ca", only OpenShift, in 9..=11;
    /// Kibana's pods. Default: 1.
    KIBANAS: u16 = "openshift_logging_kibana_replica_count", only OpenShift, in 9..=11;
    /// The days for which logs are kept. Default: 30.
    DAYS: NonZeroU16 = "openshift_logging_curator_default_days", only OpenShift, in 9..=11;
    /// The hour at which older ones are deleted. Default: 3.
    HOUR: u8 = "openshift_logging_curator_run_hour", only OpenShift, in 9..=11;
    /// Its minute. Default: 30.
    MINUTE: u8 = "openshift_logging_curator_run_minute", only OpenShift, in 9..=11;
    /// Elasticsearch's nodes. Default: the infra nodes.
    ES_SELECTOR: Selector = "openshift_logging_es_nodeselector", only OpenShift, in 9..=11;
    /// The image of Elasticsearch.
    ES_IMAGE: Word = "openshift_logging_elasticsearch_image", only OpenShift, in 10..=11;
    /// Its memory. Default: 16Gi, and 8Gi in 3.9.
    ES_MEMORY: Quantity = "openshift_logging_es_memory_limit", only OpenShift, in 9..=11;
    /// The processor time that it asks for. Default: 1.
    ES_CPU: Quantity = "openshift_logging_es_cpu_request", only OpenShift, in 9..=11;
    /// The most that it may use.
    ES_MAX_CPU: Quantity = "openshift_logging_es_cpu_limit" | "openshift_logging_elasticsearch_cpu_limit", only OpenShift, in 9..=11;
    /// Kibana's nodes. Default: the infra nodes.
    KIBANA_SELECTOR: Selector = "openshift_logging_kibana_nodeselector", only OpenShift, in 9..=11;
    /// The image of Kibana.
    KIBANA_IMAGE: Word = "openshift_logging_kibana_image", only OpenShift, in 10..=11;
    /// Its memory. Default: 736Mi.
    KIBANA_MEMORY: Quantity = "openshift_logging_kibana_memory_limit", only OpenShift, in 9..=11;
    /// The processor time that it asks for. Default: 100m.
    KIBANA_CPU: Quantity = "openshift_logging_kibana_cpu_request", only OpenShift, in 9..=11;
    /// The most that it may use.
    KIBANA_MAX_CPU: Quantity = "openshift_logging_kibana_cpu_limit", only OpenShift, in 9..=11;
    /// The image of Kibana's proxy.
    PROXY_IMAGE: Word = "openshift_logging_kibana_proxy_image", only OpenShift, in 10..=11;
    /// Its memory. Default: 256Mi.
    PROXY_MEMORY: Quantity = "openshift_logging_kibana_proxy_memory_limit", only OpenShift, in 9..=11;
    /// The processor time that it asks for. Default: 100m.
    PROXY_CPU: Quantity = "openshift_logging_kibana_proxy_cpu_request", only OpenShift, in 9..=11;
    /// The most that it may use.
    PROXY_MAX_CPU: Quantity = "openshift_logging_kibana_proxy_cpu_limit", only OpenShift, in 9..=11;
    /// Curator's nodes. Default: the infra nodes.
    CURATOR_SELECTOR: Selector = "openshift_logging_curator_nodeselector", only OpenShift, in 9..=11;
    /// The image of Curator.
    CURATOR_IMAGE: Word = "openshift_logging_curator_image", only OpenShift, in 10..=11;
    /// Its memory. Default: 256Mi.
    CURATOR_MEMORY: Quantity = "openshift_logging_curator_memory_limit", only OpenShift, in 9..=11;
    /// The processor time that it asks for. Default: 100m.
    CURATOR_CPU: Quantity = "openshift_logging_curator_cpu_request", only OpenShift, in 9..=11;
    /// The most that it may use.
    CURATOR_MAX_CPU: Quantity = "openshift_logging_curator_cpu_limit", only OpenShift, in 9..=11;
    /// The image of Fluentd.
    FLUENTD_IMAGE: Word = "openshift_logging_fluentd_image", only OpenShift, in 10..=11;
    /// Its memory. Default: 756Mi.
    FLUENTD_MEMORY: Quantity = "openshift_logging_fluentd_memory_limit", only OpenShift, in 9..=11;
    /// The processor time that it asks for. Default: 100m.
    FLUENTD_CPU: Quantity = "openshift_logging_fluentd_cpu_request", only OpenShift, in 9..=11;
    /// The most that it may use.
    FLUENTD_MAX_CPU: Quantity = "openshift_logging_fluentd_cpu_limit", only OpenShift, in 9..=11;
    /// In 3.9: what the images' names begin with.
    PREFIX: Word = "openshift_logging_image_prefix" | "openshift_hosted_logging_deployer_prefix", only OpenShift, in 9..=9;
    /// In 3.9: their tag.
    VERSION: Word = "openshift_logging_image_version" | "openshift_hosted_logging_deployer_version", only OpenShift, in 9..=9;
}

const CLAIMANT: Claimant = Claimant {
    what: "Elasticsearch",
    of: Stateful::Logging,
    kind: &STORAGE_KIND,
    name: (&VOLUME_NAME, "logging-es"),
    size: (&VOLUME_SIZE, "10Gi"),
    modes: (&ACCESS_MODES, "ReadWriteOnce"),
    labels: &VOLUME_LABELS,
    nfs_host: &NFS_HOST,
    nfs_directory: &NFS_DIRECTORY,
    nfs_options: &NFS_OPTIONS,
};

#[derive(Clone, Copy, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum StorageType {
    Emptydir,
    Pvc,
}

/// The major version of Elasticsearch, with which the other programs changed too.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Generation {
    Two,
    Five,
}

impl Generation {
    fn of(release: &Release) -> Self {
        if release.minor.1 < 11 { Self::Two } else { Self::Five }
    }
}

pub struct Logging {
    pub(super) generation: Generation,
    /// Each server is a workload of its own.
    pub elasticsearch: SizedPods,
    pub(super) servers: u16,
    /// One for each, or none.
    pub claims: Vec<Claim>,
    pub(super) shards: u16,
    pub(super) copies: u16,
    pub(super) kibana: SizedPods,
    /// In Kibana's pods.
    pub(super) proxy: SizedPods,
    pub(super) host: String,
    pub(super) certificate: Option<NamedCertificate>,
    pub(super) curator: SizedPods,
    pub(super) days: u16,
    /// The hour and the minute at which Curator runs.
    pub(super) time: [u8; 2],
    pub(super) fluentd: SizedPods,
}

pub(super) fn read(reader @ Reader { vars, release, .. }: Reader) -> Logging {
    let count = |variable, usual| vars.get(variable).map_or(usual, NonZeroU16::get);
    let (generation, servers) = (Generation::of(release), count(&SERVERS, 1));
    let image = |whole, name: &str| {
        stack::image(reader, [whole, &PREFIX, &VERSION], &format!("logging-{name}"))
    };
    let versioned = |whole, name: &str| match generation {
        Generation::Two => image(whole, name),
        Generation::Five => image(whole, &format!("{name}5")),
    };
    let pods = |what, selector, image, replicas| {
        let placement = reader.place(what, reader.selector(selector), Usually::Anywhere);
        Pods { image, replicas, placement }
    };
    let sized = |pods,
                 [memory, cpu, max_cpu]: [&'static Variable<Quantity>; 3],
                 [usual_memory, usual_cpu]: [&'static str; 2]| {
        let cpu = [(Some(cpu), usual_cpu), (Some(max_cpu), "")];
        SizedPods {
            pods,
            resources: sized::resources(reader, [(Some(memory), usual_memory); 2], cpu),
        }
    };
    let kibana = pods(
        "Kibana",
        &KIBANA_SELECTOR,
        versioned(&KIBANA_IMAGE, "kibana"),
        vars.get(&KIBANAS).unwrap_or(1),
    );
    let proxy = match generation {
        Generation::Two => image(&PROXY_IMAGE, "auth-proxy"),
        Generation::Five => reader
            .word(&PROXY_IMAGE)
            .unwrap_or_else(|| reader.software.borrowed(release, "oauth-proxy", "v1.1.0")),
    };
    let fluentd = Pods {
        image: image(&FLUENTD_IMAGE, "fluentd"),
        replicas: 1,
        placement: Placement::anywhere(),
    };
    let copies = vars.get(&COPIES).unwrap_or(0);
    if copies >= servers {
        vars.reject(&COPIES, format!("must be less than {SERVERS}, or no index is ever whole"));
    }
    Logging {
        elasticsearch: sized(
            pods("Elasticsearch", &ES_SELECTOR, versioned(&ES_IMAGE, "elasticsearch"), 1),
            [&ES_MEMORY, &ES_CPU, &ES_MAX_CPU],
            [if release.minor.1 < 10 { "8Gi" } else { "16Gi" }, "1"],
        ),
        proxy: sized(
            Pods { image: proxy, ..kibana.clone() },
            [&PROXY_MEMORY, &PROXY_CPU, &PROXY_MAX_CPU],
            ["256Mi", "100m"],
        ),
        kibana: sized(kibana, [&KIBANA_MEMORY, &KIBANA_CPU, &KIBANA_MAX_CPU], ["736Mi", "100m"]),
        curator: sized(
            pods("Curator", &CURATOR_SELECTOR, versioned(&CURATOR_IMAGE, "curator"), 1),
            [&CURATOR_MEMORY, &CURATOR_CPU, &CURATOR_MAX_CPU],
            ["256Mi", "100m"],
        ),
        fluentd: sized(
            fluentd,
            [&FLUENTD_MEMORY, &FLUENTD_CPU, &FLUENTD_MAX_CPU],
            ["756Mi", "100m"],
        ),
        generation,
        servers,
        claims: claims(reader, servers),
        shards: count(&SHARDS, 1),
        copies,
        host: reader.route_host(&HOST, "kibana"),
        certificate: reader.certificate_in([&CERT, &KEY, &CA]),
        days: count(&DAYS, 30),
        time: [(&HOUR, 3, 23), (&MINUTE, 30, 59)].map(|(variable, usual, last)| {
            let given = vars.get(variable).unwrap_or(usual);
            if given > last {
                vars.reject(variable, format!("must be a number up to {last}"));
            }
            given
        }),
    }
}

fn claims(reader @ Reader { vars, .. }: Reader, servers: u16) -> Vec<Claim> {
    let prefix = vars.get(&CLAIM_PREFIX).map_or_else(|| "logging-es".into(), |it| it.0);
    let size = vars.get(&CLAIM_SIZE);
    let wish = match vars.get(&STORAGE_TYPE) {
        Some(OneOf(StorageType::Emptydir)) => Some(Wish::EmptyDir),
        _ if reader.is_on(&IS_DYNAMIC, false) => Some(Wish::Dynamic),
        Some(OneOf(StorageType::Pvc)) => Some(Wish::Claims),
        None => size.as_ref().map(|_| Wish::Claims),
    };
    let disks = Disks {
        claimant: &CLAIMANT,
        wish,
        names: (0..servers).map(|number| format!("{prefix}-{number}")).collect(),
        count: &SERVERS,
        size,
        class: reader.word(&CLAIM_CLASS),
        with_emptydir: STORAGE_TYPE.about,
    };
    disks.claims(reader)
}
