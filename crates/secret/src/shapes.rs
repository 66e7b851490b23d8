//! Secrets that were never registered, and are known by their shape.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};

use crate::{HIDDEN, is_plain, scrub};

/// A regex and a test. The first capture group that matches is hidden if it passes the test.
type Shape = (&'static str, fn(&str) -> bool);

const URL_LOGIN: &str = r#"://([^/\s"']+)@|(?-u:\b)([\w.%-]+:[^/\s"'][^\s"']*)@[\w\[]"#;

/// These are credentials wherever they stand.
const CREDENTIALS: &[Shape] = &[
    (r"(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\z))", |_| {
        true
    }),
    (r#"://([^/\s"':@]+:[^\s"']*)@"#, |it| !it.contains(",http")),
    // Do not mistake an image, `registry:5000/name@sha256:…`, for a login.
    (URL_LOGIN, |it| !it.split_once(':').is_some_and(|(_, end)| is_port_and_path(end))),
    // A service account's token, and a bootstrap token.
    (r"(?-u:\b)(eyJ[\w-]+\.[\w-]+\.[\w-]*|[a-z0-9]{6}\.[a-z0-9]{16}(?-u:\b))", |_| true),
    (r"client-key-data: *(\S+)", |_| true),
];

/// What servers log of logins, and of their own settings.
const IN_LOGS: &[Shape] = &[
    // An OAuth token is also the name of its API object, and so is in the path of a request.
    (r#"(?i)(?:access|authorize)tokens(?:/|(?:\.[\w.]+)? \\?")([^\s"'\\/?:]+)"#, |_| true),
    // OpenShift's OAuth tokens are 256 bits in base64url.
    (r"([\w~-]{43,})", |it| {
        it.strip_prefix("sha256~").unwrap_or(it).len() == 43
            && it.contains(char::is_uppercase)
            && it.contains(char::is_lowercase)
            && it.contains(char::is_numeric)
    }),
    (r"(?i)(?:bearer|basic|negotiate) ([\w.~+/=-]{8,})", |it| {
        !it.bytes().all(|c| c.is_ascii_lowercase())
    }),
    (r"bearer\.authorization\.k8s\.io\.([\w-]+)", |_| true),
    (r#"(?i)(?:authorization|cookie)\\?"?: ?(?:\[\]string\{|\[)?([^\n\]}]+)"#, |_| true),
    (r#"[?&#](?:code|state|csrf|sig|\w*token|\w*secret|\w*key|password)=([^\s&"']+)"#, |_| true),
    (r"(?:CSRF token|malformed htpasswd line): (.+)", |_| true),
    // Given a field that it does not know, OpenShift's master logs its whole configuration.
    (r"raw JSON:\n(.+)", |_| true),
    // Servers log their flags as they start, and a kubelet logs a container that fails.
    (r#"FLAG: --[\w-]+="(.*)""#, |it| !is_plain(it.trim_matches(['[', ']']))),
    (r"Name:[^\s,]+[ ,]Value:(.*?)[ ,]ValueFrom:", |it| !it.is_empty()),
    (
        r#"(?i)(?:password|passwd|secret|token|(?:api|access|secret|private|license)[_-]?key)(?:\\?"?:\{?(?:\\?"value\\?":)?\\?"((?:[^"\\\n]|\\[^"])+)|\\?": "((?:[^"\\\n]|\\.)+)|="([^"\n]+)|=([^\s"]+))"#,
        |it| !is_plain(it),
    ),
    (r"(?im)^[ \t#-]*\w*(?:password|passwd|secret|token)[ \t]*[:=][ \t]*(\S.*)$", |it| {
        !is_plain(it)
    }),
];

fn is_port_and_path(text: &str) -> bool {
    text.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok())
}

/// `None` only if a pattern is faulty, and then nothing is shown.
struct Compiled(Option<Vec<(Regex, Shape)>>);

impl Compiled {
    fn new(shapes: &[Shape]) -> Self {
        // Unicode's classes take a hundred times as long to compile.
        let compile = |pattern: &str| {
            let ascii = pattern.replace(r"[\w", "[0-9A-Za-z_").replace(r"\w", "[0-9A-Za-z_]");
            Regex::new(&ascii).ok()
        };
        Self(shapes.iter().map(|shape| Some((compile(shape.0)?, *shape))).collect())
    }

    fn hide(&self, mut text: String) -> String {
        let Some(shapes) = &self.0 else { return HIDDEN.to_owned() };
        for (pattern, (_, is_secret)) in shapes {
            let replace = |found: &Captures| {
                let (whole, start) = (&found[0], found.get(0).map_or(0, |it| it.start()));
                match found.iter().skip(1).flatten().next().filter(|it| is_secret(it.as_str())) {
                    Some(it) => {
                        [&whole[..it.start() - start], HIDDEN, &whole[it.end() - start..]].concat()
                    }
                    None => whole.to_owned(),
                }
            };
            if let Cow::Owned(hidden) = pattern.replace_all(&text, replace) {
                text = hidden;
            }
        }
        text
    }
}

/// A file or field of ours, without registered secrets, keys, tokens and the logins in URLs.
pub fn scrub_document(text: &str) -> String {
    static SHAPES: LazyLock<Compiled> = LazyLock::new(|| Compiled::new(CREDENTIALS));
    SHAPES.hide(scrub(text).into_owned())
}

/// Redacts anything that may be a credential from another program's output.
pub fn scrub_foreign(text: &str) -> String {
    static SHAPES: LazyLock<Compiled> = LazyLock::new(|| Compiled::new(IN_LOGS));
    SHAPES.hide(scrub_document(text))
}

/// The password of each `user:password@host` in `text`, or the token of a `://token@host`.
pub fn url_passwords(text: &str) -> impl Iterator<Item = &str> {
    text.split_whitespace().filter_map(|word| {
        let (login, host) = word.rsplit_once('@')?;
        let after_scheme = login.split_once("://").map(|(_, login)| login);
        let password = after_scheme.unwrap_or(login).split_once(':').map(|(_, password)| password);
        password.or(after_scheme).filter(|_| !host.starts_with("sha256:"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_document_loses_its_credentials_and_keeps_its_flags() {
        for text in [
            "P=bob:hunter2@proxy:3128",
            "P=http://bob:hun/ter2@proxy",
            "P=http://bob:p@hunter2@proxy:3128/x",
            "https://hunter2@mirror",
            "-----BEGIN RSA PRIVATE KEY-----\nhunter2\n-----END RSA PRIVATE KEY-----\n",
        ] {
            assert!(!scrub_document(text).contains("hun"), "{text}");
        }
        let ours = "- --anonymous-auth=false\n- --client-cert-auth=true\nsecretName: a\n\
            image: mirror:5000/a@sha256:0123\nB=http://proxy/\n";
        assert_eq!(scrub_document(ours), ours);
        assert_eq!(scrub_foreign(ours), ours);
    }

    #[test]
    fn a_log_loses_its_tokens_and_keeps_its_causes() {
        const TOKEN: &str = "Zq7Xk9Jw5_aaaaaaaaaaaaaaaaaaaaaaaaaaaaaa-bc";
        for line in [
            "GET /apis/oauth.openshift.io/v1/oauthaccesstokens/Zq7: (2ms) 200",
            "DELETE /oapi/v1/oauthauthorizetokens/Zq7: (2ms) 200",
            r#"oauthaccesstokens.oauth.openshift.io "Zq7" not found"#,
            "key /openshift.io/oauth/accesstokens/Zq7 failed",
            "GET /oauth/token/display?code=Zq7&state=Zq7: (1ms) 200",
            "Location: /oauth/token/implicit#access_token=Zq7&expires_in=86400",
            r#"http.Header{"Authorization":[]string{"Bearer Zq7"}}"#,
            r#"curl -H "Authorization: Basic Zq7=" https://m"#,
            "base64url.bearer.authorization.k8s.io.Zq7, base64.binary.k8s.io",
            "Ignoring malformed htpasswd line: Zq7",
            "Encountered config error x, raw JSON:\n{\"a\":\"Zq7\"}",
            r#"{"bindPassword":{"value":"Zq7"},"clientSecret":"Zq7 b"}"#,
            r#"flags.go:64] FLAG: --oidc-client-id="Zq7""#,
            "Env:[{Name:COLOUR Value:Zq7 ValueFrom:nil}]",
            "EnvVar{Name:COLOUR,Value:Zq7,ValueFrom:nil,}",
            "  bindPassword: Zq7",
            &format!("&oauth.OAuthAccessToken{{Name:\"{TOKEN}\"}}"),
        ] {
            assert!(!scrub_foreign(line).contains("Zq7"), "{}", scrub_foreign(line));
        }
        for line in [
            "failed to get token: connection refused",
            r#"MountVolume.SetUp failed: secret "router-certs" not found"#,
            r#"FLAG: --anonymous-auth="true""#,
            "invalid bearer token, token lookup failed",
        ] {
            assert_eq!(scrub_foreign(line), line);
        }
    }
}
