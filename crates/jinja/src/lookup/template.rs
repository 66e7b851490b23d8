//! The `template` lookup: a file, rendered with the host's variables.

use std::fmt;
use std::sync::Arc;

use minijinja::Value;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Kwargs, Object};

use super::{files, flag};
use crate::error::{Fault, Result};
use crate::frame::Frame;
use crate::template::{self, Template};

pub(super) fn render(frame: &Arc<Frame>, name: &str, options: &Kwargs) -> Result<Value> {
    let text = files::read(frame, name, files::TEMPLATES)?.text;
    frame.spend(text.len() / 8)?;
    // Jinja ends every line of a template with LF.
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let (syntax, text) = match text.strip_prefix("#jinja2:") {
        Some(rest) => {
            let (header, body) = rest.split_once('\n').unwrap_or((rest, ""));
            let cause = "has a #jinja2 line with more than trim_blocks and lstrip_blocks";
            (syntax(header).ok_or_else(|| files::fault(frame, name, cause))?, body.to_owned())
        }
        None => (template::syntax()?, text),
    };
    let template = Template::compile_file(text, syntax, flag(options, "convert_data", true)?)?;
    let own: Option<Value> = options.get("template_vars")?;
    let context = Value::from_object(Context { own: own.clone(), frame: Arc::clone(frame) });
    let (rendered, read) = frame.names_read_by(|| frame.run(template.into(), context));
    // Other variables are worked out once for the host, so they cannot see these values.
    let is_own = |name: &&Arc<str>| {
        own.iter().any(|it| it.get_attr(name).is_ok_and(|it| !it.is_undefined()))
    };
    match read.iter().find(is_own) {
        Some(name) => Err(Fault::new(format!(
            "a variable that its template uses needs {} from template_vars",
            frame.show(name)
        ))
        .help("pass that variable in template_vars too")),
        None => rendered,
    }
}

/// From a first line such as `#jinja2: lstrip_blocks: True, trim_blocks: False`.
fn syntax(header: &str) -> Option<SyntaxConfig> {
    let (mut trims, mut strips) = (true, false);
    for option in header.split(',') {
        let (name, value) = option.split_once(':')?;
        // Python takes any text in quotes for true.
        let is_on = !matches!(value.trim(), "False" | "0");
        match name.trim() {
            "trim_blocks" => trims = is_on,
            "lstrip_blocks" => strips = is_on,
            _ => return None,
        }
    }
    SyntaxConfig::builder().trim_blocks(trims).lstrip_blocks(strips).build().ok()
}

/// The lookup's `template_vars`, over the host's.
struct Context {
    own: Option<Value>,
    frame: Arc<Frame>,
}

impl Object for Context {
    fn get_value(self: &Arc<Self>, name: &Value) -> Option<Value> {
        let own = self.own.as_ref().and_then(|own| own.get_item(name).ok());
        match own.filter(|value| !value.is_undefined()) {
            None if name.as_str() == Some("ansible_managed") => Some("Ansible managed".into()),
            own => own.or_else(|| self.frame.get_value(name)),
        }
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.frame.fmt(f)
    }
}
