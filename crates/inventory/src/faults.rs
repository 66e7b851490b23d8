//! The errors, or the warnings, of one reading.

use crate::{Error, MAX_FAULTS};

/// Bounded, because a log that is passed for an inventory has a fault on every line.
#[derive(Default)]
pub(crate) struct Faults(Vec<Error>);

impl Faults {
    pub fn is_full(&self) -> bool {
        self.0.len() > MAX_FAULTS
    }

    pub fn push(&mut self, fault: Error) {
        if self.is_full() || self.0.last().is_some_and(|last| fault.repeats(last)) {
            return;
        }
        self.0.push(if self.0.len() < MAX_FAULTS {
            fault
        } else {
            let message = format!("there are over {MAX_FAULTS} faults, and the rest are not shown");
            Error { location: fault.location, ..Error::new(message) }
        });
    }

    pub fn into_vec(self) -> Vec<Error> {
        self.0
    }
}
