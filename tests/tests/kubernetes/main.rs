//! Real installs of upstream Kubernetes.

mod apart;
mod day_two;
mod discovery;
mod ha;
mod hosted;
mod renewal;
