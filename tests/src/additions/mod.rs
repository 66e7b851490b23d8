//! The operator's own manifests, chart and files, from their first apply until they are pruned.

use std::fs;

use serde_json::{Value, json};

use crate::{Cluster, Installer, Story, TestLab, eventually, files_under};

pub const NETWORK: &str = include_str!("network.yaml");
const FARM: &str = include_str!("farm.yaml");
const CHART: [(&str, &str); 3] = [
    ("Chart.yaml", include_str!("chart/Chart.yaml")),
    ("values.yaml", include_str!("chart/values.yaml")),
    ("templates/all.yaml", include_str!("chart/templates/all.yaml")),
];
const FILES: &str = r#"install_files=[{'src': 'motd', 'dest': '/etc/issue.net', 'restart': 'greeter'},
    {'content': 'hunter2-in-a-file', 'dest': '/opt/own/key', 'mode': '0600', 'groups': ['masters']},
    {'content': 'found\n', 'dest': '/etc/found'},
    {'content': 'never', 'dest': '/opt/own/balancers', 'groups': 'lb'},
    {'content': '[Service]\nExecStart=/bin/sleep 86400\n[Install]\nWantedBy=multi-user.target\n', 'dest': '/etc/systemd/system/greeter.service', 'restart': ['greeter']}]"#;

/// Writes a file in the installer's folder, with the lab's image in place of `IMAGE`.
pub fn write(install: &Installer, path: &str, text: &str) {
    let path = install.folder().join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text.replace("IMAGE", Cluster::IMAGE)).unwrap();
}

/// Writes the chart `shop`, and returns the variable that installs it.
pub fn chart(install: &Installer, greeting: &str) -> String {
    CHART.iter().for_each(|(path, text)| write(install, &format!("shop/{path}"), text));
    let values =
        json!({ "image": Cluster::IMAGE, "greeting": greeting, "licence": "hunter2-in-a-value" });
    let chart = json!({ "name": "shop", "chart": "shop", "version": "1.2.3", "namespace": "shop", "values": values });
    format!("install_helm_charts=[{chart}]")
}

/// The plural is one that cannot be guessed.
fn definition(lab: &TestLab, fields: &[&str]) -> String {
    let mut spec = json!({ "group": "farm.test", "scope": "Namespaced", "names": { "kind": "Goose", "plural": "geese" } });
    let object = |properties: Value| json!({ "type": "object", "properties": properties });
    let fields = fields.iter().map(|it| (*it, json!({ "type": "string" }))).collect();
    let schema = json!({ "openAPIV3Schema": object(json!({ "spec": object(fields) })) });
    match lab.is_openshift {
        true => spec["version"] = "v1".into(),
        false => {
            spec["versions"] =
                json!([{ "name": "v1", "served": true, "storage": true, "schema": schema }])
        }
    }
    let version = if lab.is_openshift { "v1beta1" } else { "v1" };
    let (version, metadata) =
        (format!("apiextensions.k8s.io/{version}"), json!({ "name": "geese.farm.test" }));
    json!({ "apiVersion": version, "kind": "CustomResourceDefinition", "metadata": metadata, "spec": spec }).to_string()
}

pub struct Additions<'a> {
    pub lab: &'a TestLab,
    /// It must have helm.
    pub install: &'a Installer,
    /// Lines of the inventory that stay throughout.
    pub settings: &'a [&'a str],
}

impl Additions<'_> {
    /// On a lab of one bare host. The folder `addons` may hold manifests already, which stay.
    pub fn story(&self, story: &mut Story) {
        self.lab.sh("master1", "echo original >/etc/issue.net; echo found >/etc/found");
        write(self.install, "addons/farm/a.yaml", &FARM.replace("name: earlier", "name: first"));
        write(self.install, "addons/farm/b.json", &definition(self.lab, &["colour"]));
        write(self.install, "motd", "welcome\n");
        self.set("hello", &[]);
        self.first_apply();
        story.part("a second run changes nothing", || self.assert_settled());
        story.part("an edit shows as a diff, and made-up values stay", || self.edit());
        story.part("a broken manifest is refused at its line", || self.broken());
        story.part("a workload that is down is found and mended", || self.drift());
        story.part("what has left is reported, and pruned", || self.prune());
    }

    pub fn set(&self, greeting: &str, more: &[&str]) -> &Installer {
        let (chart, files) = (chart(self.install, greeting), FILES.replace('\n', ""));
        self.install
            .set(&[self.settings, &["install_manifests=['addons']", &chart, &files], more].concat())
    }

    fn assert_settled(&self) {
        self.install.json("apply").exits(0).changes_nothing();
        self.install.run("plan --exit-code").exits(0).never_says("no longer");
    }

    fn password(&self, secret: &str) -> Value {
        self.lab.cluster().get(&format!("-n shop secret {secret}"))["data"]["password"].take()
    }

    fn greeter(&self) -> String {
        self.lab.sh("master1", "systemctl -q is-active greeter; systemctl show -p MainPID greeter")
    }

    fn first_apply(&self) {
        let (lab, cluster) = (self.lab, self.lab.cluster());
        let mut shown =
            self.install.run("plan --diff --out plan").exits(0).says("Goose farm/gus").text();
        shown += &self.install.run("apply --diff -vv").exits(0).never_says("later apply").text();
        for folder in [self.install.state(), self.install.folder().join("plan")] {
            shown.extend(files_under(&folder).into_values());
        }
        assert!(!shown.contains("hunter2"), "a secret was shown");
        assert_eq!(cluster.get("-n farm goose gus")["spec"]["colour"], "grey");
        let web = cluster.get("-n farm deployment web");
        assert_eq!(web["status"]["availableReplicas"], 1);
        assert_eq!(web["spec"]["template"]["spec"]["volumes"][0]["secret"]["defaultMode"], 0o444);
        let (job, set) =
            (cluster.get("-n shop job migrate"), cluster.get("-n shop statefulset shop"));
        assert_eq!(set["status"]["readyReplicas"], 1);
        let time = |it: &Value| it.as_str().unwrap().to_owned();
        assert!(
            time(&job["status"]["completionTime"]) <= time(&set["metadata"]["creationTimestamp"])
        );
        cluster.try_run("-n shop get pod test").exits(1);
        let files = "cat /etc/issue.net; stat -c '%n %a' /opt/own/*; systemctl is-enabled greeter";
        assert_eq!(lab.sh("master1", files), "welcome\n/opt/own/key 600\nenabled");
    }

    fn edit(&self) {
        let (install, cluster) = (self.install, self.lab.cluster());
        let (password, greeter) = (self.password("shop"), self.greeter());
        // As after a run that was killed between the two.
        cluster.run("-n shop delete secret shop-copy");
        cluster.run("-n default create configmap earlier --from-literal=by=hand");
        let farm =
            FARM.replace("grey }", "white, size: large }").replace("  resourceNames: [gus]\n", "");
        write(install, "addons/farm/a.yaml", &farm);
        write(install, "addons/farm/b.json", &definition(self.lab, &["colour", "size"]));
        write(install, "motd", "farewell\n");
        let plan = self.set("howdy", &[]).run("plan --diff").exits(0).never_says("hunter2");
        plan.says("+farewell").says("echo howdy").says("resourceNames").says("restart");
        install.run("apply").exits(0).says("ConfigMap default/first");

        assert_eq!(
            cluster.get("-n farm goose gus")["spec"],
            json!({ "colour": "white", "size": "large" })
        );
        assert_eq!(
            cluster.get("clusterroles.rbac.authorization.k8s.io farmer")["rules"][0]["resourceNames"],
            Value::Null
        );
        assert_eq!(cluster.run("-n shop exec shop-0 -- cat /tmp/index.html"), "howdy");
        assert_eq!(cluster.run("-n shop logs job/migrate"), "howdy");
        assert_eq!(
            [self.password("shop"), self.password("shop-copy")],
            [password.clone(), password]
        );
        assert_ne!(self.greeter(), greeter);
        cluster.run("-n default delete configmap first");
        self.assert_settled();
    }

    fn broken(&self) {
        let head = "apiVersion: v1\nkind: ConfigMap\nmetadata: { name: sound }\n---\n";
        let mut cases = vec![
            ("apiVersion: v1\nkind: Secret\nstringData: { a: 'hunter2 }\n", 2, "c.yaml:7"),
            ("apiVersion: v1\nmetadata: { name: a }\n", 2, "has no `kind`"),
            (
                "apiVersion: apps/v1\nkind: Deploymnet\nmetadata: { name: a }\n",
                3,
                "no kind Deploymnet",
            ),
        ];
        // OpenShift 3's API cannot try an object out.
        if !self.lab.is_openshift {
            cases.extend([
                ("apiVersion: v1\nkind: Service\nmetadata: { name: a }\nspec: { prots: [] }\n", 3, ".spec.prots"),
                ("apiVersion: farm.test/v1\nkind: Goose\nmetadata: { name: a }\nspec: { color: a }\n", 3, ".spec.color"),
                ("apiVersion: v1\nkind: ConfigMap\nmetadata: { name: coredns, namespace: kube-system }\n", 2, "keeps itself"),
            ]);
        }
        write(self.install, "motd", "unseen\n");
        for (text, code, words) in cases {
            write(self.install, "addons/farm/c.yaml", &format!("{head}{text}"));
            let run = self.install.run("apply").exits(code).says(words).never_says("hunter2");
            assert!(
                words.contains("c.yaml") || run.text().contains("addons/farm/c.yaml:5"),
                "{run}"
            );
        }
        fs::remove_file(self.install.folder().join("addons/farm/c.yaml")).unwrap();
        write(self.install, "motd", "farewell\n");
        self.lab.cluster().try_run("-n default get configmap sound").exits(1);
        self.assert_settled();
    }

    fn drift(&self) {
        let cluster = self.lab.cluster();
        cluster.run(&format!("-n farm set image deployment/web web={}-absent", Cluster::IMAGE));
        eventually("status to find it", 60, || {
            let run = self.install.run("status");
            run.code == Some(1) && run.text().contains("cannot pull")
        });
        assert_eq!(self.install.json("apply").exits(0).changed(), [" update Deployment farm/web"]);
    }

    fn prune(&self) {
        let (lab, cluster) = (self.lab, self.lab.cluster());
        // A copy has the same labels and annotations.
        let mut copy = cluster.get("-n farm secret feed");
        copy["metadata"]["namespace"] = "default".into();
        copy["metadata"]["resourceVersion"] = "".into();
        cluster.create("", &copy);
        fs::remove_dir_all(self.install.folder().join("addons/farm")).unwrap();
        let has_others = self.install.folder().join("addons").read_dir().unwrap().count() > 0;
        let others = if has_others { "install_manifests=addons" } else { "" };
        let install = self.install.set(&[self.settings, &[others]].concat());

        let run = install.run("apply").exits(0).says("Goose farm/gus").says("/etc/issue.net");
        run.says("install_prune=true");
        cluster.run("-n farm get goose/gus deployment/web");
        install.run("plan -e install_prune=true").exits(0).says("StatefulSet shop/shop");
        install.run("apply -e install_prune=true").exits(0);

        assert_eq!(cluster.run("-n farm get geese,deployments -o name"), "");
        assert_eq!(cluster.run("-n shop get statefulsets,jobs -o name"), "");
        eventually("the pods to go", 90, || cluster.run("-n shop get pods -o name").is_empty());
        cluster
            .run("-n default get secret/feed configmap/earlier namespace/farm crd/geese.farm.test");
        assert_eq!(
            lab.sh("master1", "cat /etc/issue.net /etc/found; ls /opt/own"),
            "original\nfound"
        );
        assert!(!lab.holds("master1", "systemctl is-active greeter"));
        let plan = install.run("plan --exit-code").exits(0).never_says("install_prune");
        plan.says("Namespace farm").says("ConfigMap default/earlier").says("never pruned");
    }
}
