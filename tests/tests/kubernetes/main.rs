//! Real installs of upstream Kubernetes.

mod apart;
mod ha;
mod hosted;
