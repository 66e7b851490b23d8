//! To honour a variable, declare it in one of these tables and read it in `config`.
//! `only` names its product, and `in` the minor releases of OpenShift 3 that have it.

use super::About;

macro_rules! variables {
    ($(#[doc = $description:literal] $constant:ident: $kind:ty = $($name:literal)|+ $(, only $product:ident)? $(, in $first:literal..=$last:literal)?;)*) => {
        $(
            #[doc = $description]
            pub const $constant: $crate::variables::Variable<$kind> = $crate::variables::Variable {
                about: &About {
                    names: &[$($name),+],
                    description: $description.trim_ascii(),
                    kind: <$kind as $crate::variables::kind::Kind>::NAME,
                    only: [$(Some($crate::Product::$product),)? None][0],
                    minors: [$(($first, $last),)? (0, u32::MAX)][0],
                },
                kind: std::marker::PhantomData,
            };
        )*
        pub(super) const ALL: &[&About] = &[$($constant.about),*];
    };
}

mod api;
mod base;
mod connection;
mod consoles;
mod hosted;
mod network;
mod packages;
mod system;

pub use api::*;
pub use base::*;
pub use connection::*;
pub use consoles::*;
pub use hosted::*;
pub use network::*;
pub use packages::*;
pub use system::*;

pub fn honoured() -> impl Iterator<Item = &'static About> {
    [
        connection::ALL,
        base::ALL,
        packages::ALL,
        system::ALL,
        api::ALL,
        network::ALL,
        hosted::ALL,
        consoles::ALL,
    ]
    .into_iter()
    .flatten()
    .copied()
}

/// The honoured variable that goes by `name`.
pub fn about(name: &str) -> Option<&'static About> {
    honoured().find(|about| about.names.contains(&name))
}
