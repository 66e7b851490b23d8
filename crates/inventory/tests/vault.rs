//! Encrypted files and values, and where passwords come from. `cases/` has Ansible's own vaults.
#![cfg(test)]

mod support;

use std::num::NonZeroU32;

use aws_lc_rs::cipher::{AES_256, EncryptingKey, EncryptionContext, UnboundCipherKey};
use aws_lc_rs::{hmac, pbkdf2};
use inventory::{Inventory, Vault};
use serde_json::json;
use support::{Site, assert_says, hostvars, utf16, var};

fn encrypt(password: impl AsRef<[u8]>, plain: impl AsRef<[u8]>) -> String {
    let (salt, mut keys, rounds) = ([7; 32], [0; 80], NonZeroU32::new(10_000).unwrap());
    pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, rounds, &salt, password.as_ref(), &mut keys);
    let mut data = plain.as_ref().to_vec();
    let padding = 16 - data.len() % 16;
    data.resize(data.len() + padding, padding as u8);
    let key = EncryptingKey::ctr(UnboundCipherKey::new(&AES_256, &keys[..32]).unwrap()).unwrap();
    key.less_safe_encrypt(&mut data, EncryptionContext::Iv128(keys[64..].try_into().unwrap()))
        .unwrap();
    let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &keys[32..64]), &data);
    let body = [&salt, tag.as_ref(), &data].map(hex::encode).join("\n");
    format!("$ANSIBLE_VAULT;1.1;AES256\n{}\n", hex::encode(body))
}

fn inline(vault: &str) -> String {
    format!("a: !vault |\n  {}", vault.replace('\n', "\n  "))
}

#[test]
fn any_file_may_be_encrypted_with_any_of_the_passwords() {
    let json = json!({"j": {"__ansible_vault": encrypt("one", "4")}});
    let mut site = Site::new(&[
        ("hosts", &encrypt("one", "h i=1")),
        ("group_vars/all", &encrypt("two", "g: '{{ i }}'")),
        ("host_vars/h", &inline(&encrypt("two", "{{ 2"))),
        ("extra", &encrypt("one", "e: 3").replace("1.1;AES256", "1.2;AES256;prod")),
    ]);
    site.vault.add("one");
    site.vault.add("two\n");
    let inventory = site.load_with(&["hosts"], &[site.at("extra"), json.to_string()]).unwrap();
    assert_eq!(
        hostvars(&inventory)["h"],
        json!({"i": 1, "g": "{{ i }}", "a": "{{ 2", "e": 3, "j": "4"})
    );
    for (name, is_whole_file) in [("i", true), ("g", true), ("e", true), ("a", false), ("j", false)]
    {
        let var = var(&inventory, name);
        assert_eq!(
            (var.location.source.is_secret, var.is_literal),
            (is_whole_file, !is_whole_file)
        );
    }
    assert_eq!(format!("{:?}", site.vault), "Vault { .. }");
}

#[test]
fn a_missing_password_a_wrong_one_and_damage_are_told_apart() {
    let sound = encrypt("right", "a: hunter2");
    for (text, password, cause) in [
        (sound.clone(), None, "--vault-password-file or --ask-vault-pass"),
        (sound.clone(), Some("hunter2"), "password is wrong"),
        (sound[..sound.len() - 9].into(), Some("right"), "damaged"),
        (sound.replace("30", "3z"), None, "damaged"),
        (sound.replace("1.1", "1.0"), Some("right"), "version 1.1 or 1.2"),
    ] {
        for file in [inline(&text), text] {
            let mut site = Site::new(&[("hosts", "h"), ("group_vars/all", &file)]);
            password.into_iter().for_each(|password| site.vault.add(password));
            let errors = site.load(&["hosts"]).unwrap_err();
            assert_says(&errors, cause);
            assert!(!format!("{errors:?}").contains("hunter2"));
        }
    }
    let mut site = Site::new(&[("hosts", "h"), ("host_vars/h", &inline(&encrypt("p", b"\xff")))]);
    site.vault.add("p");
    assert_says(&site.load(&["hosts"]).unwrap_err(), "not UTF-8");
}

#[test]
fn a_password_comes_from_a_file_or_a_program() {
    let site = Site::new(&[]);
    let hosts = [site.write("hosts", encrypt("pass word", "h"))];
    for path in [
        site.write("plain", "\u{feff} pass word \r\n"),
        site.write("notepad", utf16("pass word\r\n", u16::to_le_bytes)),
        site.write("encrypted", encrypt("outer", "pass word\n")),
        site.executable("accident", "pass word\n"),
        site.executable("program", "#!/bin/sh\necho pass word $*\n"),
        site.executable("a-client.sh", "#!/bin/sh\n[ $1 = --vault-id ] && echo pass word\n"),
    ] {
        let mut vault = Vault::default();
        vault.add("outer");
        vault.add_file(&path).unwrap();
        assert!(Inventory::load(&hosts, &[], &vault).is_ok(), "{path:?}");
    }
    for (path, cause) in [
        (site.path("absent"), "cannot read"),
        (site.write("empty", "\n"), "is empty"),
        (site.executable("failing", "#!/bin/sh\nexit 1\n"), "failed"),
    ] {
        assert_says(&[Vault::default().add_file(&path).unwrap_err()], cause);
    }
}

#[test]
fn a_password_file_opens_what_was_locked_with_its_very_bytes() {
    for password in [&b"\xef\xbb\xbfmarked"[..], b"\xff\x00\xe9"] {
        let mut site = Site::new(&[("hosts", &encrypt(password, "h a=1"))]);
        site.vault.add_file(&site.write("password", password)).unwrap();
        assert_eq!(var(&site.load(&["hosts"]).unwrap(), "a").value, 1);
    }
}
