//! What is kept between renders, and when it may be used again.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;
use inventory::{Host, Var};
use minijinja::Value;

use crate::error::Result;
use crate::magic::Magic;
use crate::renderer::Shared;

const STEPS_PER_FACT: usize = 8;

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Things compiled from text.
pub(crate) struct Cache<T>(Mutex<HashMap<String, Arc<T>>>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Cache<T> {
    /// Texts that differ on each host would otherwise pile up.
    const CAPACITY: usize = 1024;

    pub fn get(&self, text: &str, compile: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        if let Some(known) = lock(&self.0).get(text) {
            return Ok(Arc::clone(known));
        }
        let compiled = Arc::new(compile()?);
        let mut entries = lock(&self.0);
        if entries.len() == Self::CAPACITY {
            entries.clear();
        }
        entries.insert(text.to_owned(), Arc::clone(&compiled));
        Ok(compiled)
    }
}

/// One of the inventory's assignments, by its address, which holds while the inventory is shared.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct VarId(usize);

impl VarId {
    pub fn of(var: &Var) -> Self {
        Self(std::ptr::from_ref(var).addr())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Whose {
    /// The host that is being rendered for, whichever that is.
    Own,
    /// A host that was reached through `hostvars`.
    Named(Arc<str>),
}

impl Whose {
    pub fn host<'a>(&self, shared: &'a Shared, own: &'a Host) -> Option<&'a Host> {
        match self {
            Self::Own => Some(own),
            Self::Named(name) => shared.inventory.host(name),
        }
    }
}

/// What a name stood for, as far as that can differ between hosts or renders.
#[derive(Clone, PartialEq)]
pub(crate) enum Answer {
    Var(VarId),
    Magic(inventory::Value),
    Fact(Option<inventory::Value>),
}

impl Answer {
    pub fn to(shared: &Shared, host: &Host, name: &str) -> Self {
        let magic = name.parse::<Magic>().ok();
        match magic.and_then(|magic| magic.of_host(&shared.inventory, host)) {
            Some(value) => Self::Magic(value),
            None => match shared.inventory.var(host, name) {
                Some(var) => Self::Var(VarId::of(var)),
                None => Self::Fact(shared.facts.get(&host.name, name)),
            },
        }
    }

    /// The work of having found it.
    pub fn steps(&self) -> usize {
        match self {
            Self::Magic(inventory::Value::Array(groups)) => 1 + groups.len(),
            Self::Fact(Some(_)) => STEPS_PER_FACT,
            _ => 1,
        }
    }
}

/// The names that a result depends on, in the order first read.
pub(crate) type Reads = IndexMap<(Whose, Arc<str>), Answer>;

pub(crate) struct Outcome {
    pub result: Result<Value>,
    pub reads: Reads,
    /// Whether it is made of anything from a vault.
    pub is_secret: bool,
}

impl Outcome {
    /// A template is a function of what it reads. Going in order asks for no fact that rendering
    /// afresh would not ask for.
    fn holds_for(&self, shared: &Shared, own: &Host) -> Result<bool> {
        for ((whose, name), answer) in &self.reads {
            shared.work.spend(answer.steps())?;
            if whose.host(shared, own).is_none_or(|host| Answer::to(shared, host, name) != *answer)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// The last outcome of each assignment.
#[derive(Default)]
pub(crate) struct Memo(Mutex<HashMap<VarId, Arc<Outcome>>>);

impl Memo {
    pub fn get(&self, shared: &Shared, host: &Host, var: VarId) -> Result<Option<Arc<Outcome>>> {
        let Some(last) = lock(&self.0).get(&var).cloned() else { return Ok(None) };
        Ok(last.holds_for(shared, host)?.then_some(last))
    }

    pub fn set(&self, var: VarId, outcome: &Arc<Outcome>) {
        lock(&self.0).insert(var, Arc::clone(outcome));
    }
}
