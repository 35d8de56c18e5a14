//! The cook in an asset pipeline: shipping, many levels at once, build systems, and what goes wrong on a farm.

mod compress;
#[cfg(unix)]
mod depfile;
#[cfg(unix)]
mod faults;
mod levels;
mod many;
#[cfg(target_os = "linux")]
mod memory;
#[cfg(unix)]
mod outputs;
mod strip;
mod watch;
