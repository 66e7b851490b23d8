//! The way in: from an assignment with Jinja to one without.

use std::sync::{Arc, OnceLock};

use inventory::{Host, Inventory, Value, Var};
use minijinja::Environment;

use crate::error::{Fault, Result};
use crate::frame::Frame;
use crate::memo::{Cache, Memo};
use crate::template::{self, Template};
use crate::value::{self, Float, Holes};
use crate::work::Work;
use crate::{Error, filters, magic, operators, python};

const STEPS_PER_RENDER: usize = 4;
const STEPS_TO_REACH_A_LIMIT: usize = 500_000;

/// Whether rendering may change `var`.
pub fn has_template(var: &Var) -> bool {
    fn holds_jinja(value: &Value) -> bool {
        match value {
            Value::String(text) => template::is_template(text),
            Value::Array(items) => items.iter().any(holds_jinja),
            Value::Object(entries) => entries.values().any(holds_jinja),
            _ => false,
        }
    }
    !var.is_literal && holds_jinja(&var.value)
}

/// What is known of hosts besides the inventory, such as `ansible_fqdn`.
pub trait Facts: Send + Sync {
    /// Asked only for a name that a template uses and the inventory does not set, and asked again
    /// at each render that depends on the answer. The answer is never rendered.
    fn get(&self, host: &str, name: &str) -> Option<Value>;
}

/// Renders the variables of one inventory. Keep it: it remembers what it has worked out.
pub struct Renderer(Arc<Shared>);

/// What lasts from one render to the next.
pub(crate) struct Shared {
    pub inventory: Arc<Inventory>,
    pub facts: Arc<dyn Facts>,
    pub environment: Environment<'static>,
    pub groups: OnceLock<minijinja::Value>,
    pub templates: Cache<Template>,
    pub regexes: Cache<fancy_regex::Regex>,
    pub memo: Memo,
    pub work: Work,
}

impl Renderer {
    pub fn new(inventory: Arc<Inventory>, facts: Arc<dyn Facts>) -> Self {
        let mut environment = Environment::new();
        // Bounds what minijinja's own operators and filters allocate, which a frame sees too late.
        environment.set_fuel(Some(crate::MAX_STEPS as u64));
        operators::register(&mut environment);
        filters::register(&mut environment);
        Self(Arc::new(Shared {
            inventory,
            facts,
            environment,
            groups: OnceLock::new(),
            templates: Cache::default(),
            regexes: Cache::default(),
            memo: Memo::default(),
            work: Work::default(),
        }))
    }

    /// `var` as `host` sees it. What was rendered is marked literal, so it is not rendered twice.
    pub fn render(&self, host: &Host, var: &Var) -> Result<Var, Error> {
        if !has_template(var) {
            return Ok(var.clone());
        }
        let (value, text, is_secret) =
            self.value_and_text(host, var).map_err(|fault| fault.into_error(&var.location))?;
        let (name, location) = (var.name.clone(), var.location.clone());
        Ok(Var { name, value, text, location, is_literal: true, is_secret })
    }

    /// Whether all renders together have passed their limit, so that every further one fails.
    pub fn is_spent(&self) -> bool {
        self.0.work.is_spent()
    }

    fn value_and_text(&self, host: &Host, var: &Var) -> Result<(Value, String, bool)> {
        let work = &self.0.work;
        work.spend(STEPS_PER_RENDER)?;
        let (rendered, is_secret) = Frame::render(&self.0, host, var).or_else(|fault| {
            work.spend(if fault.was_costly { STEPS_TO_REACH_A_LIMIT } else { 0 }).and(Err(fault))
        })?;
        // A result that was remembered is still copied for each host.
        work.spend(value::size(&rendered, Holes::Allowed)?.steps())?;
        let mut json = value::to_json(&rendered)?;
        apply_omit(&mut json)?;
        let text = match &json {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            _ if Float::is(&rendered) => rendered.to_string(),
            json => python::text(&value::from_json(json))?,
        };
        Ok((json, text, is_secret))
    }
}

/// An omitted entry leaves its mapping. Any other omitted value is null.
fn apply_omit(value: &mut Value) -> Result<()> {
    match value {
        Value::String(text) if text == magic::OMIT => *value = Value::Null,
        Value::String(text) if text.contains(magic::OMIT) => {
            return Err(Fault::new("omit is used as part of a text").help("use default('')"));
        }
        Value::Array(items) => items.iter_mut().try_for_each(apply_omit)?,
        Value::Object(entries) => {
            entries.retain(|_, entry| entry != magic::OMIT);
            entries.values_mut().try_for_each(apply_omit)?;
        }
        _ => {}
    }
    Ok(())
}
