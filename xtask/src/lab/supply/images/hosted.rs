//! The images of what Origin hosts on itself. Each is left out if the release lacks a file of it.

use super::layers::{SHELL, SKELETON, TOOLS, TRUST};
use super::origin::{ALL_IN_ONE, TAGS};
use super::{Image, Layer, image};
use crate::lab::supply::content::Item::{Chmod, Debian, Folder, Links, Place, Take, Text};
use crate::lab::supply::content::Source::Origin;
use crate::lab::supply::openshift::INFRA;
use crate::lab::tree::Mode::{BindsLowPorts, Shared, SharedFolder};

const CLIENT: Layer = &[
    Take(Origin, &["oc"], "/usr/bin"),
    Links("/usr/bin", &["kubectl"], "oc"),
    Links("/usr/bin", INFRA, "oc"),
];

#[rustfmt::skip]
pub const IMAGES: &[Image] = &[
    DEPLOYER.only(11..=11),
    Image { layers: &[SKELETON, SHELL, TRUST, TOOLS, ALL_IN_ONE], ..DEPLOYER }.only(6..=10),
    ROUTER.only(11..=11),
    Image { layers: &[SKELETON, SHELL, TRUST, TOOLS, ALL_IN_ONE, HAPROXY], ..ROUTER }.only(6..=10),
    REGISTRY,
    WEB_CONSOLE.only(9..=11),
    CONSOLE.only(11..=11),
    CATALOG.only(7..=11),
    TEMPLATE_BROKER.only(9..=11),
    ANSIBLE_BROKER.only(7..=11),
];

const DEPLOYER: Image =
    image("openshift/origin-deployer", TAGS, &[SKELETON, SHELL, TRUST, TOOLS, CLIENT])
        .entrypoint(&["/usr/bin/openshift-deploy"])
        .user("1001");

const HAPROXY: Layer = &[
    Debian("/usr/sbin", &["haproxy"]),
    Chmod("/usr/sbin/haproxy", BindsLowPorts),
    Place(Origin, "router/reload-haproxy", "/var/lib/haproxy/reload-haproxy"),
    Place(Origin, "router/conf", "/var/lib/haproxy/conf"),
    Folder("/var/lib/haproxy", SharedFolder),
    Folder("/var/lib/haproxy/bin", SharedFolder),
    Folder("/var/lib/haproxy/conf", SharedFolder),
    Folder("/var/lib/haproxy/conf/.tmp", SharedFolder),
    Folder("/var/lib/haproxy/log", SharedFolder),
    Folder("/var/lib/haproxy/router", SharedFolder),
    Folder("/var/lib/haproxy/router/cacerts", SharedFolder),
    Folder("/var/lib/haproxy/router/certs", SharedFolder),
    Folder("/var/lib/haproxy/router/whitelists", SharedFolder),
    Folder("/var/lib/haproxy/run", SharedFolder),
];

#[rustfmt::skip]
pub const ROUTER: Image = image("openshift/origin-haproxy-router", TAGS, &[
    SKELETON, SHELL, TRUST, TOOLS, CLIENT, HAPROXY,
])
.entrypoint(&["/usr/bin/openshift-router"])
.environment(&[
    "TEMPLATE_FILE=/var/lib/haproxy/conf/haproxy-config.template",
    "RELOAD_SCRIPT=/var/lib/haproxy/reload-haproxy",
])
.working_folder("/var/lib/haproxy/conf")
.user("1001");

#[rustfmt::skip]
pub const REGISTRY: Image = image("openshift/origin-docker-registry", TAGS, &[
    SKELETON, SHELL, TRUST, TOOLS,
    &[
        Take(Origin, &["dockerregistry"], "/usr/bin"),
        Place(Origin, "registry/config.yml", "/config.yml"),
    ],
])
.command(&["/bin/sh", "-c", "/usr/bin/dockerregistry ${REGISTRY_CONFIGURATION_PATH}"])
.environment(&["REGISTRY_CONFIGURATION_PATH=/config.yml"])
.volumes(&["/registry"])
.user("1001");

#[rustfmt::skip]
pub const WEB_CONSOLE: Image = image("openshift/origin-web-console", TAGS, &[
    SKELETON, SHELL, TRUST, TOOLS, &[Take(Origin, &["origin-web-console"], "/usr/bin")],
]).command(&["/usr/bin/origin-web-console"]).user("1001");

#[rustfmt::skip]
pub const CONSOLE: Image = image("openshift/origin-console", TAGS, &[
    SKELETON, SHELL, TRUST, TOOLS,
    &[
        Place(Origin, "console/bin/bridge", "/opt/bridge/bin/bridge"),
        Place(Origin, "console/static", "/opt/bridge/static"),
    ],
]).command(&["/opt/bridge/bin/bridge", "--public-dir=/opt/bridge/static"]).user("1001");

#[rustfmt::skip]
pub const CATALOG: Image = image("openshift/origin-service-catalog", TAGS, &[
    SKELETON, SHELL, TRUST, TOOLS, &[Take(Origin, &["service-catalog"], "/usr/bin")],
]).command(&["/usr/bin/service-catalog"]);

#[rustfmt::skip]
pub const TEMPLATE_BROKER: Image = image("openshift/origin-template-service-broker", TAGS, &[
    SKELETON, SHELL, TRUST, TOOLS, &[Take(Origin, &["template-service-broker"], "/usr/bin")],
]).command(&["/usr/bin/template-service-broker"]);

#[rustfmt::skip]
pub const ANSIBLE_BROKER: Image = image("ansibleplaybookbundle/origin-ansible-service-broker", TAGS, &[
    SKELETON, SHELL, TRUST, TOOLS, CLIENT,
    &[
        Place(Origin, "ansible-service-broker/asbd", "/usr/bin/asbd"),
        Place(Origin, "ansible-service-broker/entrypoint.sh", "/usr/bin/entrypoint.sh"),
        // The entrypoint rewrites the first from the second, to name whatever user it runs as.
        Text("/etc/passwd", "root:x:0:0::/root:/bin/sh\n\
            ansibleservicebroker:x:1001:0::/var/lib/ansibleservicebroker:/bin/false\n"),
        Text("/var/lib/ansibleservicebroker/etc/passwd.template", "root:x:0:0::/root:/bin/sh\n\
            ansibleservicebroker:x:${USER_ID}:0::/var/lib/ansibleservicebroker:/bin/false\n"),
        Chmod("/etc/passwd", Shared),
        Folder("/etc/ansible-service-broker", SharedFolder),
        Folder("/run/asb-auth", SharedFolder),
        Folder("/var/lib/ansibleservicebroker", SharedFolder),
        Folder("/var/log/ansible-service-broker", SharedFolder),
    ],
])
.entrypoint(&["entrypoint.sh"])
.environment(&[
    "USER_NAME=ansibleservicebroker",
    "USER_UID=1001",
    "BASE_DIR=/var/lib/ansibleservicebroker",
    "HOME=/var/lib/ansibleservicebroker",
])
.user("1001");
