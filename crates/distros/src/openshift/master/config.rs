//! The values of `master-config.yaml` and of the files that it names.

use std::collections::BTreeSet;

use cluster::{Cluster, Host, Units, ports, variables::Arguments};
use manifests::formats;
use serde_json::{Value, json};

use super::{POLICY, RECYCLER, SCHEDULER_POLICY, console, login, settings};
use crate::openshift::{DNS_PORT, MASTER, PODS, cloud, cloud::User, keys, units};

/// File names are relative to the master's folder. Given a field that it does not know, 3.11 logs
/// the whole file, with its secrets.
pub fn document(cluster: &Cluster, host: &Host) -> Value {
    let (config, network, api) = (&cluster.config, &cluster.config.network, &cluster.config.api);
    let pair =
        |stem: &str| json!({ "certFile": format!("{stem}.crt"), "keyFile": format!("{stem}.key") });
    let protobuf = "application/vnd.kubernetes.protobuf";
    let named = api.named_certificates.iter().map(|named| {
        let [certificate, key] = PODS.named_paths(named);
        json!({ "certFile": certificate, "keyFile": key, "names": named.names })
    });
    let mut document = json!({
        "apiVersion": "v1",
        "kind": "MasterConfig",
        "aggregatorConfig": { "proxyClientInfo": pair("aggregator-front-proxy") },
        "authConfig": { "requestHeader": {
            "clientCA": "front-proxy-ca.crt",
            "clientCommonNames": ["aggregator-front-proxy"],
            "usernameHeaders": ["X-Remote-User"],
            "groupHeaders": ["X-Remote-Group"],
            "extraHeaderPrefixes": ["X-Remote-Extra-"],
        }},
        "controllerConfig": {
            "election": { "lockName": "openshift-master-controllers" },
            "serviceServingCert": { "signer": pair("service-signer") },
        },
        "controllers": "*",
        "corsAllowedOrigins": origins(cluster, host),
        "dnsConfig": { "bindAddress": format!("0.0.0.0:{DNS_PORT}"), "bindNetwork": "tcp4" },
        "etcdClientInfo": {
            "ca": "master.etcd-ca.crt",
            "certFile": "master.etcd-client.crt",
            "keyFile": "master.etcd-client.key",
            "urls": cluster.etcd_urls(),
        },
        "etcdStorageConfig": {
            "kubernetesStoragePrefix": "kubernetes.io",
            "kubernetesStorageVersion": "v1",
            "openShiftStoragePrefix": "openshift.io",
            "openShiftStorageVersion": "v1",
        },
        "imageConfig": { "format": config.software.image_format(), "latest": false },
        "imagePolicyConfig": { "internalRegistryHostname": cluster::Registry::address() },
        "kubeletClientInfo": {
            "ca": "ca-bundle.crt",
            "certFile": "master.kubelet-client.crt",
            "keyFile": "master.kubelet-client.key",
            "port": ports::KUBELET,
        },
        "kubernetesMasterConfig": {
            "apiServerArguments": arguments(cloud::with_flags(cluster, User::Master, api_arguments()), &api.server_arguments),
            "controllerArguments": arguments(cloud::with_controller_flags(cluster, controller_arguments(cluster)), &api.controller_arguments),
            "schedulerArguments": api.scheduler_arguments.0,
            "masterIP": host.ip,
            "proxyClientInfo": pair("master.proxy-client"),
            "schedulerConfigFile": SCHEDULER_POLICY,
            "servicesSubnet": network.services,
        },
        "masterClients": {
            "openshiftLoopbackClientConnectionOverrides": { "acceptContentTypes": format!("{protobuf},application/json"), "contentType": protobuf, "burst": 600, "qps": 300 },
            "openshiftLoopbackKubeConfig": "openshift-master.kubeconfig",
        },
        "masterPublicURL": cluster.public_api_url(),
        "networkConfig": {
            "clusterNetworks": [{ "cidr": network.pods, "hostSubnetLength": 32 - network.node_prefix }],
            "networkPluginName": network.plugin_name(),
            "serviceNetworkCIDR": network.services,
        },
        "oauthConfig": login::oauth(cluster),
        "projectConfig": { "defaultNodeSelector": api.default_node_selector },
        "routingConfig": { "subdomain": api.subdomain },
        "serviceAccountConfig": {
            "managedNames": ["default", "builder", "deployer"],
            "masterCA": "ca-bundle.crt",
            "privateKeyFile": keys::ACCOUNT_KEY,
            "publicKeyFiles": [keys::ACCOUNT_PUBLIC_KEY],
        },
        "servingInfo": {
            "bindAddress": format!("0.0.0.0:{}", api.port),
            "bindNetwork": "tcp4",
            "certFile": "master.server.crt",
            "keyFile": "master.server.key",
            "clientCA": "ca.crt",
            "namedCertificates": named.collect::<Vec<_>>(),
            "maxRequestsInFlight": 500,
            "requestTimeoutSeconds": 3600,
        },
        "volumeConfig": { "dynamicProvisioningEnabled": api.master.dynamic_provisioning },
    });
    settings::add(cluster, &mut document);
    // These fields are set only where they apply, so that other clusters' files do not change.
    if let Some(sdn) = network.sdn.filter(|_| config.release.has_vxlan_port) {
        document["networkConfig"]["vxlanPort"] = sdn.port.into();
    }
    if let Some(range) = &network.node_ports {
        document["kubernetesMasterConfig"]["servicesNodePortRange"] = range.to_string().into();
    }
    match config.release.units() {
        Some(units) => older(cluster, host, units, document),
        None => document,
    }
}

/// Adds the fields that 3.9 and older need, and removes those that they do not know.
fn older(cluster: &Cluster, host: &Host, release: Units, mut document: Value) -> Value {
    let network = &cluster.config.network;
    document["apiLevels"] = json!(["v1"]);
    document["policyConfig"] = json!({
        "bootstrapPolicyFile": release.reads_policy_file.then_some(POLICY),
        "openshiftInfrastructureNamespace": "openshift-infra",
        "openshiftSharedResourcesNamespace": "openshift",
    });
    let kubernetes = &mut document["kubernetesMasterConfig"];
    kubernetes["masterCount"] = cluster.masters().count().into();
    let plugins = &mut kubernetes["controllerArguments"]["flex-volume-plugin-dir"];
    if host.config.containers.is_some() && plugins.is_null() {
        *plugins = json!([units::VOLUME_PLUGINS]);
    }
    // If `clusterNetworks` is also set, these two fields must repeat its first entry.
    document["networkConfig"]["clusterNetworkCIDR"] = json!(network.pods);
    document["networkConfig"]["hostSubnetLength"] = (32 - network.node_prefix).into();
    if !release.lists_networks {
        document["networkConfig"]["clusterNetworks"] = Value::Null;
        document["imagePolicyConfig"]["internalRegistryHostname"] = Value::Null;
    }
    if cluster.config.api.master.is_registry_alone {
        document["disabledFeatures"] = json!(["Builder", "S2IBuilder", "WebConsole"]);
    }
    if release.serves_console {
        document["assetConfig"] = console::settings(cluster);
    }
    formats::without_nulls(document)
}

fn origins(cluster: &Cluster, host: &Host) -> Vec<String> {
    let own = [&host.node_name, &cluster.api_hostname, &cluster.public_api_hostname];
    let given = own.into_iter().chain(&cluster.config.api.master.serving.cors_origins);
    let names = BTreeSet::from_iter(given.map(String::as_str).chain(["localhost", "127.0.0.1"]));
    names.iter().map(|name| format!(r"^(?i)https://{}(:|\z)", name.replace('.', r"\."))).collect()
}

fn api_arguments() -> Value {
    json!({
        "storage-backend": ["etcd3"],
        "storage-media-type": ["application/vnd.kubernetes.protobuf"],
        // By address, `oc logs` works even where masters cannot resolve the nodes' names.
        "kubelet-preferred-address-types": ["InternalIP,Hostname"],
    })
}

fn controller_arguments(cluster: &Cluster) -> Value {
    let network = &cluster.config.network;
    // Older kubelets ask for no certificates, and 3.6 does not know the flag.
    let signs = cluster.config.release.units().is_none();
    let duration = signs.then(|| [format!("{}h", cluster.config.lifetimes.node * 24)]);
    let mut flags = json!({
        "cluster-signing-cert-file": [format!("{MASTER}/ca.crt")],
        "cluster-signing-key-file": [format!("{MASTER}/ca.key")],
        "experimental-cluster-signing-duration": duration,
        "pv-recycler-pod-template-filepath-nfs": [RECYCLER],
        "pv-recycler-pod-template-filepath-hostpath": [RECYCLER],
    });
    if network.mode.has_bridge() {
        flags["allocate-node-cidrs"] = json!(["true"]);
        flags["cluster-cidr"] = json!([network.pods]);
        flags["node-cidr-mask-size"] = json!([network.node_prefix.to_string()]);
    }
    flags
}

/// The operator's flags replace ours.
fn arguments(mut ours: Value, theirs: &Arguments) -> Value {
    for (flag, values) in &theirs.0 {
        ours[flag] = json!(values);
    }
    ours
}

/// The pod that empties a released volume. The controllers substitute that volume for `vol`.
pub(super) fn recycler(cluster: &Cluster) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": { "namespace": "openshift-infra", "name": "recycler" },
        "spec": {
            "serviceAccountName": "pv-recycler-controller",
            "restartPolicy": "Never",
            "activeDeadlineSeconds": 60,
            "volumes": [{ "name": "vol" }],
            "containers": [{
                "name": "recycler",
                "image": cluster.config.software.image("recycler"),
                "command": ["/usr/bin/openshift-recycle", "/scrub"],
                "securityContext": { "runAsUser": 0 },
                "volumeMounts": [{ "name": "vol", "mountPath": "/scrub" }],
            }],
        },
    })
}
