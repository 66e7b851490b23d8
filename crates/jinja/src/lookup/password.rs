//! The `password` lookup: the password in a file, or a new one for it. Rendering writes nothing:
//! a run that goes on to change hosts writes the new files first.

use std::path::Path;
use std::sync::Arc;

use minijinja::Value;
use minijinja::value::Kwargs;

use super::files;
use super::term::Term;
use crate::crypt::Crypt;
use crate::error::{Fault, Result};
use crate::frame::Frame;

const DEFAULT_LENGTH: usize = 20;
const MAX_LENGTH: usize = 4096;

pub(super) fn password(frame: &Arc<Frame>, term: &str, named: &Kwargs) -> Result<Value> {
    let term = Term::parse(term, named, &["chars", "encrypt", "ident", "length"])?;
    let (name, inventory) = (&term.subject, &frame.shared.inventory);
    let path = files::locate(frame, name, files::FILES)?;
    frame.mark_secret();
    if path == Path::new("/dev/null") {
        return Err(Fault::new("its lookup password would change the password in every run")
            .help("in place of /dev/null, name a file to keep the password in"));
    }
    let content = if path.symlink_metadata().is_ok() {
        files::read(frame, name, files::FILES)?.text
    } else if inventory.would_read(&path) {
        return Err(files::fault(frame, name, "would be read as an inventory once it is made")
            .help("keep it outside the inventory's directory, or begin its name with a dot"));
    } else {
        inventory.lookups.new_password(path, draw(frame, &term)?)
    };
    let content = content.trim_start_matches('\u{feff}').trim_end();
    let (password, salt) = match content.rsplit_once(" salt=") {
        Some((password, rest)) => (password, rest.split(' ').next()),
        None => (content, None),
    };
    if password.is_empty() {
        return Err(files::fault(frame, name, "holds no password")
            .help("write one in it, or delete it to have one made"));
    }
    let Some(scheme) = term.get("encrypt") else { return Ok(password.into()) };
    let (salt, ident) = (salt.map(Into::into), term.get("ident").map(Into::into));
    Crypt { scheme, salt, ident, ..Crypt::default() }.hash(frame, password).map(Value::from)
}

fn draw(frame: &Frame, term: &Term) -> Result<String> {
    let length = term.get("length").map_or(Some(DEFAULT_LENGTH), |text| text.parse().ok());
    let length = length
        .filter(|length| (1..=MAX_LENGTH).contains(length))
        .ok_or_else(|| Fault::new(format!("a password's length must be from 1 to {MAX_LENGTH}")))?;
    frame.spend(length)?;
    let alphabet = alphabet(term.get("chars").unwrap_or("ascii_letters,digits,.,,:-_"));
    let character = || {
        // With 64 bits, the remainder favours no character measurably.
        let mut bytes = [0; 8];
        aws_lc_rs::rand::fill(&mut bytes).ok()?;
        alphabet.get(usize::from_le_bytes(bytes).checked_rem(alphabet.len())?)
    };
    let password: Option<String> = (0..length).map(|_| character()).collect();
    password.ok_or_else(|| Fault::new("a password's chars leave nothing to choose from"))
}

/// Names of Python's sets of characters, or characters. Two commas stand for one. Quotes are left
/// out as in Ansible, and blanks because the end of a file loses them.
fn alphabet(chars: &str) -> Vec<char> {
    let chars = chars.trim_matches(['"', '\'']);
    let mut alphabet = Vec::from_iter(chars.contains(",,").then_some(','));
    for part in chars.split(',') {
        let is_in: fn(&char) -> bool = match part {
            "ascii_letters" | "letters" => char::is_ascii_alphabetic,
            "ascii_lowercase" | "lowercase" => char::is_ascii_lowercase,
            "ascii_uppercase" | "uppercase" => char::is_ascii_uppercase,
            "digits" => char::is_ascii_digit,
            "hexdigits" => char::is_ascii_hexdigit,
            "octdigits" => |c| c.is_digit(8),
            "punctuation" => char::is_ascii_punctuation,
            "printable" => char::is_ascii_graphic,
            _ => {
                alphabet.extend(part.chars());
                continue;
            }
        };
        alphabet.extend(('!'..='~').filter(is_in));
    }
    alphabet.retain(|&c| !c.is_whitespace() && c != '"' && c != '\'');
    alphabet
}
