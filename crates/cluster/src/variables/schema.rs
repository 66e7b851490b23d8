//! The variables that are honoured: this crate's own, and those that addons declare.

use std::{any::Any, collections::HashMap, sync::Arc};

use super::{About, honoured, secrets::Exposure};
use crate::Reader;

/// What an addon reads from the inventory. [`Hosted::addon`](crate::Hosted::addon) gives it back.
pub trait AddonConfig: Any + Send + Sync + Sized {
    /// The `ALL` of its [`variables!`](crate::variables!).
    const VARIABLES: &[&About];

    /// `None` if the addon is off.
    fn read(reader: Reader) -> Option<Self>;
}

pub(crate) type AnyConfig = Arc<dyn Any + Send + Sync>;

/// The default has no addon's variables.
#[derive(Clone)]
pub struct Schema {
    all: Vec<&'static About>,
    /// Indexed by current and old names.
    by_name: HashMap<&'static str, (&'static About, Option<Exposure>)>,
    pub(crate) addons: Vec<fn(Reader) -> Option<AnyConfig>>,
}

impl Default for Schema {
    fn default() -> Self {
        let empty = Self { all: Vec::new(), by_name: HashMap::new(), addons: Vec::new() };
        honoured::TABLES.iter().fold(empty, |schema, table| schema.declaring(table))
    }
}

impl Schema {
    pub fn with<T: AddonConfig>(mut self) -> Self {
        self.addons.push(|reader| Some(Arc::new(T::read(reader)?)));
        self.declaring(T::VARIABLES)
    }

    fn declaring(mut self, table: &[&'static About]) -> Self {
        for &about in table {
            let exposure = Exposure::classify(about);
            self.by_name.extend(about.names.iter().map(|&name| (name, (about, exposure))));
            self.all.push(about);
        }
        self
    }

    pub fn honoured(&self) -> impl Iterator<Item = &'static About> {
        self.all.iter().copied()
    }

    /// The honoured variable that goes by `name`.
    pub fn about(&self, name: &str) -> Option<&'static About> {
        Some(self.by_name.get(name)?.0)
    }

    /// `None` for a variable that is public, or is not honoured.
    pub(super) fn exposure(&self, name: &str) -> Option<Exposure> {
        match self.by_name.get(name) {
            Some((_, exposure)) => *exposure,
            None => Exposure::classify(super::kubespray::about(name)?),
        }
    }
}
