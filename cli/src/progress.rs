//! One progress bar for all the levels of a call. It draws only on a terminal.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const STEPS_A_LEVEL: u64 = 1000;

pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(doing: &'static str, levels: usize, quiet: bool) -> Self {
        let style = ProgressStyle::with_template("{spinner} {prefix} {bar:40} {percent:>3}% {elapsed}");
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::new(levels as u64 * STEPS_A_LEVEL) };
        let bar = bar.with_style(style.expect("the template is valid")).with_finish(ProgressFinish::AndClear);
        bar.set_prefix(doing);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self(bar)
    }

    pub fn share(&self) -> Share<'_> {
        Share { bar: &self.0, steps: AtomicU64::new(0) }
    }

    /// Prints without tearing the bar, or another thread's lines.
    pub fn above<T>(&self, print: impl FnOnce() -> T) -> T {
        self.0.suspend(print)
    }
}

/// One level's part of the bar. It fills when it is dropped, however the work ended.
pub struct Share<'a> {
    bar: &'a ProgressBar,
    steps: AtomicU64,
}

impl Share<'_> {
    pub fn advance_to(&self, done: f32) {
        let steps = (done * STEPS_A_LEVEL as f32) as u64;
        self.bar.inc(steps.saturating_sub(self.steps.fetch_max(steps, Ordering::Relaxed)));
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        self.advance_to(1.0);
    }
}
