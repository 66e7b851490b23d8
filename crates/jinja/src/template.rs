//! One string of Jinja: compiling it to Ansible's rules, and typing what it renders to.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use minijinja::machinery::{self, CodeGenerator, Instruction, Instructions, Token};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::ValueKind;
use minijinja::{AutoEscape, Value};
use regex::Regex;

use crate::error::{Fault, Result};
use crate::frame::Frame;
use crate::memo::Whose;
use crate::operators::Operator;
use crate::value::{self, Float, Holes};
use crate::{MAX_TEMPLATE_TOKENS, has_template, python};

/// minijinja's compiler recurses at most once for each token.
const STACK_BYTES_PER_TOKEN: usize = 32 << 10;

pub(crate) fn is_template(text: &str) -> bool {
    text.as_bytes().windows(2).any(|pair| matches!(pair, [b'{', b'{' | b'%' | b'#']))
}

self_cell::self_cell! {
    struct Program {
        owner: String,
        #[covariant]
        dependent: Instructions,
    }
}

pub(crate) struct Template {
    program: Program,
    shape: Shape,
}

/// What decides the type of the result.
enum Shape {
    /// `{{ name }}`, which passes on a number or a null as it is.
    Name(String),
    /// Has a tag that ends in a filter such as `to_json`, so it stays text.
    Text,
    Other,
}

impl Shape {
    fn of(text: &str) -> Self {
        static TEXT: LazyLock<Option<Regex>> = LazyLock::new(|| {
            Regex::new(r"^.*?\|\s*(string|to_json|to_nice_json|to_yaml)(\([^|]*\))?\s*\)?\s*\}\}")
                .ok()
        });
        let line = text.strip_suffix('\n').unwrap_or(text);
        let inside = line.strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}"));
        match inside.map(str::trim) {
            Some(name) if is_name(name) => Self::Name(name.to_owned()),
            _ if TEXT.as_ref().is_some_and(|regex| regex.is_match(text)) => Self::Text,
            _ => Self::Other,
        }
    }
}

fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| !c.is_ascii_digit())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !matches!(word, "true" | "false" | "none" | "True" | "False" | "None")
}

impl Template {
    /// A variable's value.
    pub fn compile(text: &str) -> Result<Self> {
        let syntax = syntax()?;
        let (source, tokens) = double_backslashes(text, &syntax)?;
        Self::new(source, syntax, tokens, Shape::of(text))
    }

    /// A file, where a backslash escapes as in any other Jinja.
    pub fn compile_file(text: String, syntax: SyntaxConfig, converts_data: bool) -> Result<Self> {
        let tokens =
            machinery::tokenize(&text, false, syntax.clone()).take(MAX_TEMPLATE_TOKENS + 1);
        let tokens = tokens.take_while(Result::is_ok).count();
        check_tokens(tokens)?;
        let is_text = !converts_data || matches!(Shape::of(&text), Shape::Text);
        Self::new(text, syntax, tokens, if is_text { Shape::Text } else { Shape::Other })
    }

    fn new(source: String, syntax: SyntaxConfig, tokens: usize, shape: Shape) -> Result<Self> {
        let stack = (tokens + 8) * STACK_BYTES_PER_TOKEN;
        let program = Program::try_new(source, |source| {
            stacker::maybe_grow(stack, stack, || {
                let mut generator = CodeGenerator::new("", source);
                generator.compile_stmt(&machinery::parse(source, "", syntax)?);
                rewrite(&generator.finish().0)
            })
        })?;
        Ok(Self { program, shape })
    }

    pub fn text(&self) -> &str {
        self.program.borrow_owner()
    }

    /// The names of `context` are the frame's, or lie over them.
    pub fn render(&self, frame: &Arc<Frame>, context: Value) -> Result<Value> {
        if let Shape::Name(name) = &self.shape {
            let var = frame.shared.inventory.var(frame.host(&Whose::Own)?, name);
            let value = frame.variable(&Whose::Own, name)?;
            let is_kept = matches!(value.kind(), ValueKind::Number | ValueKind::None);
            if (is_kept || Float::is(&value)) && !var.is_some_and(has_template) {
                return Ok(value);
            }
        }
        let mut text = String::new();
        machinery::eval(
            &frame.shared.environment,
            self.program.borrow_dependent(),
            context,
            &BTreeMap::new(),
            &mut machinery::make_string_output(&mut text),
            AutoEscape::None,
        )?;
        let newlines = |text: &str| text.len() - text.trim_end_matches('\n').len();
        text.push_str(&"\n".repeat(newlines(self.text()).saturating_sub(newlines(&text))));

        let value = Value::from(&text);
        frame.measure(&value, Holes::Allowed)?;
        if matches!(self.shape, Shape::Text) {
            return Ok(value);
        }
        if text.starts_with(['[', '{']) {
            value::check_parsed_size(&text)?;
            frame.spend(text.len() / 4)?;
        }
        Ok(python::literal(&text).unwrap_or(value))
    }
}

pub(crate) fn syntax() -> Result<SyntaxConfig> {
    Ok(SyntaxConfig::builder().trim_blocks(true).build()?)
}

fn check_tokens(count: usize) -> Result<()> {
    if count > MAX_TEMPLATE_TOKENS {
        return Err(Fault::new(format!("it has more than {MAX_TEMPLATE_TOKENS} tokens")));
    }
    Ok(())
}

/// Ansible takes a backslash in a string within `{{ }}` literally, so that `'\1'` reaches
/// `regex_replace` whole. Also counts the tokens.
fn double_backslashes(text: &str, syntax: &SyntaxConfig) -> Result<(String, usize)> {
    // The same tokens at the same offsets, with no escapes for the lexer to refuse.
    let masked = [r"\\", r"\'", "\\\""]
        .iter()
        .fold(text.to_owned(), |text, escape| text.replace(escape, "__"))
        .replace('\\', "_");
    let (mut source, mut copied, mut tokens, mut in_expression) = (String::new(), 0, 0, false);
    for token in machinery::tokenize(&masked, false, syntax.clone()) {
        tokens += 1;
        check_tokens(tokens)?;
        match token? {
            (Token::VariableStart, _) => in_expression = true,
            (Token::VariableEnd, _) => in_expression = false,
            (Token::Str(_), span) if in_expression => {
                let (start, end) = (span.start_offset as usize, span.end_offset as usize);
                source.push_str(&text[copied..start]);
                source.push_str(&text[start..end].replace('\\', r"\\"));
                copied = end;
            }
            _ => {}
        }
    }
    // Doubling would end such a string early, and let uncounted tokens out of it.
    source.push_str(&text[copied..]);
    let recount = machinery::tokenize(&source, false, syntax.clone()).take(tokens + 1);
    if recount.take_while(Result::is_ok).count() > tokens {
        return Err(Fault::new("its Jinja is malformed: a backslash cannot escape a quote"));
    }
    Ok((source, tokens))
}

/// Replaces each instruction by [`expand`]'s, and mends the jumps.
fn rewrite<'a>(old: &Instructions<'a>) -> Result<Instructions<'a>> {
    let expanded = (0..).map_while(|at| Some(expand(old.get(at)?.clone(), at)));
    let expanded = expanded.collect::<Result<Vec<_>>>()?;
    let mut starts = vec![0];
    starts.extend(expanded.iter().scan(0, |end, run| {
        *end += run.len() as u32;
        Some(*end)
    }));
    let mut new = Instructions::new("", old.source());
    for mut instruction in expanded.into_iter().flatten() {
        use Instruction::*;
        if let Iterate(to)
        | Jump(to)
        | JumpIfFalse(to)
        | JumpIfFalseOrPop(to)
        | JumpIfTrueOrPop(to)
        | BuildMacro(_, to, _) = &mut instruction
        {
            *to = starts.get(*to as usize).copied().unwrap_or(u32::MAX);
        }
        new.add(instruction);
    }
    Ok(new)
}

/// minijinja has no hook for an operator, nor an undefined value that is both strict and
/// chainable, so whatever uses or makes a value goes through an [`Operator`].
fn expand(instruction: Instruction<'_>, at: u32) -> Result<Vec<Instruction<'_>>> {
    use Instruction::*;
    let apply = |operator: Operator, count: u16| ApplyFilter(operator.into(), Some(count), !0);
    let call =
        |operator, name: &str, count: u16| vec![LoadConst(name.into()), apply(operator, count + 1)];
    let both = |operator| vec![Swap, apply(operator, 1), Swap, apply(operator, 1)];
    let bounded = apply(Operator::Bounded, 1);
    Ok(match instruction {
        Emit => vec![apply(Operator::Print, 1), Emit],
        GetAttr(name) => call(Operator::Item, name, 1),
        SetAttr(name) => [call(Operator::Assign, name, 2), vec![DiscardTop]].concat(),
        GetItem => vec![apply(Operator::Item, 2)],
        In => vec![apply(Operator::In, 2)],
        Rem => vec![apply(Operator::Percent, 2)],
        StringConcat => [both(Operator::Text), vec![instruction, bounded]].concat(),
        Add | Mul => [both(Operator::Plain), vec![instruction, bounded]].concat(),
        Sub | Div | IntDiv | Pow => [both(Operator::Plain), vec![instruction]].concat(),
        Eq | Ne | Gt | Gte | Lt | Lte | CompareAndPreserve(_) => {
            [both(Operator::Compared), vec![instruction]].concat()
        }
        Neg => vec![apply(Operator::Plain, 1), instruction],
        Not | JumpIfFalse(_) | JumpIfFalseOrPop(_) | JumpIfTrueOrPop(_) | PushLoop(_)
        | UnpackList(_) => vec![apply(Operator::Defined, 1), instruction],
        Slice => vec![apply(Operator::Sliced, 4), UnpackList(4), instruction, bounded],
        BuildList(_) | BuildTuple(_) | BuildMap(_) | EndCapture => vec![instruction, bounded],
        Iterate(end) => {
            let steps = LoadConst(end.saturating_sub(at).into());
            vec![instruction, steps, apply(Operator::Spend, 1), DiscardTop]
        }
        ApplyFilter(name, Some(count), _) => call(Operator::Filter, name, count),
        PerformTest(name, Some(count), _) => call(Operator::Test, name, count),
        CallMethod(name, Some(count)) => call(Operator::Method, name, count),
        CallFunction(name, Some(count)) => call(Operator::Function, name, count),
        ApplyFilter(..) | PerformTest(..) | CallMethod(..) | CallFunction(..) | CallObject(_) => {
            return Err(Fault::unsupported("a call with * or **, or of a computed function,"));
        }
        FastRecurse => return Err(Fault::unsupported("a recursive loop")),
        PushAutoEscape => return Err(Fault::unsupported("autoescape")),
        other => vec![other],
    })
}
