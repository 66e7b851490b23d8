//! Real installs of upstream Kubernetes.

mod additions;
mod apart;
mod backups;
mod charts;
mod cis;
mod cloud;
mod day_two;
mod discovery;
mod dual_stack;
mod ha;
mod hosted;
mod monitoring;
mod network;
mod oidc;
mod production;
mod registries;
mod renewal;
mod rotate;
mod storage;
mod upgrade;
mod verify;
mod virtual_address;
mod vm;
mod walkthroughs;
