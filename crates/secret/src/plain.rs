//! Values that cannot be credentials, and that a reviewer needs to see.

use std::net::IpAddr;

/// The answers that servers' settings commonly choose from.
const CHOICES: &str = "true false yes no on off none null auto default always never ifnotpresent \
    trace debug info warn warning error fatal tcp udp http https ipvs iptables nftables userspace \
    systemd cgroupfs journald json-file json text persistent volatile node rbac webhook external \
    remote rolling rollingupdate recreate v1";

const SYSTEM_FOLDERS: &[&str] = &["/etc/", "/var/", "/usr/", "/run/", "/opt/", "/dev/"];

/// A switch, a small number or quantity, an address, a common choice or a system path; or a list
/// of such, each with or without a name, as in `cpu=500m,memory=1Gi`.
pub fn is_plain(value: &str) -> bool {
    value.split(',').all(|item| match item.trim().split_once(['=', '<']) {
        Some((name, value)) => {
            let is_name = |c: char| c.is_ascii_alphabetic() || "-_./".contains(c);
            name.chars().all(is_name) && !value.is_empty() && is_atom(value)
        }
        None => is_atom(item.trim()),
    })
}

fn is_atom(text: &str) -> bool {
    text.is_empty()
        || CHOICES.split(' ').any(|choice| choice.eq_ignore_ascii_case(text))
        || is_quantity(text)
        || is_address(text)
        || (SYSTEM_FOLDERS.iter().any(|folder| text.starts_with(folder))
            && words(text).all(is_ordinary_word))
}

/// Such as `250`, `0.5`, `100Mi`, `15%`, `1h30m` or `v3.11.0`.
fn is_quantity(text: &str) -> bool {
    const UNITS: &str = ". - % m ms s h d k K M G T Ki Mi Gi Ti KB MB GB g sec min day week month";
    let text = text.trim_start_matches(['v', '-']);
    let is_digit = |c: char| c.is_ascii_digit();
    let is_unit = |unit: &str| unit.is_empty() || UNITS.split(' ').any(|known| known == unit);
    text.starts_with(is_digit)
        && text.len() <= 11
        && text.split(|c| !is_digit(c)).all(|number| number.len() <= 5)
        && text.split(is_digit).all(is_unit)
}

/// With or without a prefix length or a port.
fn is_address(text: &str) -> bool {
    let bare = text.rsplit_once(['/', ':']).filter(|(_, end)| end.parse::<u16>().is_ok());
    [Some(text), bare.map(|(address, _)| address)]
        .into_iter()
        .flatten()
        .any(|it| it.parse::<IpAddr>().is_ok())
}

/// The runs of letters and digits.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// Whether `word` looks like part of a name, and not like a generated key.
pub fn is_ordinary_word(word: &str) -> bool {
    word.len() <= 3
        || (word.len() <= 5 && word.bytes().all(|it| it.is_ascii_digit()))
        || (word.len() <= 12 && word.bytes().all(|it| it.is_ascii_alphabetic()))
}

#[cfg(test)]
mod tests {
    use super::is_plain;

    #[test]
    fn settings_are_plain_and_credentials_are_not() {
        let plain = "false 250 1h30m 100Mi 15% v3.11.0 10.1.0.0/16 Node,RBAC cpu=500m,memory=1Gi \
            memory.available<100Mi A=true,B=false /var/log/audit.log";
        for value in plain.split(' ') {
            assert!(is_plain(value), "{value}");
        }
        for value in "hunter2 swordfish 123456 1a2b c2VjcmV0= abcd= a=b /var/log/x9k2p".split(' ') {
            assert!(!is_plain(value), "{value}");
        }
    }
}
