//! What addons are built from.

pub mod app;
pub mod component;
pub mod disks;
pub mod foreign;
pub mod former;
pub mod local;
pub mod sized;
pub mod stack;
pub mod switch;
pub mod volumes;
