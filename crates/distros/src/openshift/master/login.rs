//! The OAuth server's settings, and its secret files.

use cluster::{Cluster, Htpasswd, MasterPath, MasterSettings};
use manifests::formats::without_nulls;
use resources::{Result, system::File, yaml};
use serde_json::{Value, json};

use crate::{Context, openshift::keys};

/// The inventory's session secrets get their own file, so the generated ones remain as a fallback.
const GIVEN_SESSION_SECRETS: &str = "/etc/origin/master/inventory-session-secrets.yaml";

pub(super) fn oauth(cluster: &Cluster) -> Value {
    let settings = &cluster.config.api.master;
    let oauth = &settings.oauth;
    let mut providers: Vec<_> = oauth.providers.iter().map(|provider| json!(provider)).collect();
    providers.iter_mut().for_each(|item| item["provider"]["apiVersion"] = "v1".into());
    if providers.is_empty() {
        let provider = json!({ "apiVersion": "v1", "kind": "DenyAllPasswordIdentityProvider" });
        providers.push(json!({ "name": "deny_all", "challenge": true, "login": false, "mappingMethod": "claim", "provider": provider }));
    }
    without_nulls(json!({
        "alwaysShowProviderSelection": oauth.always_show_provider_selection,
        "assetPublicURL": format!("{}/", cluster.console_url()),
        "grantConfig": { "method": oauth.grant_method },
        "identityProviders": providers,
        "masterCA": "ca-bundle.crt",
        "masterPublicURL": cluster.public_api_url(),
        "masterURL": cluster.api_url(),
        "sessionConfig": {
            "sessionMaxAgeSeconds": oauth.session_seconds,
            "sessionName": oauth.session_name,
            "sessionSecretsFile": session_secrets(settings),
        },
        "templates": oauth.templates,
        "tokenConfig": {
            "accessTokenMaxAgeSeconds": oauth.access_token_seconds,
            "authorizeTokenMaxAgeSeconds": oauth.authorize_token_seconds,
        },
    }))
}

pub(super) fn session_secrets(settings: &MasterSettings) -> &'static str {
    if settings.oauth.session_secrets.is_empty() {
        keys::SESSION_SECRETS
    } else {
        GIVEN_SESSION_SECRETS
    }
}

/// Origin rereads the htpasswd file when it changes, so nothing restarts on it.
pub(super) fn files(context: &Context) -> Result<Vec<File>> {
    let settings = &context.cluster.config.api.master;
    let Htpasswd { files, users } = &settings.oauth.htpasswd;
    let lines = users.iter().flatten().map(|(name, hash)| format!("{name}:{}\n", hash.expose()));
    let text: String = lines.collect();
    let file = |path: &MasterPath| match users {
        Some(_) => File::secret(path.as_str(), &text),
        // A new master begins with the users that the others have.
        None => {
            let held = context.live.on_a_master(context.cluster, path.as_str()).unwrap_or_default();
            File::secret(path.as_str(), String::from_utf8_lossy(held)).seed()
        }
    };
    let mut files: Vec<_> = files.iter().map(file).collect();
    let secrets = &settings.oauth.session_secrets;
    if !secrets.is_empty() {
        let document = json!({ "apiVersion": "v1", "kind": "SessionSecrets", "secrets": secrets });
        files.push(File::secret(GIVEN_SESSION_SECRETS, yaml::write(&document)?));
    }
    Ok(files)
}
