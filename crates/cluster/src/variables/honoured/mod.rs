//! To honour a variable, declare it in one of these tables and read it in `config`.

use super::About;

macro_rules! variables {
    ($(#[doc = $description:literal] $constant:ident: $kind:ty = $($name:literal)|+ $(, only $product:ident)?;)*) => {
        $(
            #[doc = $description]
            pub const $constant: $crate::variables::Variable<$kind> = $crate::variables::Variable {
                about: &About {
                    names: &[$($name),+],
                    description: $description.trim_ascii(),
                    only: [$(Some($crate::Product::$product),)? None][0],
                },
                kind: std::marker::PhantomData,
            };
        )*
        pub(super) const ALL: &[&About] = &[$($constant.about),*];
    };
}

mod api;
mod base;
mod consoles;
mod hosted;
mod network;

pub use api::*;
pub use base::*;
pub use consoles::*;
pub use hosted::*;
pub use network::*;

pub fn honoured() -> impl Iterator<Item = &'static About> {
    [base::ALL, api::ALL, network::ALL, hosted::ALL, consoles::ALL].into_iter().flatten().copied()
}
