//! `certs renew`: an apply in which certificates are signed again, with the keys that they have.
//! The servers that read them restart in turn, as they do for any other change of their files.

use distros::Intent;
use trust::Renewal;

use crate::{Given, Operation, Refusal, apply};

pub(crate) fn operation(given: &Given, renewal: Renewal) -> Result<Operation, Refusal> {
    apply::converge(given, Intent { renewal: Some(renewal), ..Intent::default() })
}
