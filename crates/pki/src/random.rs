//! Randomness, from the system-seeded CSPRNG.

use crate::Error;

const ALPHABET: &[u8] = b"abcdefghijklmnopqrstuvwxyz0123456789";

/// `len` characters, each drawn uniformly from `[a-z0-9]`.
pub fn random_token(len: usize) -> Result<String, Error> {
    let mut token = String::with_capacity(len);
    while token.len() < len {
        // Drawing six bits and discarding those past the alphabet avoids a modulo's bias.
        let draws =
            bytes::<64>()?.into_iter().filter_map(|byte| ALPHABET.get(usize::from(byte >> 2)));
        token.extend(draws.copied().map(char::from).take(len - token.len()));
    }
    Ok(token)
}

pub(crate) fn bytes<const N: usize>() -> Result<[u8; N], Error> {
    let mut bytes = [0; N];
    aws_lc_rs::rand::fill(&mut bytes).map_err(|_| Error::Crypto("draw random numbers"))?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn tokens_have_their_length_and_use_the_whole_alphabet() {
        assert_eq!(random_token(0).unwrap(), "");
        let token = random_token(5000).unwrap();
        assert_eq!(token.len(), 5000);
        assert_eq!(BTreeSet::from_iter(token.bytes()), ALPHABET.iter().copied().collect());
        assert_ne!(random_token(16).unwrap(), random_token(16).unwrap());
    }
}
