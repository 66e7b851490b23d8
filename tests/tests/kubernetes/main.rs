//! Real installs of upstream Kubernetes.

mod additions;
mod apart;
mod backups;
mod charts;
mod cis;
mod day_two;
mod discovery;
mod ha;
mod hosted;
mod network;
mod renewal;
mod rotate;
mod upgrade;
mod verify;
mod vm;
