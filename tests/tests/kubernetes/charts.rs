//! Charts are fetched and rendered by each major release of helm. No host is needed.

use std::{
    fs,
    io::{BufRead as _, BufReader, Write as _},
    net::TcpListener,
    process::Command,
    thread,
};

use tests::{Cluster, Helm, Installer, Run, additions, files_under};

const HOSTS: &str = "[masters]\nm\n[nodes]\nm openshift_node_group_name=node-config-all-in-one\n\
    [all:vars]\nopenshift_deployment_type=kubernetes\nkubernetes_version=1.34\n";

fn with_each_helm(test: impl Fn(&Installer, Helm)) {
    for helm in [Helm::V3, Helm::V4] {
        test(&Installer::new(HOSTS).with_helm(helm), helm);
    }
}

#[test]
fn a_chart_is_planned_and_its_images_are_listed() {
    with_each_helm(|install, _| {
        additions::chart(install, "");
        additions::write(install, "first.yaml", "image: IMAGE\ngreeting: overridden");
        install.set(&["install_helm_charts=[{'name': 'shop', 'chart': 'shop', 'values': ['first.yaml', {'greeting': 'howdy'}]}]"]);
        let plan = install.run("plan --offline --out out").exits(0);
        plan.says("StatefulSet default/shop")
            .says("install-chart-v1.shop")
            .never_says("Pod default/test");
        let written = String::from_iter(files_under(&install.folder().join("out")).into_values());
        assert!(written.contains("echo howdy") && !written.contains("overridden"));
        install.run("images").exits(0).says(Cluster::IMAGE);
        install.run("inventory").exits(0).never_says("howdy");
    });
}

#[test]
fn a_fault_names_the_chart_and_its_template() {
    with_each_helm(|install, _| {
        let variable = additions::chart(install, "hello");
        let check =
            || install.run("check --offline").exits(2).says("hosts:8").says("the chart shop");
        install.set(&[&variable.replace("1.2.3", "1.2.4")]);
        check().says("has the version 1.2.3, and not 1.2.4");
        install.set(&[&variable]);
        for (text, words) in [
            ("a: b\n{{ .Values.absent.field }}", "shop/templates/more.yaml:2"),
            (
                "apiVersion: v1\nkind: Secret",
                "shop/templates/more.yaml as a document that has no `metadata.name`",
            ),
            (
                "apiVersion: v1\nkind: Secret\nmetadata:\n  name: a{{ randAlpha 9 | lower }}",
                "a new name at each run",
            ),
        ] {
            additions::write(install, "shop/templates/more.yaml", text);
            check().says(words);
        }
    });
}

#[test]
fn a_repository_is_needed_only_once() {
    with_each_helm(|install, helm| {
        additions::chart(install, "");
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (url, folder) =
            (format!("http://{}", listener.local_addr().unwrap()), install.folder().to_owned());
        for arguments in ["package shop", "repo index ."] {
            let mut helm = Command::new(helm.folder().unwrap().join("helm"));
            Run::from(helm.current_dir(&folder).args(arguments.split(' ')).output().unwrap())
                .exits(0);
        }
        // It answers for the index and the archive, and is then gone.
        let server = thread::spawn(move || {
            for mut client in listener.incoming().take(2).map(Result::unwrap) {
                let lines = BufReader::new(&client).lines().map(Result::unwrap);
                let request = Vec::from_iter(lines.take_while(|it| !it.is_empty()));
                let body =
                    fs::read(folder.join(&request[0].split(' ').nth(1).unwrap()[1..])).unwrap();
                write!(client, "HTTP/1.0 200 OK\r\nContent-Length: {}\r\n\r\n", body.len())
                    .unwrap();
                client.write_all(&body).unwrap();
            }
        });
        let plan = |version| {
            let chart = format!(
                "{{'name': 'a', 'chart': 'shop', 'repo': '{url}', 'version': '{version}'}}"
            );
            install.set(&[&format!("install_helm_charts=[{chart}]")]).run("plan --offline")
        };
        plan("1.2.3").exits(0).says("StatefulSet default/shop");
        server.join().unwrap();
        plan("1.2.3").exits(0).says("StatefulSet default/shop");
        plan("1.2.4").exits(2).says("cannot be fetched").says("connection refused");
    });
}
