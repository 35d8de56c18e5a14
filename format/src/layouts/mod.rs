//! The registry of built-in layouts and targets, and what turns any layout's description into a packer and a view.

pub mod binary;
pub mod custom;
pub mod decode;
#[cfg(feature = "pack")]
pub mod encode;
pub mod gpu;
pub mod gpu8;
pub mod gpu_bake;
#[cfg(feature = "interpreter")]
pub mod interpret;
pub mod packed;
pub mod q16;
pub mod soa;
pub mod support;
mod wide;

use crate::Array;

/// Gives the macro `$then` every layout, as `module::View "name"`, the quickest on a CPU first.
///
/// The name is that of the loader's cargo feature, after `target-`.
#[macro_export]
macro_rules! with_layouts {
    ($then:ident) => {
        $then! { soa::Soa "soa", packed::Packed "packed", q16::Q16 "q16", gpu::Gpu "gpu", gpu8::Gpu8 "gpu8", custom::Custom "custom" }
    };
}

/// The targets that a loader knows by name, in the order in which a file stores them.
pub const TARGETS: &[Target] = &[
    Target { name: "gpu", layout: LayoutKind::Gpu, arrays: gpu::ARRAYS },
    Target { name: "q16", layout: LayoutKind::Q16, arrays: q16::ARRAYS },
    Target { name: "soa", layout: LayoutKind::Soa, arrays: soa::ARRAYS },
    Target { name: "gpu-bake", layout: LayoutKind::Gpu, arrays: gpu_bake::ARRAYS },
    Target { name: "gpu8", layout: LayoutKind::Gpu8, arrays: gpu8::ARRAYS },
    Target { name: "packed", layout: LayoutKind::Packed, arrays: packed::ARRAYS },
];

macro_rules! kinds {
    ($($module:ident :: $view:ident $name:literal),*) => {
        /// Names one of the types that are a [`Layout`](crate::Layout).
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
        pub enum LayoutKind {
            #[default]
            $(#[doc = concat!("[`", stringify!($module), "::", stringify!($view), "`].")] $view),*
        }

        impl LayoutKind {
            /// All of them, the quickest on a CPU first.
            pub const ALL: &[Self] = &[$(Self::$view),*];

            /// Its name in [`with_layouts!`](crate::with_layouts).
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$view => $name),*
                }
            }
        }
    };
}
with_layouts!(kinds);

/// What `--targets` names: a set of sections, and the layout that views them.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Its name.
    pub name: &'static str,
    /// Its layout.
    pub layout: LayoutKind,
    /// Its sections, besides `pieces`.
    pub arrays: &'static [Array],
}

impl Target {
    /// The built-in target with this name.
    pub fn named(name: &str) -> Option<Self> {
        TARGETS.iter().copied().find(|target| target.name == name)
    }
}
