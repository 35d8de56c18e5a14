//! Checks what C passes in, and keeps panics from passing out.

use std::any::Any;
use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::float_mode::FloatMode;
use crate::status::BvhStatus;

/// An `Err` has left its message.
pub(crate) type Checked<T> = Result<T, BvhStatus>;

/// Unwraps each pointer, or returns an error that names it.
macro_rules! required {
    ($($name:ident),+) => {
        $(let $name = $name.ok_or_else(|| $crate::boundary::null(stringify!($name)))?;)+
    };
}

/// Runs the body of an exported function.
#[inline(always)]
pub(crate) fn guard(body: impl FnOnce() -> Checked<BvhStatus>) -> BvhStatus {
    guard_with_callback(
        #[inline(always)]
        move |_| body(),
    )
}

/// As [`guard`], for a body that calls its caller back.
#[inline(always)]
pub(crate) fn guard_with_callback(body: impl FnOnce(FloatMode) -> Checked<BvhStatus>) -> BvhStatus {
    // Queries change only their scratch, which each clears before use.
    FloatMode::with_default(
        #[inline(always)]
        move |caller| match catch_unwind(AssertUnwindSafe(
            #[inline(always)]
            move || body(caller),
        )) {
            Ok(Ok(status) | Err(status)) => status,
            Err(payload) => panicked(payload),
        },
    )
}

#[cold]
fn panicked(payload: Box<dyn Any + Send>) -> BvhStatus {
    let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    BvhStatus::ErrorInternal.because(format_args!("a bug in bvhcook: {}", text.unwrap_or("no message")))
}

#[cold]
pub(crate) fn null(name: &str) -> BvhStatus {
    BvhStatus::ErrorArgument.because(format_args!("`{name}` is null"))
}

pub(crate) fn missing(kind: &str, key: impl std::fmt::Debug) -> BvhStatus {
    BvhStatus::ErrorNotFound.because(format_args!("the level has no {kind} {key:?}"))
}

/// Ends a call that gives one value.
pub(crate) fn give<T>(out: &mut MaybeUninit<T>, value: impl Into<T>) -> Checked<BvhStatus> {
    out.write(value.into());
    Ok(BvhStatus::Ok)
}

/// Ends a query that may find nothing.
#[inline(always)]
pub(crate) fn answer<A, T: From<Option<A>>>(out: &mut MaybeUninit<T>, found: Option<A>) -> Checked<BvhStatus> {
    let status = BvhStatus::found(found.is_some());
    out.write(found.into());
    Ok(status)
}

/// An empty array may be null, as an empty `std::vector`'s is.
fn start<T>(name: &str, items: *mut T, count: usize) -> Checked<*mut T> {
    if count == 0 {
        Ok(std::ptr::dangling_mut())
    } else if items.is_null() {
        Err(null(name))
    } else if !items.is_aligned() {
        Err(BvhStatus::ErrorArgument.because(format_args!("`{name}` is not on a multiple of {}", align_of::<T>())))
    } else if std::alloc::Layout::array::<T>(count).is_err() {
        Err(BvhStatus::ErrorArgument.because(format_args!("`{name}` cannot have {count} items")))
    } else {
        Ok(items)
    }
}

/// # Safety
/// `items` is null, or points to `count` items that stay unchanged for `'a`.
pub(crate) unsafe fn array<'a, T>(name: &str, items: *const T, count: usize) -> Checked<&'a [T]> {
    // SAFETY: `start` checks what it can, and the caller promises the rest.
    start(name, items.cast_mut(), count).map(|items| unsafe { std::slice::from_raw_parts(items, count) })
}

/// # Safety
/// `items` is null, or points to room for `count` items that nothing else uses for `'a`.
pub(crate) unsafe fn room<'a, T>(name: &str, items: *mut T, count: usize) -> Checked<&'a mut [MaybeUninit<T>]> {
    // SAFETY: as in `array`.
    start(name, items, count).map(|items| unsafe { std::slice::from_raw_parts_mut(items.cast(), count) })
}

/// # Safety
/// `pose` is null, or points to 16 numbers.
pub(crate) unsafe fn matrix<T: Copy>(pose: *const T) -> Checked<[[T; 4]; 4]> {
    // SAFETY: the caller's promise.
    Ok(unsafe { array("pose", pose.cast(), 1) }?[0])
}

/// # Safety
/// `text` is null, or points to a string that ends in a zero and stays unchanged for `'a`.
pub(crate) unsafe fn c_string<'a>(name: &str, text: *const c_char) -> Checked<&'a CStr> {
    // SAFETY: it is not null, and the caller promises the rest.
    if text.is_null() { Err(null(name)) } else { Ok(unsafe { CStr::from_ptr(text) }) }
}

/// # Safety
/// As [`c_string`].
pub(crate) unsafe fn utf8<'a>(name: &str, text: *const c_char) -> Checked<&'a str> {
    // SAFETY: the caller's promise.
    let text = unsafe { c_string(name, text) }?;
    text.to_str().map_err(|_| BvhStatus::ErrorArgument.because(format_args!("`{name}` is not UTF-8")))
}

/// A `bool` from C, where any byte but 0 is true.
///
/// # Safety
/// C has set it.
pub(crate) unsafe fn is_true(flag: MaybeUninit<bool>) -> bool {
    // SAFETY: any byte that has been set is a `u8`.
    unsafe { flag.as_ptr().cast::<u8>().read() != 0 }
}

/// An enum from C, which may hold any number.
///
/// # Safety
/// C has set it.
pub(crate) unsafe fn variant<E: bytemuck::CheckedBitPattern>(name: &str, value: MaybeUninit<E>) -> Checked<E> {
    const { assert!(size_of::<E>() == 4) };
    // SAFETY: any four bytes that have been set are a `u32`.
    let number = unsafe { value.as_ptr().cast::<u32>().read_unaligned() };
    bytemuck::checked::try_pod_read_unaligned(&number.to_ne_bytes())
        .map_err(|_| BvhStatus::ErrorArgument.because(format_args!("{number} is not a {name}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_with_its_message() {
        let number = std::hint::black_box(7);
        assert_eq!(guard(|| panic!("lost\0node {number}")), BvhStatus::ErrorInternal);
        // SAFETY: the message lasts until this thread's next error.
        assert_eq!(unsafe { CStr::from_ptr(crate::status::bvh_error_message()) }, c"a bug in bvhcook: lost\\0node 7");
    }
}
