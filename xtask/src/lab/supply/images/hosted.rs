//! The images of what Origin hosts on itself. Each is left out if the release lacks a file of it.

use super::Image;

pub const IMAGES: &[Image] = &[];
