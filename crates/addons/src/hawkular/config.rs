//! What the inventory says of Hawkular, Cassandra and Heapster.

use std::num::NonZeroU16;

use cluster::{
    AccessModes, Claim, Claimant, NamedCertificate, Pods, Reader, Selector, Stateful, StorageKind,
    Usually,
    variables::{DnsName, OneOf, Parent, Quantity, Variable, Word},
};

use crate::shared::{
    disks::{Disks, Wish},
    sized::{self, SizedPods},
    stack,
};

cluster::variables! {
    /// Whether to run Hawkular, Cassandra and Heapster. False deletes them, and keeps their data.
    INSTALL: bool = "openshift_metrics_install_metrics" | "openshift_hosted_metrics_deploy", only OpenShift, in 9..=11;
    /// Whether they have any pods. Default: true.
    STARTS: bool = "openshift_metrics_start_cluster", only OpenShift, in 9..=11;
    /// The days for which a reading is kept. Default: 7.
    DAYS: NonZeroU16 = "openshift_metrics_duration", only OpenShift, in 9..=11;
    /// How often Heapster reads the kubelets. Default: 30s.
    RESOLUTION: Word = "openshift_metrics_resolution", only OpenShift, in 9..=11;
    /// Hawkular's name. Default: `hawkular-metrics` in the domain of routes.
    HOST: DnsName = "openshift_metrics_hawkular_hostname", only OpenShift, in 9..=11;
    /// The file of the certificate for that name. Default: the router's.
    CERT: String = "openshift_metrics_hawkular_cert", only OpenShift, in 9..=11;
    /// The file of its key.
    KEY: String = "openshift_metrics_hawkular_key", only OpenShift, in 9..=11;
    /// The file of its CA.
    CA: String = "openshift_metrics_hawkular_ca", only OpenShift, in 9..=11;
    /// Whether users may add readings to their projects.
    USERS_WRITE: bool = "openshift_metrics_hawkular_user_write_access", only OpenShift, in 9..=11;
    /// Hawkular's pods. Default: 1.
    HAWKULARS: NonZeroU16 = "openshift_metrics_hawkular_replicas", only OpenShift, in 9..=11;
    /// Cassandra's servers. Several need storage. Default: 1.
    CASSANDRAS: NonZeroU16 = "openshift_metrics_cassandra_replicas", only OpenShift, in 9..=11;
    /// `pv` or `nfs` for claims, `dynamic` for those of a class, or `emptydir` to lose the readings with the pod.
    STORAGE_TYPE: OneOf<StorageType> = "openshift_metrics_cassandra_storage_type", only OpenShift, in 9..=11;
    /// What the claims' names begin with. Default: metrics-cassandra.
    CLAIM_PREFIX: DnsName = "openshift_metrics_cassandra_pvc_prefix", only OpenShift, in 9..=11;
    /// Their size. Default: the volume's.
    CLAIM_SIZE: Quantity = "openshift_metrics_cassandra_pvc_size", only OpenShift, in 9..=11;
    /// Their class.
    CLAIM_CLASS: Word = "openshift_metrics_cassandra_pvc_storage_class_name" | "openshift_metrics_cassanda_pvc_storage_class_name", only OpenShift, in 9..=11;
    /// Cassandra's volumes: `nfs`, `dynamic`, or `claim` for your own. Default: a folder of one node.
    STORAGE_KIND: StorageKind = "openshift_metrics_storage_kind" | "openshift_hosted_metrics_storage_kind", only OpenShift, in 9..=11;
    /// The name of the NFS export, and with `-volume` of its volume. Default: metrics.
    VOLUME_NAME: DnsName = "openshift_metrics_storage_volume_name" | "openshift_hosted_metrics_storage_volume_name", only OpenShift, in 9..=11;
    /// Its size. Default: 10Gi.
    VOLUME_SIZE: Word = "openshift_metrics_storage_volume_size" | "openshift_hosted_metrics_storage_volume_size", only OpenShift, in 9..=11;
    /// Its access modes. Default: ReadWriteOnce.
    ACCESS_MODES: AccessModes = "openshift_metrics_storage_access_modes" | "openshift_hosted_metrics_storage_access_modes", only OpenShift, in 9..=11;
    /// Its labels, or those that a volume of yours must have.
    VOLUME_LABELS: Selector = "openshift_metrics_storage_labels" | "openshift_hosted_metrics_storage_labels", only OpenShift, in 9..=11;
    /// The NFS server. Default: the host in `[nfs]`.
    NFS_HOST: DnsName = "openshift_metrics_storage_host" | "openshift_hosted_metrics_storage_host", only OpenShift, in 9..=11;
    /// The folder that holds the export. Default: /exports.
    NFS_DIRECTORY: Parent = "openshift_metrics_storage_nfs_directory" | "openshift_hosted_metrics_storage_nfs_directory", only OpenShift, in 9..=11;
    /// The export's clients and their options. Default: the nodes.
    NFS_OPTIONS: String = "openshift_metrics_storage_nfs_options" | "openshift_hosted_metrics_storage_nfs_options", only OpenShift, in 9..=11;
    /// Cassandra's nodes. Default: the infra nodes.
    CASSANDRA_SELECTOR: Selector = "openshift_metrics_cassandra_nodeselector", only OpenShift, in 9..=11;
    /// Its image.
    CASSANDRA_IMAGE: Word = "openshift_metrics_cassandra_image", only OpenShift, in 10..=11;
    /// The memory that it asks for. Default: 1G.
    CASSANDRA_MEMORY: Quantity = "openshift_metrics_cassandra_requests_memory", only OpenShift, in 9..=11;
    /// The most that it may use. Default: 2G.
    CASSANDRA_MAX_MEMORY: Quantity = "openshift_metrics_cassandra_limits_memory", only OpenShift, in 9..=11;
    /// The processor time that it asks for.
    CASSANDRA_CPU: Quantity = "openshift_metrics_cassandra_requests_cpu", only OpenShift, in 9..=11;
    /// The most that it may use.
    CASSANDRA_MAX_CPU: Quantity = "openshift_metrics_cassandra_limits_cpu", only OpenShift, in 9..=11;
    /// Hawkular's nodes. Default: the infra nodes.
    HAWKULAR_SELECTOR: Selector = "openshift_metrics_hawkular_nodeselector", only OpenShift, in 9..=11;
    /// Its image.
    HAWKULAR_IMAGE: Word = "openshift_metrics_hawkular_metrics_image", only OpenShift, in 10..=11;
    /// The memory that it asks for. Default: 1.5G.
    HAWKULAR_MEMORY: Quantity = "openshift_metrics_hawkular_requests_memory", only OpenShift, in 9..=11;
    /// The most that it may use. Default: 2.5G.
    HAWKULAR_MAX_MEMORY: Quantity = "openshift_metrics_hawkular_limits_memory", only OpenShift, in 9..=11;
    /// The processor time that it asks for.
    HAWKULAR_CPU: Quantity = "openshift_metrics_hawkular_requests_cpu", only OpenShift, in 9..=11;
    /// The most that it may use.
    HAWKULAR_MAX_CPU: Quantity = "openshift_metrics_hawkular_limits_cpu", only OpenShift, in 9..=11;
    /// Heapster's nodes. Default: the infra nodes.
    HEAPSTER_SELECTOR: Selector = "openshift_metrics_heapster_nodeselector", only OpenShift, in 9..=11;
    /// Its image.
    HEAPSTER_IMAGE: Word = "openshift_metrics_heapster_image", only OpenShift, in 10..=11;
    /// The memory that it asks for. Default: 0.9375G.
    HEAPSTER_MEMORY: Quantity = "openshift_metrics_heapster_requests_memory", only OpenShift, in 9..=11;
    /// The most that it may use. Default: 3.75G.
    HEAPSTER_MAX_MEMORY: Quantity = "openshift_metrics_heapster_limits_memory", only OpenShift, in 9..=11;
    /// The processor time that it asks for.
    HEAPSTER_CPU: Quantity = "openshift_metrics_heapster_requests_cpu", only OpenShift, in 9..=11;
    /// The most that it may use.
    HEAPSTER_MAX_CPU: Quantity = "openshift_metrics_heapster_limits_cpu", only OpenShift, in 9..=11;
    /// The image of the job that makes Cassandra's tables.
    SCHEMA_IMAGE: Word = "openshift_metrics_schema_installer_image", only OpenShift, in 10..=11;
    /// In 3.9: what the images' names begin with.
    PREFIX: Word = "openshift_metrics_image_prefix" | "openshift_hosted_metrics_deployer_prefix", only OpenShift, in 9..=9;
    /// In 3.9: their tag.
    VERSION: Word = "openshift_metrics_image_version" | "openshift_hosted_metrics_deployer_version", only OpenShift, in 9..=9;
}

const CLAIMANT: Claimant = Claimant {
    what: "Cassandra",
    of: Stateful::Metrics,
    kind: &STORAGE_KIND,
    name: (&VOLUME_NAME, "metrics"),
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
    Pv,
    Nfs,
    Dynamic,
}

pub struct Hawkular {
    /// Each server is a workload of its own.
    pub cassandra: SizedPods,
    pub(super) cassandras: u16,
    /// One for each, or none.
    pub claims: Vec<Claim>,
    pub(super) hawkular: SizedPods,
    pub(super) heapster: SizedPods,
    /// From 3.10, when Hawkular no longer makes its tables itself.
    pub(super) schema: Option<Pods>,
    pub(super) host: String,
    pub(super) certificate: Option<NamedCertificate>,
    pub(super) days: u16,
    pub(super) resolution: String,
    pub(super) users_write: bool,
}

pub(super) fn read(reader @ Reader { vars, .. }: Reader) -> Hawkular {
    let count = |variable| vars.get(variable).map_or(1, NonZeroU16::get);
    let (starts, cassandras) = (reader.is_on(&STARTS, true), count(&CASSANDRAS));
    let image =
        |whole, name| stack::image(reader, [whole, &PREFIX, &VERSION], &format!("metrics-{name}"));
    let pods = |what, selector, image, replicas| Pods {
        image,
        replicas: if starts { replicas } else { 0 },
        placement: reader.place(what, reader.selector(selector), Usually::Anywhere),
    };
    let sized = |pods,
                 [memory, max_memory, cpu, max_cpu]: [&'static Variable<Quantity>; 4],
                 [request, limit]: [&'static str; 2]| {
        let memory = [(Some(memory), request), (Some(max_memory), limit)];
        SizedPods {
            pods,
            resources: sized::resources(reader, memory, [(Some(cpu), ""), (Some(max_cpu), "")]),
        }
    };
    let hawkular = pods(
        "Hawkular",
        &HAWKULAR_SELECTOR,
        image(&HAWKULAR_IMAGE, "hawkular-metrics"),
        count(&HAWKULARS),
    );
    let schema = || Pods { image: image(&SCHEMA_IMAGE, "schema-installer"), ..hawkular.clone() };
    Hawkular {
        schema: (starts && vars.applies(&SCHEMA_IMAGE)).then(schema),
        cassandra: sized(
            pods("Cassandra", &CASSANDRA_SELECTOR, image(&CASSANDRA_IMAGE, "cassandra"), 1),
            [&CASSANDRA_MEMORY, &CASSANDRA_MAX_MEMORY, &CASSANDRA_CPU, &CASSANDRA_MAX_CPU],
            ["1G", "2G"],
        ),
        hawkular: sized(
            hawkular,
            [&HAWKULAR_MEMORY, &HAWKULAR_MAX_MEMORY, &HAWKULAR_CPU, &HAWKULAR_MAX_CPU],
            ["1.5G", "2.5G"],
        ),
        heapster: sized(
            pods("Heapster", &HEAPSTER_SELECTOR, image(&HEAPSTER_IMAGE, "heapster"), 1),
            [&HEAPSTER_MEMORY, &HEAPSTER_MAX_MEMORY, &HEAPSTER_CPU, &HEAPSTER_MAX_CPU],
            ["0.9375G", "3.75G"],
        ),
        cassandras,
        claims: claims(reader, cassandras),
        host: reader.route_host(&HOST, "hawkular-metrics"),
        certificate: reader.certificate_in([&CERT, &KEY, &CA]),
        days: vars.get(&DAYS).map_or(7, NonZeroU16::get),
        resolution: resolution(reader, &RESOLUTION),
        users_write: reader.is_on(&USERS_WRITE, false),
    }
}

fn claims(reader @ Reader { vars, .. }: Reader, servers: u16) -> Vec<Claim> {
    let prefix = vars.get(&CLAIM_PREFIX).map_or_else(|| "metrics-cassandra".into(), |it| it.0);
    let wish = vars.get(&STORAGE_TYPE).map(|OneOf(it)| match it {
        StorageType::Emptydir => Wish::EmptyDir,
        StorageType::Pv | StorageType::Nfs => Wish::Claims,
        StorageType::Dynamic => Wish::Dynamic,
    });
    let disks = Disks {
        claimant: &CLAIMANT,
        wish,
        names: (1..=servers).map(|number| format!("{prefix}-{number}")).collect(),
        count: &CASSANDRAS,
        size: vars.get(&CLAIM_SIZE),
        class: reader.word(&CLAIM_CLASS),
        with_emptydir: STORAGE_TYPE.about,
    };
    disks.claims(reader)
}

/// Heapster and metrics-server exit at less than five seconds.
pub fn resolution(reader: Reader, variable: &Variable<Word>) -> String {
    let given = reader.word(variable).unwrap_or_else(|| "30s".into());
    let at_least =
        |unit, least| given.strip_suffix(unit).and_then(|it| it.parse::<u32>().ok()) >= Some(least);
    if !at_least('s', 5) && !at_least('m', 1) {
        reader.vars.reject(variable, "must be a time such as 30s or 1m, and at least 5s");
    }
    given
}
