//! A document as a tree. An alias shares its anchor's content, so the tree is no larger than the
//! text, and knows how large it would be expanded.

use std::rc::Rc;

use indexmap::IndexMap;

use crate::{Error, Location, Value, characters, weight};

#[derive(Clone)]
pub(crate) struct Node {
    pub location: Location,
    pub(super) content: Content,
    /// How many levels of lists and mappings it has.
    pub(super) depth: usize,
    /// The [`weight`] of its value.
    pub(super) expanded_bytes: usize,
}

#[derive(Clone)]
pub(super) enum Content {
    Scalar(Scalar),
    /// Each with the place where it is written, which an alias of it does not share.
    List(Rc<(Vec<Node>, Location)>),
    Mapping(Rc<(Entries, Location)>),
}

pub(super) type Entries = IndexMap<Rc<str>, Entry>;

/// Kept small, since a large inventory has a million of them.
#[derive(Clone)]
pub(super) struct Scalar {
    /// Without quotes and escapes, and decrypted.
    pub text: Rc<str>,
    /// `None` for a string, whose value is its text.
    typed: Option<Rc<Value>>,
    pub is_literal: bool,
}

impl Scalar {
    pub fn new(value: Value, text: &str, is_literal: bool) -> Self {
        Self { text: text.into(), typed: (value != text).then(|| value.into()), is_literal }
    }

    pub fn is_string(&self) -> bool {
        self.typed.is_none()
    }

    pub fn value(&self) -> Value {
        self.typed.as_deref().map_or_else(|| Value::from(&*self.text), Value::clone)
    }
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
        let mut node = Self { location, content, depth: 0, expanded_bytes: 0 };
        let deepest = node.children().map(|child| child.depth).max().unwrap_or(0);
        let within: usize = node.children().map(|child| child.expanded_bytes).sum();
        node.depth = deepest + usize::from(node.scalar().is_none());
        let own = if node.is_mapping() { weight::VALUE + weight::MAPPING } else { weight::VALUE };
        node.expanded_bytes = own + node.scalar().map_or(within, |scalar| scalar.text.len());
        node
    }

    /// What it adds to the tree's [`weight`], without its children.
    pub(super) fn own_bytes(&self) -> usize {
        let content = match &self.content {
            Content::Scalar(scalar) if scalar.is_string() => scalar.text.len(),
            Content::Scalar(scalar) => scalar.text.len() + weight::VALUE,
            Content::List(_) => weight::VALUE,
            Content::Mapping(_) => weight::MAPPING,
        };
        size_of::<Self>() + weight::BINDING + content
    }

    pub(super) fn null(location: Location) -> Self {
        Self::new(Content::Scalar(Scalar::new(Value::Null, "", false)), location)
    }

    /// Items, or keys and values.
    pub(super) fn children(&self) -> impl Iterator<Item = &Self> {
        let entries = self.mapping().into_iter().flat_map(IndexMap::values);
        let items = self.list().unwrap_or_default();
        items.iter().chain(entries.flat_map(|entry| [&entry.key, &entry.value]))
    }

    pub(super) fn scalar(&self) -> Option<&Scalar> {
        if let Content::Scalar(scalar) = &self.content { Some(scalar) } else { None }
    }

    pub(super) fn list(&self) -> Option<&[Self]> {
        if let Content::List(list) = &self.content { Some(&list.0) } else { None }
    }

    pub(super) fn mapping(&self) -> Option<&Entries> {
        if let Content::Mapping(mapping) = &self.content { Some(&mapping.0) } else { None }
    }

    pub fn is_mapping(&self) -> bool {
        self.mapping().is_some()
    }

    pub fn is_null(&self) -> bool {
        self.scalar().is_some_and(|scalar| scalar.typed.as_deref() == Some(&Value::Null))
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        Some(&self.mapping()?.get(key)?.value)
    }

    /// A scalar's text, or a list or a mapping as it is written.
    pub(super) fn text(&self) -> &str {
        match &self.content {
            Content::Scalar(scalar) => &scalar.text,
            Content::List(list) => list.1.text(),
            Content::Mapping(mapping) => mapping.1.text(),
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
        match &self.content {
            Content::Scalar(scalar) => scalar.value(),
            Content::List(list) => list.0.iter().map(Self::to_value).collect(),
            Content::Mapping(mapping) => mapping
                .0
                .iter()
                .map(|(key, entry)| (key.to_string(), entry.value.to_value()))
                .collect(),
        }
    }
}
