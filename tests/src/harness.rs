//! What the standard test harness lacks: skipped tests, and a time-out.

use std::fmt::Display;
use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

/// Far longer than any test takes on a busy machine.
const HANG: Duration = Duration::from_secs(300);

/// The harness would hide `eprintln!`.
fn say(text: impl Display) {
    _ = writeln!(std::io::stderr(), "{text}");
}

/// Says that the running test could not be done here.
pub fn skip(cause: impl Display) {
    say(format_args!("skipped {}: {cause}", thread::current().name().unwrap_or_default()));
}

/// As [`skip`], but fails if `BVHCOOK_REQUIRE_GPU` is set.
pub fn skip_gpu(cause: impl Display) {
    assert!(std::env::var_os("BVHCOOK_REQUIRE_GPU").is_none(), "BVHCOOK_REQUIRE_GPU is set, but {cause}");
    skip(cause);
}

/// Ends the whole suite, and names the running test, if what it returns is not dropped in time.
#[must_use]
pub fn time_limit() -> impl Sized {
    let ((alive, dropped), test) = (mpsc::channel::<()>(), thread::current());
    thread::spawn(move || {
        if dropped.recv_timeout(HANG) == Err(RecvTimeoutError::Timeout) {
            say(format_args!("{} hangs", test.name().unwrap_or_default()));
            std::process::exit(1);
        }
    });
    alive
}
