//! Prometheus and Alertmanager, from a node's failure to the operator's receiver.

use tests::{TestLab, retry};

use crate::dual_stack;

pub const SECRET: &str = "Hk93pagerKeyQ7";
pub const SETTINGS: &[&str] = &[
    "kubernetes_monitoring=true",
    "kubernetes_monitoring_nodeselector={'node-role.kubernetes.io/master': 'true'}",
    "kubernetes_alertmanager_settings={'route': {'receiver': 'pager', 'group_wait': '1s'}, \
     'receivers': [{'name': 'pager', 'webhook_configs': [{'url': 'http://master1.lab.test:9555/Hk93pagerKeyQ7'}]}]}",
];

const PAGER: &str = r#"import http.server
class Pager(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        open("/root/pages", "ab").write(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.end_headers()
http.server.HTTPServer(("", 9555), Pager).serve_forever()
"#;

/// Prometheus' answer at `path`, for those with its password.
fn ask(lab: &TestLab, path: &str) -> String {
    let get = |what| format!("$(kubectl -n kube-system get {what})");
    let password =
        get("secret install-monitoring -o go-template='{{base64decode .data.password}}'");
    let address = get("pods -l app=install-monitoring -o jsonpath={.items[0].status.podIP}");
    let refused = lab.sh("master1", &format!("curl -sS -m 10 http://{address}:9090/metrics http://{address}:9093/metrics; curl -ksS https://node1.lab.test:9110/metrics"));
    assert_eq!(refused, "Unauthorized\nUnauthorized\nUnauthorized");
    lab.sh(
        "master1",
        &format!("curl -fsS -m 10 -u admin:{password} http://{address}:9090/api/v1/'{path}'"),
    )
}

pub fn a_stopped_node_raises_an_alert(lab: &TestLab) {
    lab.put("master1", "/root/pager.py", "644", PAGER);
    lab.sh("master1", "touch /root/pages; systemd-run /usr/libexec/platform-python /root/pager.py");
    let (known, rules) = (ask(lab, "label/__name__/values"), ask(lab, "rules"));
    let words = rules.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let read =
        Vec::from_iter(words.filter(|it| {
            ["install_", "node_", "kubelet_"].iter().any(|start| it.starts_with(start))
        }));
    let unknown = Vec::from_iter(read.iter().filter(|it| !known.contains(&format!("\"{it}\""))));
    assert!(read.len() > 10 && unknown.is_empty(), "alerts rest on {unknown:?}");
    assert!(
        !rules.contains(r#""state":"firing""#) && !rules.contains(r#""health":"err""#),
        "{rules}"
    );

    lab.stop("node2").unwrap();
    let paged = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        retry("the page", 300, || {
            let pages = lab.try_sh("master1", "cat /root/pages");
            pages.ok_if(|it| it.stdout.contains("The kubelet of node2.lab.test does not answer"))
        });
    }));
    lab.start("node2").unwrap();
    dual_stack::give_address(lab, "node2");
    retry("the node to return", 120, || {
        lab.cluster().try_run("get node node2.lab.test").ok_if(|it| it.stdout.contains(" Ready"))
    });
    paged.unwrap();
}
