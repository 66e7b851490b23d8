//! A component that cannot run says why, and `resume` finishes once that is mended.

use super::Site;

/// Applies a phase, and expects one failure that says all of `words`.
#[track_caller]
pub fn fails(site: &Site, phase: &str, words: &[&str]) {
    let (why, seconds) = site.install.json(&format!("apply --phase {phase}")).exits(1).failure();
    eprintln!("the step failed after {seconds} s: {why}");
    assert!(words.iter().all(|words| why.contains(words)), "{why}");
}

pub fn missing_image(site: &Site) {
    let [real, absent] = ["v3.11", "later"]
        .map(|tag| format!("registry.lab.test:5000/openshift/origin-haproxy-router:{tag}"));
    site.install.set(&[&format!("openshift_hosted_router_registryurl={absent}")]);
    fails(
        site,
        "hosted",
        &["pod router-", &format!("on master1.lab.test cannot pull {absent}"), "event Failed"],
    );
    site.lab.sh("master1", &format!("docker tag {real} {absent}"));
    site.install.run("resume").exits(0);
    site.install.set(&[]).run("apply --phase hosted").exits(0);
}

/// By an operator's own setting, so that the mending changes no pod's template.
pub fn crash_loop(site: &Site) {
    let edit = |script: &str| {
        let map = "oc -n openshift-web-console get configmap webconsole-config -o json";
        site.lab.sh("master1", &format!("{map} | sed '{script}' | oc replace -f -"));
    };
    edit(r"s/servingInfo:\\n/&  minTLSVersion: nonsense\\n/");
    site.install.set(&[]);
    site.oc.run("-n openshift-web-console delete pods --all");
    fails(
        site,
        "web-console",
        &["crash loop", "on master1.lab.test exited with status", "nonsense"],
    );
    edit("s/nonsense/VersionTLS12/");
    site.install.run("resume").exits(0);
}

pub fn no_node(site: &Site) {
    site.oc.run("adm cordon master1.lab.test");
    site.install.set(&["openshift_hosted_registry_log_level=debug"]);
    fails(
        site,
        "hosted",
        &[
            "fits on no node",
            "kubernetes.io/hostname=master1.lab.test matches master1.lab.test (cordoned)",
        ],
    );
    site.oc.run("adm uncordon master1.lab.test");
    site.install.run("resume").exits(0);

    site.install.set(&["openshift_disable_check=*", "template_service_broker_selector=by=hand"]);
    fails(site, "service-catalog", &["The selector by=hand matches no node"]);
    site.oc.run("label node master1.lab.test by=hand");
    site.install.run("resume").exits(0);
    site.install.set(&[]).run("apply").exits(0);
}

/// The lab has no image of it.
pub fn registry_console(site: &Site) {
    site.install.set(&["openshift_hosted_manage_registry_console=true"]);
    fails(
        site,
        "hosted",
        &["cannot pull registry.lab.test:5000/openshift3/registry-console:v3.11"],
    );
    site.oc.run("delete dc/registry-console service/registry-console route/registry-console oauthclient/cockpit-oauth-client");
}
