//! Tells the crate which layouts to compile, and when it is built without optimisation.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=BVHCOOK_INLINED");
    let chosen = env::vars().filter_map(|(name, _)| Some(name.strip_prefix("CARGO_FEATURE_TARGET_")?.to_lowercase()));
    let chosen = if env::var("CARGO_FEATURE_ALL_TARGETS").is_ok() { Vec::new() } else { chosen.collect() };
    println!("cargo::rustc-env=BVHCOOK_LAYOUTS={}", chosen.join(","));

    // Inlined code then shares no stack slots, and a traversal with all its steps inlined overflows a thread's stack.
    println!("cargo::rustc-check-cfg=cfg(unoptimised)");
    if env::var("OPT_LEVEL").is_ok_and(|level| level == "0") {
        println!("cargo::rustc-cfg=unoptimised");
    }
}
