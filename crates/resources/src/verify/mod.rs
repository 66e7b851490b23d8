//! Short-lived pods that prove that a cluster works, and what is asked of them.

mod kubelet;
mod network;
mod registry;
mod sandbox;

use std::sync::Arc;

use async_trait::async_trait;
pub use registry::{Login, Push};
use serde_json::Value;

use crate::{
    Action, Actor, Change, Condition, Name, Probe, Progress, Resource, Result, Rewritten,
    api::Object, system::Runtime,
};

/// The name of the test pods' Service and ConfigMap.
pub const SERVER: &str = "server";
const PORT: u16 = 8080;
const PATH: &str = "/health";

/// One run's namespace, with a web server on each node.
pub struct Sandbox {
    pub namespace: String,
    /// That of Services' names.
    pub domain: String,
    pub server: Server,
}

/// A web server that can be made of an image that the nodes have anyway. It answers any request
/// for [`PATH`] on [`PORT`], once it has read all its headers, and logs a line when it starts.
pub struct Server {
    pub image: String,
    pub command: &'static [&'static str],
    /// What it reads from `/config/server`.
    pub config: &'static str,
    pub security_context: Value,
    /// A command in the image that prints something.
    pub exec: [&'static str; 2],
}

/// Something that a test makes or removes. One with a `node` belongs in a step on that host.
pub enum Fixture {
    /// The namespace, on a master whose `client` deletes it if the run dies.
    Open {
        client: [&'static str; 2],
    },
    /// More objects in the namespace, with which they go.
    Objects {
        name: &'static str,
        objects: Vec<Object>,
    },
    /// The server, running.
    Pod {
        node: String,
    },
    Push {
        node: String,
        push: Push,
    },
    /// A pod whose image the kubelet pulls. The image holds no program, so it goes no further.
    Pull {
        node: String,
        runtime: Runtime,
        image: String,
    },
    /// On the master that opened it. The API needs some seconds more to drop the empty namespace.
    Close,
}

/// Something that works in a sound cluster. A failure counts once it has lasted some seconds, since
/// routes, Services and routers take a moment to learn of new pods.
pub enum Proof {
    /// The node's pod reaches those on up to `peers` others. If not, `blame` is the likely cause.
    PodToPod {
        node: String,
        peers: usize,
        blame: String,
    },
    Service {
        node: String,
    },
    Dns {
        node: String,
    },
    /// The node's pod no longer reaches DNS, since a policy forbids it.
    Isolated {
        node: String,
    },
    Logs {
        node: String,
    },
    Exec {
        node: String,
    },
    /// Each of the `pods`, an API path that lists them, passes a request for `host` to a test pod.
    Router {
        pods: String,
        port: u16,
        host: String,
    },
}

/// A [`Fixture`] as a resource, or a [`Proof`] as a condition.
pub struct InSandbox<T>(Arc<Sandbox>, T);

impl Sandbox {
    pub fn has<T>(self: &Arc<Self>, it: T) -> InSandbox<T> {
        InSandbox(self.clone(), it)
    }
}

impl Resource for InSandbox<Fixture> {
    type State = ();

    fn name(&self) -> Name {
        let name = match self.1 {
            Fixture::Open { .. } | Fixture::Close => "namespace",
            Fixture::Objects { name, .. } => name,
            Fixture::Pod { .. } => "pod",
            Fixture::Push { .. } => "image",
            Fixture::Pull { .. } => "pod that pulls",
        };
        Name::new("test", name)
    }

    /// The namespace is this run's own, so nothing is there yet.
    async fn observe(&self, _: &Probe) -> Result<()> {
        Ok(())
    }

    fn diff(&self, (): &(), _: &Rewritten) -> Result<Option<Change>> {
        let action = if let Fixture::Close = self.1 { Action::Delete } else { Action::Create };
        Ok(Some(Change::new(action, "")))
    }

    async fn apply(&self, (): &(), actor: &Actor) -> Result<()> {
        let Self(sandbox, fixture) = self;
        match fixture {
            Fixture::Open { client } => sandbox.open(client, actor).await,
            Fixture::Objects { objects, .. } => sandbox::create_all(objects, actor).await,
            Fixture::Pod { node } => sandbox.start_pod(node, actor).await,
            Fixture::Push { node, push } => sandbox.push(node, push, actor).await,
            Fixture::Pull { node, runtime, image } => {
                sandbox.pull(node, *runtime, image, actor).await
            }
            Fixture::Close => sandbox.close(actor).await,
        }
    }
}

#[async_trait]
impl Condition for InSandbox<Proof> {
    fn name(&self) -> String {
        let name = match self.1 {
            Proof::PodToPod { .. } => "pods on other nodes to answer",
            Proof::Service { .. } => "a Service to answer",
            Proof::Dns { .. } => "a Service's name to resolve",
            Proof::Isolated { .. } => "a network policy to hold",
            Proof::Logs { .. } => "`logs` to answer",
            Proof::Exec { .. } => "`exec` to answer",
            Proof::Router { .. } => "the router to pass a request",
        };
        name.to_owned()
    }

    async fn check(&self, probe: &Probe) -> Result<Progress> {
        let Self(sandbox, proof) = self;
        match proof {
            Proof::PodToPod { node, peers, blame } => {
                sandbox.reaches_pods(node, *peers, blame, probe).await
            }
            Proof::Service { node } => sandbox.reaches_service(node, probe).await,
            Proof::Dns { node } => sandbox.resolves_service(node, probe).await,
            Proof::Isolated { node } => sandbox.is_isolated(node, probe).await,
            Proof::Logs { node } => sandbox.gives_logs(node, probe).await,
            Proof::Exec { node } => sandbox.runs_commands(node, probe).await,
            Proof::Router { pods, port, host } => {
                network::is_routed(pods, *port, host, probe).await
            }
        }
    }
}
