//! Python's backslash escapes, which Ansible applies to quoted INI values and to `-e`.

/// Decodes the escapes in `text`. As in Python, an unknown one keeps its backslash and a
/// malformed one spoils the whole.
pub(crate) fn unescape(text: &str) -> Option<String> {
    let mut decoded = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((plain, escape)) = rest.split_once('\\') {
        let (character, length) = decode(escape)?;
        decoded.push_str(plain);
        decoded.push(character);
        rest = &escape[length..];
    }
    Some(decoded + rest)
}

/// The character that a backslash before `escape` stands for, and how many bytes that uses.
fn decode(escape: &str) -> Option<(char, usize)> {
    let code = |start: usize, end: usize, radix: u32| {
        let digits = escape.get(start..end).filter(|digits| !digits.starts_with('+'))?;
        Some((char::from_u32(u32::from_str_radix(digits, radix).ok()?)?, end))
    };
    let simple = match escape.chars().next() {
        Some('x') => return code(1, 3, 16),
        Some('u') => return code(1, 5, 16),
        Some('U') => return code(1, 9, 16),
        Some('0'..='7') => {
            return code(0, escape.chars().take(3).take_while(|c| c.is_digit(8)).count(), 8);
        }
        Some(c @ ('\\' | '\'' | '"')) => c,
        Some('a') => '\x07',
        Some('b') => '\x08',
        Some('f') => '\x0c',
        Some('n') => '\n',
        Some('r') => '\r',
        Some('t') => '\t',
        Some('v') => '\x0b',
        _ => return Some(('\\', 0)),
    };
    Some((simple, 1))
}
