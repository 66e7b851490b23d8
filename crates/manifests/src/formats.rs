//! The one way in which values become each kind of text file.

use std::fmt::Display;

use cluster::Repository;
use resources::system::HEADER;
use serde_json::Value;

/// An environment file that both systemd and sh read back as the same text.
pub fn environment(variables: impl IntoIterator<Item = (impl Display, impl Display)>) -> String {
    let mut text = HEADER.to_owned();
    for (name, value) in variables {
        let value = value.to_string();
        // Tools that grep these files expect plain values unquoted.
        if !value.is_empty()
            && value.chars().all(|c| c.is_ascii_alphanumeric() || "-_=/.,:".contains(c))
        {
            text += &format!("{name}={value}\n");
        } else {
            let escaped = ['\\', '"', '$', '`']
                .iter()
                .fold(value, |value, &c| value.replace(c, &format!("\\{c}")));
            text += &format!("{name}=\"{escaped}\"\n");
        }
    }
    text
}

/// A yum `.repo` file. Only line breaks could inject text, and reading the inventory rejects them.
pub fn repositories<'a>(repositories: impl IntoIterator<Item = &'a Repository>) -> String {
    let mut text = HEADER.to_owned();
    for Repository { id, options } in repositories {
        text += &format!("\n[{id}]\n");
        text.extend(options.iter().map(|(key, value)| format!("{key}={value}\n")));
    }
    text
}

/// The INI of Go's gcfg, from sections that each have keys and values. Unquoted, a value would end
/// at its first `#` or `;`.
pub fn gcfg<'a>(sections: impl IntoIterator<Item = (&'a str, Vec<(&'a str, &'a str)>)>) -> String {
    let mut text = HEADER.to_owned();
    for (section, keys) in sections {
        text += &format!("[{section}]\n");
        for (key, value) in keys {
            let value = value.replace('\\', r"\\").replace('"', r#"\""#).replace('\n', r"\n");
            text += &format!("{key} = \"{value}\"\n");
        }
    }
    text
}

pub fn lines(lines: impl IntoIterator<Item = impl Display>) -> String {
    let mut text = HEADER.to_owned();
    text.extend(lines.into_iter().map(|line| format!("{line}\n")));
    text
}

/// As a flag takes a list.
pub fn with_commas(items: impl IntoIterator<Item = impl Display>) -> String {
    Vec::from_iter(items.into_iter().map(|it| it.to_string())).join(",")
}

pub fn json(value: &Value) -> String {
    format!("{value:#}\n")
}

/// Removes null fields, at any depth.
pub fn without_nulls(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        Value::Object(fields) => {
            let set = fields.into_iter().filter(|(_, value)| !value.is_null());
            set.map(|(name, value)| (name, without_nulls(value))).collect()
        }
        other => other,
    }
}

pub fn toml(value: &Value) -> resources::Result<String> {
    let text = toml::to_string(value)
        .map_err(|error| resources::Error::verdict(format!("cannot write TOML: {error}")))?;
    Ok(format!("{HEADER}{text}"))
}

/// A command for a unit file, in which systemd expands nothing.
pub fn unit_command(words: impl IntoIterator<Item = String>) -> String {
    let quote = |word: String| {
        if word.chars().all(|c| c.is_ascii_alphanumeric() || "-_=/.,:".contains(c)) {
            return word;
        }
        let escapes = [
            ("\\", "\\\\"),
            ("\"", "\\\""),
            ("\n", "\\n"),
            ("\r", "\\r"),
            ("%", "%%"),
            ("$", "$$"),
        ];
        format!(
            "\"{}\"",
            escapes.iter().fold(word, |word, (plain, escaped)| word.replace(plain, escaped))
        )
    };
    words.into_iter().map(quote).collect::<Vec<_>>().join(" \\\n    ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn sh_reads_back_what_was_written() {
        for value in ["", "a b", r#"$(id) `id` "q" 'q' \ \n $HOME"#, "*;&|"] {
            let script = super::environment([("A", value)]) + r#"printf %s "$A""#;
            let output = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
            assert_eq!(String::from_utf8_lossy(&output.stdout), value);
        }
    }

    #[test]
    fn systemd_expands_nothing_in_a_command() {
        let command = super::unit_command(
            ["/bin/a", "--b=memory<5% $HOME \"c\"\nExecStop=d"].map(str::to_owned),
        );
        assert_eq!(command, "/bin/a \\\n    \"--b=memory<5%% $$HOME \\\"c\\\"\\nExecStop=d\"");
    }
}
