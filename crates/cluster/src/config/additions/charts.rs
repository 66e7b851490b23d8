//! `install_helm_charts`: each chart, as the objects that `helm template` makes of it.

use std::{
    collections::BTreeSet,
    fs::File,
    io::Read as _,
    path::{Path, PathBuf},
};

use inventory::MAX_FILE_BYTES;
use inventory::Value;
use serde_json::json;
use walkdir::{DirEntry, WalkDir};
// As helm has it. The operator cannot mend another's chart.
use serde_saphyr::DuplicateKeyPolicy::LastWins;

use super::{
    ADDITIONS_CHECK, Hook, Manifest,
    chart_values::{register_secrets, settle_checksums, values},
    documents::{self, Fault},
    helm::{self, Remote},
    manifest,
};
use crate::{
    Finding, Product, Release, Software, Version,
    config::{
        bastion,
        fields::{Field, Fields, Reading, checked, items},
        hosted::is_label,
    },
    variables::*,
};

/// Far more than any chart has.
const MAX_FILES: usize = 20_000;

#[derive(Debug)]
pub struct Chart {
    /// The name of helm's release.
    pub name: String,
    pub namespace: String,
    pub objects: Vec<Manifest>,
}

/// An item of the variable.
struct Entry {
    name: String,
    namespace: String,
    chart: String,
    version: Option<String>,
    repo: Option<String>,
    values: Value,
}

/// Away from a cluster, helm knows API versions and no kinds. Charts commonly ask for these.
const KUBERNETES_APIS: &str = "apps/v1/Deployment autoscaling/v2/HorizontalPodAutoscaler batch/v1/CronJob \
    networking.k8s.io/v1/Ingress networking.k8s.io/v1/IngressClass networking.k8s.io/v1/NetworkPolicy \
    policy/v1/PodDisruptionBudget scheduling.k8s.io/v1/PriorityClass storage.k8s.io/v1/CSIDriver";
const OPENSHIFT_APIS: &str = "apps.openshift.io/v1 route.openshift.io/v1 route.openshift.io/v1/Route \
    security.openshift.io/v1 security.openshift.io/v1/SecurityContextConstraints";

pub(super) fn read(
    vars: Vars,
    release: &Release,
    software: &Software,
    manifests: &[Manifest],
) -> Vec<Chart> {
    let entries =
        checked(vars, &HELM_CHARTS, |all| items(&all.clone().into(), |it| Entry::read(vars, it)));
    let (version, apis) = match release.product {
        Product::Kubernetes => (software.tag().to_owned(), KUBERNETES_APIS),
        Product::OpenShift => (format!("v1.{}.0", release.minor.1), OPENSHIFT_APIS),
    };
    let mut apis = BTreeSet::from_iter(apis.split(' ').map(str::to_owned));
    apis.extend(manifests.iter().flat_map(defined_apis));
    let mut charts = Vec::new();
    for entry in entries.unwrap_or_default() {
        match entry.objects(vars, &version, &apis) {
            Ok(objects) => {
                apis.extend(objects.iter().flat_map(defined_apis));
                charts.push(Chart { name: entry.name, namespace: entry.namespace, objects });
            }
            Err(why) => {
                let message = format!("the chart {} {why}", entry.name);
                let help =
                    format!("to run without any chart, add -e {HELM_CHARTS}=[] -e {PRUNE}=false");
                vars.report(&HELM_CHARTS, Finding::error(ADDITIONS_CHECK, message).help(help));
            }
        }
    }
    charts
}

fn defined_apis(definition: &Manifest) -> Vec<String> {
    let Some((group, kind)) = definition.defines() else { return Vec::new() };
    let spec = &definition.object["spec"];
    let listed = spec["versions"].as_array().into_iter().flatten().map(|it| &it["name"]);
    let versions = listed.chain([&spec["version"]]).filter_map(Value::as_str);
    versions.flat_map(|it| [format!("{group}/{it}"), format!("{group}/{it}/{kind}")]).collect()
}

impl Entry {
    fn read(vars: Vars, item: &Value) -> Reading<Self> {
        let label = |value: &Value| {
            let name = Some(String::read(value)?).filter(|it| is_label(it));
            name.ok_or_else(|| "must be of lower-case letters, digits and `-`".to_owned())
        };
        let address = |value: &Value| match String::read(value)? {
            url if url.contains("://") && secret::url_passwords(&url).next().is_some() => {
                Err("has a login; give that to `helm repo add` or `helm registry login`".into())
            }
            other => Ok(other),
        };
        let exact = |value: &Value| {
            let number = |it: &&str| it.split(['-', '+']).next()?.parse::<Version>().ok()?.patch;
            let version = value.as_str().filter(|it| number(it).is_some());
            version.map(str::to_owned).ok_or_else(|| "must be exact, such as '1.2.3'".to_owned())
        };
        Fields::read(item, |it| Self {
            name: it.need_with("name", label),
            namespace: it.with("namespace", label).unwrap_or_else(|| "default".into()),
            chart: it.need_with("chart", address),
            version: it.with("version", exact),
            repo: it.with("repo", address),
            values: it.with("values", |it| values(vars, it)).unwrap_or_else(|| json!({})),
        })
    }

    /// The chart's folder or archive.
    fn path(&self, vars: Vars) -> Reading<PathBuf> {
        let (chart, repo) = (self.chart.as_str(), self.repo.as_deref());
        let local = bastion::locate(vars, chart);
        match self.version.as_deref() {
            _ if local.exists() && repo.is_none() => self.of_its_version(local),
            Some(version) if !chart.starts_with(['.', '/', '~']) => {
                Remote { chart, version, repo }.archive()
            }
            _ => Err(format!(
                "is not at {chart} on this machine; one from a repository needs `version`"
            )),
        }
    }

    /// helm itself ignores the version of a chart that it need not fetch.
    fn of_its_version(&self, path: PathBuf) -> Reading<PathBuf> {
        let Some(wanted) = &self.version else { return Ok(path) };
        let show = ["show", "chart", "--", &path.to_string_lossy()].map(str::to_owned);
        let about = helm::run(&show, "", 0).map_err(|why| format!("cannot be read: {why}"))?;
        let about = documents::parse(&about, LastWins).unwrap_or_default();
        match about.first().and_then(|(_, it)| text(&it["version"])).unwrap_or_default() {
            it if it.trim_start_matches('v') == wanted.trim_start_matches('v') => Ok(path),
            it => Err(format!("has the version {it}, and not {wanted}")),
        }
    }

    /// For a saved plan, since the rendering differs each time. helm reports a file that it cannot read.
    fn note_files(&self, vars: Vars, chart: &Path) {
        let is_shown =
            |it: &DirEntry| it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b".");
        let entries = WalkDir::new(chart).follow_links(true).into_iter().filter_entry(is_shown);
        for file in entries.flatten().filter(|it| it.file_type().is_file()).take(MAX_FILES) {
            let name = file.path().strip_prefix(chart).unwrap_or(file.path()).display();
            let mut content = Vec::new();
            let read = File::open(file.path())
                .and_then(|it| it.take(MAX_FILE_BYTES as u64).read_to_end(&mut content));
            if read.is_ok() {
                vars.inventory
                    .lookups
                    .note(&format!("{}/{}/{name}", self.namespace, self.name), content);
            }
        }
    }

    /// Renders it twice, which shows the values that it makes up.
    fn objects(
        &self,
        vars: Vars,
        version: &str,
        apis: &BTreeSet<String>,
    ) -> Reading<Vec<Manifest>> {
        let mut arguments =
            vec![format!("--namespace={}", self.namespace), format!("--kube-version={version}")];
        arguments.extend(apis.iter().map(|it| format!("--api-versions={it}")));
        let path = self.path(vars)?;
        self.note_files(vars, &path);
        let last = ["--include-crds", "--values=-", "--", &self.name, &path.to_string_lossy()];
        arguments.extend(last.map(str::to_owned));
        arguments.insert(0, "template".into());
        let render = |attempt| {
            let printed = helm::run(&arguments, &self.values.to_string(), attempt);
            self.parse(vars, &printed.map_err(|why| format!("cannot be rendered: {why}"))?)
        };
        let (mut all, again) = (render(0)?, render(1)?);
        for (index, it) in all.iter_mut().enumerate() {
            let Some(other) = again.get(index).filter(|other| other.to_string() == it.to_string())
            else {
                return Err(format!(
                    "gives a {} a new name at each run, in {}",
                    it.kind(),
                    it.origin
                ));
            };
            it.other_rendering = (other.object != it.object).then(|| other.object.clone());
        }
        settle_checksums(&mut all);
        register_secrets("", &self.values, &all);
        Ok(all)
    }

    fn parse(&self, vars: Vars, printed: &str) -> Reading<Vec<Manifest>> {
        // helm puts this comment before each document.
        let sources = printed.lines().zip(1..);
        let sources = sources.filter_map(|(it, line)| Some((line, it.strip_prefix("# Source: ")?)));
        let sources: Vec<(usize, &str)> = sources.collect();
        let template = |line: usize| {
            let before = sources.partition_point(|(at, _)| *at <= line);
            sources[..before].last().map_or(self.chart.as_str(), |(_, name)| name)
        };
        let documents = documents::parse(printed, LastWins).map_err(|Fault { line, why }| {
            format!("renders {} as text that {why}", template(line))
        })?;
        let location = vars.location(&HELM_CHARTS).unwrap_or(&vars.host.location);
        let mut all = Vec::new();
        for (line, document) in documents {
            let origin = template(line);
            let objects = manifest::objects(document, &self.namespace, vars.product)
                .map_err(|why| format!("renders {origin} as a document that {why}"));
            // A hook for another occasion, such as a test, may lack a name.
            let objects = match (objects, origin.contains("/tests/")) {
                (Err(_), true) => continue,
                (objects, _) => objects?,
            };
            for object in objects {
                let Some(hook) = self.hook(vars, &object, origin) else { continue };
                let (origin, location) = (origin.to_owned(), location.clone());
                all.push(Manifest { object, origin, location, hook, other_rendering: None });
            }
        }
        all.iter().for_each(|it| secret::register_environments(&it.object));
        Ok(all)
    }

    /// `None` for a hook that an install does not run.
    fn hook(&self, vars: Vars, object: &Value, origin: &str) -> Option<Option<Hook>> {
        let annotation = |name| object["metadata"]["annotations"][name].as_str();
        let Some(events) = annotation("helm.sh/hook") else { return Some(None) };
        let has = |event| events.split(',').any(|it| it.trim() == event);
        let weight = annotation("helm.sh/hook-weight").and_then(|it| it.trim().parse().ok());
        let weight = weight.unwrap_or(0);
        if has("pre-install") || has("crd-install") {
            return Some(Some(Hook::Before { weight }));
        }
        if has("post-install") {
            return Some(Some(Hook::After { weight }));
        }
        if has("pre-upgrade") || has("post-upgrade") {
            let message = format!(
                "the chart {} has {origin}, a hook for upgrades only, which is left out",
                self.name
            );
            let help = "when you change the chart's version, see whether its work is needed";
            vars.report(&HELM_CHARTS, Finding::warning(ADDITIONS_CHECK, message).help(help));
        }
        None
    }
}
