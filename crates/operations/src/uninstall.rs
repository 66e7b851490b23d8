//! `uninstall`: takes the cluster, with all its data, off the hosts.

use crate::{Given, Needs, Operation, Refusal, Runbook, as_installed, shared::erase};

pub struct Uninstall;

impl Runbook for Uninstall {
    fn name(&self) -> String {
        "uninstall".into()
    }

    /// Every host must be reachable, or one would keep running part of a cluster that is gone.
    fn needs(&self) -> Needs<'_> {
        Needs { consent: true, every_host: true, skips_checks: true, ..Needs::default() }
    }

    fn operation(&self, &Given { spec, live, .. }: &Given) -> Result<Operation, Refusal> {
        Operation::default()
            .asking(format!(
                "The cluster at {} and all that it stores will be lost.",
                spec.public_api_url()
            ))
            .converge(erase::steps(&as_installed(spec, live)?))
    }
}
