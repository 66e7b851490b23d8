//! The fields of a kubelet's configuration. A kubelet passes over one that it does not know, so a
//! misspelt edit would have no effect and draw no error.

use inventory::{Location, Value};

use super::{
    flags::{self, Server},
    groups::Edit,
    node::KUBELET,
};
use crate::{
    Finding, Product, Release,
    variables::{Arguments, Variable, Vars},
};

/// Dotted paths of structures, each with the names in it. Whatever else has names in it, such as
/// `featureGates` or `kubeletArguments`, is a map, whose names are free.
type Fields = &'static [(&'static str, &'static str)];

/// `KubeletConfiguration` of `kubelet.config.k8s.io/v1beta1`, as Kubernetes 1.34 has it.
const KUBERNETES: Fields = &[
    (
        "",
        "apiVersion kind address allowedUnsafeSysctls authentication authorization cgroupDriver \
         cgroupRoot cgroupsPerQOS clusterDNS clusterDomain configMapAndSecretChangeDetectionStrategy \
         containerLogMaxFiles containerLogMaxSize containerLogMaxWorkers containerLogMonitorInterval \
         containerRuntimeEndpoint contentType cpuCFSQuota cpuCFSQuotaPeriod cpuManagerPolicy \
         cpuManagerPolicyOptions cpuManagerReconcilePeriod crashLoopBackOff \
         enableContentionProfiling enableControllerAttachDetach enableDebugFlagsHandler \
         enableDebuggingHandlers enableProfilingHandler enableServer enableSystemLogHandler \
         enableSystemLogQuery enforceNodeAllocatable eventBurst eventRecordQPS evictionHard \
         evictionMaxPodGracePeriod evictionMinimumReclaim evictionPressureTransitionPeriod \
         evictionSoft evictionSoftGracePeriod failCgroupV1 failSwapOn featureGates \
         fileCheckFrequency hairpinMode healthzBindAddress healthzPort httpCheckFrequency \
         imageGCHighThresholdPercent imageGCLowThresholdPercent imageMaximumGCAge imageMinimumGCAge \
         imagePullCredentialsVerificationPolicy imageServiceEndpoint iptablesDropBit \
         iptablesMasqueradeBit kernelMemcgNotification kubeAPIBurst kubeAPIQPS kubeReserved \
         kubeReservedCgroup kubeletCgroups localStorageCapacityIsolation logging \
         makeIPTablesUtilChains maxOpenFiles maxParallelImagePulls maxPods memoryManagerPolicy \
         memorySwap memoryThrottlingFactor mergeDefaultEvictionSettings nodeLeaseDurationSeconds \
         nodeStatusMaxImages nodeStatusReportFrequency nodeStatusUpdateFrequency oomScoreAdj podCIDR \
         podLogsDir podPidsLimit podsPerCore port preloadedImagesVerificationAllowlist \
         protectKernelDefaults providerID qosReserved readOnlyPort registerNode registerWithTaints \
         registryBurst registryPullQPS reservedMemory reservedSystemCPUs resolvConf \
         rotateCertificates runOnce runtimeRequestTimeout seccompDefault serializeImagePulls \
         serverTLSBootstrap showHiddenMetricsForVersion shutdownGracePeriod \
         shutdownGracePeriodByPodPriority shutdownGracePeriodCriticalPods singleProcessOOMKill \
         staticPodPath staticPodURL staticPodURLHeader streamingConnectionIdleTimeout syncFrequency \
         systemCgroups systemReserved systemReservedCgroup tlsCertFile tlsCipherSuites tlsMinVersion \
         tlsPrivateKeyFile topologyManagerPolicy topologyManagerPolicyOptions topologyManagerScope \
         tracing userNamespaces volumePluginDir volumeStatsAggPeriod",
    ),
    // Not a kubelet field: install turns edits under this name into flags.
    ("", "kubeletArguments"),
    ("authentication", "anonymous webhook x509"),
    ("authentication.anonymous", "enabled"),
    ("authentication.webhook", "cacheTTL enabled"),
    ("authentication.x509", "clientCAFile"),
    ("authorization", "mode webhook"),
    ("authorization.webhook", "cacheAuthorizedTTL cacheUnauthorizedTTL"),
    ("crashLoopBackOff", "maxContainerRestartPeriod"),
    ("logging", "flushFrequency format options verbosity vmodule"),
    ("memorySwap", "swapBehavior"),
    ("reservedMemory", "limits numaNode"),
    ("shutdownGracePeriodByPodPriority", "priority shutdownGracePeriodSeconds"),
    ("tracing", "endpoint samplingRatePerMillion"),
    ("userNamespaces", "idsPerPod"),
];

/// What later releases of Kubernetes have added, by minor number.
const ADDED: &[(u32, Fields)] = &[
    (36, &[("", "memoryReservationPolicy tlsCurvePreferences")]),
    (37, &[("", "defaultPodSysctls")]),
];

/// `NodeConfig`, from 3.6 to 3.11.
const OPENSHIFT: Fields = &[
    (
        "",
        "apiVersion kind allowDisabledDocker authConfig dnsBindAddress dnsDomain dnsIP \
         dnsNameservers dnsRecursiveResolvConf dockerConfig enableUnidling imageConfig \
         iptablesSyncPeriod kubeletArguments masterClientConnectionOverrides masterKubeConfig \
         networkConfig networkPluginName nodeIP nodeName podManifestConfig proxyArguments \
         servingInfo volumeConfig volumeDirectory",
    ),
    (
        "authConfig",
        "authenticationCacheSize authenticationCacheTTL authorizationCacheSize authorizationCacheTTL",
    ),
    ("dockerConfig", "dockerShimRootDirectory dockerShimSocket execHandlerName"),
    ("imageConfig", "format latest"),
    ("masterClientConnectionOverrides", "acceptContentTypes burst contentType qps"),
    ("networkConfig", "mtu networkPluginName"),
    ("podManifestConfig", "fileCheckIntervalSeconds path"),
    (
        "servingInfo",
        "bindAddress bindNetwork certFile cipherSuites clientCA keyFile minTLSVersion \
         namedCertificates",
    ),
    ("servingInfo.namedCertificates", "certFile keyFile names"),
    ("volumeConfig", "localQuota"),
    ("volumeConfig.localQuota", "perFSGroup"),
];

/// Each report searches the variable's text for its location, so their number is limited.
pub(super) const MOST_REPORTED: usize = 10;

/// Reports each field that `edits` set and the release does not have, as an error in `variable`.
pub(super) fn check<'a, T>(
    vars: Vars,
    variable: &Variable<T>,
    edits: impl IntoIterator<Item = &'a Edit>,
) {
    let Some(release) = vars.release else { return };
    let (mut unknown, mut of_kubelet, mut of_proxy) = (Vec::new(), Vec::new(), Vec::new());
    for (path, value) in edits {
        let nest = |inner, name: &String| Value::from_iter([(name.clone(), inner)]);
        let config = path.iter().rfold(value.clone(), nest);
        find_unknown(release, "", &config, &mut unknown);
        let given = |list| config.get(list)?.as_object().cloned();
        of_kubelet.extend(given(KUBELET).into_iter().flatten());
        of_proxy.extend(given("proxyArguments").into_iter().flatten());
    }
    check_arguments(vars, variable, &of_kubelet, &of_proxy);
    for (parent, name) in unknown.iter().take(MOST_REPORTED) {
        let path = joined(parent, name);
        let message = format!(
            "{variable} sets `{path}`, which is no field of the kubelet's configuration in {release}"
        );
        let help = nearest(name, names(release, parent))
            .map(|known| format!("did you mean `{}`?", joined(parent, known)))
            .unwrap_or_else(|| "the kubelet's flags go under `kubeletArguments`".into());
        let place = vars.location(variable).map(|whole| narrowed(whole, name));
        vars.findings.push(Finding::error("variable", message).help(help).at(place.as_ref()));
    }
}

/// In OpenShift's `node-config.yaml` each flag has a list of strings, or no node can read the file.
fn check_arguments<T>(
    vars: Vars,
    variable: &Variable<T>,
    of_kubelet: &[(String, Value)],
    of_proxy: &[(String, Value)],
) {
    let is_texts =
        |values: &Value| values.as_array().is_some_and(|it| it.iter().all(Value::is_string));
    let mut all = of_kubelet.iter().chain(of_proxy);
    if vars.product == Some(Product::OpenShift)
        && let Some((name, _)) = all.find(|(_, values)| !is_texts(values) && !values.is_null())
    {
        let message = format!("{variable} sets `{name}` to something other than a list of strings");
        let help = "write its value in brackets and quotes, as in ['40']";
        let place = vars.location(variable).map(|whole| narrowed(whole, name));
        return vars
            .findings
            .push(Finding::error("variable", message).help(help).at(place.as_ref()));
    }
    let text = |it: &Value| it.as_str().map_or_else(|| it.to_string(), str::to_owned);
    let given = of_kubelet.iter().filter(|(_, values)| !values.is_null()).map(|(name, values)| {
        let values = values.as_array().map_or(std::slice::from_ref(values), Vec::as_slice);
        (name.clone(), values.iter().map(text).collect())
    });
    flags::check(vars, variable, Server::Kubelet, &Arguments(given.collect()));
}

fn names(release: &Release, parent: &str) -> impl Iterator<Item = &'static str> {
    let (base, added) = match release.product {
        Product::OpenShift => (OPENSHIFT, &[][..]),
        Product::Kubernetes => (KUBERNETES, ADDED),
    };
    let minor = release.version().minor.1;
    let added = added.iter().filter(move |(since, _)| *since <= minor).flat_map(|(_, it)| *it);
    let here = base.iter().chain(added).filter(move |(path, _)| *path == parent);
    here.flat_map(|(_, names)| names.split(' '))
}

/// Adds each unknown name in `value`, with the path of what holds it, to `found`.
fn find_unknown(release: &Release, parent: &str, value: &Value, found: &mut Vec<(String, String)>) {
    if names(release, parent).next().is_none() {
        return;
    }
    for item in value.as_array().into_iter().flatten() {
        find_unknown(release, parent, item, found);
    }
    for (name, inner) in value.as_object().into_iter().flatten() {
        if names(release, parent).any(|known| known == name) {
            find_unknown(release, &joined(parent, name), inner, found);
        } else {
            found.push((parent.to_owned(), name.clone()));
        }
    }
}

fn joined(parent: &str, name: &str) -> String {
    if parent.is_empty() { name.to_owned() } else { format!("{parent}.{name}") }
}

/// The likeliest of `known` to have been meant, if any is near.
pub(super) fn nearest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    known
        .filter(|known| known.len().abs_diff(name.len()) <= 4)
        .map(|known| (strsim::damerau_levenshtein(&name, &known.to_lowercase()), known))
        .filter(|(distance, known)| *distance <= (known.len() / 3).min(4))
        .min()
        .map(|(_, known)| known)
}

/// The first place where `name` stands as a word in a variable's text, which may have many lines.
pub(super) fn narrowed(whole: &Location, name: &str) -> Location {
    let text = whole.text();
    let is_word = |&start: &usize| {
        !text[..start].ends_with(char::is_alphanumeric)
            && !text[start + name.len()..].starts_with(char::is_alphanumeric)
    };
    let found = text.match_indices(name).map(|(start, _)| start).find(is_word);
    let Some(start) = found else { return whole.clone() };
    let (line, start) =
        (whole.line + text[..start].matches('\n').count(), whole.span.start + start);
    Location { line, span: start..start + name.len(), ..whole.clone() }
}
