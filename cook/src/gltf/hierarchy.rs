//! Checks that the nodes form trees, and finds each one's place in the world and in the chosen scene.

use glam::DMat4;

use super::fault::{Context, Fallible, find, label, quote, some_names};
use super::json::{Gltf, Int};
use super::transform;

/// Each vector has an entry for every node.
pub struct Hierarchy {
    pub parent: Vec<Option<usize>>,
    /// Not finite below a broken transform, which is no fault until it places something.
    pub world: Vec<DMat4>,
    /// In the chosen scene, and not a coarser level of detail.
    pub in_scene: Vec<bool>,
    /// The nodes, each after its parent.
    top_down: Vec<usize>,
}

impl Hierarchy {
    pub fn new(gltf: &Gltf, scene: Option<&str>) -> Fallible<Self> {
        let parent = parents(gltf)?;
        let top_down = top_down(gltf, &parent)?;
        let mut hierarchy = Self { parent, world: Vec::new(), in_scene: Vec::new(), top_down };

        let locals = (0..gltf.nodes.len()).map(|node| transform::local(gltf, node).unwrap_or(DMat4::NAN));
        hierarchy.world = hierarchy.inherit(locals.collect(), |above, own| above * own);

        let members = match choose_scene(gltf, scene)? {
            Some(scene) => hierarchy.members(gltf, scene).within(|| label(&gltf.scenes, scene))?,
            None => vec![true; gltf.nodes.len()],
        };
        let coarser = hierarchy.subtrees(coarser_levels(gltf)?);
        hierarchy.in_scene = members.iter().zip(coarser).map(|(&member, coarser)| member && !coarser).collect();
        Ok(hierarchy)
    }

    /// The world transform of a node that places something.
    pub fn sound_world(&self, gltf: &Gltf, node: usize) -> Fallible<DMat4> {
        if self.world[node].is_finite() {
            return Ok(self.world[node]);
        }
        for above in std::iter::successors(Some(node), |&node| self.parent[node]) {
            transform::local(gltf, above).within(|| label(&gltf.nodes, above))?;
        }
        Err(format!("{}: its transform, with those of the nodes above it, overflows", label(&gltf.nodes, node)))
    }

    /// Passes values down the trees: each becomes `combine(its parent's result, its own)`.
    pub fn inherit<T: Copy>(&self, mut values: Vec<T>, combine: impl Fn(T, T) -> T) -> Vec<T> {
        for &node in &self.top_down {
            if let Some(parent) = self.parent[node] {
                values[node] = combine(values[parent], values[node]);
            }
        }
        values
    }

    /// Marks all that lies under a marked node.
    pub fn subtrees(&self, marked: Vec<bool>) -> Vec<bool> {
        self.inherit(marked, |above, own| above || own)
    }

    fn members(&self, gltf: &Gltf, scene: usize) -> Fallible<Vec<bool>> {
        let roots = &gltf.scenes[scene].nodes;
        let mut listed = vec![false; gltf.nodes.len()];
        for &root in roots {
            find(&gltf.nodes, root)?;
            listed[root.0] = true;
        }
        // Some exporters list every node, not only the roots. That has one meaning if the parent is there too.
        let members = self.subtrees(listed);
        for &Int(root) in roots {
            if let Some(parent) = self.parent[root].filter(|&parent| !members[parent]) {
                let [root, parent] = [root, parent].map(|node| label(&gltf.nodes, node));
                return Err(format!("its root {root} is also a child of {parent}, which is not in the scene"));
            }
        }
        Ok(members)
    }
}

fn parents(gltf: &Gltf) -> Fallible<Vec<Option<usize>>> {
    let mut parents = vec![None; gltf.nodes.len()];
    for (index, node) in gltf.nodes.iter().enumerate() {
        for &child in &node.children {
            find(&gltf.nodes, child).within(|| label(&gltf.nodes, index))?;
            if let Some(other) = parents[child.0].replace(index).filter(|&other| other != index) {
                let [child, one, other] = [child.0, other, index].map(|node| label(&gltf.nodes, node));
                return Err(format!("{child} is a child of both {one} and {other}, but a node has one parent"));
            }
        }
    }
    Ok(parents)
}

/// Climbs from each node to one that is already listed. A climb that meets itself has found a cycle.
fn top_down(gltf: &Gltf, parents: &[Option<usize>]) -> Fallible<Vec<usize>> {
    let mut order = Vec::with_capacity(parents.len());
    let mut reached_from = vec![None; parents.len()];
    for start in 0..parents.len() {
        let (listed, mut next) = (order.len(), Some(start));
        while let Some(node) = next.filter(|&node| reached_from[node].is_none()) {
            reached_from[node] = Some(start);
            order.push(node);
            next = parents[node];
        }
        if let Some(node) = next.filter(|&node| reached_from[node] == Some(start)) {
            return Err(format!("{} is its own ancestor: the nodes form a cycle", label(&gltf.nodes, node)));
        }
        order[listed..].reverse();
    }
    Ok(order)
}

/// `None` for a level without scenes, all of whose nodes count.
fn choose_scene(gltf: &Gltf, wanted: Option<&str>) -> Fallible<Option<usize>> {
    let scenes = &gltf.scenes;
    let Some(wanted) = wanted else {
        let default = gltf.scene.unwrap_or(Int(0));
        if scenes.is_empty() && default == Int(0) {
            return Ok(None);
        }
        return find(scenes, default).map(|_| Some(default.0)).within(|| "the default scene");
    };
    if let Some(index) = wanted.parse().ok().filter(|&index: &usize| index < scenes.len()) {
        return Ok(Some(index));
    }
    let mut named = (0..scenes.len()).filter(|&index| scenes[index].name.as_deref() == Some(wanted));
    match (named.next(), named.next()) {
        (Some(index), None) => Ok(Some(index)),
        (Some(one), Some(other)) => {
            Err(format!("scenes {one} and {other} are both named {}: give --scene a number", quote(wanted)))
        }
        (None, _) => {
            let names = some_names(scenes.iter().filter_map(|scene| scene.name.as_deref()));
            Err(format!(
                "--scene {} matches none of the {} scenes, which count from 0; {names}",
                quote(wanted),
                scenes.len()
            ))
        }
    }
}

/// The nodes that `MSFT_lod` offers in place of a finer one.
fn coarser_levels(gltf: &Gltf) -> Fallible<Vec<bool>> {
    let mut coarser = vec![false; gltf.nodes.len()];
    for (index, node) in gltf.nodes.iter().enumerate() {
        for &level in &node.extensions.lod.ids {
            find(&gltf.nodes, level).within(|| format!("{}: MSFT_lod", label(&gltf.nodes, index)))?;
            coarser[level.0] |= level.0 != index;
        }
    }
    Ok(coarser)
}
