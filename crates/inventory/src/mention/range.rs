//! Ranges in host names: `node[01:10:2]` and `rack[a:f]`.

use crate::Error;

const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// A host name with any number of ranges in it.
pub(super) struct Template<'a> {
    /// Each range with the text before it.
    ranges: Vec<(&'a str, Range)>,
    tail: &'a str,
}

impl<'a> Template<'a> {
    pub fn parse(name: &'a str) -> Result<Self, Error> {
        let mut template = Self { ranges: Vec::new(), tail: name };
        while let Some((head, rest)) = template.tail.split_once('[') {
            let (range, tail) = rest.split_once(']').ok_or_else(|| invalid("is never closed"))?;
            template.ranges.push((head, Range::parse(range)?));
            template.tail = tail;
        }
        Ok(template)
    }

    /// How many names [`Self::expand`] gives, saturating.
    pub fn count(&self) -> usize {
        self.ranges.iter().fold(1, |count, (_, range)| count.saturating_mul(range.count))
    }

    /// Every name, with the last range changing fastest.
    pub fn expand(&self) -> impl Iterator<Item = String> {
        let count = self.count();
        let name = move |index: usize| {
            let mut name = String::new();
            let mut period = count;
            for (head, range) in &self.ranges {
                period /= range.count;
                name.extend([*head, &range.item(index / period % range.count)]);
            }
            name + self.tail
        };
        (0..count).map(name)
    }
}

struct Range {
    first: usize,
    step: usize,
    count: usize,
    notation: Notation,
}

enum Notation {
    Letters,
    Digits { width: usize },
}

impl Range {
    fn parse(text: &str) -> Result<Self, Error> {
        let (first, last, step) = match Vec::from_iter(text.split(':'))[..] {
            [first, last] => (first, last, "1"),
            [first, last, step] => (first, last, step),
            _ => return Err(invalid("needs a start and an end")),
        };
        let step: usize = step
            .parse()
            .ok()
            .filter(|&step| step > 0)
            .ok_or_else(|| invalid("needs a step of 1 or more"))?;
        let (first, last, notation) = bounds(if first.is_empty() { "0" } else { first }, last)?;
        let count = last.checked_sub(first).map_or(0, |span| (span / step).saturating_add(1));
        Ok(Self { first, step, count, notation })
    }

    fn item(&self, index: usize) -> String {
        let item = self.first + index * self.step;
        match self.notation {
            Notation::Letters => LETTERS[item..=item].to_owned(),
            Notation::Digits { width } => {
                let digits = item.to_string();
                "0".repeat(width.saturating_sub(digits.len())) + &digits
            }
        }
    }
}

fn bounds(first: &str, last: &str) -> Result<(usize, usize, Notation), Error> {
    let letter = |text: &str| LETTERS.find(text).filter(|_| text.len() == 1);
    if let (Some(first), Some(last)) = (letter(first), letter(last)) {
        return if first <= last {
            Ok((first, last, Notation::Letters))
        } else {
            Err(invalid("runs backwards"))
        };
    }
    let (Ok(start), Ok(end)) = (first.parse(), last.parse()) else {
        return Err(invalid("needs two numbers or two letters"));
    };
    let is_padded = first.len() > 1 && first.starts_with('0');
    if is_padded && first.len() != last.len() {
        return Err(invalid("is padded with zeros, so its ends must be equally long"));
    }
    Ok((start, end, Notation::Digits { width: if is_padded { first.len() } else { 0 } }))
}

fn invalid(fault: &str) -> Error {
    Error::new(format!("the range in this host name {fault}"))
        .help("write it like [1:9], [01:20:2] or [a:f]")
}
