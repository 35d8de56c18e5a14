//! Orders siblings so that an occlusion ray, which takes the last lane first, is stopped soonest.

use bvhcook_format::three;
use bvhcook_format::tree::{Geometry, Node, Tree};
use glam::Vec3;

use super::Aabb;

/// What a ray that enters a node's box can expect.
#[derive(Clone, Copy, Default)]
struct Prospect {
    /// The chance that it is stopped inside.
    stopped: f32,
    /// The steps that it takes there.
    steps: f32,
}

/// Puts the child that stops most rays for each step in the last lane. Other queries order children themselves.
pub fn order_for_occlusion(tree: &mut Tree, geometry: &Geometry) {
    let scale = Aabb::from(tree.root().bounds).unit_scale();
    let area_of = |node: &Node| Aabb::from(node.bounds).area(scale) + f32::MIN_POSITIVE;
    let mut prospects = vec![Prospect::default(); tree.nodes.len()];
    let mut children = Vec::new();
    // Children lie after their parent, so this meets them first.
    for index in (0..tree.nodes.len()).rev() {
        let node = tree.nodes[index];
        let area = area_of(&node);
        if let Some(items) = tree.items(&node) {
            let covered = items.iter().map(|&item| {
                let corners = geometry.corners(&geometry.triangles[item as usize]);
                let [a, b, c] = three!(|corner| Vec3::from(corners[corner]) * scale);
                (b - a).cross(c - a).length() / 2.0
            });
            // A random line through a box meets a flat model inside as their areas stand to each other (Crofton).
            prospects[index] = Prospect { stopped: (covered.sum::<f32>() / area).min(1.0), steps: 1.0 };
            continue;
        }
        let lanes = node.first as usize..node.first as usize + usize::from(node.count);
        children.clear();
        children.extend(lanes.clone().map(|child| (tree.nodes[child], prospects[child])));
        children.sort_by_key(|(_, prospect)| (prospect.stopped / prospect.steps).to_bits());
        let (mut passed, mut steps) = (1.0, 1.0);
        for (slot, (child, prospect)) in tree.nodes[lanes].iter_mut().zip(&children).rev() {
            let entered = area_of(child) / area;
            (*slot, steps) = (*child, steps + passed * entered * prospect.steps);
            passed *= 1.0 - entered * prospect.stopped;
        }
        prospects[index] = Prospect { stopped: 1.0 - passed, steps };
    }
}
