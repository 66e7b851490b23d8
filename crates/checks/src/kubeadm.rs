//! Checks whether a cluster that kubeadm built can be adopted.

use std::path::Path;

use cluster::{
    Cluster, Finding, Host, Server,
    variables::{API_PORT, API_SERVER_ARGS, CONTROLLER_ARGS, IP, NODE_PORTS, SCHEDULER_ARGS},
};
use live::{
    FOREIGN_CLUSTER, Live,
    kubeadm::{Found, Pod},
    marks,
};
use resources::{
    api::{items, text},
    etcd::DATA_DIR,
};

use crate::adoption::{Obstacle, refusal};

const CANNOT: &str = "install cannot take this cluster over";

pub(super) fn obstacles(cluster: &Cluster, host: &Host, live: &Live) -> Vec<Finding> {
    let Some(found) = &live.on(host).found else {
        let path = marks::FOUND.path();
        let message = format!("has a {path} that is damaged, or that a newer install wrote");
        return vec![Finding::error(FOREIGN_CLUSTER, message).on(&host.name)];
    };
    if !host.survey.awaits_adoption() && !live.on(host).has_kubeadms_api() {
        return Vec::new();
    }
    let mut all = Vec::from_iter(other_kubelet(host, found, live));
    // Its other faults would only follow from that.
    if all.is_empty() {
        all.extend(other_address(host, found));
        all.extend(found.api().into_iter().flat_map(|api| other_api(cluster, api)));
        let servers = ["kube-apiserver", "kube-controller-manager", "kube-scheduler", "etcd"];
        all.extend(servers.into_iter().filter_map(|name| other_pod(name, found.pod(name)?)));
        all.extend(other_data(found).into_iter().chain(other_patch(host, live)));
        all.extend(unprobed(cluster, found));
    }
    all.into_iter().map(|it| refusal(host, it)).collect()
}

fn other_kubelet(host: &Host, found: &Found, live: &Live) -> Option<Obstacle> {
    let endpoint = found.of_kubelet("container-runtime-endpoint", "containerRuntimeEndpoint");
    let how = if host.survey.installed_version.is_none() {
        "with a kubelet that is from no package, as kubespray does".into()
    } else if !found.kubelet.is_object() {
        "without /var/lib/kubelet/config.yaml".into()
    } else if host.roles.master && found.api().is_none() {
        let help = "take it out of the masters; `install remove` it to add it as a master";
        return Some(("as a node, and the inventory makes it a master".into(), help.into()));
    } else {
        format!(
            "with the container runtime at {}",
            endpoint.filter(|_| live.on(host).runtime.is_none())?
        )
    };
    Some((how, CANNOT.into()))
}

fn other_address(host: &Host, found: &Found) -> Option<Obstacle> {
    let of_api = found.api().and_then(|api| api.flags().remove("advertise-address")?.pop());
    let of_node = found.of_kubelet("node-ip", "").and_then(|it| it.split(',').next());
    let address = of_api
        .into_iter()
        .chain(of_node.map(str::to_owned))
        .find(|it| *it != host.ip.to_string())?;
    let how = format!("with the address {address}, and the inventory makes that {}", host.ip);
    Some((how, format!("set {IP}={address} for it")))
}

fn other_api(cluster: &Cluster, api: Pod) -> Vec<Obstacle> {
    let (flags, config) = (api.flags(), &cluster.config);
    let other =
        |flag: &str, ours: &str| flags.get(flag).map(|it| it.join(",")).filter(|it| it != ours);
    let mut all = Vec::new();
    let keys = [
        ("client-ca-file", "ca.crt"),
        ("tls-cert-file", "apiserver.crt"),
        ("service-account-key-file", "sa.pub"),
        ("service-account-signing-key-file", "sa.key"),
    ];
    for (flag, file) in keys {
        let theirs = other(flag, &format!("{}/{file}", cluster.layout().keys));
        all.extend(theirs.map(|it| (format!("with --{flag}={it}"), CANNOT.into())));
    }
    let is_ours = |url: &str| {
        url == "https://127.0.0.1:2379" || cluster.etcd_urls().iter().any(|it| it == url)
    };
    let servers = other("etcd-servers", "").filter(|urls| !urls.split(',').all(is_ours));
    all.extend(servers.map(|it| {
        (format!("with etcd at {it}"), "name its members in [etcd], if kubeadm runs them".into())
    }));
    let node_ports = config.network.node_ports.as_ref().map(ToString::to_string);
    let settings = [
        ("secure-port", config.api.port.to_string(), API_PORT.about),
        ("service-node-port-range", node_ports.unwrap_or("30000-32767".into()), NODE_PORTS.about),
    ];
    for (flag, ours, variable) in settings {
        all.extend(
            other(flag, &ours)
                .map(|it| (format!("with --{flag}={it}"), format!("set {}={it}", variable.name()))),
        );
    }
    // A master that is added later, or restored on a bare host, must agree with this one on these.
    let issuer = config.network.token_issuer();
    for (flag, usual) in
        [("service-account-issuer", &*issuer), ("api-audiences", ""), ("etcd-prefix", "/registry")]
    {
        let given = config.api.server_arguments.0.get(flag).map(|it| it.join(","));
        all.extend(other(flag, given.as_deref().unwrap_or(usual)).map(|it| {
            (
                format!("with --{flag}={it}, which every master must have"),
                format!("give it in {API_SERVER_ARGS}"),
            )
        }));
    }
    all
}

fn other_pod(name: &str, pod: Pod) -> Option<Obstacle> {
    let moved = pod.mounts().find_map(|(mount, volume)| {
        let place = text(mount, "/mountPath");
        (Path::new(place).starts_with("/etc/kubernetes") && text(volume, "/hostPath/path") != place)
            .then_some(place)
    });
    if let Some(place) = moved {
        let how = format!("with a {name} that sees another of the host's paths at {place}");
        return Some((
            how,
            "install's servers see the host's /etc/kubernetes; move the files there".into(),
        ));
    }
    let has_more = items(&pod.0["containers"]).len() + items(&pod.0["initContainers"]).len() > 1;
    has_more.then(|| {
        (
            format!("with a second container in the pod {name}"),
            "give that a static pod of its own".into(),
        )
    })
}

/// Restoring etcd by hand often leaves the old data in the usual folder.
fn other_data(found: &Found) -> Option<Obstacle> {
    let folder = found.pod("etcd")?.on_host(DATA_DIR).filter(|it| it != DATA_DIR)?;
    Some((
        format!("with etcd's data in {folder}"),
        format!("install keeps it in {DATA_DIR}; move it there, and correct etcd's manifest"),
    ))
}

/// The servers' images will follow the kubelet's package.
fn other_patch(host: &Host, live: &Live) -> Option<Obstacle> {
    let (servers, kubelet) = (live.on(host).api_image.as_ref()?.version()?, host.survey.release()?);
    let how = format!("with an API server of {servers} and a kubelet of {kubelet}");
    (servers != kubelet)
        .then(|| (how, "bring both to one version first, with dnf or `kubeadm upgrade`".into()))
}

/// Flags with which a server would fail our health probes.
fn unprobed(cluster: &Cluster, found: &Found) -> Vec<Obstacle> {
    let api = &cluster.config.api;
    let servers = [
        (Server::Api, &api.server_arguments, API_SERVER_ARGS.about),
        (Server::Controllers, &api.controller_arguments, CONTROLLER_ARGS.about),
        (Server::Scheduler, &api.scheduler_arguments, SCHEDULER_ARGS.about),
    ];
    let needs =
        servers.into_iter().flat_map(|it| it.0.probed_flags().iter().map(move |flag| (it, *flag)));
    let unmet = needs.filter_map(|((name, given, variable), (flag, sound))| {
        let value = found.pod(&name.to_string())?.flags().remove(flag)?.pop()?;
        let help = format!("set it to {} in {}", sound.first()?, variable.name());
        let how =
            format!("with a {name} that has --{flag}={value}, and would fail install's probes");
        (!sound.contains(&&*value) && !given.0.contains_key(flag)).then_some((how, help))
    });
    unmet.collect()
}

/// What was kept of kubeadm's settings is each host's own, and may name files that only it has.
pub(super) fn new_master(cluster: &Cluster, host: &Host) -> Option<Finding> {
    let is_new = cluster.config.is_from_kubeadm && host.roles.master && host.survey.is_bare();
    let message =
        "gets the inventory's flags, and none of those that other masters kept from kubeadm";
    let help = format!("give those that every master needs, such as of OIDC, in {API_SERVER_ARGS}");
    is_new.then(|| Finding::warning(FOREIGN_CLUSTER, message).help(help).on(&host.name))
}

#[cfg(test)]
mod tests {
    use live::Installed;
    use serde_json::{Value, json};

    use super::*;

    /// What is said of a master whose API server has this flag too, and whose etcd this folder.
    fn said(flag: &str, data: &str, package: Option<&str>, vars: &str) -> String {
        let vars = format!("deployment_type=kubernetes\n{vars}");
        let mut cluster = fixtures::cluster("[masters]\nm\n[nodes]\nm", &vars);
        cluster.config.is_from_kubeadm = true;
        let survey = &mut cluster.hosts[0].survey;
        survey.managed = false;
        (survey.has_cluster, survey.installed_version) = (true, package.map(Into::into));
        let pod = |name: &str, command: Value| {
            let mounts = json!([{ "name": "data", "mountPath": DATA_DIR }]);
            let container =
                json!({ "image": "it:v1.33.4", "command": command, "volumeMounts": mounts });
            let volumes = json!([{ "name": "data", "hostPath": { "path": data } }]);
            json!({ "metadata": { "name": name }, "spec": { "containers": [container], "volumes": volumes } })
        };
        let (layout, host) = (cluster.layout(), &cluster.hosts[0]);
        let files = [
            (layout.api_manifest, pod("kube-apiserver", json!(["--secure-port=6443", flag]))),
            (layout.etcd_manifest, pod("etcd", json!([]))),
            (layout.kubelet_config, json!({})),
        ];
        let files = files.map(|(path, it)| (path.to_owned(), it.to_string().into_bytes()));
        let installed = Installed::new(&cluster, host, files.into());
        let live = Live { hosts: [(host.name.clone(), installed)].into(), ..Live::default() };
        obstacles(&cluster, host, &live).into_iter().map(|it| it.message).collect()
    }

    #[test]
    fn what_would_be_lost_or_break_is_refused() {
        let package = Some("1.33.4-1");
        for (flag, words) in [
            ("--event-ttl=3h", ""),
            ("--etcd-servers=https://127.0.0.1:2379", ""),
            ("--etcd-servers=https://10.9.9.9:2379", "with etcd at"),
            ("--advertise-address=10.9.9.9", "with the address 10.9.9.9"),
            ("--service-account-issuer=https://id.example.com", "which every master must have"),
            ("--service-node-port-range=1-9", "--service-node-port-range=1-9"),
            ("--client-ca-file=/srv/ca.crt", "--client-ca-file=/srv/ca.crt"),
            ("--anonymous-auth=false", "would fail install's probes"),
        ] {
            let said = said(flag, DATA_DIR, package, "");
            assert!(said.contains(words) && said.is_empty() == words.is_empty(), "{flag}: {said}");
        }
        let given = "osm_api_server_args={'api-audiences': ['a']}";
        assert_eq!(said("--api-audiences=a", DATA_DIR, package, given), "");
        assert!(said("", "/var/lib/restored", package, "").ends_with("data in /var/lib/restored"));
        assert!(said("", DATA_DIR, Some("1.33.2-1"), "").ends_with("a kubelet of 1.33.2"));
        assert!(said("", DATA_DIR, None, "").ends_with("as kubespray does"));
    }
}
