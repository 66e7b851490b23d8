//! The secrets that this process knows, and finding them in text.

use std::{
    borrow::Cow,
    collections::{BTreeMap, HashSet},
    ops::{Bound, Range},
    sync::{LazyLock, PoisonError, RwLock, RwLockReadGuard},
};

use crate::{
    HIDDEN,
    spellings::{self, is_quoting},
};

/// Anything shorter occurs by chance in every text.
const SHORTEST: usize = 4;

static REGISTRY: LazyLock<RwLock<Registry>> = LazyLock::new(RwLock::default);

fn registry() -> RwLockReadGuard<'static, Registry> {
    REGISTRY.read().unwrap_or_else(PoisonError::into_inner)
}

/// From now on, `value` is hidden wherever it turns up.
pub fn register(value: &str) {
    if !registry().values.contains(value) {
        REGISTRY.write().unwrap_or_else(PoisonError::into_inner).add(value);
    }
}

/// From now on, an environment variable or header of this name has a secret value.
pub fn register_variable(name: &str) {
    REGISTRY.write().unwrap_or_else(PoisonError::into_inner).variables.insert(name.to_owned());
}

/// Registers the variables of each `env` in an API object, but for those with plain values.
pub fn register_environments(object: &serde_json::Value) {
    for variable in object["env"].as_array().into_iter().flatten() {
        if variable["value"].as_str().is_some_and(|it| !crate::is_plain(it)) {
            variable["name"].as_str().into_iter().for_each(register_variable);
        }
    }
    let fields = object.as_object().into_iter().flat_map(|it| it.values());
    fields.chain(object.as_array().into_iter().flatten()).for_each(register_environments);
}

pub fn is_secret_variable(name: &str) -> bool {
    registry().variables.contains(name)
}

/// `text` without any registered secret.
pub fn scrub(text: &str) -> Cow<'_, str> {
    registry().scrub(text, Look::Word)
}

/// Like [`scrub`], but keeps secrets that look like words, so `status` cannot blank a JSON key.
pub fn scrub_distinctive(text: &str) -> Cow<'_, str> {
    registry().scrub(text, Look::Distinctive)
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Look {
    /// The secret could be an ordinary word, so it is hidden only where it stands alone.
    Word,
    Distinctive,
}

/// Uses a sorted map and not a search automaton, since secrets keep being added between searches.
struct Registry {
    values: HashSet<String>,
    variables: HashSet<String>,
    /// Each spelling, without its quoting.
    needles: BTreeMap<Vec<u8>, Look>,
    /// A prefilter, indexed by [`slot`]: whether any needle may begin with those bytes.
    starts: Vec<bool>,
}

impl Default for Registry {
    fn default() -> Self {
        let (values, variables, needles) = Default::default();
        Self { values, variables, needles, starts: vec![false; 1 << 16] }
    }
}

fn slot(start: [u8; SHORTEST]) -> usize {
    (u32::from_le_bytes(start).wrapping_mul(0x9E37_79B1) >> 16) as usize
}

fn unquoted(text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.retain(|&byte| !is_quoting(byte));
    bytes
}

impl Registry {
    fn add(&mut self, value: &str) {
        let is_word = value.len() <= 12 && value.bytes().all(|it| it.is_ascii_alphabetic());
        for needle in spellings::of(value).iter().map(|it| unquoted(it)) {
            let Some(&start) = needle.first_chunk() else { continue };
            self.starts[slot(start)] = true;
            let is_word = needle.len() < 6 || (is_word && needle == value.as_bytes());
            self.needles.insert(needle, if is_word { Look::Word } else { Look::Distinctive });
        }
        self.values.insert(value.to_owned());
    }

    fn scrub<'t>(&self, text: &'t str, least: Look) -> Cow<'t, str> {
        if self.needles.is_empty() {
            return text.into();
        }
        let found = self.find(&unquoted(text), text, least);
        if found.is_empty() {
            return text.into();
        }
        let (mut shown, mut done) = (String::new(), 0);
        for Range { start, end } in found {
            // Secrets that overlap or touch share one mark.
            if start > done || shown.is_empty() {
                shown += text.get(done..start).unwrap_or_default();
                shown += HIDDEN;
            }
            done = done.max(end);
        }
        (shown + text.get(done..).unwrap_or_default()).into()
    }

    /// The byte ranges of the secrets in `text`, in order. `haystack` is `text` without quoting.
    fn find(&self, haystack: &[u8], text: &str, least: Look) -> Vec<Range<usize>> {
        let (bytes, mut found) = (text.as_bytes(), Vec::new());
        let mut offsets = Vec::new();
        for (at, &start) in haystack.array_windows().enumerate() {
            if !self.starts[slot(start)] {
                continue;
            }
            for (length, look) in self.prefixes_of(&haystack[at..]).filter(|it| it.1 >= least) {
                if offsets.is_empty() {
                    offsets.extend((0..bytes.len()).filter(|&index| !is_quoting(bytes[index])));
                }
                let place = offsets[at]..offsets[at + length - 1] + 1;
                if look == Look::Distinctive || stands_alone(bytes, &place) {
                    let is_sign = |byte: &&u8| b"$%".contains(byte);
                    let before = bytes[..place.start].iter().rev().take_while(is_sign).count();
                    let after = bytes[place.end..].iter().take_while(is_sign).count();
                    found.push(place.start - before..place.end + after);
                    break;
                }
            }
        }
        found
    }

    /// The lengths of the needles that `rest` begins with, the longest first.
    fn prefixes_of(&self, mut rest: &[u8]) -> impl Iterator<Item = (usize, Look)> {
        std::iter::from_fn(move || {
            while rest.len() >= SHORTEST {
                let up_to = (Bound::Unbounded, Bound::Included(rest));
                let (needle, &look) = self.needles.range::<[u8], _>(up_to).next_back()?;
                let shared = needle.iter().zip(rest).take_while(|(a, b)| a == b).count();
                if shared == needle.len() {
                    rest = &rest[..shared - 1];
                    return Some((shared, look));
                }
                rest = &rest[..shared];
            }
            None
        })
    }
}

/// Whether the place is no part of a longer word, name or path.
fn stands_alone(text: &[u8], place: &Range<usize>) -> bool {
    let joins = |byte: &u8| byte.is_ascii_alphanumeric() || b"/-_".contains(byte);
    let is_joined_before = text[..place.start].last().is_some_and(|it| joins(it) || *it == b'.');
    let is_joined_after = match &text[place.end..] {
        [b'.', next, ..] | [next, ..] => joins(next),
        [] => false,
    };
    !is_joined_before && !is_joined_after
}

#[cfg(test)]
mod tests {
    use base64::{Engine as _, prelude::BASE64_STANDARD};
    use serde_json::json;

    use super::*;

    fn scrubbed(secrets: &[&str], text: &str) -> String {
        let mut registry = Registry::default();
        secrets.iter().for_each(|secret| registry.add(secret));
        registry.scrub(text, Look::Word).into_owned()
    }

    #[test]
    fn a_secret_is_found_in_every_spelling() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let noise = |rng: &mut fastrand::Rng| -> String {
                (0..4)
                    .filter_map(|_| rng.choice(Vec::from_iter("\\\"'$%`<& é\t=".chars())))
                    .collect()
            };
            let secret = format!("Zq7{}Xk9{}Jw5", noise(&mut rng), noise(&mut rng));
            let once = json!({ "a": secret }).to_string();
            for text in [
                format!("a={secret}"),
                format!("a='{}'", secret.replace('\'', r"'\''")),
                format!("a: '{}'", secret.replace('\'', "''")),
                format!("a={}", secret.replace('%', "%%").replace('$', "$$")),
                once.replace('<', r"\u003c").replace('&', r"\u0026"),
                json!([once]).to_string(),
            ] {
                let shown = scrubbed(&[&secret], &text);
                assert!(!["Zq7", "Xk9", "Jw5"].iter().any(|it| shown.contains(it)), "{shown}");
            }
            for user in ["", "a:", "ab:", "abc:"] {
                let shown =
                    scrubbed(&[&secret], &BASE64_STANDARD.encode(format!("{user}{secret}")));
                assert!(shown.replace(HIDDEN, "").len() <= 9, "{shown}");
            }
        }
    }

    #[test]
    fn secrets_that_overlap_or_span_lines_leave_nothing() {
        assert_eq!(scrubbed(&["abc123", "123xyz9"], "<abc123xyz9>"), "<(redacted)>");
        assert_eq!(scrubbed(&["abc123", "abc123456"], "abc123 abc1234"), "(redacted) (redacted)4");
        assert_eq!(scrubbed(&["one-9\ntwo-9\n"], "+ one-9\n+ two-9"), "+ (redacted)\n+ (redacted)");
        assert_eq!(scrubbed(&["Bearer a1b2c3d4"], "bad: a1b2c3d4"), "bad: (redacted)");
    }

    #[test]
    fn a_word_is_hidden_only_where_it_stands_alone() {
        assert_eq!(
            scrubbed(&["admin"], "/etc/admin.conf, administrator, u:admin@h, \"admin\", admin."),
            "/etc/admin.conf, administrator, u:(redacted)@h, \"(redacted)\", (redacted)."
        );
    }
}
