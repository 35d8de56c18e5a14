//! Runs the library in the default floating-point mode, whatever traps, rounding or flushing its caller has set.

/// The value of the CPU's floating-point control register.
#[derive(Clone, Copy)]
pub(crate) struct FloatMode(register::Bits);

impl FloatMode {
    /// Runs `body` in the default mode, and tells it the caller's.
    #[inline(always)]
    pub(crate) fn with_default<T>(body: impl FnOnce(Self) -> T) -> T {
        let caller = Self(register::read());
        if caller.is_default() { body(caller) } else { switched(register::DEFAULT, caller.0, move || body(caller)) }
    }

    /// Runs a callback in the caller's mode, which this is.
    #[inline(always)]
    pub(crate) fn call_back<T>(self, callback: impl FnOnce() -> T) -> T {
        if self.is_default() { callback() } else { switched(self.0, register::DEFAULT, callback) }
    }

    #[inline(always)]
    fn is_default(self) -> bool {
        self.0 & register::CONTROL == register::DEFAULT
    }
}

#[cold]
#[inline(never)]
fn switched<T>(during: register::Bits, after: register::Bits, body: impl FnOnce() -> T) -> T {
    /// The compiler may move arithmetic across a change of mode, but not out of a call.
    #[inline(never)]
    fn call<T>(body: impl FnOnce() -> T) -> T {
        body()
    }

    register::write(during);
    let result = call(body);
    register::write(after);
    result
}

/// MXCSR.
#[cfg(any(target_arch = "x86_64", all(target_arch = "x86", target_feature = "sse2")))]
mod register {
    use std::arch::asm;

    pub(super) type Bits = u32;
    /// All but the flags of past exceptions.
    pub(super) const CONTROL: Bits = 0xffc0;
    /// Every exception masked, rounding to nearest, and no flushing.
    pub(super) const DEFAULT: Bits = 0x1f80;

    #[inline(always)]
    pub(super) fn read() -> Bits {
        let mut bits = 0;
        // SAFETY: it writes four bytes, to `bits`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut bits, options(nostack, preserves_flags)) };
        bits
    }

    pub(super) fn write(bits: Bits) {
        // SAFETY: the bits are the default or were read from the register, and only the caller's code runs in its mode.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const bits, options(nostack)) };
    }
}

/// FPCR.
#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    pub(super) type Bits = u64;
    pub(super) const CONTROL: Bits = !0;
    pub(super) const DEFAULT: Bits = 0;

    #[inline(always)]
    pub(super) fn read() -> Bits {
        let bits;
        // SAFETY: it only reads a register.
        unsafe { asm!("mrs {}, fpcr", out(reg) bits, options(nostack, preserves_flags)) };
        bits
    }

    pub(super) fn write(bits: Bits) {
        // SAFETY: the bits are the default or were read from the register, and only the caller's code runs in its mode.
        unsafe { asm!("msr fpcr, {}", in(reg) bits, options(nostack)) };
    }
}

/// WebAssembly has one mode. Any other CPU is left as it is.
#[cfg(not(any(target_arch = "x86_64", all(target_arch = "x86", target_feature = "sse2"), target_arch = "aarch64")))]
mod register {
    pub(super) type Bits = u32;
    pub(super) const CONTROL: Bits = !0;
    pub(super) const DEFAULT: Bits = 0;

    pub(super) fn read() -> Bits {
        DEFAULT
    }

    pub(super) fn write(_: Bits) {}
}
