//! Prints the SIMD instructions in use, then the frozen levels' answers to every kind of query. `run` compares them.
//!
//! Floats are printed as their shortest exact text, with the sign of a zero, so equal text means equal bits.
#![cfg_attr(target_family = "wasm", no_std, no_main)]

extern crate alloc;

mod question;
mod rays;
mod shapes;
#[cfg(target_family = "wasm")]
mod wasm;

use alloc::vec::Vec;
use core::fmt::{Result, Write};

use bvhcook_loader::{OpenOptions, World, include_level};
use fearless_simd::Level as Simd;

use crate::question::Question;

fn replay(out: &mut dyn Write) -> Result {
    writeln!(out, "{:?}", Simd::try_detect().unwrap_or(Simd::baseline()))?;
    let level = (include_level!("../../frozen/v1/level.bvh"), include_str!("../../frozen/v1/level.txt"));
    let bake = (include_level!("../../frozen/v1/bake.bvh"), include_str!("../../frozen/v1/bake.txt"));
    let wide = (include_level!("../../frozen/v1.1/gpu8.bvh"), include_str!("../../frozen/v1.1/gpu8.txt"));
    let small = (include_level!("../../frozen/v1.1/packed.bvh"), wide.1);
    let crowd = (include_level!("../../frozen/v1.1/short.bvh"), include_str!("../../frozen/v1.1/short.txt"));
    let targets = [
        (level, "soa"),
        (level, "q16"),
        (level, "gpu"),
        (bake, "gpu-bake"),
        (wide, "gpu8"),
        (small, "packed"),
        (crowd, "packed"),
    ];
    let mut world = World::new();
    for ((bytes, answers), target) in targets {
        let level = OpenOptions::new().target(target).borrow(bytes).expect("a frozen level opens");
        let questions = Vec::from_iter(answers.lines().map(Question::parse));
        for alike in questions.chunk_by(|a, b| a.filter == b.filter) {
            let view = alike[0].filter.narrow(&level);
            rays::frozen(out, &view, alike)?;
            rays::fans(out, &view, alike)?;
            shapes::ask(out, &view, alike)?;
        }
        shapes::pair_meshes(out, &level)?;
        let rays = Vec::from_iter(questions.iter().map(|question| question.ray));
        for part in level.parts() {
            rays::trace(out, &level.view().posed(part.id(), shapes::POSE), &rays)?;
        }
        // It ends with a level of every target.
        let id = world.add(&level, World::IDENTITY).expect("the pose is sound");
        world.set_pose(id, shapes::POSE.map(|column| column.map(|it| f64::from(it) * 1.01))).expect("so is this");
        rays::trace(out, &world, &rays)?;
    }
    Ok(())
}

#[cfg(not(target_family = "wasm"))]
fn main() -> Result {
    let mut text = String::new();
    replay(&mut text)?;
    print!("{text}");
    Ok(())
}
