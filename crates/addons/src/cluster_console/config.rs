//! What the inventory says of the cluster console.

use cluster::{
    NamedCertificate, Pods, Reader, Selector,
    variables::{About, AddonConfig, DnsName, Word},
};

cluster::variables! {
    /// Whether to install the cluster console. Default: true.
    INSTALL: bool = "openshift_console_install", only OpenShift, in 11..=11;
    /// The cluster console's nodes. Default: the masters.
    SELECTOR: Selector = "openshift_console_nodeselector", only OpenShift, in 11..=11;
    /// The cluster console's pods. Default: as many as there are masters.
    REPLICAS: u16 = "openshift_console_replica_count", only OpenShift, in 11..=11;
    /// The cluster console's image.
    IMAGE: Word = "openshift_console_image_name", only OpenShift, in 11..=11;
    /// The cluster console's name. Default: `console` in the domain of routes.
    HOST: DnsName = "openshift_console_hostname", only OpenShift, in 11..=11;
    /// The file of the certificate for that name. Default: the router's.
    CERT: String = "openshift_console_cert", only OpenShift, in 11..=11;
    /// The file of its key.
    KEY: String = "openshift_console_key", only OpenShift, in 11..=11;
    /// The file of its CA.
    CA: String = "openshift_console_ca", only OpenShift, in 11..=11;
}

pub struct ClusterConsole {
    pub pods: Pods,
    pub host: String,
    pub certificate: Option<NamedCertificate>,
}

impl AddonConfig for ClusterConsole {
    const VARIABLES: &[&About] = ALL;

    fn read(reader: Reader) -> Option<Self> {
        reader.is_on(&INSTALL, true).then(|| Self {
            pods: reader.on_masters(
                "the cluster console",
                reader.image(&IMAGE, "console"),
                &SELECTOR,
                &REPLICAS,
            ),
            host: reader.route_host(&HOST, "console"),
            certificate: reader.certificate_in([&CERT, &KEY, &CA]),
        })
    }
}
