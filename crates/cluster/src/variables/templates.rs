//! Rendering a variable's Jinja, before and after hosts have given their facts.

use std::{cell::RefCell, collections::HashMap, sync::Arc};

use host::{Facts, HostName};
use inventory::{Host, Inventory, Location, Var};
use jinja::Renderer;

use super::{Reach, facts::HostFacts};
use crate::Finding;

pub(crate) struct Templates {
    inventory: Arc<Inventory>,
    schema: super::Schema,
    renderer: Renderer,
    facts: Arc<HostFacts>,
    first_guess: RefCell<Option<(String, Location)>>,
}

impl Templates {
    pub(crate) fn new(
        inventory: &Arc<Inventory>,
        schema: &super::Schema,
        known: HashMap<HostName, Facts>,
    ) -> Self {
        let facts = Arc::new(HostFacts::new(inventory, known));
        let renderer = Renderer::new(inventory.clone(), facts.clone());
        let (inventory, schema) = (inventory.clone(), schema.clone());
        Self { inventory, schema, renderer, facts, first_guess: RefCell::default() }
    }

    /// Says that a variable was rendered with stand-ins, if one was and no host has answered.
    pub(crate) fn guess(&self) -> Option<Finding> {
        let (name, location) = self.first_guess.borrow().clone()?;
        let message =
            format!("{name} uses facts of hosts, which have stand-ins until they are asked");
        (!self.facts.knows_any()).then(|| Finding::note("template", message).at(&location))
    }

    /// Grows whenever a stand-in is used.
    pub(super) fn guesses(&self) -> usize {
        self.facts.guesses()
    }

    /// `Ok(None)` if only the real facts can tell whether it renders.
    pub(super) fn render(
        &self,
        host: &Host,
        reach: Reach,
        var: &Var,
    ) -> Result<Option<Var>, Box<Finding>> {
        let (name, before) = (&var.name, self.facts.guesses());
        let rendered = self.renderer.render(host, var);
        rendered.iter().for_each(|it| self.schema.register_rendered(&self.inventory, var, it));
        let is_spent = self.renderer.is_spent();
        if self.facts.guesses() == before || is_spent {
            return rendered.map(Some).map_err(|error| {
                let id = if is_spent { Finding::LIMIT } else { "template" };
                let message = format!("{name} cannot be rendered: {}", error.message);
                Finding { help: error.help, ..Finding::error(id, message).at(&error.location) }
                    .into()
            });
        }
        let (why, help) = match reach {
            Reach::Login if !self.facts.knows_any() => (
                "a fact, and is needed before any host can be asked for one",
                "write the value out",
            ),
            Reach::Cluster | Reach::Host
                if self.facts.knows(&host.name)
                    || (reach == Reach::Cluster && self.facts.knows_any()) =>
            {
                (
                    "a fact of a host that this run has not reached",
                    "bring that host into the run, or write the value out",
                )
            }
            _ => {
                self.first_guess
                    .borrow_mut()
                    .get_or_insert_with(|| (name.clone(), var.location.clone()));
                return Ok(rendered.ok());
            }
        };
        Err(Finding::error("template", format!("{name} uses {why}"))
            .help(help)
            .at(&var.location)
            .into())
    }
}
