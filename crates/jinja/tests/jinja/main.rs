//! Renders inventories through the crate's public interface.

#![cfg(test)]

mod faults;
mod hosts;
mod limits;
mod lookups;
mod properties;
mod readings;

use std::sync::Arc;

use inventory::{Inventory, Value, Var};
use jinja::{Error, Facts, Renderer};

struct NoFacts;

impl Facts for NoFacts {
    fn get(&self, _: &str, _: &str) -> Option<Value> {
        None
    }
}

struct Site {
    inventory: Arc<Inventory>,
    renderer: Renderer,
}

impl Site {
    fn new(inventory: Inventory, facts: Arc<dyn Facts>) -> Self {
        let inventory = Arc::new(inventory);
        Self { renderer: Renderer::new(Arc::clone(&inventory), facts), inventory }
    }

    fn parse(text: &str) -> Self {
        Self::new(Inventory::parse("hosts", text).unwrap(), Arc::new(NoFacts))
    }

    /// The inventory in the file `hosts`.
    fn example() -> Self {
        Self::parse(include_str!("hosts"))
    }

    /// One host, whose variables start on line 3.
    fn with_vars(vars: &str) -> Self {
        Self::parse(&format!("one\n[all:vars]\n{vars}\n"))
    }

    fn var_of(&self, host: &str, name: &str) -> Result<Var, Error> {
        let host = self.inventory.host(host).unwrap();
        self.renderer.render(host, self.inventory.var(host, name).unwrap())
    }

    fn var(&self, name: &str) -> Result<Var, Error> {
        self.var_of(&self.inventory.hosts()[0].name, name)
    }

    /// An assignment that is no part of the inventory.
    fn loose(value: impl Into<Value>) -> Var {
        let other = Inventory::parse("other", "one loose=1").unwrap();
        let mut var = other.assignments().next().unwrap().clone();
        var.value = value.into();
        var
    }

    /// Renders `value` for the first host.
    fn render(&self, value: impl Into<Value>) -> Result<Var, Error> {
        self.renderer.render(&self.inventory.hosts()[0], &Self::loose(value))
    }

    #[track_caller]
    fn value(&self, template: &str) -> Value {
        self.render(template).unwrap().value
    }

    #[track_caller]
    fn refusal(&self, template: &str) -> String {
        self.render(template).map(drop).expect_err(template).message
    }
}
