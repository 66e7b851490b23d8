//! The cloud provider that is built into OpenShift's servers.

use secret::Secret;

use super::{
    Additions, Network,
    bastion::{from_bastion, unix_lines},
};
use crate::{Finding, Release, variables::*};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum CloudKind {
    Aws,
    Azure,
    Gce,
    Openstack,
    Vsphere,
}

#[derive(Clone, Debug)]
pub struct Cloud {
    pub kind: CloudKind,
    pub settings: Vec<CloudSetting>,
    /// The operator's own file, in place of `settings`.
    pub file: Option<Secret>,
    /// The CAs of its endpoints, if the hosts' own do not do.
    pub authority: Option<String>,
    /// AWS's access key and its secret.
    pub keys: Option<[Secret; 2]>,
    pub nodes_have_keys: bool,
    /// Of vSphere. `None` leaves it to whether the cluster was adopted.
    pub is_insecure: Option<bool>,
}

/// A key of the provider's file.
#[derive(Clone, Debug)]
pub struct CloudSetting {
    pub section: &'static str,
    pub key: &'static str,
    pub value: String,
    /// An upgrade passes through releases before this one, whose servers exit at an unknown key.
    pub since: u32,
}

impl Cloud {
    pub const FOLDER: &str = "/etc/origin/cloudprovider";
    pub const GLOBAL: &str = "Global";
    /// The taint that a node has until a cloud controller has dealt with it.
    pub const UNINITIALIZED: &str = "node.cloudprovider.kubernetes.io/uninitialized";

    pub fn path(&self) -> String {
        format!("{}/{}.conf", Self::FOLDER, self.kind)
    }

    pub fn authority_path(&self) -> String {
        format!("{}/{}.crt", Self::FOLDER, self.kind)
    }

    pub fn setting(&self, key: &str) -> Option<&str> {
        Some(&self.settings.iter().find(|it| it.key == key)?.value)
    }

    pub(super) fn read(vars: Vars, release: &Release, network: &Network) -> Option<Self> {
        let OneOf(kind) = vars.get(&CLOUD)?;
        let cloud = Self {
            kind,
            settings: Vec::new(),
            file: None,
            authority: None,
            keys: None,
            nodes_have_keys: vars.get(&INSTANCE_PROFILES) != Some(true),
            is_insecure: vars.get(&VSPHERE_INSECURE),
        };
        let mut it = Draft { vars, cloud, section: Self::GLOBAL };
        match kind {
            CloudKind::Aws => it.aws(),
            CloudKind::Azure if vars.applies(&AZURE_TENANT) => it.azure(),
            CloudKind::Gce if network.mode.has_bridge() => vars.reject(
                &CLOUD,
                format!("is gce, whose nodes take no pods on the network {}", network.mode),
            ),
            CloudKind::Gce => it.gce(),
            CloudKind::Openstack => it.openstack(),
            CloudKind::Vsphere if vars.applies(&VSPHERE_HOST) => it.vsphere(),
            CloudKind::Azure | CloudKind::Vsphere => {
                vars.reject(&CLOUD, format!("is {kind}, which install lacks for {release}"))
            }
        }
        if vars.get(&INGRESS_IP_RANGE).is_some_and(|it| !it.addr().is_unspecified()) {
            vars.reject(
                &INGRESS_IP_RANGE,
                format!("stops the masters from starting beside {CLOUD}"),
            );
        }
        let names_public = vars.inventory.assignments().any(|var| {
            [PUBLIC_IP.about, KUBELET_NAMES.about].iter().any(|it| it.names.contains(&&*var.name))
        });
        if release.units().is_none() && kind != CloudKind::Vsphere && !names_public {
            let message = format!(
                "a kubelet's certificate is approved only for names that the inventory gives, and {kind} adds those that it knows"
            );
            let help = format!(
                "for a node with a public address, set {PUBLIC_IP}, and {KUBELET_NAMES} for its names"
            );
            vars.report(&CLOUD, Finding::note("cloud_provider", message).help(help));
        }
        Some(it.cloud)
    }
}

/// Whether Kubernetes' nodes wait for a cloud controller.
pub(super) fn is_external(vars: Vars, additions: &Additions) -> bool {
    let is_external = vars.get(&EXTERNAL_CLOUD) == Some(true);
    if is_external
        && !additions.all().any(|it| it.tolerates(Some(Cloud::UNINITIALIZED)) || it.tolerates(None))
    {
        let why = format!(
            "needs a cloud controller, and no pod in {MANIFESTS} or {HELM_CHARTS} tolerates {}",
            Cloud::UNINITIALIZED
        );
        vars.reject(&EXTERNAL_CLOUD, why);
    }
    is_external
}

/// A provider whose variables are being read into one section after another.
struct Draft<'a> {
    vars: Vars<'a>,
    cloud: Cloud,
    section: &'static str,
}

impl Draft<'_> {
    fn set(&mut self, key: &'static str, since: u32, value: Option<impl ToString>) {
        let (section, value) = (self.section, value.map(|it| it.to_string()));
        let setting = |value| CloudSetting { section, key, value, since };
        self.cloud.settings.extend(value.filter(|it| !it.is_empty()).map(setting));
    }

    fn text(&self, variable: &Variable<String>) -> Option<String> {
        self.vars.get(variable).filter(|it| !it.is_empty())
    }

    fn optional(&mut self, key: &'static str, variable: &Variable<String>) {
        self.set(key, variable.about.minors.0, self.text(variable));
    }

    fn require<T>(&self, variable: &Variable<T>) {
        if !self.vars.is_given(variable) {
            self.vars.reject(&CLOUD, format!("is {}, which needs {variable}", self.cloud.kind));
        }
    }

    fn required(&mut self, key: &'static str, variable: &Variable<String>) {
        self.require(variable);
        self.set(key, 0, self.text(variable));
    }

    fn password(&mut self, key: &'static str, variable: &Variable<Secret>) {
        self.require(variable);
        self.set(key, 0, self.vars.get(variable).as_ref().map(Secret::expose));
    }

    /// Its servers ask the instance for the zone, and its tags for the cluster's id.
    fn aws(&mut self) {
        let vars = self.vars;
        if vars.is_given(&AWS_KEY_ID) || vars.is_given(&AWS_SECRET) {
            self.require(&AWS_KEY_ID);
            self.require(&AWS_SECRET);
        }
        self.cloud.keys = vars.get(&AWS_KEY_ID).zip(vars.get(&AWS_SECRET)).map(Into::into);
        self.cloud.authority = from_bastion(vars, &AWS_CA, certificates);
    }

    fn azure(&mut self) {
        self.required("tenantId", &AZURE_TENANT);
        self.required("subscriptionId", &AZURE_SUBSCRIPTION);
        self.required("aadClientId", &AZURE_CLIENT);
        self.password("aadClientSecret", &AZURE_SECRET);
        self.required("resourceGroup", &AZURE_GROUP);
        self.required("location", &AZURE_LOCATION);
        self.optional("cloud", &AZURE_CLOUD);
        self.optional("vnetName", &AZURE_NETWORK);
        self.optional("securityGroupName", &AZURE_SECURITY_GROUP);
        self.optional("primaryAvailabilitySetName", &AZURE_SET);
    }

    fn gce(&mut self) {
        let has_variables = self.vars.applies(&GCE_PROJECT);
        self.set("multizone", 0, Some(self.vars.get(&GCE_MULTIZONE).unwrap_or(!has_variables)));
        if !has_variables {
            return;
        }
        let prefixed = |end| self.text(&GCE_PREFIX).map(|it| it + end);
        let (tag, network) = (prefixed("ocp"), self.text(&GCE_NETWORK).or(prefixed("network")));
        self.required("project-id", &GCE_PROJECT);
        self.required("node-instance-prefix", &GCE_PREFIX);
        self.set("node-tags", 0, tag);
        self.set("network-name", 0, network);
        self.optional("network-project-id", &GCE_NETWORK_PROJECT);
        self.optional("subnetwork-name", &GCE_SUBNETWORK);
    }

    fn openstack(&mut self) {
        let vars = self.vars;
        let read = |Lines(text)| {
            certificates(unix_lines(&text)).map_err(|why| vars.reject(&OPENSTACK_CA, why)).ok()
        };
        self.cloud.authority = vars.get(&OPENSTACK_CA).and_then(read);
        if vars.is_given(&OPENSTACK_FILE) {
            self.cloud.file = from_bastion(vars, &OPENSTACK_FILE, |text| Ok(Secret::new(text)));
            return;
        }
        self.required("auth-url", &OPENSTACK_URL);
        self.required("username", &OPENSTACK_USER);
        self.password("password", &OPENSTACK_PASSWORD);
        match vars.is_given(&OPENSTACK_TENANT_ID) {
            true => self.optional("tenant-id", &OPENSTACK_TENANT_ID),
            false => self.required("tenant-name", &OPENSTACK_TENANT),
        }
        match vars.is_given(&OPENSTACK_DOMAIN_ID) {
            true => self.optional("domain-id", &OPENSTACK_DOMAIN_ID),
            false => self.optional("domain-name", &OPENSTACK_DOMAIN),
        }
        self.optional("region", &OPENSTACK_REGION);
        let authority = self.cloud.authority.as_ref().map(|_| self.cloud.authority_path());
        self.set("ca-file", 0, authority);

        self.section = "LoadBalancer";
        self.optional("subnet-id", &OPENSTACK_SUBNET);
        self.optional("floating-network-id", &OPENSTACK_FLOATING);
        let balances = vars.is_given(&OPENSTACK_SUBNET) || vars.is_given(&OPENSTACK_FLOATING);
        let octavia = vars.get(&OPENSTACK_OCTAVIA).unwrap_or(true);
        let since = OPENSTACK_OCTAVIA.about.minors.0;
        self.set("use-octavia", since, balances.then_some(octavia));

        self.section = "BlockStorage";
        self.optional("bs-version", &OPENSTACK_CINDER);
        let since = OPENSTACK_ANY_ZONE.about.minors.0;
        self.set("ignore-volume-az", since, vars.get(&OPENSTACK_ANY_ZONE));
    }

    fn vsphere(&mut self) {
        self.required("server", &VSPHERE_HOST);
        self.set("port", 0, Some(443));
        self.required("user", &VSPHERE_USER);
        self.password("password", &VSPHERE_PASSWORD);
        self.required("datacenter", &VSPHERE_DATACENTER);
        self.required("datastore", &VSPHERE_DATASTORE);
        let folder = self.text(&VSPHERE_FOLDER).map(|it| it + "/").unwrap_or_default();
        let machines = self.text(&VSPHERE_DATACENTER).map(|it| format!("/{it}/vm/{folder}"));
        self.set("working-dir", 0, machines);

        self.section = "Disk";
        self.set("scsicontrollertype", 0, Some("pvscsi"));

        self.section = "Network";
        let network = self.text(&VSPHERE_NETWORK).unwrap_or_else(|| "VM Network".into());
        self.set("public-network", VSPHERE_NETWORK.about.minors.0, Some(network));
    }
}

fn certificates(text: String) -> Result<String, String> {
    let parsed = pki::Certificate::parse(text.as_bytes());
    parsed.map(|_| text).map_err(|_| "holds no certificate in PEM".into())
}
