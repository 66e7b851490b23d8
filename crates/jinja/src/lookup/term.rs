//! A lookup's term with options in it, such as `secret.txt length=12`.

use std::collections::HashMap;

use minijinja::Value;
use minijinja::value::Kwargs;

use crate::error::{Fault, Result};
use crate::python;

pub(super) struct Term {
    pub subject: String,
    options: HashMap<&'static str, String>,
}

impl Term {
    /// A word that sets no option belongs to what is before it, so that paths may have blanks.
    /// Newer releases of Ansible also take each option as a named argument.
    pub fn parse(text: &str, named: &Kwargs, known: &[&'static str]) -> Result<Self> {
        let mut words = text.split(' ');
        let mut subject = words.next().unwrap_or_default().to_owned();
        let (mut options, mut last) = (HashMap::<_, String>::new(), None);
        for word in words {
            if let Some((name, value)) = word.split_once('=') {
                let unknown = || Fault::new(format!("its lookup takes only {}", known.join(", ")));
                let name = *known.iter().find(|it| **it == name).ok_or_else(unknown)?;
                options.insert(name, value.to_owned());
                last = Some(name);
            } else {
                last.and_then(|name| options.get_mut(name))
                    .unwrap_or(&mut subject)
                    .extend([" ", word]);
            }
        }
        options.values_mut().for_each(|value| value.truncate(value.trim_end().len()));
        for &name in known.iter().filter(|name| named.has(name)) {
            let value: Value = named.get(name)?;
            let value = match crate::value::is_list(&value) {
                true => crate::value::items(&value)?
                    .iter()
                    .map(python::text)
                    .collect::<Result<Vec<_>>>()?
                    .join(","),
                false => python::text(&value)?,
            };
            options.entry(name).or_insert(value);
        }
        Ok(Self { subject: subject.trim_end().to_owned(), options })
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.options.get(name).map(String::as_str)
    }
}
