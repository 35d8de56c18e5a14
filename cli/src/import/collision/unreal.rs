//! Pairs Unreal's collision meshes, or hulls, with the placements that they stand in for.
//!
//! A name says which mesh a hull is for, and not which copy of it: only where the hull lies says that.

use std::collections::{BTreeMap, HashMap};

use super::box_tree::BoxTree;
use super::mesh_bounds::MeshBounds;
use super::{mesh_name, node_name};
use crate::bounds::Box3;
use crate::import::fault::some_nodes;
use crate::import::hierarchy::Hierarchy;
use crate::import::json::Gltf;
use crate::import::storage::Storage;

const PREFIXES: [&str; 5] = ["ucx", "ubx", "usp", "ucp", "mcdcx"];
/// A hull lies on a mesh when the middle of one is in the other's box, grown by this share of the smaller's size.
const SLACK: f64 = 0.25;
/// Among more copies than this, a hull is taken to stand in for none.
const MOST_RIVALS: usize = 256;
/// About what pairing holds for each placement.
pub const PLACEMENT_BYTES: u64 = 400;

/// A name in its parts, in lower case: `Rock_LOD1.002` is copy `.002` of level 1 of `rock`.
struct Name {
    stem: String,
    lod: Option<u32>,
    copy: String,
}

impl Name {
    fn of(name: &str) -> Self {
        let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        let name = name.to_lowercase();
        let (name, copy) = name.rsplit_once('.').filter(|(_, copy)| is_number(copy)).unwrap_or((&name, ""));
        let (stem, lod) = name.rsplit_once("_lod").filter(|(_, lod)| is_number(lod)).unwrap_or((name, ""));
        Self { stem: stem.into(), lod: lod.parse().ok(), copy: copy.into() }
    }
}

struct Hull {
    node: usize,
    /// The stems that it may name: `UBX_Wall_Left` names `Wall_Left`, else `Wall`.
    stems: Vec<String>,
    copy: String,
}

impl Hull {
    fn of(node: usize, name: &str) -> Option<Self> {
        let (_, subject) = name.split_once('_').filter(|(prefix, _)| PREFIXES.contains(&&*prefix.to_lowercase()))?;
        let Name { stem, lod, copy } = Name::of(subject);
        let shorter = stem.rsplit_once('_').filter(|_| lod.is_none()).map(|(shorter, _)| Name::of(shorter).stem);
        Some(Self { node, stems: [stem].into_iter().chain(shorter).filter(|it| !it.is_empty()).collect(), copy })
    }
}

/// A placement that a hull may name.
struct Candidate {
    node: usize,
    placement: usize,
    /// Whether the stem is that of its mesh's name, and not its node's.
    by_mesh: bool,
    copy: String,
}

/// The placements of one stem, by level of detail.
type Family = BTreeMap<Option<u32>, BoxTree<Candidate>>;

/// What lies on what, before any filter.
pub struct Pairs {
    hulls: Vec<usize>,
    /// A hull's node, with a node and one of its placements.
    covers: Vec<(usize, usize, usize)>,
    /// By node that a hull names: how many placements it has.
    named: BTreeMap<usize, usize>,
}

pub struct Outcome {
    /// By node: whether hulls stand in for all its placements.
    pub replaced: Vec<bool>,
    /// See [`Selection::stand_ins`](crate::import::select::Selection::stand_ins). In order of hull.
    pub stand_ins: Vec<(usize, usize)>,
    pub warnings: Vec<String>,
}

impl Pairs {
    /// Looks at no more than `room` GPU instances. A node with more is in no pair.
    pub fn find(storage: &Storage, hierarchy: &Hierarchy, room: u64) -> Self {
        let (gltf, mut bounds) = (storage.gltf, MeshBounds::new(storage, hierarchy, room));
        let (mut hulls, mut meshes) = (Vec::new(), Vec::new());
        for node in (0..gltf.nodes.len()).filter(|&node| hierarchy.in_scene[node] && gltf.nodes[node].mesh.is_some()) {
            let names = [node_name(gltf, hierarchy, node), mesh_name(gltf, node)];
            match names.into_iter().find_map(|name| Hull::of(node, name)) {
                Some(hull) => hulls.push(hull),
                None => meshes.push((node, names.map(Name::of))),
            }
        }

        let stems = hulls.iter().flat_map(|hull| &hull.stems);
        let mut members: HashMap<&str, BTreeMap<_, Vec<_>>> = stems.map(|it| (it.as_str(), BTreeMap::new())).collect();
        let mut named = BTreeMap::new();
        for (node, [own, of_mesh]) in &meshes {
            for (name, by_mesh) in
                [(own, false), (of_mesh, true)].into_iter().take(1 + usize::from(own.stem != of_mesh.stem))
            {
                let Some(levels) = members.get_mut(name.stem.as_str()) else { continue };
                let placements = bounds.placements(*node);
                named.insert(*node, placements.len());
                let candidate = |placement| Candidate { node: *node, placement, by_mesh, copy: name.copy.clone() };
                levels
                    .entry(own.lod.or(of_mesh.lod))
                    .or_default()
                    .extend(placements.into_iter().zip((0..).map(candidate)));
            }
        }
        let family = |levels: BTreeMap<_, _>| levels.into_iter().map(|(lod, all)| (lod, BoxTree::new(all))).collect();
        let families: HashMap<&str, Family> =
            members.into_iter().map(|(stem, levels)| (stem, family(levels))).collect();

        let mut covers = Vec::new();
        for hull in &hulls {
            let named =
                Vec::from_iter(hull.stems.iter().map(|stem| &families[stem.as_str()]).filter(|it| !it.is_empty()));
            for placed in bounds.placements(hull.node) {
                covers.extend(covered(hull, placed, &named).into_iter().map(|it| (hull.node, it.node, it.placement)));
            }
        }
        Self { hulls: hulls.iter().map(|hull| hull.node).collect(), covers, named }
    }

    pub fn has_hulls(&self) -> bool {
        !self.hulls.is_empty()
    }

    /// An excluded hull stands in for nothing. A node with instances is kept or replaced whole, so that they keep
    /// their numbers.
    pub fn settle(mut self, gltf: &Gltf, is_excluded: impl Fn(usize) -> bool) -> Outcome {
        self.covers.retain(|&(hull, ..)| !is_excluded(hull));
        let mut placements = Vec::from_iter(self.covers.iter().map(|&(_, node, placement)| (node, placement)));
        placements.sort_unstable();
        placements.dedup();
        let mut replaced = vec![false; gltf.nodes.len()];
        for alike in placements.chunk_by(|a, b| a.0 == b.0) {
            replaced[alike[0].0] = alike.len() == self.named[&alike[0].0];
        }
        let mut stand_ins = Vec::from_iter(self.covers.iter().map(|&(hull, node, _)| (hull, node)));
        stand_ins.dedup();

        let is_idle =
            |hull: &usize| stand_ins.binary_search_by_key(hull, |pair| pair.0).is_err() && !is_excluded(*hull);
        let idle = some_nodes(gltf, self.hulls.iter().copied().filter(is_idle)).map(|nodes| {
            format!(
                "--collision unreal cooks {nodes} as plain geometry, for want of one mesh to stand in for: name a \
                 collision mesh after the mesh that it lies on"
            )
        });
        let bare = some_nodes(gltf, self.named.keys().copied().filter(|&node| !replaced[node] && !is_excluded(node)));
        let bare = bare.map(|nodes| {
            format!(
                "--collision unreal keeps the visible mesh of {nodes}, which a collision mesh names but may not \
                 cover: give each copy and each instance a collision mesh of its own"
            )
        });
        Outcome { replaced, stand_ins, warnings: bare.into_iter().chain(idle).collect() }
    }
}

/// The placements that one placement of a hull stands in for: at most one in each level of detail of one family.
fn covered<'a>(hull: &Hull, placed: Box3, named: &[&'a Family]) -> Vec<&'a Candidate> {
    let under = |family: &&'a Family| Vec::from_iter(family.values().filter_map(|level| best_fit(hull, placed, level)));
    let found = named.iter().map(under).find(|found| !found.is_empty());
    found.unwrap_or_else(|| match named {
        // With no other to mistake it for, a mesh need only be beside its hull.
        [family] if family.values().all(|level| level.items().len() == 1) => {
            let is_beside = |own: Box3| placed.gap(own).length() <= placed.size().length().max(own.size().length());
            family.values().flat_map(BoxTree::items).filter(|&(own, _)| is_beside(own)).map(|(_, it)| it).collect()
        }
        _ => Vec::new(),
    })
}

/// `None` if the hull lies on no candidate, or on two that nothing tells apart.
fn best_fit<'a>(hull: &Hull, placed: Box3, candidates: &'a BoxTree<Candidate>) -> Option<&'a Candidate> {
    let size = placed.size().max_element();
    let near = Vec::from_iter(candidates.near(placed, SLACK * size).take(MOST_RIVALS + 1));
    let lies_on = |own: Box3| {
        let outside = |a: Box3, b: Box3| Box3::of_points([a.middle()]).gap(b).max_element();
        outside(placed, own).min(outside(own, placed)) <= SLACK * size.min(own.size().max_element())
    };
    let rank = |&(own, candidate): &(Box3, &'a Candidate)| {
        // A hull may be a small part of its mesh, but seldom sticks far out of it.
        let sticking_out = (own.union(placed).size() - own.size()).element_sum();
        let misfit = ((placed.min - own.min).abs() + (placed.max - own.max).abs()).element_sum() + 8.0 * sticking_out;
        // In thousandths of the hull, so that the names, and not rounding, decide between copies in one place.
        let misfit = (1000.0 * misfit / size).round() as u64;
        ((misfit, candidate.by_mesh, candidate.copy != hull.copy, !candidate.copy.is_empty()), candidate)
    };
    let mut ranked = Vec::from_iter(near.iter().filter(|(own, _)| lies_on(*own)).map(rank));
    ranked.sort_by_key(|&(rank, _)| rank);
    let is_in_doubt = near.len() > MOST_RIVALS || matches!(ranked[..], [best, next, ..] if best.0 == next.0);
    ranked.first().filter(|_| !is_in_doubt).map(|&(_, best)| best)
}
