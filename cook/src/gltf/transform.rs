//! Makes the matrices of nodes and of their GPU instances.

use glam::{DMat4, DVec3, DVec4};

use super::fault::{Context, Fallible, find};
use super::json::{Gltf, Node};
use super::storage::{Storage, VEC3, VEC4};
use crate::scene::Matrix;

const NO_ROTATION: [f64; 4] = [0.0, 0.0, 0.0, 1.0];

/// From a node's space to its parent's.
pub fn local(gltf: &Gltf, index: usize) -> Fallible<DMat4> {
    let node = &gltf.nodes[index];
    let wrong = |member| move |cause| format!("the JSON is wrong at `nodes[{index}].{member}`: {cause}");
    let matrix = node.matrix.get().map_err(wrong("matrix"))?.as_deref().map(DMat4::from_cols_array);
    // Some exporters write an identity matrix beside the translation, rotation and scale.
    match matrix.filter(|matrix| *matrix != DMat4::IDENTITY) {
        Some(matrix) => affine(matrix),
        None => Ok(compose(
            *node.translation.get().map_err(wrong("translation"))?,
            *node.rotation.get().map_err(wrong("rotation"))?,
            *node.scale.get().map_err(wrong("scale"))?,
        )),
    }
}

/// Makes the last row exact, if only rounding keeps it from being so.
pub fn affine(mut matrix: DMat4) -> Fallible<DMat4> {
    let row = matrix.row(3);
    if !row.abs_diff_eq(DVec4::W, 1e-3) {
        return Err(format!("the matrix's last row is {row}, not [0, 0, 0, 1]: glTF lists a matrix column by column"));
    }
    [matrix.x_axis.w, matrix.y_axis.w, matrix.z_axis.w, matrix.w_axis.w] = DVec4::W.to_array();
    Ok(matrix)
}

/// How many instances `EXT_mesh_gpu_instancing` gives a node, if any.
pub fn instance_count(gltf: &Gltf, node: &Node) -> Fallible<Option<usize>> {
    let mut first = None;
    for (name, &accessor) in &node.extensions.instancing.attributes {
        let name = name.escape_debug();
        let count = find(&gltf.accessors, accessor).within(|| format!("instance {name}"))?.count.0;
        let (first_name, first_count) = first.get_or_insert((name.clone(), count));
        if count != *first_count {
            return Err(format!("its instances have {first_count} of {first_name} but {count} of {name}"));
        }
    }
    Ok(first.map(|(_, count)| count))
}

/// From each instance's space to its node's.
pub fn instances(storage: &Storage, node: &Node) -> Fallible<Option<Vec<Matrix>>> {
    let Some(count) = instance_count(storage.gltf, node)? else { return Ok(None) };
    let open = |name: &str, kind| {
        let index = node.extensions.instancing.attributes.get(name);
        index.map(|&index| storage.accessor(index, &[kind])).transpose().within(|| format!("instance {name}"))
    };
    let (translation, rotation, scale) = (open("TRANSLATION", VEC3)?, open("ROTATION", VEC4)?, open("SCALE", VEC3)?);
    let mut matrices = Vec::with_capacity(count);
    for index in 0..count {
        let matrix = compose(
            translation.as_ref().map(|it| it.get(index)),
            rotation.as_ref().map(|it| it.get(index)),
            scale.as_ref().map(|it| it.get(index)),
        );
        if !matrix.is_finite() {
            return Err(format!("instance {index} has NaN or infinity in its transform"));
        }
        matrices.push(matrix.to_cols_array());
    }
    Ok(Some(matrices))
}

/// Normalising divides by the quaternion's squared length and takes no root, so that a rounded quarter turn is an
/// exact one and tiles still meet. A quaternion of zeros, an exporter's unset field, turns nothing.
fn compose(translation: Option<[f64; 3]>, rotation: Option<[f64; 4]>, scale: Option<[f64; 3]>) -> DMat4 {
    let [x, y, z, w] = rotation.filter(|rotation| *rotation != [0.0; 4]).unwrap_or(NO_ROTATION);
    let half = (x * x + y * y + z * z + w * w) / 2.0;
    let scale = scale.unwrap_or([1.0; 3]);
    let column =
        |axis: usize, turn: [f64; 3]| ((DVec3::AXES[axis] + DVec3::from(turn) / half) * scale[axis]).extend(0.0);
    DMat4::from_cols(
        column(0, [-y * y - z * z, x * y + z * w, x * z - y * w]),
        column(1, [x * y - z * w, -x * x - z * z, y * z + x * w]),
        column(2, [x * z + y * w, y * z - x * w, -x * x - y * y]),
        DVec3::from(translation.unwrap_or_default()).extend(1.0),
    )
}
