//! An image in the cluster's own registry, and what it must outlive.

use std::process::Command;

use crate::{Cluster, Installer, Run, TestLab, eventually, retry};

/// An image that has been pushed, on either product.
pub struct PushedImage<'a> {
    lab: &'a TestLab,
}

impl<'a> PushedImage<'a> {
    pub const NAME: &'static str = "docker-registry.default.svc:5000/kept/web:1";

    /// From master1, as the docs say.
    pub fn push(lab: &'a TestLab) -> Self {
        let (cluster, base, name) = (lab.cluster(), Cluster::IMAGE, Self::NAME);
        if lab.is_openshift {
            cluster.run("adm new-project kept");
            cluster
                .run("-n kept policy add-role-to-group system:image-puller system:serviceaccounts");
            let token = retry("the builder's token", 60, || {
                cluster.try_run("-n kept sa get-token builder").ok_if(|run| run.code == Some(0))
            });
            // A layer of its own, which no node has by another way.
            lab.sh("master1", &format!(
                "docker --config /root/kept login -u any -p {} docker-registry.default.svc:5000
                docker run --name kept --net none {base} sh -c 'date >/made'; docker commit kept {name}; docker rm kept
                docker --config /root/kept push {name}; docker rmi {name}",
                token.stdout.trim()
            ));
        } else {
            Self::push_with(lab, &Self::login(lab)).exits(0);
        }
        Self { lab }
    }

    /// Kubernetes' `USER:PASSWORD`, in whichever namespace it is.
    pub fn login(lab: &TestLab) -> String {
        let fields = "{{range .items}}{{.data.username | base64decode}}:{{.data.password | base64decode}}{{end}}";
        let secrets = "get secrets -A --field-selector metadata.name=registry-push";
        lab.cluster().run(&format!("{secrets} -o go-template='{fields}'"))
    }

    /// Through Kubernetes' router.
    pub fn push_with(lab: &TestLab, login: &str) -> Run {
        const PUBLIC: &str = "docker-registry-default.apps.lab.test";
        let (image, router) = (Cluster::IMAGE, lab.address("master1").unwrap());
        lab.try_sh("master1", &format!(
            "echo {router} {PUBLIC} >>/etc/hosts; ctr images pull --plain-http {image} >/dev/null
            ctr images push --tlscacert /etc/kubernetes/pki/ca.crt --user {login} {PUBLIC}/kept/web:1 {image}"
        ))
    }

    /// Every layer comes from the registry, though the runtime may have it already.
    #[track_caller]
    pub fn assert_pulls(&self) {
        let name = Self::NAME;
        let script = if self.lab.is_openshift {
            format!("docker --config /root/kept pull {name}; docker rmi {name}")
        } else {
            format!(
                r#"ctr images pull --hosts-dir /etc/containerd/certs.d {name}
                url=$(sed -n 's/^server = .\(.*\).$/\1/p' /etc/containerd/certs.d/docker-registry*/hosts.toml)/v2/kept/web
                get() {{ curl -fsS -m 20 --cacert /etc/kubernetes/pki/ca.crt --cert /var/lib/kubelet/pki/kubelet-client-current.pem "$@"; }}
                sums=$(get -H 'Accept: application/vnd.docker.distribution.manifest.v2+json, application/vnd.oci.image.manifest.v1+json' $url/manifests/1 | grep -oE '[0-9a-f]{{64}}')
                for sum in $sums; do get $url/blobs/sha256:$sum | sha256sum | grep $sum; done"#
            )
        };
        retry("the image to be pulled", 240, || {
            self.lab.try_sh("master1", &script).ok_if(|run| run.code == Some(0))
        });
    }

    /// The first label of the node that the registry runs on.
    pub fn node(&self) -> String {
        retry("one pod of the registry", 120, || {
            let pods = "get pods --all-namespaces -l docker-registry=default";
            let nodes = self.lab.cluster().run(&format!("{pods} -o jsonpath={{..spec.nodeName}}"));
            let only = nodes.split_once('.').filter(|_| !nodes.contains(' '));
            only.map(|(label, _)| label.to_owned()).ok_or(nodes.clone())
        })
    }

    /// Each of which replaces the registry's pod, or ends it.
    pub fn outlives_a_renewal_a_drain_and_a_power_cut(&self, install: &Installer) {
        let (lab, cluster, node) = (self.lab, self.lab.cluster(), self.node());
        install.json("certs renew --all").exits(0);
        self.assert_pulls();

        let (adm, flag) = if lab.is_openshift {
            ("adm", "--delete-local-data")
        } else {
            ("", "--delete-emptydir-data")
        };
        let flags = format!("--force --ignore-daemonsets --grace-period 1 {flag}");
        cluster.run(&format!("{adm} drain {node}.lab.test {flags}"));
        cluster.run(&format!("{adm} uncordon {node}.lab.test"));
        self.assert_pulls();

        lab.stop(&node).unwrap();
        lab.start(&node).unwrap();
        self.assert_pulls();
        eventually("all to be in order again", 300, || {
            let plan = install.run("plan --exit-code");
            plan.code == Some(0) && !plan.text().contains("would wait")
        });
    }

    /// The registry goes to `node` only with its images, and `node` is removed only without them.
    pub fn leaves_with_no_node(&self, install: &Installer, node: &str) {
        if self.node() != node {
            self.follow_advice(
                install.json(&format!("apply -e install_registry_node={node}.lab.test")),
            );
            install.json("apply").exits(0);
            assert_eq!(self.node(), node);
            self.assert_pulls();
        }
        let remove = format!("remove {node}.lab.test --yes");
        let refused = install.json(&remove);
        assert_ne!(
            self.lab.cluster().get(&format!("node {node}.lab.test"))["spec"]["unschedulable"],
            true
        );
        self.follow_advice(refused);
        install.json(&remove).exits(0);
        assert_ne!(self.node(), node);
        self.assert_pulls();
    }

    /// Runs the command with which a refusal ends.
    fn follow_advice(&self, refused: Run) {
        let findings = refused.exits(3).says("has the registry's images").events("finding");
        let help = findings.iter().find_map(|it| it["help"].as_str()?.split_once(": ssh "));
        let config = self.lab.inventory().with_file_name("ssh_config");
        let script = format!(r#"ssh() {{ command ssh -F "$0" "$@"; }}; ssh {}"#, help.unwrap().1);
        Run::from(Command::new("bash").args(["-c", &script]).arg(config).output().unwrap())
            .exits(0);
    }
}
