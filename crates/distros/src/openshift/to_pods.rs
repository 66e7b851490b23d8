//! The settings of a host of 3.9 that 3.10 would not find: the servers' pods see few of a master's
//! folders, and a node has only its group's configuration.

use cluster::{Finding, Host};
use host::sh;
use resources::{
    api::{items, text},
    system::Command,
    yaml,
};
use serde_json::Value;

use super::{MASTER, MASTER_CONFIG, master, pods, units::VOLUME_PLUGINS};
use crate::Context;

/// A flag that the installer sets for each host, or that only a containerized one needs.
const OWN_FLAGS: [&str; 4] = ["node-labels", "cgroup-driver", "cni-bin-dir", "volume-plugin-dir"];

fn master_config(context: &Context, host: &Host) -> Value {
    let file = context.live.file(host, MASTER_CONFIG);
    file.and_then(|it| yaml::read(it).ok()).unwrap_or_default()
}

/// Copies the htpasswd file to the only place where 3.10 has it.
pub fn passwords(context: &Context, host: &Host) -> Option<Command> {
    let installed = master_config(context, host);
    let mut providers = items(&installed["oauthConfig"]["identityProviders"]).iter();
    let provider =
        providers.find(|it| it["provider"]["kind"] == "HTPasswdPasswordIdentityProvider")?;
    let folder = std::path::Path::new(MASTER);
    let [old, new] = [text(provider, "/provider/file"), "htpasswd"]
        .map(|it| folder.join(it).to_string_lossy().into_owned());
    let copy = sh!("install -m 600 {0} {1}.install; sync; mv -fT {1}.install {1}", old, new);
    (old != new)
        .then(|| Command::new(format!("{new} has the users of {old}"), is_copy(&old, &new), copy))
}

/// A minimal system has no `cmp`.
fn is_copy(old: &str, new: &str) -> host::Script {
    sh!(r#"[ -e {1} ] && [ "$(sha256sum <{0})" = "$(sha256sum <{1})" ]"#, old, new)
}

/// What the move would break or drop.
pub fn lost(context: &Context, host: &Host, check: &'static str) -> Vec<Finding> {
    let file = |(setting, path): (String, String)| {
        let message = format!("has {path} as {setting}, and the pods of 3.10 cannot see that file");
        Finding::error(check, message)
            .help(format!("move it to {MASTER}, and name it there in {MASTER_CONFIG}"))
    };
    let (dropped, group) = (dropped(context, host), host.config.node.as_ref().map(|it| &it.group));
    let of_node = group.filter(|_| !dropped.is_empty()).map(|group| {
        let message = format!("has its own {}, unlike its group", dropped.join(", "));
        Finding::error(check, message).help(format!("give the `edits` of {} the same", group.name))
    });
    let of_master = if host.roles.master { out_of_reach(context, host) } else { Vec::new() };
    let all = of_master.into_iter().map(file).chain(of_node);
    all.map(|it| it.on(&host.name)).collect()
}

/// The operator's own fields of `master-config.yaml` that name a file, with its path.
fn out_of_reach(context: &Context, host: &Host) -> Vec<(String, String)> {
    let (mut found, ours) = (Vec::new(), master::document(context.cluster, host));
    paths("", &master_config(context, host), &ours, &mut found);
    let [api, _] = master::servers(context.cluster);
    let mounts = pods::master::folders(&api);
    // No later master reads the settings of 3.7's console, and an audit rule's paths are no files.
    found.retain(|(setting, path)| {
        !setting.starts_with("assetConfig")
            && !setting.ends_with("nonResourceURLs")
            && path != VOLUME_PLUGINS
            && !mounts.iter().any(|(folder, _)| std::path::Path::new(path).starts_with(folder))
    });
    found
}

fn paths(at: &str, installed: &Value, ours: &Value, found: &mut Vec<(String, String)>) {
    match installed {
        Value::Object(fields) => fields.iter().for_each(|(name, it)| {
            paths(format!("{at}.{name}").trim_start_matches('.'), it, &ours[name], found)
        }),
        // Our list replaces one of plain values, and only the items of the same name in others.
        Value::Array(all) => all.iter().for_each(|it| {
            let same = items(ours).iter().find(|ours| ours["name"] == it["name"]);
            paths(at, it, same.unwrap_or(&Value::Null), found)
        }),
        Value::String(path) if path.starts_with('/') && ours.is_null() => {
            found.push((at.to_owned(), path.clone()))
        }
        _ => {}
    }
}

/// Whether a flag's values are all in another's. Each may be a list, as of feature gates.
fn is_among(values: &Value, others: &Value) -> bool {
    fn parts(values: &Value) -> impl Iterator<Item = &str> {
        items(values).iter().flat_map(|it| text(it, "").split(','))
    }
    parts(values).all(|it| parts(others).any(|other| other == it))
}

/// The settings that an adopted node has kept, and its group lacks.
fn dropped(context: &Context, host: &Host) -> Vec<String> {
    let own = context.adopted.as_ref().and_then(|it| it.node_configs.get(&host.node_name));
    let Some((own, node)) = own.zip(host.config.node.as_ref()) else { return Vec::new() };
    let of_group = pods::node_groups::settings(context, &node.group);
    let mut all = Vec::new();
    for list in ["kubeletArguments", "proxyArguments"] {
        let is_dropped = |(flag, value): &(&String, &Value)| {
            let is_default = *flag == "proxy-mode" && value[0] == "iptables";
            !is_among(value, &of_group[list][flag])
                && !is_default
                && !OWN_FLAGS.contains(&flag.as_str())
        };
        let flags = own[list].as_object().into_iter().flatten().filter(is_dropped);
        all.extend(flags.map(|(flag, _)| format!("{list}.{flag}")));
    }
    let mtu = context.cluster.config.network.sdn.map(|_| "/networkConfig/mtu");
    let others = ["/volumeDirectory", "/volumeConfig/localQuota/perFSGroup"].into_iter().chain(mtu);
    let differs = |it: &&str| {
        let is_set = |value: &&Value| !value.is_null() && **value != "";
        own.pointer(it).filter(is_set).is_some_and(|own| Some(own) != of_group.pointer(it))
    };
    all.extend(others.filter(differs).map(|it| it[1..].replace('/', ".")));
    all
}
