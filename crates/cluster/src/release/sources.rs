//! Where each release's packages come from.
