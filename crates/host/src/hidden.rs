use std::fmt;

/// A password or key, which no log shows.
#[derive(Clone, Default, serde::Serialize)]
pub struct Hidden(pub String);

impl fmt::Debug for Hidden {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(redacted)")
    }
}
