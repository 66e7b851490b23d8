//! The parser's events and errors, in this crate's terms.

use std::borrow::Cow;

use granit_parser::{ErrorKind, Marker, Parser, ScalarStyle, ScanError, Tag as RawTag};

use crate::{Error, Location, MAX_YAML_DEPTH};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Anchor(usize);

pub(super) struct Event<'a> {
    pub kind: Kind<'a>,
    pub tag: Option<Tag>,
    pub anchor: Option<Anchor>,
    pub location: Location,
}

pub(super) enum Kind<'a> {
    Plain(Cow<'a, str>),
    /// In quotes or in a block, and so a string.
    Quoted(Cow<'a, str>),
    Alias(Anchor),
    List,
    Mapping,
    /// Of a list or a mapping.
    End,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tag {
    Vault,
    Unsafe,
    String,
    Integer,
    Float,
    Boolean,
    Null,
    Collection,
    Unknown,
}

impl Tag {
    fn of(tag: &RawTag) -> Self {
        match format!("{}{}", tag.handle(), tag.suffix()).trim_start_matches("tag:yaml.org,2002:") {
            "!vault" | "!vault-encrypted" => Self::Vault,
            "!unsafe" => Self::Unsafe,
            "str" | "python/unicode" | "timestamp" => Self::String,
            "int" => Self::Integer,
            "float" => Self::Float,
            "bool" => Self::Boolean,
            "null" => Self::Null,
            "seq" | "map" | "python/dict" => Self::Collection,
            _ => Self::Unknown,
        }
    }
}

/// The events of the nodes of every document in `file`, which is a whole source.
pub(super) fn read(file: &Location) -> impl Iterator<Item = Result<Event<'_>, Error>> {
    use granit_parser::Event as Raw;

    let options = granit_parser::options! { block_scalar_eof_without_line_feed: true };
    Parser::new_from_str_with_options(file.text(), options).filter_map(|event| {
        let (event, span) = match event {
            Ok(event) => event,
            Err(error) => return Some(Err(explain(file, &error))),
        };
        let (tag, anchor) = (event.tag().map(Tag::of), event.anchor_id().map(Anchor));
        let kind = match event {
            Raw::Scalar { value, style: ScalarStyle::Plain { implicit, .. }, .. } => {
                Kind::Plain(if implicit { "".into() } else { value })
            }
            Raw::Scalar { value, .. } => Kind::Quoted(value),
            Raw::Alias { anchor_id, .. } => Kind::Alias(Anchor(anchor_id)),
            Raw::SequenceStart { .. } => Kind::List,
            Raw::MappingStart { .. } => Kind::Mapping,
            Raw::SequenceEnd { .. } | Raw::MappingEnd { .. } => Kind::End,
            _ => return None,
        };
        Some(Ok(Event { kind, tag, anchor, location: between(file, &span.start, &span.end) }))
    })
}

fn between(file: &Location, start: &Marker, end: &Marker) -> Location {
    let offset =
        |marker: &Marker| file.text().floor_char_boundary(marker.byte_offset().unwrap_or(0));
    Location { line: start.line(), ..file.slice(offset(start)..offset(end).max(offset(start))) }
}

pub(super) fn too_deep() -> Error {
    Error::new(format!("this document nests more than {MAX_YAML_DEPTH} deep"))
}

pub(super) const QUOTE_JINJA: &str = "put quotes around a value that starts with {{";

fn explain(file: &Location, error: &ScanError) -> Error {
    let mut location = between(file, error.marker(), error.marker());
    let after = &file.text()[location.span.start..];
    location.span.end += after.find(['\n', '\r']).unwrap_or(after.len());

    let cause = match error.kind() {
        ErrorKind::RecursionLimitExceeded => return too_deep().at(&location),
        // The parser's words would quote the first character of a value.
        ErrorKind::UnexpectedCharacter { .. } => "a value cannot start with this character".into(),
        _ => error.info(),
    };
    let message = format!("this is not valid YAML or JSON: {cause}");
    Error::new(message).help(likely_fix(file, location.line)).at(&location)
}

/// The parser stops one line short of a tab, and any number of lines past a no-break space.
fn likely_fix(file: &Location, stop: usize) -> String {
    let mut no_break_space = None;
    let mut is_jinja = false;
    for line in file.lines().filter(|line| !line.text().starts_with('#')) {
        let margin = file.text()[..line.span.start].rsplit(['\n', '\r']).next().unwrap_or_default();
        if line.line >= stop && margin.contains('\t') && !file.text().trim_start().starts_with('{')
        {
            return format!("indent line {} with spaces: YAML does not allow tabs", line.line);
        }
        if line.line > stop {
            break;
        }
        if margin.contains('\u{a0}') || line.text().contains('\u{a0}') {
            no_break_space = Some(line.line);
        }
        is_jinja = line.text().contains(": {{") || line.text().contains("- {{");
    }
    match no_break_space {
        _ if is_jinja => QUOTE_JINJA.into(),
        Some(line) => format!("retype the no-break space on line {line} as a plain space"),
        None => {
            "check the indentation, write name: value, and quote a value that holds punctuation"
                .into()
        }
    }
}
