//! One variable being worked out for one host: the names it reads and the work it does.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::{fmt, iter, mem};

use inventory::{Host, Location, Var};
use minijinja::value::Object;
use minijinja::{State, Value};

use crate::error::{Fault, Result};
use crate::magic::{self, Magic};
use crate::memo::{Answer, Outcome, Reads, VarId, Whose, lock};
use crate::renderer::Shared;
use crate::template::{self, Template};
use crate::value::{self, Float, Holes, Missing};
use crate::{MAX_FILE_DEPTH, MAX_STEPS, MAX_VARIABLE_DEPTH, has_template};

/// The name under which filters find their frame. No template can spell it.
const SELF: &str = "$frame";

/// Runs `work` with enough stack for one template or macro in a debug build.
pub(crate) fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(1 << 20, 4 << 20, work)
}

pub(crate) struct Frame {
    pub shared: Arc<Shared>,
    host: Arc<str>,
    name: String,
    location: Location,
    id: VarId,
    parent: Option<Arc<Frame>>,
    /// Shared by all frames of one render.
    steps: Arc<AtomicUsize>,
    reads: Mutex<Reads>,
    is_secret: AtomicBool,
    seeds: AtomicUsize,
    /// Those that are running, the outermost first.
    templates: Mutex<Vec<Arc<Template>>>,
    /// A fault met where minijinja gives no way to return one.
    deferred: OnceLock<Fault>,
}

impl Frame {
    /// The value, and whether it is made of anything from a vault.
    pub fn render(shared: &Arc<Shared>, host: &Host, var: &Var) -> Result<(Value, bool)> {
        let outcome = Self::outcome(shared, None, host, var)?;
        Ok((outcome.result.clone()?, outcome.is_secret))
    }

    pub fn of(state: &State) -> Result<Arc<Self>> {
        state.lookup(SELF).and_then(|frame| frame.downcast_object()).ok_or_else(Fault::unsuitable)
    }

    fn outcome(
        shared: &Arc<Shared>,
        parent: Option<&Arc<Self>>,
        host: &Host,
        var: &Var,
    ) -> Result<Arc<Outcome>> {
        let id = VarId::of(var);
        // The address of a caller's own `Var` may come to mean another.
        let is_lasting = shared.inventory.var(host, &var.name).map(VarId::of) == Some(id);
        if is_lasting && let Some(known) = shared.memo.get(shared, host, id)? {
            return Ok(known);
        }
        let frame = Arc::new(Self {
            shared: Arc::clone(shared),
            host: host.name.as_str().into(),
            name: var.name.clone(),
            location: var.location.clone(),
            id,
            parent: parent.cloned(),
            steps: parent.map(|parent| Arc::clone(&parent.steps)).unwrap_or_default(),
            reads: Mutex::default(),
            is_secret: var.is_secret.into(),
            seeds: AtomicUsize::default(),
            templates: Mutex::default(),
            deferred: OnceLock::new(),
        });
        frame.check_depth()?;
        let result = with_stack(|| frame.evaluate(var));
        let result = frame.deferred.get().cloned().map_or(result, Err);
        let result = result.map_err(|fault| fault.within("an operator").at(&var.location));
        let reads = mem::take(&mut *lock(&frame.reads));
        let is_secret = frame.is_secret.load(Ordering::Relaxed);
        let outcome = Arc::new(Outcome { result, reads, is_secret });
        // Further in, a limit may be the callers' doing.
        if is_lasting && (parent.is_none() || outcome.result.is_ok()) {
            shared.memo.set(id, &outcome);
        }
        Ok(outcome)
    }

    fn check_depth(&self) -> Result<()> {
        let callers = || iter::successors(self.parent.as_deref(), |frame| frame.parent.as_deref());
        if let Some(start) = callers().position(|it| it.id == self.id && it.host == self.host) {
            let mut names = Vec::from_iter(callers().take(start + 1).map(|it| it.name.as_str()));
            names.reverse();
            let message = format!("it runs into the loop {} -> {}", names.join(" -> "), self.name);
            return Err(Fault::new(message)
                .help("a variable cannot use itself, even to extend a value that it overrides"));
        }
        if callers().count() >= MAX_VARIABLE_DEPTH {
            return Err(Fault::new(format!(
                "its variables use one another more than {MAX_VARIABLE_DEPTH} deep"
            )));
        }
        Ok(())
    }

    fn evaluate(self: &Arc<Self>, var: &Var) -> Result<Value> {
        if !has_template(var) {
            return Ok(Float::written(var).unwrap_or_else(|| value::from_json(&var.value)));
        }
        let rendered = self.expand(&var.value)?;
        self.measure(&rendered, Holes::Refused)?;
        Ok(rendered)
    }

    /// Renders the strings at any depth. Keys stay as they are.
    fn expand(self: &Arc<Self>, json: &inventory::Value) -> Result<Value> {
        match json {
            inventory::Value::String(text) if template::is_template(text) => {
                let compile = || self.spend(text.len() / 8).and_then(|()| Template::compile(text));
                let template = self.shared.templates.get(text, compile)?;
                self.run(template, Value::from_dyn_object(Arc::clone(self)))
            }
            inventory::Value::Array(items) => items.iter().map(|item| self.expand(item)).collect(),
            inventory::Value::Object(entries) => {
                let entries = entries.iter().map(|(key, entry)| Ok((key, self.expand(entry)?)));
                entries.collect::<Result<Vec<_>>>().map(Value::from_pairs)
            }
            other => Ok(value::from_json(other)),
        }
    }

    /// A template may run another, through a lookup.
    pub fn run(self: &Arc<Self>, template: Arc<Template>, context: Value) -> Result<Value> {
        if lock(&self.templates).len() > MAX_FILE_DEPTH {
            return Err(Fault::new(format!(
                "its template files use one another more than {MAX_FILE_DEPTH} deep"
            )));
        }
        lock(&self.templates).push(Arc::clone(&template));
        let rendered = with_stack(|| template.render(self, context));
        lock(&self.templates).pop();
        rendered
    }

    /// The result of `work`, and the names of this host that it read, through other variables too.
    pub fn names_read_by<T>(&self, work: impl FnOnce() -> T) -> (T, Vec<Arc<str>>) {
        let earlier = mem::take(&mut *lock(&self.reads));
        let result = work();
        let mut reads = lock(&self.reads);
        let new = mem::replace(&mut *reads, earlier);
        let own = new.keys().filter(|(whose, _)| *whose == Whose::Own);
        let names = own.map(|(_, name)| Arc::clone(name)).collect();
        reads.extend(new);
        (result, names)
    }

    pub fn mark_secret(&self) {
        self.is_secret.store(true, Ordering::Relaxed);
    }

    /// A text that differs for each cluster, variable and call, and is the same in every run.
    pub fn next_seed(&self) -> String {
        let cluster = self.shared.inventory.hosts().first().map_or("", |host| &host.name);
        format!("{cluster} {} {}", self.name, self.seeds.fetch_add(1, Ordering::Relaxed))
    }

    pub fn host(&self, whose: &Whose) -> Result<&Host> {
        let name = match whose {
            Whose::Own => &self.host,
            Whose::Named(name) => name,
        };
        self.shared.inventory.host(name).ok_or_else(|| Fault::new("its host is unknown"))
    }

    /// The value of a name, which is [`Missing`] if it is not set. A variable that is set and
    /// uses an undefined one is a fault, which `default` does not get past.
    pub fn variable(self: &Arc<Self>, whose: &Whose, name: &str) -> Result<Value> {
        self.spend(1)?;
        if let Some(value) = name.parse().ok().and_then(|it: Magic| it.of_run(self, whose)) {
            return Ok(value);
        }
        let host = self.host(whose)?;
        let answer = Answer::to(&self.shared, host, name);
        self.note(whose, &name.into(), &answer);
        if let Answer::Magic(json) | Answer::Fact(Some(json)) = &answer {
            return self.spend(answer.steps()).map(|()| value::from_json(json));
        }
        let Some(var) = self.shared.inventory.var(host, name) else {
            return Ok(Missing::value(self.undefined(whose, name)));
        };
        let outcome = Self::outcome(&self.shared, Some(self), host, var)?;
        self.is_secret.fetch_or(outcome.is_secret, Ordering::Relaxed);
        for ((inner, name), answer) in &outcome.reads {
            self.note(if *inner == Whose::Own { whose } else { inner }, name, answer);
        }
        self.spend(outcome.reads.len())?;
        outcome.result.clone()
    }

    fn note(&self, whose: &Whose, name: &Arc<str>, answer: &Answer) {
        // Of a named host, nothing but its facts can ever differ.
        if *whose == Whose::Own || matches!(answer, Answer::Fact(_)) {
            let key = (whose.clone(), Arc::clone(name));
            lock(&self.reads).entry(key).or_insert_with(|| answer.clone());
        }
    }

    fn undefined(&self, whose: &Whose, name: &str) -> Fault {
        let shown = self.show(name);
        let fault = Fault::new(match whose {
            Whose::Own => format!("{shown} is undefined"),
            Whose::Named(host) => format!("{shown} is undefined for {host}"),
        });
        fault.help(magic::help_for_undefined(name)).at(&self.location)
    }

    pub fn missing(&self, message: String) -> Value {
        Missing::value(Fault::new(message).at(&self.location))
    }

    /// Whether the template spells `name` out. A computed name is a value, so no error quotes it.
    pub fn spells(&self, name: &str) -> bool {
        !name.is_empty() && lock(&self.templates).iter().any(|it| it.text().contains(name))
    }

    pub fn show<'a>(&self, name: &'a str) -> &'a str {
        if self.spells(name) { name } else { "(a computed name)" }
    }

    pub fn spend(&self, steps: usize) -> Result<()> {
        let steps = steps.min(MAX_STEPS + 1);
        if self.steps.fetch_add(steps, Ordering::Relaxed) + steps > MAX_STEPS {
            return Err(Fault::too_much_work());
        }
        self.shared.work.spend(steps)?;
        self.deferred.get().cloned().map_or(Ok(()), Err)
    }

    /// Holds `value` to the limits, and counts its size as work. Returns the size.
    pub fn measure(&self, value: &Value, holes: Holes) -> Result<usize> {
        let size = value::size(value, holes)?;
        self.spend(size.steps()).map(|()| size.bytes())
    }

    /// Keeps a fault until the frame's next step, or its end.
    pub fn defer(&self, result: Result<Value>) -> Option<Value> {
        result.map_err(|fault| self.deferred.set(fault)).ok()
    }
}

/// A frame is its template's context.
impl Object for Frame {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get_value_by_str(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, name: &str) -> Option<Value> {
        if name == SELF {
            return Some(Value::from_dyn_object(Arc::clone(self)));
        }
        // minijinja raises an error that it finds in place of a variable.
        let raise = |fault| Value::from(minijinja::Error::from(fault));
        Some(self.variable(&Whose::Own, name).unwrap_or_else(raise))
    }
}

impl fmt::Debug for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Frame").field("name", &self.name).finish_non_exhaustive()
    }
}
