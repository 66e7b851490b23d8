//! A document as a tree. An alias shares its anchor's content, so the tree is no larger than the
//! text, and knows how large it would be expanded.

use std::rc::Rc;

use indexmap::IndexMap;

use crate::{Error, Location, Value, characters};

/// About what a value takes in memory besides its text.
const NODE_BYTES: usize = 32;

#[derive(Clone)]
pub(crate) struct Node {
    pub location: Location,
    pub(super) content: Rc<Content>,
    /// How many levels of lists and mappings it has.
    pub(super) depth: usize,
    pub(super) expanded_bytes: usize,
}

pub(super) enum Content {
    Scalar(Scalar),
    /// Each with the place where it is written, which an alias of it does not share.
    List(Vec<Node>, Location),
    Mapping(IndexMap<String, Entry>, Location),
}

pub(super) struct Scalar {
    pub value: Value,
    /// Without quotes and escapes, and decrypted.
    pub text: String,
    pub is_literal: bool,
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub key: Node,
    pub value: Node,
}

impl Entry {
    pub fn name(&self) -> &str {
        self.key.text()
    }
}

impl Node {
    pub(super) fn new(content: Content, location: Location) -> Self {
        let mut node = Self { location, content: Rc::new(content), depth: 0, expanded_bytes: 0 };
        let deepest = node.children().map(|child| child.depth).max().unwrap_or(0);
        let within: usize = node.children().map(|child| child.expanded_bytes).sum();
        node.depth = deepest + usize::from(node.scalar().is_none());
        node.expanded_bytes = NODE_BYTES + within.max(node.text().len());
        node
    }

    pub(super) fn null(location: Location) -> Self {
        let scalar = Scalar { value: Value::Null, text: String::new(), is_literal: false };
        Self::new(Content::Scalar(scalar), location)
    }

    /// Items, or keys and values.
    pub(super) fn children(&self) -> impl Iterator<Item = &Self> {
        let entries = self.mapping().into_iter().flat_map(IndexMap::values);
        let items = self.list().unwrap_or_default();
        items.iter().chain(entries.flat_map(|entry| [&entry.key, &entry.value]))
    }

    pub(super) fn scalar(&self) -> Option<&Scalar> {
        if let Content::Scalar(scalar) = &*self.content { Some(scalar) } else { None }
    }

    pub(super) fn list(&self) -> Option<&[Self]> {
        if let Content::List(items, _) = &*self.content { Some(items) } else { None }
    }

    pub(super) fn mapping(&self) -> Option<&IndexMap<String, Entry>> {
        if let Content::Mapping(entries, _) = &*self.content { Some(entries) } else { None }
    }

    pub fn is_mapping(&self) -> bool {
        self.mapping().is_some()
    }

    pub fn is_null(&self) -> bool {
        self.scalar().is_some_and(|scalar| scalar.value.is_null())
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        Some(&self.mapping()?.get(key)?.value)
    }

    /// A scalar's text, or a list or a mapping as it is written.
    pub(super) fn text(&self) -> &str {
        match &*self.content {
            Content::Scalar(scalar) => &scalar.text,
            Content::List(_, written) | Content::Mapping(_, written) => written.text(),
        }
    }

    /// The name of a host, a group or a variable.
    pub fn name(&self) -> Result<&str, Error> {
        if self.scalar().is_none() || self.text().is_empty() {
            return Err(Error::new("expected a name").at(&self.location));
        }
        characters::check_name(self.text()).map_err(|error| error.at(&self.location))?;
        Ok(self.text())
    }

    /// The entries of a mapping of `what`. Nothing at all counts as an empty one.
    pub fn entries(&self, what: &str) -> Result<impl Iterator<Item = &Entry> + use<'_>, Error> {
        if !self.is_mapping() && !self.is_null() {
            let misshapen = Error::new(format!("expected a mapping of {what}"))
                .help("follow each name with a colon and a space, not =, and put no - before it");
            let cause = self.scalar().and_then(|scalar| characters::find_lookalike(&scalar.text));
            return Err(cause.unwrap_or(misshapen).at(&self.location));
        }
        Ok(self.mapping().into_iter().flat_map(IndexMap::values))
    }

    /// The items of a list of `what`.
    pub fn items(&self, what: &str) -> Result<&[Self], Error> {
        self.list()
            .ok_or_else(|| Error::new(format!("expected a list of {what}")).at(&self.location))
    }

    pub(super) fn to_value(&self) -> Value {
        match &*self.content {
            Content::Scalar(scalar) => scalar.value.clone(),
            Content::List(items, _) => items.iter().map(Self::to_value).collect(),
            Content::Mapping(entries, _) => {
                entries.iter().map(|(key, entry)| (key.clone(), entry.value.to_value())).collect()
            }
        }
    }
}
