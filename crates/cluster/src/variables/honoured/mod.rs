//! To honour a variable, declare it in one of these tables and read it in `config`. An addon
//! declares its own, in its folder.

use super::About;

/// Declares variables, and lists them in `ALL`. The comment on each is its description in
/// `install variables`. `only` names its product, and `in` the minor releases of OpenShift 3 that
/// have it.
#[macro_export]
macro_rules! variables {
    ($(#[doc = $description:literal] $constant:ident: $kind:ty = $($name:literal)|+ $(, only $product:ident)? $(, in $first:literal..=$last:literal)?;)*) => {
        $(
            #[doc = $description]
            pub const $constant: $crate::variables::Variable<$kind> = $crate::variables::Variable {
                about: &$crate::variables::About {
                    names: &[$($name),+],
                    description: $description.trim_ascii(),
                    kind: <$kind as $crate::variables::Kind>::NAME,
                    only: [$(Some($crate::Product::$product),)? None][0],
                    minors: [$(($first, $last),)? (0, u32::MAX)][0],
                },
                kind: std::marker::PhantomData,
            };
        )*
        pub(super) const ALL: &[&$crate::variables::About] = &[$($constant.about),*];
    };
}

mod additions;
mod api;
mod base;
mod catalog;
mod cloud;
mod connection;
mod hosted;
mod network;
mod packages;
mod system;

pub use additions::*;
pub use api::*;
pub use base::*;
pub use catalog::*;
pub use cloud::*;
pub use connection::*;
pub use hosted::*;
pub use network::*;
pub use packages::*;
pub use system::*;

pub(super) const TABLES: &[&[&About]] = &[
    connection::ALL,
    base::ALL,
    packages::ALL,
    system::ALL,
    api::ALL,
    network::ALL,
    cloud::ALL,
    hosted::ALL,
    catalog::ALL,
    additions::ALL,
];
