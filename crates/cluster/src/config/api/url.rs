//! URLs as Go reads them, which allows spaces and `${query}` after the host.

use http::uri::Authority;
use inventory::{Value, Var};

use super::fields::{Field, Reading};
use crate::variables::*;

struct Parts<'a> {
    scheme: String,
    host: String,
    rest: &'a str,
}

fn parts(url: &str) -> Option<Parts<'_>> {
    let (scheme, rest) = url.split_once("://")?;
    let (authority, rest) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let parsed: Authority = authority.parse().ok()?;
    let ends_well = parsed.port_u16().is_some() || authority.ends_with(parsed.host());
    let path = rest.split('?').next()?;
    (ends_well && !parsed.host().is_empty() && escapes_are_whole(path)).then(|| Parts {
        scheme: scheme.to_ascii_lowercase(),
        host: parsed.host().to_ascii_lowercase(),
        rest,
    })
}

fn escapes_are_whole(text: &str) -> bool {
    let is_code = |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    text.split('%').skip(1).all(is_code)
}

fn with_scheme(value: &Value, schemes: &[&str]) -> Reading<String> {
    let fits = |url: &String| parts(url).is_some_and(|url| schemes.contains(&&*url.scheme));
    String::read(value).ok().filter(fits).ok_or_else(|| {
        format!("must be a URL that begins {}:// and a host", schemes.join(":// or "))
    })
}

pub(super) fn web(value: &Value) -> Reading<String> {
    with_scheme(value, &["https", "http"])
}

pub(super) fn secure(value: &Value) -> Reading<String> {
    with_scheme(value, &["https"])
}

/// A proxy's scheme may be left out.
pub(super) fn proxy(value: &Value) -> Reading<String> {
    let url = String::read(value)?;
    let whole = if url.contains("://") { url.clone() } else { format!("http://{url}") };
    parts(&whole).ok_or("must be a proxy's URL, such as http://proxy.example.com:3128")?;
    Ok(url)
}

/// RFC 2255: `ldap://HOST/BASE?ATTRIBUTE?SCOPE?FILTER?EXTENSIONS`.
pub(super) fn ldap(value: &Value) -> Reading<String> {
    let url = String::read(value)?;
    // No host means localhost.
    let whole = with_scheme(&url.replacen(":///", "://localhost/", 1).into(), &["ldap", "ldaps"])?;
    let rest = parts(&whole).map(|url| url.rest).unwrap_or_default();
    let query: Vec<_> = rest.split('?').skip(1).collect();
    let part = |index| query.get(index).copied().unwrap_or_default();
    let fault = if query.len() > 4 || !escapes_are_whole(rest) {
        "must have the form ldap://HOST/BASE?ATTRIBUTE?SCOPE?FILTER"
    } else if !["", "sub", "one", "base"].contains(&part(1)) {
        "has a scope that is not sub, one or base"
    } else if !is_filter(&part(2).replace("%28", "(").replace("%29", ")")) {
        "has a filter that is not one expression in parentheses, such as (objectClass=person)"
    } else if part(3).split(',').any(|extension| extension.starts_with('!')) {
        "has a critical extension, and Origin supports none"
    } else {
        return Ok(url);
    };
    Err(fault.into())
}

/// Only the last parenthesis may close the first.
fn is_filter(filter: &str) -> bool {
    let mut depth = 0;
    let nested = filter.bytes().enumerate().all(|(index, byte)| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        if index + 1 == filter.len() { depth == 0 } else { depth > 0 }
    });
    filter.is_empty() || nested && (filter.contains('=') || filter.to_lowercase().contains("%3d"))
}

/// An address that users are sent to, without a final `/`.
#[derive(Clone, Debug)]
pub struct WebUrl {
    pub(super) text: String,
    pub(super) host: String,
}

impl FromVar for WebUrl {
    fn from_var(var: &Var) -> Result<Self, String> {
        let read = || {
            let text = var
                .value
                .as_str()
                .filter(|text| is_word(text) && !text.contains(['@', '?', '#']))?;
            let host = DnsName::parse(&parts(text).filter(|url| url.scheme == "https")?.host)?.0;
            Some(Self { text: text.trim_end_matches('/').to_owned(), host })
        };
        read().ok_or_else(|| "a URL such as https://openshift.example.com:8443".into())
    }
}
