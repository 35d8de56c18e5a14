//! A level's bytes and shader, for WebGPU.

use bvhcook_loader::OpenOptions;
use bvhcook_loader::gpu::{Limits, Memory, Shader, TARGETS};

use crate::exchange::Exchange;
use crate::level::Filtered;

/// A shader, and the bindings that JavaScript has yet to take, the last first.
struct Prepared {
    shader: Shader,
    bindings: Vec<Vec<u8>>,
}

/// Takes the target that `text` names, or else the best for a GPU. Its name is then there.
#[unsafe(no_mangle)]
extern "C" fn bvh_gpu_new(
    view: &Filtered,
    exchange: &mut Exchange,
    binding_bytes: f64,
    bindings: u32,
) -> Option<Box<Prepared>> {
    let prepared = prepare(view, exchange, Limits { binding_bytes: binding_bytes as u64, bindings });
    exchange.boxed(prepared)
}

fn prepare(view: &Filtered, exchange: &mut Exchange, limits: Limits) -> Result<Prepared, String> {
    let (options, file) = (OpenOptions::new().prefer(&TARGETS), view.level.container().bytes());
    let level = exchange.name().map_or(options, |target| options.target(target)).borrow(file).map_err(text)?;
    let (shader, memory) = (Shader::of(&level).map_err(text)?, Memory::new(&level, limits).map_err(text)?);
    let bindings = (0..memory.bindings().count).map(|binding| {
        let mut whole = vec![0; memory.binding_bytes(binding) as usize];
        memory.copies(binding).for_each(|(at, bytes)| whole[at as usize..][..bytes.len()].copy_from_slice(bytes));
        whole
    });
    exchange.say(level.target());
    Ok(Prepared { bindings: bindings.rev().collect(), shader: shader.fit(&memory) })
}

/// A `dyn Error` would link the code that formats every error for debugging.
fn text(error: impl ToString) -> String {
    error.to_string()
}

/// Moves the next binding's bytes to `text`, if one is left.
#[unsafe(no_mangle)]
extern "C" fn bvh_gpu_next_binding(prepared: &mut Prepared, exchange: &mut Exchange) -> bool {
    prepared.bindings.pop().map(|bytes| exchange.text = bytes).is_some()
}

/// Puts the WGSL in `text`. A negative `batch_group` leaves the entry points out.
#[unsafe(no_mangle)]
extern "C" fn bvh_gpu_wgsl(Prepared { shader, .. }: &Prepared, exchange: &mut Exchange, group: u32, batch_group: i32) {
    exchange.say(match batch_group.try_into() {
        Ok(batch_group) => shader.wgsl_with_entry_points(group, batch_group),
        Err(_) => shader.wgsl(group),
    });
}

#[unsafe(no_mangle)]
extern "C" fn bvh_gpu_free(_: Box<Prepared>) {}
