//! Shares a level's placed triangles out among the cubes of a grid.
//!
//! Where something goes depends on where it is, and not on its neighbours, so that an edit stays in its cells.

use std::collections::BTreeMap;

use bvhcook_format::{Run, Transform};
use glam::{DMat4, DVec3, Vec3};
use rayon::prelude::*;

use super::numbering::{MeshCopy, Numbering};
use crate::bounds::Box3;
use crate::{Error, Instances, Result};

/// Linux lets a process map about twice as many files.
const MOST_CELLS: usize = 32_768;

/// A cube's lowest corner, in cubes from the origin.
pub type Cube = [i64; 3];

/// What one cube holds, in order of id.
#[derive(Default)]
pub struct Cell<'a>(Vec<Member<'a>>);

struct Member<'a> {
    run: &'a Run,
    instance: u32,
    /// See [`MeshCopy::subset`].
    subset: Option<Vec<u32>>,
}

impl Cell<'_> {
    pub fn mesh_copies<'c>(&'c self, numbering: &'c Numbering) -> impl Iterator<Item = MeshCopy<'c>> + Clone {
        self.0.iter().map(|it| MeshCopy { subset: it.subset.as_deref(), ..numbering.mesh_copy(it.run, it.instance) })
    }
}

/// The cubes of side `size` that hold something.
pub fn split<'a>(numbering: &'a Numbering, size: f64, instances: Instances) -> Result<BTreeMap<Cube, Cell<'a>>> {
    let scene = numbering.scene;
    let cube_of = |point: DVec3| (point / size).floor().as_i64vec3().to_array();
    let meshes: Vec<Box3> = scene.meshes.par_iter().map(Box3::of_mesh).collect();
    let bounds = |copy: &MeshCopy| meshes[copy.mesh as usize].moved(&matrix(&copy.transform));
    let (mut placings, mut parts) = (vec![0u64; meshes.len()], BTreeMap::new());
    for copy in numbering.mesh_copies() {
        placings[copy.mesh as usize] += 1;
        if let Some(owner) = copy.owner(scene) {
            let part = parts.entry(owner).or_insert(Box3::EMPTY);
            *part = part.union(bounds(&copy));
        }
    }

    let mut cells = BTreeMap::<Cube, Cell>::new();
    for copy @ MeshCopy { run, instance, .. } in numbering.mesh_copies() {
        // A part is posed as one, and a forest that was cut up could not be instanced.
        let (part, own) = (copy.owner(scene).map(|owner| parts[&owner]), bounds(&copy));
        let may_be_instance = instances != Instances::Flatten && placings[copy.mesh as usize] > 1;
        if part.is_some() || may_be_instance || own.size().max_element() <= size / 2.0 {
            let cell = cells.entry(cube_of(part.unwrap_or(own).middle())).or_default();
            cell.0.push(Member { run, instance, subset: None });
        } else {
            let (to_world, mut subsets) = (matrix(&copy.transform), BTreeMap::<Cube, Vec<u32>>::new());
            let centres = scene.meshes[copy.mesh as usize].primitives.iter().flat_map(|primitive| {
                let corner = |vertex: u32| Vec3::from(primitive.positions[vertex as usize]).as_dvec3();
                primitive.triangles.iter().map(move |&[a, b, c]| (corner(a) + corner(b) + corner(c)) / 3.0)
            });
            for (centre, id) in centres.zip(copy.first_id()..) {
                subsets.entry(cube_of(to_world.transform_point3(centre))).or_default().push(id);
                check_count(subsets.len(), size)?;
            }
            for (cube, ids) in subsets {
                cells.entry(cube).or_default().0.push(Member { run, instance, subset: Some(ids) });
            }
        }
        check_count(cells.len(), size)?;
    }
    // A cube's number saturates.
    if cells.keys().flatten().any(|&number| number == i64::MAX || number == i64::MIN) {
        return Err(Error::Input(format!("it lies too many cubes of side {size:e} from the origin: raise --cells")));
    }
    Ok(cells)
}

fn matrix(Transform([x, y, z]): &Transform) -> DMat4 {
    DMat4::from_cols_array_2d(&[*x, *y, *z, [0.0, 0.0, 0.0, 1.0]]).transpose()
}

fn check_count(cells: usize, size: f64) -> Result<()> {
    let cause = || format!("cubes of side {size} take it past the limit of {MOST_CELLS} cells: raise --cells");
    if cells <= MOST_CELLS { Ok(()) } else { Err(Error::Input(cause())) }
}
