//! Checks that a host can pull its images, before any host is changed.

use std::collections::BTreeSet;

use cluster::{
    Cluster, Finding, Host, Product, Severity,
    variables::{DISABLE_CHECK, IMAGE_FORMAT, IMAGE_TAG, INSECURE_REGISTRIES, REGISTRY_USER},
};
use futures::future::join_all;
use manifests::formats;
use resources::{
    Probe, Resource as _,
    system::{Image, Offer, Request},
};

pub const CHECK: &str = "docker_image_availability";

/// Asks for the `wanted` images from `host`, as its runtime would.
pub async fn unpullable(
    cluster: &Cluster,
    host: &Host,
    wanted: BTreeSet<String>,
    probe: &Probe,
) -> Vec<Finding> {
    let Some(runtime) = distros::of(cluster).runtime(host).filter(|_| !host.config.disables(CHECK))
    else {
        return Vec::new();
    };

    let proxy = formats::environment(cluster.proxy_environment(host));
    let config = &host.config.runtime;
    let offer = async |image: &Image, is_plain_http| {
        let registry = image.registry().unwrap_or_default();
        let login = cluster.config.logins.iter().find(|login| login.registry == registry);
        let request = Request {
            image,
            proxy: &proxy,
            login: login.map(|login| (login.user.as_str(), &login.password)),
            is_insecure: is_plain_http
                || config.insecure_registries.iter().any(|it| it == registry)
                || config.docker.options.split([' ', '=']).any(|word| word == registry),
        };
        let offer =
            request.ask(probe).await.unwrap_or_else(|error| Offer::Unclear(error.to_string()));
        problem(cluster, offer, login.is_some())
    };
    let ask = async |reference| {
        let image = Image { runtime, reference, logins: None };
        image.registry()?;
        if image.observe(probe).await.unwrap_or(false) {
            return None;
        }
        let mut misses = Vec::new();
        for (mirror, reference) in Vec::from_iter(config.mirrors.of(&image.reference)) {
            let copy = Image { runtime, reference, logins: None };
            misses.push((&mirror.host, offer(&copy, mirror.is_plain_http).await?));
        }
        let (mut severity, mut why, help) = offer(&image, false).await?;
        for (mirror, (doubt, reason, _)) in misses {
            why += &format!("; at its mirror {mirror}, {reason}");
            severity = if doubt == Severity::Error { severity } else { doubt };
        }
        Some(((severity, why, help), image.reference))
    };
    let mut answers: Vec<_> =
        join_all(wanted.into_iter().map(ask)).await.into_iter().flatten().collect();
    answers.sort();
    // One finding for each cause.
    let finding = |alike: &[(Problem, String)]| {
        let ((severity, why, help), _) = alike.first()?;
        let images: Vec<_> = alike.iter().map(|(_, image)| image.as_str()).collect();
        let verb = if *severity == Severity::Error { "cannot pull" } else { "could not ask for" };
        // A rerun must not fail where the first run passed, and a bad pull fails quickly anyway.
        let severity = if host.survey.is_bare() { *severity } else { Severity::Warning };
        let finding = Finding::new(severity, CHECK, format!("{verb} {}: {why}", images.join(", ")));
        Some(
            finding
                .help(format!(
                    "{help}; if the runtime has another way to it, add {CHECK} to {DISABLE_CHECK}"
                ))
                .on(&host.name),
        )
    };
    answers.chunk_by(|a, b| a.0 == b.0).filter_map(finding).collect()
}

/// A severity, a cause and its help.
type Problem = (Severity, String, String);

fn problem(cluster: &Cluster, offer: Offer, logs_in: bool) -> Option<Problem> {
    let is_openshift = cluster.config.release.product == Product::OpenShift;
    let rename = if is_openshift {
        format!("correct {IMAGE_FORMAT}, {IMAGE_TAG} or the image's own variable")
    } else {
        "correct the image's name or version".to_owned()
    };
    let error = |why: &str, help| Some((Severity::Error, why.to_owned(), help));
    match offer {
        Offer::OnlyOci if is_openshift => error(
            "the registry has only an OCI manifest, which Docker 1.13 cannot read",
            "copy it with `skopeo copy --format v2s2`".into(),
        ),
        Offer::Present | Offer::OnlyOci => None,
        Offer::Absent => error("the registry has no such image or tag", rename),
        Offer::Denied if logs_in => error(
            "the registry refuses the inventory's login, or has no such image",
            "correct the login, or the image's name".into(),
        ),
        Offer::Denied => error(
            "the registry wants a login, or has no such image",
            format!("set {REGISTRY_USER} and its password, or {rename}"),
        ),
        Offer::Unreachable(said) => error(
            &format!("the registry does not answer: {said}"),
            "check its name, the host's way to it and the proxy".into(),
        ),
        Offer::Untrusted(said) => Some((
            Severity::Warning,
            format!("the registry has no certificate that the host trusts: {said}"),
            format!("give the host its CA, or add it to {INSECURE_REGISTRIES}"),
        )),
        Offer::Unclear(said) => Some((Severity::Warning, said, "try a pull by hand".into())),
    }
}
