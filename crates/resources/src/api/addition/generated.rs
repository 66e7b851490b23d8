//! Values that a chart makes up at each rendering, such as passwords. The first are kept for good:
//! a database does not learn its new password from a Secret.

use base64::prelude::*;
use serde_json::Value;

use crate::{
    Error, Probe, Resource as _, Result,
    api::{Object, decoded},
};

#[derive(Clone)]
pub struct Generated {
    /// A second rendering of the object. What differs in it is made up.
    pub other: Value,
    /// The Secret with [`Generated::parts`] of all the chart's objects. It is written before them, so
    /// that a run which continues another gives the remaining objects the same values.
    pub store: Object,
    /// The object's entry in `store`.
    pub key: String,
    /// Another of the chart's objects that has one of the same made-up values.
    pub sibling: Option<String>,
}

impl Generated {
    /// Only what differs between two renderings, each part in its place.
    pub fn parts(first: &Value, second: &Value) -> Value {
        match (first, second) {
            _ if first == second => Value::Null,
            (Value::Object(fields), Value::Object(_)) => {
                let parts =
                    fields.iter().map(|(name, it)| (name.clone(), Self::parts(it, &second[name])));
                parts.filter(|(_, it)| !it.is_null()).collect()
            }
            (Value::Array(items), Value::Array(others)) if items.len() == others.len() => {
                items.iter().zip(others).map(|(it, other)| Self::parts(it, other)).collect()
            }
            _ => first.clone(),
        }
    }

    pub(super) async fn keep(
        &self,
        desired: &mut Value,
        live: Option<&Value>,
        probe: &Probe,
    ) -> Result<()> {
        let stored = match live {
            Some(_) => None,
            None => self.store.observe(probe).await?,
        };
        let entry = stored.as_ref().and_then(|it| decoded(it, &self.key).parse::<Value>().ok());
        let Some(earlier) = live.or(entry.as_ref()) else {
            return match self.sibling.as_ref().filter(|_| stored.is_some()) {
                Some(sibling) => Err(Error::verdict(format!(
                    "it is new, and shares a made-up value with {sibling}, which keeps its first; set that value in the chart's `values`, or delete {} and the objects that it lists",
                    self.store.name().name
                ))),
                None => Ok(()),
            };
        };
        keep(desired, &self.other, earlier).map_err(|path| {
            let advice = "set the made-up value in the chart's `values`";
            Error::verdict(format!(
                "{path} has changed, and also holds a value that the chart makes up; {advice}"
            ))
        })
    }
}

/// A made-up value may be a password, and would make each plan differ from the last.
pub(super) fn hide(shown: &mut Value, other: &Value) {
    match (shown, other) {
        (shown, other) if shown == other || other.is_null() => {}
        (Value::Object(fields), _) => {
            fields.iter_mut().for_each(|(name, it)| hide(it, &other[name]))
        }
        (Value::Array(items), _) => {
            items.iter_mut().enumerate().for_each(|(at, it)| hide(it, &other[at]))
        }
        (shown, _) => *shown = secret::HIDDEN.into(),
    }
}

/// The error is the path of a text that can be neither kept nor replaced.
fn keep(desired: &mut Value, other: &Value, earlier: &Value) -> Result<(), String> {
    match (desired, other) {
        (desired, other) if desired == other || earlier.is_null() => Ok(()),
        (Value::Object(fields), Value::Object(_)) => {
            fields.iter_mut().try_for_each(|(name, it)| {
                keep(it, &other[name], &earlier[name]).map_err(|rest| format!(".{name}{rest}"))
            })
        }
        (Value::Array(items), Value::Array(others)) if items.len() == others.len() => {
            items.iter_mut().zip(others).enumerate().try_for_each(|(index, (it, other))| {
                let all = crate::api::items(earlier);
                let namesake =
                    all.iter().find(|old| it["name"].is_string() && old["name"] == it["name"]);
                let unnamed = all.get(index).filter(|old| old["name"].is_null());
                let old = namesake.or(unnamed).unwrap_or(&Value::Null);
                keep(it, other, old).map_err(|rest| format!("[{index}]{rest}"))
            })
        }
        (desired, other) if has_an_edit(desired, other, earlier) => Err(String::new()),
        (desired, _) => {
            *desired = earlier.clone();
            Ok(())
        }
    }
}

/// Whether a text, such as a URL or a configuration file, has changed beside its made-up part.
fn has_an_edit(first: &Value, second: &Value, earlier: &Value) -> bool {
    let [first, second, earlier] = [first, second, earlier].map(|it| {
        let text = it.as_str().unwrap_or_default();
        let plain = BASE64_STANDARD.decode(text).ok().and_then(|it| String::from_utf8(it).ok());
        // Keys and certificates vary in length, and those of one second share some lines.
        let blocks = plain.as_deref().unwrap_or(text).split("-----BEGIN ");
        String::from_iter(blocks.map(|it| it.split_once("-----END ").map_or(it, |(_, rest)| rest)))
    });
    let is_kept = |((first, second), earlier): ((&str, &str), &str)| match first == second {
        true => first == earlier,
        false => {
            let backwards = |it: &str| String::from_iter(it.chars().rev());
            earlier.starts_with(fixed_start(first, second))
                && backwards(earlier)
                    .starts_with(fixed_start(&backwards(first), &backwards(second)))
        }
    };
    first.lines().count() != earlier.lines().count()
        || !first.lines().zip(second.lines()).zip(earlier.lines()).all(is_kept)
}

/// The words with which two lines begin alike. Less than a few letters may be chance.
fn fixed_start<'a>(first: &'a str, second: &str) -> &'a str {
    let alike = first.chars().zip(second.chars()).take_while(|(one, other)| one == other);
    let start = &first[..alike.map(|(it, _)| it.len_utf8()).sum()];
    Some(start.trim_end_matches(char::is_alphanumeric))
        .filter(|it| it.len() > 3)
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn rendering(password: &str, level: &str) -> Value {
        let env =
            json!([{ "name": "LEVEL", "value": level }, { "name": "KEY", "value": password }]);
        json!({ "data": { "password": password, "level": level }, "env": env })
    }

    #[test]
    fn made_up_values_are_kept_and_the_rest_changes() {
        let first = rendering("first", "info");
        for earlier in [&first, &Generated::parts(&first, &rendering("again", "info"))] {
            let mut desired = rendering("a", "debug");
            keep(&mut desired, &rendering("b", "debug"), earlier).unwrap();
            assert_eq!(desired, rendering("first", "debug"));
        }
    }

    #[test]
    fn a_made_up_value_is_not_shown() {
        let mut shown = json!({ "a": [{ "roll": "x", "port": 1 }], "ours": "label" });
        hide(&mut shown, &json!({ "a": [{ "roll": "y", "port": 1 }] }));
        assert_eq!(shown, json!({ "a": [{ "roll": "(redacted)", "port": 1 }], "ours": "label" }));
    }

    #[test]
    fn an_edit_beside_a_made_up_value_is_not_lost_in_silence() {
        let file = |key: &str, level: &str| json!({ "data": { "app.conf": BASE64_STANDARD.encode(format!("key={key}\nlevel={level}\n")) } });
        let kept = |level| keep(&mut file("a", level), &file("b", level), &file("first", "info"));
        assert_eq!((kept("info"), kept("debug")), (Ok(()), Err(".data.app.conf".into())));
    }

    #[test]
    fn an_edit_is_found_on_either_side_of_the_made_up_part() {
        let is_edit = |now: &str, earlier: &str| {
            has_an_edit(
                &now.replace('*', "a1").into(),
                &now.replace('*', "a2").into(),
                &earlier.into(),
            )
        };
        assert!(!is_edit("db://user:*@host/", "db://user:zz@host/") && !is_edit("*", "zz"));
        assert!(is_edit("db://user:*@other/", "db://user:zz@host/"));
        assert!(is_edit("db://other:*@host/", "db://user:zz@host/"));
        assert!(is_edit("key=*", "key=zz\nlevel=info"));
    }
}
