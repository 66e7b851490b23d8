//! Passwords hashed as `crypt(3)` writes them.

use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine as _;
use base64::alphabet::BCRYPT;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD};
use sha_crypt::{Sha256Params, Sha512Params};

use crate::error::{Fault, Result};
use crate::frame::Frame;

const SALTS: GeneralPurpose =
    GeneralPurpose::new(&BCRYPT, NO_PAD.with_decode_allow_trailing_bits(true));

/// The time that SHA-crypt takes grows with the square of the length.
const MAX_PASSWORD_BYTES: usize = 4096;
const BCRYPT_COST: usize = 12;
const SHA_ROUNDS: usize = 5000;
const SHA_SALT_LENGTH: usize = 16;

#[derive(Default)]
pub(crate) struct Crypt<'a> {
    pub scheme: &'a str,
    pub salt: Option<String>,
    pub salt_size: Option<usize>,
    pub rounds: Option<usize>,
    /// Of bcrypt: the version that the hash begins with.
    pub ident: Option<String>,
}

impl Crypt<'_> {
    pub fn hash(&self, frame: &Frame, password: &str) -> Result<String> {
        if password.len() > MAX_PASSWORD_BYTES {
            return Err(Fault::new(format!(
                "it hashes over {MAX_PASSWORD_BYTES} bytes of password"
            )));
        }
        match self.scheme {
            "bcrypt" | "blowfish" => self.bcrypt(frame, password),
            "sha256" | "sha256_crypt" => self.sha(frame, password, 5, |salt, rounds| {
                sha_crypt::sha256_crypt_b64(password.as_bytes(), salt, &Sha256Params::new(rounds)?)
            }),
            "sha512" | "sha512_crypt" => self.sha(frame, password, 6, |salt, rounds| {
                sha_crypt::sha512_crypt_b64(password.as_bytes(), salt, &Sha512Params::new(rounds)?)
            }),
            other => Err(Fault::new(format!("the scheme {} is not supported", frame.show(other)))
                .help("use bcrypt, sha256 or sha512")),
        }
    }

    /// Ansible draws a new salt each time, which would change the cluster in every run.
    fn salt(&self, frame: &Frame, length: usize) -> String {
        let own = || SALTS.encode(digest(&SHA256, frame.next_seed().as_bytes()));
        self.salt.clone().unwrap_or_else(|| own().chars().take(length).collect())
    }

    fn bcrypt(&self, frame: &Frame, password: &str) -> Result<String> {
        let (salt, cost) = (self.salt(frame, 22), self.rounds.unwrap_or(BCRYPT_COST));
        let bytes = SALTS.decode(&salt).ok().and_then(|bytes| bytes.try_into().ok());
        let bytes =
            bytes.ok_or_else(|| Fault::new("bcrypt's salt must be 22 of A-Z a-z 0-9 . /"))?;
        // OpenShift 3 does not know 2b. For any UTF-8 text the three are the same hash.
        let ident = self.ident.as_deref().unwrap_or("2a");
        let version = match ident {
            "2a" => bcrypt::Version::TwoA,
            "2b" => bcrypt::Version::TwoB,
            "2y" => bcrypt::Version::TwoY,
            _ => return Err(Fault::new("bcrypt's ident must be 2a, 2b or 2y")),
        };
        let cost = u32::try_from(cost).ok().filter(|cost| (4..=31).contains(cost));
        let cost = cost.ok_or_else(|| Fault::new("bcrypt's rounds must be from 4 to 31"))?;
        frame.spend(8 << cost)?;
        let question = ["bcrypt", ident, &cost.to_string(), &salt, password];
        let hash = frame.shared.inventory.lookups.once(&question, || {
            let hash =
                bcrypt::hash_with_salt(password, cost, bytes).map_err(|it| it.to_string())?;
            Ok(hash.format_for_version(version))
        });
        hash.or(Err(Fault::unsuitable()))
    }

    fn sha(
        &self,
        frame: &Frame,
        password: &str,
        id: u8,
        hash: impl FnOnce(&[u8], usize) -> Result<String, sha_crypt::CryptError>,
    ) -> Result<String> {
        let salt = self.salt(frame, self.salt_size.unwrap_or(SHA_SALT_LENGTH));
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "./".contains(c);
        if salt.len() > SHA_SALT_LENGTH || !salt.chars().all(is_allowed) {
            return Err(Fault::new("the salt must be at most 16 of A-Z a-z 0-9 . /"));
        }
        let rounds = self.rounds.unwrap_or(SHA_ROUNDS);
        frame.spend(
            rounds.saturating_mul(1 + password.len() / 64) / 8 + password.len().pow(2) / 64,
        )?;
        let hash = hash(salt.as_bytes(), rounds);
        let hash = hash.map_err(|_| Fault::new("the rounds must be 1000 or more"))?;
        let rounds = if rounds == SHA_ROUNDS { String::new() } else { format!("rounds={rounds}$") };
        Ok(format!("${id}${rounds}{salt}${hash}"))
    }
}
