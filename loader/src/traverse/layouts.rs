//! How traversals treat each layout, and the layout that stands for any other.

use bvhcook_format::lanes::apart;
use bvhcook_format::layouts::binary::{BinaryNode, Gathered, Opened};
use bvhcook_format::layouts::{self, LayoutKind};
use bvhcook_format::{Arrays, Children, Label, Layout, Piece, Ref, Triangles, with_layouts};
use fearless_simd::Simd;

use crate::file::is_compiled;

pub struct Tuning {
    /// Queries are compiled for it. Otherwise they reach it through [`AnyLayout`], by a call for each node and leaf.
    pub is_inlined: bool,
    /// Rays gain enough from AVX-512 to pay for another copy.
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    pub uses_avx512: bool,
    pub fetches: Fetch,
    /// A node's records lie apart, so a stream locates them a step early, and queries use the file's kept nodes.
    pub is_gathered: bool,
}

/// What a lone query prefetches at a node.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fetch {
    /// The first and the last of the children that it wants.
    Wanted,
    /// Each child, since [`Layout::address`] is cheap and these fetches need not wait for the boxes' test.
    Each,
    /// So many cache lines from [`Layout::children_address`] on.
    Lines(usize),
}

const INDIRECT: Tuning = Tuning { is_inlined: false, uses_avx512: false, fetches: Fetch::Wanted, is_gathered: false };

pub const fn tuning(layout: LayoutKind) -> Tuning {
    match layout {
        LayoutKind::Soa => Tuning { is_inlined: true, uses_avx512: true, fetches: Fetch::Each, ..INDIRECT },
        // As many as eight nodes take. A node's blocks take about as much.
        LayoutKind::Packed => Tuning { is_inlined: true, uses_avx512: true, fetches: Fetch::Lines(10), ..INDIRECT },
        LayoutKind::Q16 => Tuning { is_inlined: true, uses_avx512: true, is_gathered: true, ..INDIRECT },
        LayoutKind::Gpu => Tuning { is_inlined: true, is_gathered: true, ..INDIRECT },
        _ => INDIRECT,
    }
}

/// A layout, as traversals use it.
pub trait Tuned<'a>: Layout<'a> + Clone {
    const TUNING: Tuning;

    /// Becomes the view of another piece.
    #[inline(always)]
    fn enter(&mut self, piece: &Piece, arrays: &Arrays<'a>) -> Option<()> {
        *self = Self::new(piece, arrays)?;
        Some(())
    }
}

macro_rules! any_layout {
    ($($module:ident :: $view:ident $name:literal),*) => {
        $(impl<'a> Tuned<'a> for layouts::$module::$view<'a> {
            const TUNING: Tuning = tuning(LayoutKind::$view);
        })*

        /// A piece in any layout that this build can read.
        #[derive(Clone, Default)]
        #[allow(clippy::large_enum_variant, reason = "queries do not allocate")]
        pub enum AnyLayout<'a> {
            #[default]
            None,
            $($view(layouts::$module::$view<'a>)),*
        }

        impl<'a> Tuned<'a> for AnyLayout<'a> {
            const TUNING: Tuning = INDIRECT;

            /// In place, since a described layout's view is large.
            #[inline(never)]
            fn enter(&mut self, piece: &Piece, arrays: &Arrays<'a>) -> Option<()> {
                match arrays.layout {
                    $(LayoutKind::$view if const { is_compiled(LayoutKind::$view) } => {
                        *self = Self::$view(Layout::new(piece, arrays)?);
                    })*
                    _ => return None,
                }
                Some(())
            }
        }

        macro_rules! forward {
            ($any:expr, $layout:ident => $work:expr) => {
                match $any {
                    $(AnyLayout::$view($layout) if const { is_compiled(LayoutKind::$view) } => $work,)*
                    _ => None,
                }
            };
        }
    };
}
with_layouts!(any_layout);

impl AnyLayout<'_> {
    #[inline(always)]
    fn open<S: Simd>(&self, simd: S, at: Ref) -> Option<Opened<S>> {
        apart(
            simd,
            #[inline(always)]
            || forward!(self, layout => Some(Opened::of(&layout.node(simd, at)?))),
        )
    }

    #[inline(always)]
    fn gather<S: Simd>(&self, simd: S, at: Ref) -> Option<Gathered<S>> {
        apart(
            simd,
            #[inline(always)]
            || forward!(self, layout => Some(Gathered::of(&layout.leaf(simd, at)?))),
        )
    }
}

impl<'a> Layout<'a> for AnyLayout<'a> {
    fn new(piece: &Piece, arrays: &Arrays<'a>) -> Option<Self> {
        let mut any = Self::None;
        any.enter(piece, arrays).map(|()| any)
    }

    #[inline(always)]
    fn node<S: Simd>(&self, simd: S, at: Ref) -> Option<impl Children<S>> {
        self.open(simd, at)
    }

    #[inline(always)]
    fn stored_node<S: Simd>(&self, simd: S, at: Ref) -> Option<impl Children<S>> {
        forward!(self, layout => Some(Opened::of(&layout.stored_node(simd, at)?)))
    }

    #[inline(always)]
    fn leaf<S: Simd>(&self, simd: S, at: Ref) -> Option<impl Triangles<S>> {
        self.gather(simd, at)
    }

    fn capacity(&self, piece: &Piece) -> usize {
        forward!(self, layout => Some(layout.capacity(piece))).unwrap_or(0)
    }

    #[inline(never)]
    fn label(&self, at: Ref, lane: usize) -> Option<Label> {
        forward!(self, layout => layout.label(at, lane))
    }

    #[inline(never)]
    fn address(&self, at: Ref) -> *const u8 {
        forward!(self, layout => Some(layout.address(at))).unwrap_or_default()
    }

    #[inline(always)]
    fn binary_node<S: Simd>(&self, simd: S, index: u32) -> Option<BinaryNode> {
        forward!(self, layout => layout.binary_node(simd, index))
    }
}
