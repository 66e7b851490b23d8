//! The inventory that `init` writes.

use cluster::Deployment;

use super::answers::{Answers, number};

/// OpenShift's own default lets anyone in, with any password.
const LOGINS: &str = "
# Nobody can log in until openshift_master_htpasswd_file names your users.
openshift_master_identity_providers=[{'name': 'local', 'kind': 'HTPasswdPasswordIdentityProvider', 'login': True, 'challenge': True}]
";

const REGISTRY_LOGIN: &str = "
# Red Hat's registry needs a login. Export these two variables, or write the values here.
oreg_auth_user=\"{{ lookup('env', 'OREG_AUTH_USER') }}\"
oreg_auth_password=\"{{ lookup('env', 'OREG_AUTH_PASSWORD') }}\"
";

pub(super) fn inventory(answers: &Answers) -> String {
    let Answers { release, masters, nodes, lb, domain, user } = answers;
    let (version, logins) = match release.deployment {
        Deployment::Kubernetes => ("kubernetes_version", ""),
        Deployment::Origin | Deployment::OpenshiftEnterprise => ("openshift_release", LOGINS),
    };
    let (of_masters, of_nodes) = roles(answers);
    let line = |name: &str, value: Option<&String>| value.map(|it| format!("{name}={it}\n"));
    let hosts = |names: &[String], more: &str| {
        String::from_iter(names.iter().map(|it| format!("{it}{more}\n")))
    };
    let subdomain = "openshift_master_default_subdomain";
    [
        "[OSEv3:children]\nmasters\netcd\nnodes\n".to_owned(),
        lb.iter().map(|_| "lb\n").collect(),
        format!("\n[OSEv3:vars]\nopenshift_deployment_type={}\n", release.deployment),
        format!("{version}=\"{}\"\n", number(release)),
        line("ansible_user", user.as_ref()).unwrap_or_default(),
        "\n# Point this domain's wildcard record at the masters, which run the router.\n".into(),
        line(subdomain, domain.as_ref()).unwrap_or(format!("#{subdomain}=apps.example.com\n")),
        logins.into(),
        if release.needs_login() { REGISTRY_LOGIN } else { "" }.into(),
        format!("\n[masters]\n{0}\n[etcd]\n{0}", hosts(masters, "")),
        format!("\n[nodes]\n{}{}", hosts(masters, &of_masters), hosts(nodes, &of_nodes)),
        lb.iter().map(|name| format!("\n[lb]\n{name}\n")).collect(),
    ]
    .concat()
}

/// The variables of a master and of another node. The masters run the router and the registry and,
/// if they are alone, the applications.
fn roles(Answers { release, nodes, .. }: &Answers) -> (String, String) {
    let group = |name| format!(" openshift_node_group_name=node-config-{name}");
    let labels = |more| {
        format!(" openshift_schedulable=true openshift_node_labels=\"{{'region': 'infra'{more}}}\"")
    };
    // The releases that run as units have no node groups.
    match (release.units(), nodes.is_empty()) {
        (None, true) => (group("all-in-one"), String::new()),
        (None, false) => (group("master-infra"), group("compute")),
        (Some(_), true) => (labels(", 'node-role.kubernetes.io/compute': 'true'"), String::new()),
        (Some(_), false) => (labels(""), String::new()),
    }
}
