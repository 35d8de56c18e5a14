//! Leads from a triangle back to its glTF, and from names to layers and parts.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use bvhcook_loader::{AlphaMode, PartId, Source};

use crate::boundary::{give, guard, missing, room, utf8};
use crate::level::BvhLevel;
use crate::status::BvhStatus;
use crate::triangle::BvhTriangle;
use crate::values::{BVH_NONE, BvhString, BvhVec3};

/// Where a triangle came from.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhSource {
    /// The name of the node that placed it.
    pub node_name: BvhString,
    /// The name of its material.
    pub material_name: BvhString,
    /// That node's index in the glTF, for `bvh_node`.
    pub node: u32,
    /// That material's index in the glTF, for `bvh_material`, or `BVH_NONE`.
    pub material: u32,
    /// Which of the node's GPU instances it is in; 0 for a plain node.
    pub instance: u32,
    /// Its primitive's index in the mesh.
    pub primitive: u32,
    /// Its number in that primitive, counting those that were dropped.
    pub triangle: u32,
}

/// A node of the glTF, with or without geometry.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhNode {
    /// Its name.
    pub name: BvhString,
    /// Its `extras`, as JSON.
    pub extras: BvhString,
    /// The node above it, or `BVH_NONE`. In a malformed file, parents may form a loop.
    pub parent: u32,
}

/// glTF's `alphaMode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum BvhAlpha {
    /// Solid.
    Opaque = 0,
    /// Cut out by a texture.
    Mask = 1,
    /// See-through.
    Blend = 2,
}

/// A material of the glTF.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhMaterial {
    /// Its name.
    pub name: BvhString,
    /// glTF's `alphaMode`.
    pub alpha: BvhAlpha,
    /// glTF's `doubleSided`.
    pub double_sided: bool,
}

/// A node that `--separate` kept apart, with all below it.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BvhPart {
    /// Its node's name.
    pub name: BvhString,
    /// Its node, for `bvh_node`.
    pub node: u32,
    /// Which of that node's GPU instances it is; 0 for a plain node.
    pub instance: u32,
    /// From its node's space to the world, as cooked.
    pub pose: [f32; 16],
}

/// Where the triangle with this id came from. A world has an id in many levels: see `bvh_source_of`.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_source(
    level: Option<&BvhLevel>,
    id: u32,
    source: Option<&mut MaybeUninit<BvhSource>>,
) -> BvhStatus {
    guard(|| {
        required!(level, source);
        give(source, level.whole()?.source_of_id(id).ok_or_else(|| missing("triangle", id))?)
    })
}

/// Where a triangle that a query found came from, in a level or a world.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_source_of(
    level: Option<&BvhLevel>,
    triangle: BvhTriangle,
    source: Option<&mut MaybeUninit<BvhSource>>,
) -> BvhStatus {
    guard(|| {
        required!(level, source);
        give(source, level.view().source(triangle.checked()?))
    })
}

impl From<Source<'_>> for BvhSource {
    fn from(source: Source) -> Self {
        Self {
            node_name: source.node_name().into(),
            material_name: source.material_name().into(),
            node: source.node_index(),
            material: source.material().map_or(BVH_NONE, |material| material.index),
            instance: source.instance(),
            primitive: source.primitive(),
            triangle: source.triangle(),
        }
    }
}

/// The node with this index in the glTF.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_node(level: Option<&BvhLevel>, index: u32, node: Option<&mut MaybeUninit<BvhNode>>) -> BvhStatus {
    guard(|| {
        required!(level, node);
        let found = level.whole()?.node(index).ok_or_else(|| missing("node", index))?;
        let parent = found.parent().map_or(BVH_NONE, |parent| parent.index());
        give(node, BvhNode { name: found.name().into(), extras: found.extras().into(), parent })
    })
}

/// The material with this index in the glTF.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_material(
    level: Option<&BvhLevel>,
    index: u32,
    material: Option<&mut MaybeUninit<BvhMaterial>>,
) -> BvhStatus {
    guard(|| {
        required!(level, material);
        let found = level.whole()?.material(index).ok_or_else(|| missing("material", index))?;
        let alpha = match found.alpha_mode {
            AlphaMode::Opaque => BvhAlpha::Opaque,
            AlphaMode::Mask => BvhAlpha::Mask,
            AlphaMode::Blend => BvhAlpha::Blend,
        };
        give(material, BvhMaterial { name: found.name.into(), alpha, double_sided: found.double_sided })
    })
}

/// The `extras` of the material with this index in the glTF, as JSON.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_material_extras(
    level: Option<&BvhLevel>,
    index: u32,
    extras: Option<&mut MaybeUninit<BvhString>>,
) -> BvhStatus {
    guard(|| {
        required!(level, extras);
        give(extras, level.whole()?.material(index).ok_or_else(|| missing("material", index))?.extras)
    })
}

/// The `extras` of a triangle's mesh, as JSON.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_mesh_extras(
    level: Option<&BvhLevel>,
    triangle: BvhTriangle,
    extras: Option<&mut MaybeUninit<BvhString>>,
) -> BvhStatus {
    guard(|| {
        required!(level, extras);
        give(extras, level.view().source(triangle.checked()?).mesh_extras())
    })
}

/// The column-major matrix from a node's own space to its level's. Elements 12 to 14 are its position.
///
/// There is none in a file of format 1.0, or for a node whose transform is not finite.
/// cbindgen:ptrs-as-arrays=[[pose; 16]]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_node_pose(level: Option<&BvhLevel>, index: u32, pose: *mut f32) -> BvhStatus {
    guard(|| {
        required!(level);
        // SAFETY: the caller gives room for a matrix.
        let pose = unsafe { room("pose", pose.cast::<[[f32; 4]; 4]>(), 1) }?;
        let node = level.whole()?.node(index).ok_or_else(|| missing("node", index))?;
        give(&mut pose[0], node.pose().ok_or_else(|| missing("pose of node", index))?)
    })
}

/// The part with this index.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_part(level: Option<&BvhLevel>, index: u32, part: Option<&mut MaybeUninit<BvhPart>>) -> BvhStatus {
    guard(|| {
        required!(level, part);
        let found = level.whole()?.part(PartId(index)).ok_or_else(|| missing("part", index))?;
        let (node, pose) = (found.node().index(), bytemuck::cast(found.pose()));
        give(part, BvhPart { name: found.name().into(), node, instance: found.instance(), pose })
    })
}

/// A box around a part's triangles, as cooked; zeros if it has none.
#[unsafe(no_mangle)]
pub extern "C" fn bvh_part_bounds(
    level: Option<&BvhLevel>,
    index: u32,
    min: Option<&mut MaybeUninit<BvhVec3>>,
    max: Option<&mut MaybeUninit<BvhVec3>>,
) -> BvhStatus {
    guard(|| {
        required!(level, min, max);
        let bounds = level.whole()?.part(PartId(index)).ok_or_else(|| missing("part", index))?.bounds();
        give(min, bounds.min).and(give(max, bounds.max))
    })
}

/// The name of the layer whose mask is `1u << index`. The first is "default".
#[unsafe(no_mangle)]
pub extern "C" fn bvh_layer_name(
    level: Option<&BvhLevel>,
    index: u32,
    name: Option<&mut MaybeUninit<BvhString>>,
) -> BvhStatus {
    guard(|| {
        required!(level, name);
        give(name, level.view().layer_names().nth(index as usize).ok_or_else(|| missing("layer", index))?)
    })
}

/// The mask of the layer with this name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_find_layer(
    level: Option<&BvhLevel>,
    name: *const c_char,
    mask: Option<&mut MaybeUninit<u32>>,
) -> BvhStatus {
    guard(|| {
        required!(level, mask);
        // SAFETY: the caller gives a string.
        let name = unsafe { utf8("name", name) }?;
        give(mask, level.view().layer(name).ok_or_else(|| missing("layer", name))?)
    })
}

/// The index of the first part with this name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bvh_find_part(
    level: Option<&BvhLevel>,
    name: *const c_char,
    index: Option<&mut MaybeUninit<u32>>,
) -> BvhStatus {
    guard(|| {
        required!(level, index);
        // SAFETY: the caller gives a string.
        let name = unsafe { utf8("name", name) }?;
        give(index, level.whole()?.part_named(name).ok_or_else(|| missing("part", name))?.id().0)
    })
}
