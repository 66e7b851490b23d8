//! The API, reached through an SSH forward to whichever master answers.

use std::{
    collections::HashMap,
    error::Error as _,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use futures::StreamExt as _;
use host::{Connection, Tunnel};
use http::{Method, Request, StatusCode, header::CONTENT_TYPE};
use hyper_util::rt::{TokioExecutor, TokioIo};
use kube::{
    Client, Config,
    client::ConfigExt as _,
    config::{KubeConfigOptions, Kubeconfig},
};
use serde_json::{Value, json};
use tokio::{
    sync::{Mutex, Semaphore},
    time::timeout,
};
use tower::ServiceBuilder;

use super::discovery;
use crate::{Error, Result};

const REQUEST_LIMIT: Duration = Duration::from_secs(15);
/// A name in every API server's certificate. It is never resolved.
const SERVER: &str = "https://kubernetes.default.svc";

/// In PEM.
pub struct Credentials {
    pub authority: String,
    pub certificate: String,
    pub key: String,
}

pub struct Api {
    masters: Vec<Master>,
    port: u16,
    credentials: Credentials,
    /// The master that answered last.
    preferred: AtomicUsize,
    /// Each request under way holds an open file.
    requests: Semaphore,
    /// A cache of API discovery: the kinds that are served under each group and version's path.
    listings: Mutex<HashMap<String, Value>>,
}

struct Master {
    connection: Arc<Connection>,
    /// Made anew once its connection has been, as after a reboot.
    client: Mutex<Option<(Client, Tunnel)>>,
}

impl Api {
    /// Opens nothing until the first request.
    pub fn new(
        masters: impl IntoIterator<Item = Arc<Connection>>,
        port: u16,
        credentials: Credentials,
    ) -> Self {
        let master = |connection| Master { connection, client: Mutex::default() };
        let masters = masters.into_iter().map(master).collect();
        let requests = Semaphore::new((host::spare_files() / 4).clamp(1, 256) as usize);
        let (preferred, listings) = Default::default();
        Self { masters, port, credentials, preferred, requests, listings }
    }

    pub(crate) async fn get(&self, path: &str) -> Result<Option<Value>> {
        match self.get_text(path).await {
            Ok(body) => serde_json::from_str(&body)
                .map(Some)
                .map_err(|error| Error::ApiUnavailable(error.to_string())),
            Err(Error::ApiRefused { code: 404, .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// The path of an object's collection; `None` if its kind is not served, or not yet.
    pub(crate) async fn collection(&self, object: &Value) -> Result<Option<String>> {
        let group = discovery::group_path(object);
        if let Some(known) =
            self.listings.lock().await.get(&group).and_then(|it| discovery::listed(object, it))
        {
            return Ok(Some(known));
        }
        let listing = self.get(&group).await?.unwrap_or_default();
        let collection = discovery::listed(object, &listing);
        self.listings.lock().await.insert(group, listing);
        Ok(collection)
    }

    pub(crate) async fn get_text(&self, path: &str) -> Result<String> {
        self.request(Method::GET, path, Vec::new()).await
    }

    pub(crate) async fn send(&self, method: Method, path: &str, body: &Value) -> Result<()> {
        self.request(method, path, body.to_string().into_bytes()).await.map(drop)
    }

    /// Server-side apply, which takes our fields back from whoever changed them. Returns the result.
    pub(super) async fn apply(&self, path: &str, body: &Value, is_dry: bool) -> Result<Value> {
        let dry = if is_dry { "&dryRun=All" } else { "" };
        let path = format!("{path}?fieldManager=install&force=true&fieldValidation=Strict{dry}");
        let result = self.request(Method::PATCH, &path, body.to_string().into_bytes()).await?;
        serde_json::from_str(&result).map_err(|error| Error::ApiUnavailable(error.to_string()))
    }

    /// A PUT that ignores a conflict (409). The caller must read the object again and retry.
    pub(crate) async fn put_unless_changed(&self, path: &str, body: &Value) -> Result<()> {
        match self.send(Method::PUT, path, body).await {
            Err(Error::ApiRefused { code: 409, .. }) => Ok(()),
            other => other,
        }
    }

    /// An object that is gone, or already going, is no error.
    pub(crate) async fn delete(&self, path: &str) -> Result<()> {
        self.delete_with(path, "").await
    }

    /// Deletes what the object owns too, such as a Job's pods. 3.9 takes that only from a body.
    pub(crate) async fn delete_with_dependents(&self, path: &str) -> Result<()> {
        self.delete_with(path, r#"{"propagationPolicy": "Background"}"#).await
    }

    async fn delete_with(&self, path: &str, options: &str) -> Result<()> {
        match self.request(Method::DELETE, path, options.into()).await {
            Ok(_) | Err(Error::ApiRefused { code: 404 | 409, .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// The standard output of the command that an `exec` path names.
    pub(crate) async fn exec(&self, path: &str) -> Result<String> {
        const STDOUT: u8 = 1;
        let failed = |error: &dyn std::fmt::Display| Error::ApiUnavailable(error.to_string());
        let master = self.masters.get(self.preferred.load(Ordering::Relaxed));
        let master = master.ok_or_else(|| failed(&"no master is reachable"))?;
        let (client, _) = self.client(master).await?;
        let request = Request::get(path).body(Vec::new()).map_err(|error| failed(&error))?;
        let _place = self.requests.acquire().await;
        let session = async {
            let mut frames =
                client.connect(request).await.map_err(|error| failed(&error))?.into_stream();
            let mut output = Vec::new();
            // Older servers end the stream without a closing frame, or send one and leave it open.
            while let Some(frame) =
                frames.next().await.and_then(Result::ok).filter(|it| !it.is_close())
            {
                output.extend(frame.into_data().strip_prefix(&[STDOUT]).unwrap_or_default());
            }
            Ok(String::from_utf8_lossy(&output).into_owned())
        };
        timeout(REQUEST_LIMIT, session).await.map_err(|_| failed(&"no answer"))?
    }

    async fn request(&self, method: Method, path: &str, body: Vec<u8>) -> Result<String> {
        let mut result = Err(Error::ApiUnavailable("no master is reachable".into()));
        let _place = self.requests.acquire().await;
        let first = self.preferred.load(Ordering::Relaxed);
        let format = if method == Method::PATCH {
            "application/apply-patch+yaml"
        } else {
            "application/json"
        };
        for (index, master) in
            self.masters.iter().enumerate().cycle().skip(first).take(self.masters.len())
        {
            let request = Request::builder().method(&method).uri(path).header(CONTENT_TYPE, format);
            let request = request
                .body(body.clone())
                .map_err(|error| Error::verdict(format!("{path}: {error}")))?;
            result = self.ask(master, request).await;
            // Bodies may hold secrets, so only the outcome is logged.
            tracing::debug!(host = %master.connection.name(), error = result.as_ref().err().map(ToString::to_string), "{method} {path}");
            if !matches!(result, Err(Error::ApiUnavailable(_))) {
                self.preferred.store(index, Ordering::Relaxed);
                break;
            }
        }
        result
    }

    async fn ask(&self, master: &Master, request: Request<Vec<u8>>) -> Result<String> {
        let (client, tunnel) = self.client(master).await?;
        let exchange = async {
            let (head, body) = client.send(request.map(Into::into)).await?.into_parts();
            Ok::<_, kube::Error>((head.status, body.collect_bytes().await?))
        };
        match timeout(REQUEST_LIMIT, exchange).await {
            Ok(Ok((status, body))) => outcome(status, String::from_utf8_lossy(&body).into_owned()),
            Ok(Err(error)) => {
                tunnel.check_permitted()?;
                let root = std::iter::successors(error.source(), |error| (*error).source()).last();
                Err(Error::ApiUnavailable(
                    root.map_or_else(|| error.to_string(), ToString::to_string),
                ))
            }
            Err(_) => {
                Err(Error::ApiUnavailable(format!("no answer in {} s", REQUEST_LIMIT.as_secs())))
            }
        }
    }

    async fn client(&self, master: &Master) -> Result<(Client, Tunnel)> {
        let mut client = master.client.lock().await;
        Ok(match client.as_ref().filter(|(_, tunnel)| tunnel.is_current()) {
            Some(current) => current.clone(),
            None => client.insert(self.connect(&master.connection).await?).clone(),
        })
    }

    /// Built by hand, because kube's own connector would follow `HTTPS_PROXY` past the forward.
    async fn connect(&self, connection: &Connection) -> Result<(Client, Tunnel)> {
        let unusable = |error: &dyn std::error::Error| {
            Error::verdict(format!("cannot use the admin's credentials: {error}"))
        };
        let data = |pem: &str| BASE64_STANDARD.encode(pem);
        let Credentials { authority, certificate, key } = &self.credentials;
        let kubeconfig: Kubeconfig = serde_json::from_value(json!({
            "current-context": "it",
            "contexts": [{ "name": "it", "context": { "cluster": "it", "user": "it" } }],
            "clusters": [{ "name": "it", "cluster": { "server": SERVER, "certificate-authority-data": data(authority) } }],
            "users": [{ "name": "it", "user": { "client-certificate-data": data(certificate), "client-key-data": data(key) } }],
        }))
        .map_err(|error| unusable(&error))?;
        let config =
            Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await;
        let config = config.map_err(|error| unusable(&error))?;
        let tunnel = connection
            .tunnel(self.port)
            .await
            .map_err(|error| Error::ApiUnavailable(error.to_string()))?;
        let way = tunnel.clone();
        let dial = tower::service_fn(move |_: http::Uri| {
            let way = way.clone();
            async move { way.connect().await.map(TokioIo::new) }
        });
        let https = config.rustls_https_connector_with_connector(dial);
        let http = hyper_util::client::legacy::Client::builder(TokioExecutor::new())
            .build(https.map_err(|error| unusable(&error))?);
        let service = ServiceBuilder::new().layer(config.base_uri_layer()).service(http);
        Ok((Client::new(service, "default"), tunnel))
    }
}

/// Goes by the HTTP status, since an error's body need not have one: 3.6 answers an unknown path with
/// a list of those that it knows.
fn outcome(status: StatusCode, body: String) -> Result<String> {
    if !status.is_client_error() && !status.is_server_error() {
        return Ok(body);
    }
    let message = match serde_json::from_str::<Value>(&body) {
        Ok(it) => it["message"].as_str().map_or_else(|| status.to_string(), str::to_owned),
        Err(_) => body.trim().to_owned(),
    };
    // Server-side apply answers an unknown field with 500.
    let is_servers = status.is_server_error() && !message.contains("typed patch object");
    Err(match is_servers || status == StatusCode::TOO_MANY_REQUESTS {
        true => Error::ApiUnavailable(message),
        false => Error::ApiRefused { code: status.as_u16(), message },
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_has_the_code_of_its_response_whatever_its_body() {
        for (body, said) in [
            (r#"{"code": 404, "message": "no such pod"}"#, "no such pod"),
            (r#"{"paths": ["/api"]}"#, "404 Not Found"),
            ("page not found\n", "page not found"),
        ] {
            let refused = outcome(StatusCode::NOT_FOUND, body.into());
            assert!(
                matches!(refused, Err(Error::ApiRefused { code: 404, message }) if message == said)
            );
        }
        let busy = outcome(StatusCode::TOO_MANY_REQUESTS, String::new());
        assert!(matches!(busy, Err(Error::ApiUnavailable(_))));
    }
}
