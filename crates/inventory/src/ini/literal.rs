//! Python's `ast.literal_eval`, which gives INI values their types.
//!
//! Tuples and sets become lists, and bytes become strings. What JSON cannot hold, such as a
//! complex number, counts as no literal and so stays the string that was written.

use serde_json::Map;

use super::number;
use crate::escape::unescape;
use crate::{MAX_HELD_BYTES, MAX_LITERAL_DEPTH, Value, weight};

pub(super) enum Failure {
    NotALiteral,
    TooDeep,
    TooLarge,
}

use Failure::{NotALiteral, TooDeep, TooLarge};

type Result<T> = std::result::Result<T, Failure>;

pub(super) struct Literal<'a> {
    pub value: Value,
    /// Without its trailing comment.
    pub text: &'a str,
    /// The first key that one of its dictionaries has twice.
    pub repeated_key: Option<String>,
}

/// `room` is the most that the value may weigh.
pub(super) fn parse(text: &str, room: usize) -> Result<Literal<'_>> {
    if text.starts_with(BLANKS) {
        return Err(NotALiteral);
    }
    let mut parser = Parser { rest: text, depth: 0, room, repeated_key: None };
    let value = parser.tuple_or_value()?;
    if !matches!(parser.peek(), None | Some('#')) {
        return Err(NotALiteral);
    }
    let text = text[..text.len() - parser.rest.len()].trim_end_matches(BLANKS);
    Ok(Literal { value, text, repeated_key: parser.repeated_key })
}

/// The value of `text`, if the whole of it is a Python literal.
pub fn python_literal(text: &str) -> Option<Value> {
    parse(text, MAX_HELD_BYTES).ok().map(|literal| literal.value)
}

const BLANKS: [char; 2] = [' ', '\t'];

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
    room: usize,
    repeated_key: Option<String>,
}

impl<'a> Parser<'a> {
    fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start_matches(BLANKS);
        self.rest.chars().next()
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn eat(&mut self, punctuation: char) -> bool {
        let found = self.peek() == Some(punctuation);
        if found {
            self.take(1);
        }
        found
    }

    fn require(&mut self, punctuation: char) -> Result<()> {
        self.eat(punctuation).then_some(()).ok_or(NotALiteral)
    }

    fn at_end_of_items(&mut self) -> bool {
        matches!(self.peek(), None | Some(')' | ']' | '}' | '#'))
    }

    /// Whether a comma and another item follow. Passes over a trailing comma.
    fn has_next_item(&mut self) -> bool {
        self.eat(',') && !self.at_end_of_items()
    }

    fn value(&mut self) -> Result<Value> {
        let bytes = weight::VALUE + if self.peek() == Some('{') { weight::MAPPING } else { 0 };
        self.room = self.room.checked_sub(bytes).ok_or(TooLarge)?;
        if self.eat('(') {
            self.enclosed(')', Value::Array(Vec::new()), Self::tuple_or_value)
        } else if self.eat('[') {
            self.enclosed(']', Value::Array(Vec::new()), Self::list)
        } else if self.eat('{') {
            self.enclosed('}', Value::Object(Map::new()), Self::dictionary_or_set)
        } else if self.eat('-') {
            number::negate(&self.number()?).map(Value::Number).ok_or(NotALiteral)
        } else if self.eat('+') {
            self.number().map(Value::Number)
        } else if self.string_prefix().is_some() {
            self.strings()
        } else {
            match self.token() {
                "True" => Ok(Value::Bool(true)),
                "False" => Ok(Value::Bool(false)),
                "None" => Ok(Value::Null),
                token => number::parse(token).map(Value::Number).ok_or(NotALiteral),
            }
        }
    }

    fn enclosed(
        &mut self,
        close: char,
        empty: Value,
        contents: fn(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        if self.depth == MAX_LITERAL_DEPTH {
            return Err(TooDeep);
        }
        self.depth += 1;
        let value = if self.at_end_of_items() { empty } else { contents(self)? };
        self.depth -= 1;
        self.require(close).map(|()| value)
    }

    /// It is the comma that makes a tuple, with or without parentheses.
    fn tuple_or_value(&mut self) -> Result<Value> {
        let first = self.value()?;
        if self.peek() == Some(',') { self.items_after(first, Self::value) } else { Ok(first) }
    }

    fn list(&mut self) -> Result<Value> {
        let first = self.value()?;
        self.items_after(first, Self::value)
    }

    fn items_after(&mut self, first: Value, item: fn(&mut Self) -> Result<Value>) -> Result<Value> {
        let mut items = vec![first];
        while self.has_next_item() {
            items.push(item(self)?);
        }
        items.shrink_to_fit();
        Ok(Value::Array(items))
    }

    fn dictionary_or_set(&mut self) -> Result<Value> {
        let mut key = self.scalar()?;
        if self.peek() != Some(':') {
            return self.items_after(key, Self::scalar);
        }
        let mut entries = Map::new();
        loop {
            self.require(':')?;
            let name = key.as_str().map_or_else(|| key.to_string(), str::to_owned);
            if entries.contains_key(&name) {
                self.repeated_key.get_or_insert_with(|| name.clone());
            }
            entries.insert(name, self.value()?);
            if !self.has_next_item() {
                return Ok(Value::Object(entries));
            }
            key = self.scalar()?;
        }
    }

    /// A key or a member of a set. This is what keeps Jinja's `{{ 1 }}` a string.
    fn scalar(&mut self) -> Result<Value> {
        Some(self.value()?)
            .filter(|value| !value.is_array() && !value.is_object())
            .ok_or(NotALiteral)
    }

    fn number(&mut self) -> Result<serde_json::Number> {
        number::parse(self.token()).ok_or(NotALiteral)
    }

    /// A name or a number, with the sign of its exponent.
    fn token(&mut self) -> &'a str {
        self.peek();
        let mut previous = ' ';
        let ends_token = |c: char| {
            let in_exponent = matches!((previous, c), ('e' | 'E', '+' | '-'));
            previous = c;
            !(c.is_ascii_alphanumeric() || matches!(c, '_' | '.') || in_exponent)
        };
        self.take(self.rest.find(ends_token).unwrap_or(self.rest.len()))
    }

    /// The letters before the opening quote, if a string comes next.
    fn string_prefix(&mut self) -> Option<&'a str> {
        self.peek();
        let quote = self.rest.bytes().take(3).position(|byte| matches!(byte, b'"' | b'\''))?;
        let prefix = &self.rest[..quote];
        ["", "u", "r", "b", "br", "rb"]
            .iter()
            .any(|known| prefix.eq_ignore_ascii_case(known))
            .then_some(prefix)
    }

    /// Adjacent strings are one string, unless only some of them are bytes.
    fn strings(&mut self) -> Result<Value> {
        let mut joined = String::new();
        let mut are_bytes = None;
        while let Some(prefix) = self.string_prefix() {
            let is_bytes = prefix.contains(['b', 'B']);
            if *are_bytes.get_or_insert(is_bytes) != is_bytes {
                return Err(NotALiteral);
            }
            self.take(prefix.len());
            let body = self.string_body()?;
            if prefix.contains(['r', 'R']) {
                joined.push_str(body);
            } else {
                joined.push_str(&unescape(body).ok_or(NotALiteral)?);
            }
        }
        Ok(Value::String(joined))
    }

    fn string_body(&mut self) -> Result<&'a str> {
        let is_triple = self.rest.starts_with("'''") || self.rest.starts_with("\"\"\"");
        let quote = self.take(if is_triple { 3 } else { 1 });
        let mut chars = self.rest.char_indices();
        while let Some((index, c)) = chars.next() {
            if c == '\\' {
                chars.next();
            } else if self.rest[index..].starts_with(quote) {
                let body = self.take(index);
                self.take(quote.len());
                return Ok(body);
            }
        }
        Err(NotALiteral)
    }
}
