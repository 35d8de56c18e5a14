//! The alpha test as a filter callback, which is how Embree's users cut holes.

use super::api::FilterArguments;
use crate::forest::Mask;

/// # Safety
/// The geometry's user data is its [`Mask`].
pub unsafe extern "C" fn drop_holes(arguments: &FilterArguments) {
    let lanes = arguments.lanes as usize;
    // SAFETY: the caller's promise. Embree gives a flag and a hit for each lane.
    unsafe {
        let mask = &*arguments.user.cast::<Mask>();
        for (lane, valid) in std::slice::from_raw_parts_mut(arguments.valid, lanes).iter_mut().enumerate() {
            if *valid != 0 {
                let word = |row: usize| *arguments.hits.add(row * lanes + lane);
                *valid = -i32::from(mask.is_solid(word(5), f32::from_bits(word(3)), f32::from_bits(word(4))));
            }
        }
    }
}
