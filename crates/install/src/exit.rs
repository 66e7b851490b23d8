//! The exit codes, which are a contract.

use std::process::ExitCode;

use engine::Outcome;

/// `plan --exit-code` found changes.
pub const CHANGES: u8 = 10;
/// `certs check` found a certificate that is due for renewal.
pub const DUE: u8 = 11;
/// `certs check` found an expired certificate.
pub const EXPIRED: u8 = 12;

pub fn code(outcome: Outcome) -> ExitCode {
    ExitCode::from(match outcome {
        Outcome::Done => 0,
        Outcome::StepFailed => 1,
        Outcome::BadInput => 2,
        Outcome::CheckFailed => 3,
        Outcome::Unreachable => 4,
        Outcome::Locked => 5,
        Outcome::Stale => 6,
        Outcome::Interrupted => 130,
    })
}
