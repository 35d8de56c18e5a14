//! Lists the mesh that a declared collider becomes.

use glam::DMat4;

use super::lister::{ListedMesh, Lister, MergedMesh, MeshSize};
use crate::gltf::collision::physics::{Collider, Colliders};
use crate::gltf::fault::{Context, Fallible, find, label};
use crate::gltf::json::Int;
use crate::gltf::transform;
use crate::scene::Matrix;

impl Lister<'_> {
    /// The scene's mesh for a node's collider. `None` if it has no triangles.
    pub(super) fn collider(&mut self, colliders: &Colliders, node: usize) -> Fallible<Option<u32>> {
        let Some(collider) = colliders.of_node[node].clone().transpose()? else { return Ok(None) };
        if let Some(&listed) = self.colliders.get(&collider) {
            return Ok(listed);
        }
        let listed = self.new_collider(colliders, collider).within(|| "its collider")?;
        self.colliders.insert(collider, listed);
        Ok(listed)
    }

    fn new_collider(&mut self, colliders: &Colliders, collider: Collider) -> Fallible<Option<u32>> {
        let (sources, convex) = match collider {
            Collider::Shape(index) => {
                let (shape, triangles) = (colliders.shapes[index], colliders.shapes[index].triangles());
                let size = MeshSize { primitives: 1, triangles, vertices: triangles / 2 + 2, ..MeshSize::default() };
                return self.add(ListedMesh::Shape(shape), size).map(Some);
            }
            Collider::Mesh { mesh, convex } => {
                let source = |mesh| MergedMesh { mesh, transform: DMat4::IDENTITY, nodes: None };
                (Vec::from_iter(self.pose(mesh, None)?.map(source)), convex)
            }
            Collider::Subtree { root, convex } => (self.subtree(root)?, convex),
        };
        let mut size = MeshSize::default();
        for source in &sources {
            let node = source.nodes.filter(|[node, root]| node != root).map(|[node, _]| &self.gltf.nodes[node]);
            let instances = node.map(|node| transform::instance_count(self.gltf, node)).transpose()?.flatten();
            self.hold(instances.unwrap_or(0), 2 * size_of::<Matrix>())?;
            let (counts, copies) = (self.list.counts[source.mesh as usize], instances.unwrap_or(1));
            let more = |total: usize, each: u64| total.saturating_add(copies.saturating_mul(each as usize));
            size.primitives = more(size.primitives, counts.primitives);
            size.triangles = more(size.triangles, counts.triangles);
            size.vertices = more(size.vertices, counts.vertices);
        }
        let is_rigid =
            |mesh: u32| matches!(&self.list.meshes[mesh as usize], ListedMesh::Posed(it) if it.skin.is_none());
        match sources[..] {
            [] => Ok(None),
            // The usual collider is one mesh as it stands, which other nodes may share.
            [MergedMesh { mesh, nodes, .. }]
                if !convex && is_rigid(mesh) && nodes.is_none_or(|[node, root]| node == root) =>
            {
                Ok(Some(mesh))
            }
            _ => self.add(ListedMesh::Merged { sources, convex }, size).map(Some),
        }
    }

    /// The root's own transform does not count: it may be the collider's own node, or in no scene.
    fn subtree(&mut self, root: Int) -> Fallible<Vec<MergedMesh>> {
        let (gltf, mut sources) = (self.gltf, Vec::new());
        find(&gltf.nodes, root)?;
        let mut pending = vec![(root.0, Fallible::Ok(DMat4::IDENTITY))];
        while let Some((index, matrix)) = pending.pop() {
            let (node, place) = (&gltf.nodes[index], || label(&gltf.nodes, index));
            // Subtrees may nest, so each visit is charged.
            self.hold(1 + node.children.len(), size_of::<MergedMesh>())?;
            if let Some(mesh) = node.mesh.map(|mesh| self.pose(mesh, Some(index))).transpose().within(place)?.flatten()
            {
                sources.push(MergedMesh { mesh, transform: matrix.clone()?, nodes: Some([index, root.0]) });
            }
            let mut children = Vec::from_iter(node.children.iter().map(|child| child.0));
            children.sort_unstable_by(|a, b| b.cmp(a));
            children.dedup();
            for child in children {
                let local = transform::local(gltf, child).within(|| label(&gltf.nodes, child));
                pending.push((child, matrix.clone().and_then(|above| Ok(above * local?))));
            }
        }
        Ok(sources)
    }
}
