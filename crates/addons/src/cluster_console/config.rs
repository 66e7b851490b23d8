//! What the inventory says of the cluster console.

use cluster::{
    NamedCertificate, Pods, Reader, Selector,
    variables::{About, AddonConfig, DnsName, Word},
};
use serde_json::json;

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
        let usual_host = || format!("console.{}", reader.api.subdomain);
        reader.is_on(&INSTALL, true).then(|| Self {
            pods: reader.on_masters(
                "the cluster console",
                reader.image(&IMAGE, "console"),
                &SELECTOR,
                &REPLICAS,
            ),
            host: reader.vars.get(&HOST).map_or_else(usual_host, |name| name.0),
            certificate: certificate(reader),
        })
    }
}

fn certificate(Reader { vars, .. }: Reader) -> Option<NamedCertificate> {
    let [certificate, key, authority] =
        [&CERT, &KEY, &CA].map(|it| vars.get(it).filter(|path| !path.is_empty()));
    if certificate.is_some() != key.is_some() {
        let (given, missing) = if key.is_some() { (&KEY, &CERT) } else { (&CERT, &KEY) };
        vars.reject(given, format!("needs {missing}"));
    }
    let mut files = json!({ "certfile": certificate?, "keyfile": key? });
    if let Some(authority) = authority {
        files["cafile"] = authority.into();
    }
    NamedCertificate::read(vars, &files).map_err(|why| vars.reject(&CERT, why)).ok()
}
