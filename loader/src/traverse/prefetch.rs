//! Asks the cache for bytes ahead of their use.

/// Asks for `count` records from `first` on, which may point anywhere.
#[inline(always)]
pub fn prefetch_all<T>(first: *const T, count: usize) {
    (0..count * size_of::<T>()).step_by(64).for_each(|line| prefetch(first.cast::<u8>().wrapping_add(line)));
}

#[inline(always)]
pub fn prefetch(address: *const u8) {
    prefetch_at::<0>(address);
}

/// Two cache lines, which hold most nodes and leaves.
#[inline(always)]
pub fn prefetch_pair(address: *const u8) {
    prefetch_at::<0>(address);
    prefetch_at::<64>(address);
}

#[inline(always)]
fn prefetch_at<const OFFSET: usize>(_address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE, and a prefetch of any address neither faults nor reads for the program.
    unsafe {
        core::arch::x86_64::_mm_prefetch::<{ core::arch::x86_64::_MM_HINT_T0 }>(_address.wrapping_add(OFFSET).cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch of any address neither faults nor reads for the program.
    unsafe {
        core::arch::asm!("prfm pldl1keep, [{}, #{}]", in(reg) _address, const OFFSET, options(nostack, readonly, preserves_flags));
    }
}
