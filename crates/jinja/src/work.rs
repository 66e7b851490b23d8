//! The work of all renders together. Each may be within its own limit, and be repeated for
//! thousands of hosts.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::MAX_TOTAL_STEPS;
use crate::error::{Fault, Result};

#[derive(Default)]
pub(crate) struct Work(AtomicUsize);

impl Work {
    pub fn spend(&self, steps: usize) -> Result<()> {
        self.0.fetch_add(steps, Ordering::Relaxed);
        if self.is_spent() { Err(Fault::too_much_work_in_all()) } else { Ok(()) }
    }

    pub fn is_spent(&self) -> bool {
        self.0.load(Ordering::Relaxed) > MAX_TOTAL_STEPS
    }
}
