//! What OpenSSL makes of our files, and we of its.

use std::fs;
use std::process::Command;

use pki::{Certificate, Csr, Error, Key};
use tempfile::TempDir;

use super::*;

struct OpenSsl(TempDir);

impl OpenSsl {
    fn new() -> Self {
        let openssl = Self(tempfile::tempdir().unwrap());
        openssl.write("plain.cnf", "[req]\ndistinguished_name=dn\nstring_mask=default\n[dn]\n");
        openssl
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    #[track_caller]
    fn run(&self, arguments: &str) -> String {
        let mut command = Command::new("openssl");
        let output =
            command.args(arguments.split_whitespace()).current_dir(&self.0).output().unwrap();
        assert!(
            output.status.success(),
            "{arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    /// Verifies the chain, and returns OpenSSL's description of the leaf.
    #[track_caller]
    fn verify(&self, authority: &Authority, leaf: &Pair, options: &str) -> String {
        self.write("ca.crt", authority.pair().certificate.pem());
        self.write("leaf.crt", leaf.certificate.pem());
        assert_eq!(
            self.run(&format!("verify -CAfile ca.crt {options} leaf.crt")),
            "leaf.crt: OK\n"
        );
        self.run("x509 -in leaf.crt -noout -text -nameopt sep_comma_plus,sname")
    }

    /// A CA as Go makes them: its name is of PrintableStrings where it can be.
    fn authority(&self, key: &str, subject: &str, key_id: &str) -> Authority {
        self.write("ca.key", key);
        let certificate = self.run(&format!(
            "req -x509 -config plain.cnf -key ca.key -days 100 -subj {subject} \
             -addext basicConstraints=critical,CA:TRUE -addext subjectKeyIdentifier={key_id} \
             -addext authorityKeyIdentifier=none"
        ));
        let stored =
            Stored { certificate: Some(certificate.as_bytes()), key: Some(key.as_bytes()) };
        Authority::ensure(&authority_spec(), stored, Timestamp::now()).unwrap()
    }
}

#[test]
fn new_keys_are_in_the_forms_that_old_go_reads() {
    let openssl = OpenSsl::new();
    for (kind, label, detail) in [
        (KeyKind::Rsa2048, "RSA PRIVATE KEY", "2048 bit"),
        (KeyKind::Rsa4096, "RSA PRIVATE KEY", "4096 bit"),
        (KeyKind::EcdsaP256, "EC PRIVATE KEY", "prime256v1"),
    ] {
        let key = Key::generate(kind).unwrap();
        openssl.write("key", key.pem());
        assert!(key.pem().starts_with(&format!("-----BEGIN {label}-----\n")));
        assert_eq!(openssl.run("pkey -in key -traditional"), key.pem());
        assert_eq!(openssl.run("pkey -in key -pubout"), key.public_pem());
        assert!(openssl.run("pkey -in key -noout -text").contains(detail));
    }
}

#[test]
fn stored_keys_keep_their_text() {
    let openssl = OpenSsl::new();
    for command in [
        "genrsa -traditional 2048",
        "genrsa 2048",
        "ecparam -genkey -name prime256v1",
        "genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-384",
    ] {
        let pem = format!("{}{}", authority().pair().certificate.pem(), openssl.run(command))
            .replace('\n', "\r\n");
        openssl.write("key", &pem);
        let key = Key::parse(pem.as_bytes()).unwrap();
        assert_eq!(key.pem(), pem);
        assert_eq!(key.public_pem(), openssl.run("pkey -in key -pubout"));
    }
    for form in ["", "-traditional"] {
        let pem = openssl.run(&format!("pkey -in key -aes128 -passout pass:secret {form}"));
        assert!(matches!(Key::parse(pem.as_bytes()), Err(Error::EncryptedKey)));
    }
}

#[test]
fn our_chains_pass_strict_verification() {
    let openssl = OpenSsl::new();
    let subject = Subject::new("n".repeat(80), ["one", "two", "three"]);
    for (key, usage, purpose, usages) in [
        (KeyKind::Rsa2048, Usage::Server, "sslserver", "Digital Signature, Key Encipherment\n"),
        (KeyKind::EcdsaP256, Usage::Client, "sslclient", "Digital Signature\n"),
    ] {
        let ca = Authority::ensure(
            &AuthoritySpec { key, ..authority_spec() },
            Stored::default(),
            day(0),
        )
        .unwrap();
        let leaf =
            issue(&ca, &LeafSpec { subject: subject.clone(), key, usage, ..leaf_spec() }, day(0));
        let options = format!(
            "-x509_strict -check_ss_sig -purpose {purpose} -attime {} \
             -verify_hostname master.example.com -verify_ip 2001:db8::1",
            day(1).as_second()
        );
        let text = openssl.verify(&ca, &leaf, &options);
        for expected in [
            &format!("Subject: {subject}\n"),
            "Not Before: Dec 31 23:00:00 2029",
            "Not After : Jan  1 00:00:00 2031",
            "Subject Key Identifier",
            "Authority Key Identifier",
            usages,
        ] {
            assert!(text.contains(expected), "{expected} is not in {text}");
        }
        assert_eq!(leaf.certificate.subject(), &subject);
        assert_eq!(leaf.certificate.names(), leaf_spec().names);
    }
}

#[test]
fn one_key_certified_twice_gets_two_serial_numbers() {
    let (openssl, ca) = (OpenSsl::new(), authority());
    let key_only = Stored { certificate: None, ..stored(ca.pair()) };
    let serial = || {
        openssl.write(
            "leaf.crt",
            ca.leaf(&leaf_spec(), key_only, day(0)).unwrap().pair.certificate.pem(),
        );
        openssl.run("x509 -in leaf.crt -noout -serial")
    };
    assert_ne!(serial(), serial());
}

#[test]
fn a_foreign_authority_signs_under_its_exact_name() {
    let openssl = OpenSsl::new();
    let key = openssl.run("genrsa -traditional 2048");
    for (subject, key_id) in [
        ("/CN=openshift-signer@1540000000", "none"),
        ("/CN=printable", "0123456789"),
        ("/DC=com/DC=example/OU=a/OU=b/O=x+O=y/CN=repeats", "hash"),
    ] {
        let ca = openssl.authority(&key, subject, key_id);
        let leaf = issue(&ca, &leaf_spec(), Timestamp::now());
        let text = openssl.verify(&ca, &leaf, "-purpose sslserver");
        assert_eq!(text.contains("Authority Key Identifier"), key_id != "none");

        let name = |file: &str, field: &str| {
            let dump =
                openssl.run(&format!("x509 -in {file} -noout -{field} -nameopt dump_all,dump_der"));
            dump.strip_prefix(field).unwrap().to_owned()
        };
        assert_eq!(name("leaf.crt", "issuer"), name("ca.crt", "subject"));
    }
}

#[test]
fn an_authority_whose_leaves_could_never_be_kept_is_refused() {
    let openssl = OpenSsl::new();
    let ca = openssl.authority(&openssl.run("ecparam -genkey -name secp521r1"), "/CN=ca", "hash");
    let result = ca.leaf(&leaf_spec(), Stored::default(), Timestamp::now());
    assert!(matches!(result, Err(Error::AuthorityUnverifiable)));
}

#[test]
fn a_chain_is_kept_whole() {
    let ca = authority();
    let leaf = issue(&ca, &leaf_spec(), day(0));
    let chain = format!("{}{}", leaf.certificate.pem(), ca.pair().certificate.pem());
    let before = Stored { certificate: Some(chain.as_bytes()), ..stored(&leaf) };
    assert_eq!(ca.leaf(&leaf_spec(), before, day(1)).unwrap().pair.certificate.pem(), chain);

    let first = Certificate::parse(chain.as_bytes()).unwrap();
    assert!(first.same_as(&leaf.certificate) && !first.same_as(&ca.pair().certificate));
}

#[test]
fn requests_are_read_and_verified() {
    let openssl = OpenSsl::new();
    let [key, other] = [(); 2].map(|()| Key::generate(KeyKind::EcdsaP256).unwrap());
    openssl.write("key", key.pem());
    let request = |names: &str| {
        openssl.run(&format!(
            "req -new -config plain.cnf -key key -subj /O=system:nodes/CN=system:node:n \
             -addext subjectAltName={names}"
        ))
    };
    // DNS:n, an empty DNS name, and IP:192.0.2.1, as the kubelet of 3.11 writes them.
    let kubelet = request("DER:300b82016e82008704c0000201");
    let csr = Csr::parse(kubelet.as_bytes()).unwrap();
    assert_eq!(csr.subject, Subject::new("system:node:n", ["system:nodes"]));
    assert_eq!(csr.names, ["n", "192.0.2.1"].map(Name::parse));
    assert!(!csr.has_other_names && csr.is_for(&key) && !csr.is_for(&other));
    for names in ["DNS:n,email:a@example.com", "URI:spiffe://n", "DER:0500"] {
        assert!(Csr::parse(request(names).as_bytes()).unwrap().has_other_names, "{names}");
    }

    let mut der = pem::parse(kubelet).unwrap().into_contents();
    *der.last_mut().unwrap() ^= 1;
    let damaged = pem::encode(&pem::Pem::new("CERTIFICATE REQUEST", der));
    assert!(matches!(Csr::parse(damaged.as_bytes()), Err(Error::BadRequestSignature)));
}
