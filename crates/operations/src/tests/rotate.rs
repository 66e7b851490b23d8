//! The rounds of a rotation, on masters whose files are written as each round has them.

use cluster::Cluster;
use distros::Intent;
use jiff::Timestamp;
use live::{Live, Rotated, Rotations, Round};
use pki::{Certificate, certificates_in};
use trust::{Ca, rotation};

use super::{operation, refusals};
use crate::{Command, Rotate, desired};

const CA: &str = "/etc/kubernetes/pki/ca.crt";
const RING: &str = "/etc/kubernetes/pki/encryption.yaml";

/// Gives the hosts the keys that an apply would, as far as the next run reads them.
pub(super) fn converge(spec: &Cluster, live: &Live) -> Live {
    let trust = desired::context(spec, live, Intent::default(), Timestamp::now()).unwrap().trust;
    let mut live = live.clone();
    for host in &spec.hosts {
        let shared = trust.shared.iter().filter(|_| host.roles.master);
        let files = shared
            .chain(&trust.by_host[&host.name])
            .map(|it| (it.path().into(), it.content().into()));
        let read = desired::paths(spec, &desired::keys(spec, Timestamp::now()), host);
        live.hosts
            .entry(host.name.clone())
            .or_default()
            .files
            .extend(files.filter(|(path, _)| read.contains(path)));
    }
    live
}

fn installed() -> (Cluster, Live) {
    let mut spec = fixtures::cluster("[masters]\nm\n[nodes]\nm\nn", "deployment_type=kubernetes");
    spec.hosts.iter_mut().for_each(|it| it.survey.managed = true);
    let live = converge(&spec, &Live::default());
    (spec, live)
}

fn begin(of: Rotated, spec: &Cluster, live: &Live) -> Result<Rotations, String> {
    let now = Timestamp::now();
    rotation::begin(of, spec, &desired::keys(spec, now), live, now).map_err(|it| it.message)
}

/// The hosts after each round.
fn rounds(of: Rotated, spec: &Cluster, live: &Live) -> [Live; 3] {
    let (mut record, mut live) = (begin(of, spec, live).unwrap(), live.clone());
    [(); 3].map(|()| {
        live = converge(spec, &record.stored_in(spec, &live));
        record = record.next_round();
        live = record.stored_in(spec, &live);
        live.clone()
    })
}

#[test]
fn nothing_is_signed_by_a_ca_that_a_host_does_not_trust_yet_or_any_more() {
    let (spec, before) = installed();
    let [trusting, using, dropped] = rounds(Rotated::Ca, &spec, &before);
    let file =
        |live: &Live, host: usize, path| live.file(&spec.hosts[host], path).unwrap().to_vec();
    let server =
        |live| Certificate::parse(&file(live, 0, "/etc/kubernetes/pki/apiserver.crt")).unwrap();
    let accepts = |node, api| {
        certificates_in(&file(node, 1, CA)).iter().any(|it| server(api).is_signed_by(it))
    };
    for (one, next) in [(&before, &trusting), (&trusting, &using), (&using, &dropped)] {
        assert!(accepts(one, next) && accepts(next, one));
    }
    assert!(!accepts(&dropped, &before));
    assert_ne!(server(&dropped).public_key(), server(&before).public_key());
    let settled = converge(&spec, &dropped);
    for path in [CA, "/etc/kubernetes/admin.conf", "/etc/kubernetes/pki/etcd/peer.key"] {
        assert_eq!(file(&settled, 0, path), file(&dropped, 0, path), "{path}");
    }
    let trust =
        desired::context(&spec, &dropped, Intent::default(), Timestamp::now()).unwrap().trust;
    assert_eq!(certificates_in(trust.authority(Ca::Etcd).as_bytes()).len(), 1);
}

#[test]
fn an_older_backup_is_ours_and_its_secrets_are_read_until_they_are_encrypted_again() {
    let (spec, before) = installed();
    let files = |live: &Live| live.on(&spec.hosts[0]).files.clone();
    let [_, midway, after] = rounds(Rotated::Encryption, &spec, &before);
    let keys = desired::keys(&spec, Timestamp::now());
    let (mut record, made) = (Rotations::read(&spec, &after).unwrap(), Timestamp::UNIX_EPOCH);
    for backup in [&before, &midway].map(files) {
        assert!(rotation::is_retired(&record, &backup[RING]));
        let again = rotation::reopen(&spec, &keys, &after, (&backup, made)).unwrap().unwrap();
        assert_eq!(again.round_of(Rotated::Encryption), Some(Round::Use));
        assert_eq!(again.file(RING).unwrap().as_bytes(), files(&midway)[RING]);
        assert_eq!(again.next_round().file(RING).unwrap().as_bytes(), files(&after)[RING]);
    }
    assert!(rotation::reopen(&spec, &keys, &after, (&files(&after), made)).unwrap().is_none());
    assert!(!rotation::is_retired(&record, &files(&installed().1)[RING]));

    record.encrypted_since = Some(Timestamp::now());
    let after = record.stored_in(&spec, &after);
    let keyless =
        |made| rotation::reopen(&spec, &keys, &after, (&live::Files::new(), made)).is_ok();
    assert_eq!([made, Timestamp::MAX].map(keyless), [false, true]);
}

#[test]
fn keys_that_encrypt_more_than_secrets_are_not_replaced() {
    let (spec, mut live) = installed();
    let ring = live.hosts.get_mut(&spec.hosts[0].name).unwrap().files.get_mut(RING).unwrap();
    *ring = String::from_utf8_lossy(ring).replace("- secrets", "- configmaps").into();
    assert!(begin(Rotated::Encryption, &spec, &live).err().unwrap().contains("more than Secrets"));
}

#[test]
fn a_rotation_is_finished_before_another_begins_and_is_not_repeated() {
    let ((spec, before), asked) = (installed(), Timestamp::now());
    let rotate = |of, has_begun| Command::Rotate(Rotate { of, asked, has_begun });
    let [midway, _, after] = rounds(Rotated::ServiceAccounts, &spec, &before);
    let refused = refusals(operation(&rotate(Rotated::Ca, false), &spec, &midway, None));
    assert_eq!(refused[0].message, "`rotate service-accounts` is unfinished");
    let resumed = rotate(Rotated::ServiceAccounts, true);
    assert_eq!(operation(&resumed, &spec, &midway, None).unwrap().then, Some(resumed.clone()));
    assert_eq!(operation(&resumed, &spec, &after, None).unwrap().steps().count(), 0);
}
