//! Runs the copy of a query that was compiled for a scope's layout and for this CPU.

use bvhcook_format::lanes::apart;
use bvhcook_format::layouts::{self, LayoutKind};
use bvhcook_format::with_layouts;
use fearless_simd::{Level, Simd};

use super::Scope;
use super::layouts::{AnyLayout, Tuned, tuning};
use crate::file::{is_compiled, is_listed};

/// Work that is written once, and compiled for layouts and sets of SIMD instructions.
pub trait Kernel {
    type Output;

    /// Whether it is worth a copy for AVX-512.
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    const USES_AVX512: bool = false;

    /// Must be `#[inline(always)]`, as must all the SIMD code that it calls.
    fn run<'a, S: Simd, L: Tuned<'a>>(self, simd: S, scope: &Scope<'a>) -> Self::Output;
}

/// A limit on the SIMD instructions that queries use. The answers are the same under each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instructions {
    /// Those that the program was compiled for.
    Baseline,
    /// On x86, none beyond AVX2.
    Avx2,
    /// The best that the CPU has.
    Best,
}

impl Instructions {
    pub(crate) fn level(self) -> Level {
        let baseline = Level::baseline();
        let best = Level::try_detect().unwrap_or(baseline);
        match self {
            Self::Baseline if QUICK_BUILD.is_none() => baseline,
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Avx2 => best.as_avx2().map_or(best, Level::Avx2),
            _ => best,
        }
    }
}

/// For work on this crate: the only layouts to inline, and those for AVX2 alone. See `docs/architecture.md`.
const QUICK_BUILD: Option<&str> = option_env!("BVHCOOK_INLINED");

/// How many of the first `end` layouts this build can read.
const fn compiled_among(end: usize) -> usize {
    if end == 0 { 0 } else { compiled_among(end - 1) + is_compiled(LayoutKind::ALL[end - 1]) as usize }
}

/// With one layout, nothing needs [`AnyLayout`].
const IS_ALONE: bool = compiled_among(LayoutKind::ALL.len()) == 1;

/// Few players' CPUs have only SSE2, so there only the quickest layout is inlined.
const fn is_inlined(layout: LayoutKind, only_sse2: bool) -> bool {
    let is_wanted = match QUICK_BUILD {
        Some(list) => is_listed(layout, list),
        None => tuning(layout).is_inlined && !(only_sse2 && compiled_among(layout as usize) > 0),
    };
    is_compiled(layout) && (is_wanted || IS_ALONE)
}

/// Runs `kernel` in a scope whose pieces are all in `layout`, if they share one.
///
/// The scope is made in the kernel's own frame, where what a lone query needs of it can stay in registers.
#[inline(always)]
pub fn run<'a, K: Kernel>(
    level: Level,
    layout: Option<LayoutKind>,
    scope: impl FnOnce() -> Scope<'a>,
    kernel: K,
) -> K::Output {
    #[cfg(target_arch = "x86_64")]
    match (level.as_avx2(), level.as_sse2()) {
        (Some(simd), _) => run_with::<_, K, false>((level, simd), layout, scope, kernel),
        (None, Some(simd)) if const { QUICK_BUILD.is_none() } => {
            run_with::<_, K, true>((level, simd), layout, scope, kernel)
        }
        _ => unreachable!("every x86-64 has SSE2"),
    }
    #[cfg(not(target_arch = "x86_64"))]
    {
        fearless_simd::dispatch!(level, simd => run_with::<_, K, false>((level, simd), layout, scope, kernel))
    }
}

#[inline(always)]
fn run_with<'a, S: Simd, K: Kernel, const ONLY_SSE2: bool>(
    (_level, simd): (Level, S),
    layout: Option<LayoutKind>,
    scope: impl FnOnce() -> Scope<'a>,
    kernel: K,
) -> K::Output {
    macro_rules! choose {
        ($($module:ident :: $view:ident $name:literal),*) => {$(
            if const { is_inlined(LayoutKind::$view, ONLY_SSE2) } && (IS_ALONE || layout == Some(LayoutKind::$view)) {
                #[cfg(target_arch = "x86_64")]
                if const { K::USES_AVX512 && tuning(LayoutKind::$view).uses_avx512 && !ONLY_SSE2 && QUICK_BUILD.is_none() }
                    && let Some(simd) = _level.as_avx512()
                {
                    return run_as::<_, layouts::$module::$view, K>(simd, scope, kernel);
                }
                return run_as::<_, layouts::$module::$view, K>(simd, scope, kernel);
            }
        )*};
    }
    with_layouts!(choose);
    if const { IS_ALONE } {
        unreachable!("the only layout is inlined")
    } else {
        run_as::<_, AnyLayout, K>(simd, scope, kernel)
    }
}

#[inline(always)]
fn run_as<'a, S: Simd, L: Tuned<'a>, K: Kernel>(simd: S, scope: impl FnOnce() -> Scope<'a>, kernel: K) -> K::Output {
    apart(
        simd,
        #[inline(always)]
        move || kernel.run::<_, L>(simd, &scope()),
    )
}
