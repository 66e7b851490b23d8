//! Printing a document of named sections an entry at a time, so that it is never in memory whole.

use serde_json::{Value, json};

use crate::{cli::Format, report::print_verbatim};

pub type Section<'s, 'a> = (&'static str, &'s mut dyn Iterator<Item = (&'a str, Value)>);

/// As JSON or as YAML: a mapping of the sections, each a mapping of its entries.
pub fn print_all(sections: &mut [Section], format: Format) -> resources::Result<()> {
    for (index, (title, entries)) in sections.iter_mut().enumerate() {
        match format {
            Format::Json => {
                print_verbatim(if index == 0 { "{\n" } else { ",\n" });
                as_json(title, entries);
            }
            Format::Text => as_yaml(title, entries)?,
        }
    }
    print_verbatim(if format == Format::Json { "\n}\n" } else { "" });
    Ok(())
}

fn as_json<'a>(title: &str, entries: impl Iterator<Item = (&'a str, Value)>) {
    print_verbatim(format!("  {}: {{", json!(title)));
    let mut count = 0;
    for (name, value) in entries {
        // JSON escapes newlines in strings, so this indents without changing any value.
        let value = format!("{value:#}").replace('\n', "\n    ");
        print_verbatim(format!(
            "{}\n    {}: {value}",
            if count == 0 { "" } else { "," },
            json!(name)
        ));
        count += 1;
    }
    print_verbatim(if count == 0 { "}" } else { "\n  }" });
}

fn as_yaml<'a>(
    title: &str,
    entries: impl Iterator<Item = (&'a str, Value)>,
) -> resources::Result<()> {
    let mut entries = entries.peekable();
    print_verbatim(format!("{title}:{}\n", if entries.peek().is_none() { " {}" } else { "" }));
    for entry in entries {
        // Serialise the entry under its title to get the indentation, then drop the title.
        let text = resources::yaml::write(&Value::from_iter([(title, Value::from_iter([entry]))]))?;
        print_verbatim(text.split_once('\n').map_or("", |(_, entry)| entry));
    }
    Ok(())
}
