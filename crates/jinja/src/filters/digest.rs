//! Filters that hash a text or a password.

use aws_lc_rs::digest;
use md5::{Digest as _, Md5};
use minijinja::Value;

use super::{Call, Filter};
use crate::crypt::Crypt;
use crate::error::{Fault, Result};
use crate::python;

pub(super) const FILTERS: &[(&str, Filter)] = &[
    ("checksum", |call| hash(call, "sha1")),
    ("hash", |call| hash(call, &call.text_or(0, "hashtype", "sha1")?)),
    ("md5", |call| hash(call, "md5")),
    ("password_hash", password_hash),
    ("sha1", |call| hash(call, "sha1")),
];

fn hash(call: &Call, name: &str) -> Result<Value> {
    let algorithm = match name.to_lowercase().as_str() {
        "md5" => return Ok(hex::encode(Md5::digest(call.text()?)).into()),
        "sha1" => &digest::SHA1_FOR_LEGACY_USE_ONLY,
        "sha224" => &digest::SHA224,
        "sha256" => &digest::SHA256,
        "sha384" => &digest::SHA384,
        "sha512" => &digest::SHA512,
        "sha3_256" => &digest::SHA3_256,
        "sha3_384" => &digest::SHA3_384,
        "sha3_512" => &digest::SHA3_512,
        _ => return Err(Fault::unsupported(format!("the hash {}", call.frame.show(name)))),
    };
    Ok(hex::encode(digest::digest(algorithm, call.text()?.as_bytes())).into())
}

fn password_hash(call: &mut Call) -> Result<Value> {
    let given = |position, name| call.optional(position, name).filter(Value::is_true);
    let text = |position, name| given(position, name).map(|it| python::text(&it)).transpose();
    let number = |position, name| {
        text(position, name)?.map(|it| it.parse().or(Err(Fault::unsuitable()))).transpose()
    };
    let crypt = Crypt {
        scheme: &call.text_or(0, "hashtype", "sha512")?,
        salt: text(1, "salt")?,
        salt_size: number(2, "salt_size")?,
        rounds: number(3, "rounds")?,
        ident: text(4, "ident")?,
    };
    crypt.hash(call.frame, call.text()?).map(Value::from)
}
