//! From events to a tree: types, aliases, merge keys and encrypted values. Nothing here recurses,
//! and no tree is deeper than the limit, so what walks one may.

use std::collections::HashMap;
use std::rc::Rc;

use serde_json::value::RawValue;

use super::events::{self, Anchor, Event, Kind, Tag};
use super::node::{Content, Entries, Entry, Node, Scalar};
use super::scalar;
use crate::budget::Budget;
use crate::builder::Builder;
use crate::{Error, Location, MAX_YAML_DEPTH, Value, Vault, characters};

pub(crate) fn is_json(text: &str) -> bool {
    serde_json::from_str::<&RawValue>(text).is_ok()
}

/// The one document in `file`. A fault that leaves the rest readable goes to the builder.
pub(crate) fn parse(builder: &mut Builder, file: &Location) -> Result<Node, Error> {
    builder.budget.start_document();
    // All are counted first, so that too many are refused without the wait to decrypt them.
    for line in file.lines() {
        Vault::marks_in(line.text())
            .try_for_each(|_| builder.budget.vault())
            .map_err(|error| error.at(&line))?;
    }
    let mut composer = Composer {
        builder,
        is_json: is_json(file.text()),
        anchors: HashMap::new(),
        open: Vec::new(),
    };
    let mut root = None;
    for event in events::read(file) {
        let event = event?;
        if composer.builder.has_given_up() {
            return Ok(Node::null(file.clone()));
        }
        if root.is_some() {
            if matches!(&event.kind, Kind::Plain(text) if text.is_empty()) {
                // A closing `---` hides nothing.
                continue;
            }
            return Err(Error::new("a second YAML document starts here")
                .help("remove the --- before it")
                .at(&event.location));
        }
        if let Some(node) = composer.node(event)? {
            match composer.open.last_mut() {
                Some((_, children)) => children.push(node),
                None => root = Some(node),
            }
        }
    }
    Ok(root.unwrap_or_else(|| Node::null(file.clone())))
}

struct Composer<'a, 'text> {
    builder: &'a mut Builder,
    /// Ansible tries JSON first, where `1e3` is a number.
    is_json: bool,
    anchors: HashMap<Anchor, Node>,
    /// The lists and mappings that have started and not ended, each with its children so far.
    open: Vec<(Event<'text>, Vec<Node>)>,
}

impl<'text> Composer<'_, 'text> {
    /// The node that `event` completes, if any.
    fn node(&mut self, event: Event<'text>) -> Result<Option<Node>, Error> {
        let here = |error: Error| error.at(&event.location);
        let (anchor, node) = match &event.kind {
            Kind::Plain(text) | Kind::Quoted(text) => {
                let scalar = self.scalar(text, &event).map_err(here);
                (event.anchor, self.leaf(scalar, event.location))
            }
            Kind::Alias(anchor) => {
                let target = self.alias(*anchor).map_err(here)?;
                return Ok(Some(Node { location: event.location, ..target }));
            }
            Kind::List | Kind::Mapping => {
                if self.open.len() == MAX_YAML_DEPTH {
                    return Err(here(events::too_deep()));
                }
                if !matches!(event.tag, None | Some(Tag::Collection | Tag::Unsafe)) {
                    self.builder.report(Err(here(misplaced_tag())));
                }
                self.open.push((event, Vec::new()));
                return Ok(None);
            }
            Kind::End => {
                let Some((start, children)) = self.open.pop() else { return Ok(None) };
                (start.anchor, self.collection(start, children, &event.location))
            }
        };
        let bytes = node.own_bytes() * if anchor.is_some() { 2 } else { 1 };
        self.builder.budget.hold_in_document(bytes).map_err(|error| error.at(&node.location))?;
        self.anchors.extend(anchor.map(|anchor| (anchor, node.clone())));
        Ok(Some(node))
    }

    /// A faulty scalar is reported, and stands as null so that the rest is read.
    fn leaf(&mut self, scalar: Result<Scalar, Error>, location: Location) -> Node {
        match scalar {
            Ok(scalar) => Node::new(Content::Scalar(scalar), location),
            Err(error) => {
                self.builder.report(Err(error));
                Node::null(location)
            }
        }
    }

    fn scalar(&mut self, text: &str, event: &Event) -> Result<Scalar, Error> {
        characters::check_encoding(event.location.text())?;
        let value = match (event.tag, &event.kind) {
            (Some(Tag::Vault), _) => return self.decrypt(text),
            (Some(tag), _) => scalar::cast(text, tag).ok_or_else(misplaced_tag)?,
            (None, Kind::Quoted(_)) => text.into(),
            (None, _) if self.is_json => text.parse().unwrap_or_else(|_| Value::from(text)),
            (None, _) => scalar::resolve(text),
        };
        if let Kind::Plain(_) = event.kind
            && let Some(warning) = characters::find_lookalike(text)
        {
            self.builder.warn(warning.at(&event.location));
        }
        // A list or a mapping that is marked passes the mark on to all that it holds.
        let mut tags = self.open.iter().map(|(start, _)| start.tag).chain([event.tag]);
        let is_literal = tags.any(|tag| tag == Some(Tag::Unsafe));
        Ok(Scalar::new(value, text, is_literal))
    }

    fn decrypt(&mut self, text: &str) -> Result<Scalar, Error> {
        let text = String::from_utf8(self.builder.vault.decrypt("this value", text)?)
            .map_err(|_| Error::new("this value is not UTF-8 text once it is decrypted"))?;
        self.builder.note_inline_vault(&text);
        Ok(Scalar::new(text.as_str().into(), &text, true))
    }

    fn alias(&mut self, anchor: Anchor) -> Result<Node, Error> {
        let target = (self.anchors.get(&anchor))
            .ok_or_else(|| Error::new("this alias is inside the value that it stands for"))?;
        if self.open.len() + target.depth > MAX_YAML_DEPTH {
            return Err(events::too_deep());
        }
        self.builder.budget.alias(target.expanded_bytes)?;
        self.builder.budget.hold_in_document(size_of::<Node>())?;
        Ok(target.clone())
    }

    fn collection(&mut self, start: Event, mut children: Vec<Node>, end: &Location) -> Node {
        // The end of a block is only found at whatever follows it.
        let last = if end.span.is_empty() { children.last() } else { None };
        let location = start.location.through(last.map_or(end, |child| &child.location));
        if matches!(start.kind, Kind::List) {
            children.shrink_to_fit();
            return Node::new(Content::List(Rc::new((children, location.clone()))), location);
        }
        match self.marked_in_json(&children) {
            Some(scalar) => self.leaf(scalar.map_err(|error| error.at(&location)), location),
            None => {
                let mapping = Rc::new((self.entries(children), location.clone()));
                Node::new(Content::Mapping(mapping), location)
            }
        }
    }

    /// JSON has no tags, so Ansible writes `!vault` and `!unsafe` as objects of one member.
    fn marked_in_json(&mut self, children: &[Node]) -> Option<Result<Scalar, Error>> {
        let [key, value] = children else { return None };
        let text = &*value.scalar().filter(|_| self.is_json)?.text;
        match key.text() {
            "__ansible_vault" => Some(self.decrypt(text)),
            "__ansible_unsafe" => Some(Ok(Scalar::new(text.into(), text, true))),
            _ => None,
        }
    }

    /// A mapping's own entries override those that it merges, wherever `<<` stands.
    fn entries(&mut self, children: Vec<Node>) -> Entries {
        let (mut merged, mut own) = (Entries::new(), Entries::with_capacity(children.len() / 2));
        let mut children = children.into_iter();
        while let (Some(key), Some(value)) = (children.next(), children.next()) {
            let name = match key.scalar() {
                Some(_) if key.location.text() == "<<" => {
                    let merging = merge(&mut self.builder.budget, &mut merged, &value);
                    self.builder.report(merging);
                    continue;
                }
                Some(name) if name.is_string() => name.text.clone(),
                Some(other) => other.value().to_string().into(),
                None => {
                    let error = Error::new("a list or a mapping cannot be a key");
                    self.builder.report(Err(error.help(events::QUOTE_JINJA).at(&key.location)));
                    continue;
                }
            };
            let location = key.location.clone();
            if let Some(earlier) = own.insert(name, Entry { key, value }) {
                let line = earlier.key.location.line;
                let message = format!("this key is on line {line} too, and only the last counts");
                self.builder.warn(Error::new(message).help("keep one of them").at(&location));
            }
        }
        if merged.is_empty() {
            return own;
        }
        merged.extend(own);
        merged
    }
}

/// Of a list of mappings, the first wins.
fn merge(budget: &mut Budget, entries: &mut Entries, value: &Node) -> Result<(), Error> {
    for source in value.list().unwrap_or(std::slice::from_ref(value)).iter().rev() {
        let source = source.mapping().ok_or_else(|| {
            Error::new("<< takes a mapping, or a list of mappings").at(&source.location)
        })?;
        let copies = budget.hold_in_document(source.len() * 3 * size_of::<Node>());
        copies.map_err(|error| error.at(&value.location))?;
        entries.extend(source.iter().map(|(name, entry)| (name.clone(), entry.clone())));
    }
    Ok(())
}

/// Does not name the tag, which may be a password that starts with `!`.
fn misplaced_tag() -> Error {
    Error::new("this value has a tag that is unknown, or does not fit it")
        .help("put quotes around a value that starts with !")
}
