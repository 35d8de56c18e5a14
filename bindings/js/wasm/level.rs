//! Opens a level, and narrows views of it.

use std::mem::MaybeUninit;

use bvhcook_loader::{Cull, Level, OpenOptions, PartId, View};

use crate::exchange::Exchange;

/// A level and a filter.
#[derive(Clone)]
pub struct Filtered {
    pub level: Level<'static>,
    layers: u32,
    cull: Cull,
    alpha: bool,
    skipped: Vec<PartId>,
    posed: Option<(PartId, [[f32; 4]; 4])>,
}

impl Filtered {
    pub fn view(&self) -> View<'_> {
        let view = self.level.view().layers(self.layers).cull(self.cull).alpha(self.alpha).skipping(&self.skipped);
        match self.posed {
            Some((part, pose)) => view.posed(part, pose),
            None => view,
        }
    }
}

#[repr(align(64))]
struct CacheLine(#[expect(dead_code, reason = "it is read as bytes")] [u8; 64]);

/// Room for a file. It is not cleared, which would take as long as filling it.
struct Room {
    lines: Vec<MaybeUninit<CacheLine>>,
    bytes: usize,
}

/// A [`Room`] that JavaScript has filled.
struct Filled(Room);

impl AsRef<[u8]> for Filled {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: the capacity holds so many bytes, and `bvh_open`'s caller has written them.
        unsafe { std::slice::from_raw_parts(self.0.lines.as_ptr().cast(), self.0.bytes) }
    }
}

#[unsafe(no_mangle)]
extern "C" fn bvh_room_new(exchange: &mut Exchange, bytes: usize) -> Option<Box<Room>> {
    let mut lines = Vec::new();
    let room = lines.try_reserve_exact(bytes.div_ceil(size_of::<CacheLine>())).map(|()| Room { lines, bytes });
    exchange.boxed(room.map_err(|_| "there is not enough memory for the level"))
}

#[unsafe(no_mangle)]
extern "C" fn bvh_room_start(room: &mut Room) -> *mut u8 {
    room.lines.as_mut_ptr().cast()
}

/// Opens the target that `text` names, or else the quickest.
///
/// # Safety
/// All the room's bytes have been written.
#[unsafe(no_mangle)]
unsafe extern "C" fn bvh_open(exchange: &mut Exchange, room: Box<Room>, lazy: bool) -> Option<Box<Filtered>> {
    let options = OpenOptions::new().lazy(lazy);
    let level = exchange.name().map_or(options, |target| options.target(target)).own(Filled(*room));
    let whole =
        |level| Filtered { level, layers: u32::MAX, cull: Cull::None, alpha: true, skipped: Vec::new(), posed: None };
    exchange.boxed(level.map(whole))
}

#[unsafe(no_mangle)]
extern "C" fn bvh_view_copy(view: &Filtered) -> Box<Filtered> {
    view.clone().into()
}

#[unsafe(no_mangle)]
extern "C" fn bvh_view_free(_: Box<Filtered>) {}

#[unsafe(no_mangle)]
extern "C" fn bvh_set_layers(view: &mut Filtered, mask: u32) {
    view.layers = mask;
}

#[unsafe(no_mangle)]
extern "C" fn bvh_set_cull(view: &mut Filtered, cull: usize) {
    view.cull = [Cull::None, Cull::Back, Cull::Front, Cull::Material][cull];
}

#[unsafe(no_mangle)]
extern "C" fn bvh_set_alpha(view: &mut Filtered, has_holes: bool) {
    view.alpha = has_holes;
}

#[unsafe(no_mangle)]
extern "C" fn bvh_set_skipped(view: &mut Filtered, part: u32, is_skipped: bool) {
    view.skipped.retain(|skipped| skipped.0 != part);
    view.skipped.extend(is_skipped.then_some(PartId(part)));
}

/// The pose is in `numbers`.
#[unsafe(no_mangle)]
extern "C" fn bvh_set_pose(view: &mut Filtered, exchange: &Exchange, part: u32) {
    let [pose @ .., _] = exchange.numbers;
    view.posed = Some((PartId(part), bytemuck::cast(pose)));
}
