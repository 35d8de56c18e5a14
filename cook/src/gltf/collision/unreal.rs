//! Pairs Unreal's collision meshes, or hulls, with the placements that they stand in for.
//!
//! A name says which mesh a hull is for, and not which copy of it: only where the hull lies says that.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::box_tree::BoxTree;
use super::mesh_bounds::{MeshBounds, PlacedMesh};
use super::{mesh_name, node_name};
use crate::bounds::Box3;
use crate::gltf::fault::some_nodes;
use crate::gltf::hierarchy::Hierarchy;
use crate::gltf::json::Gltf;
use crate::gltf::storage::Storage;

const PREFIXES: [&str; 5] = ["ucx", "ubx", "usp", "ucp", "mcdcx"];
/// A hull lies on a mesh when the middle of one is in the other's box, grown by this share of the smaller's size.
const SLACK: f64 = 0.25;
/// A copy that a hull sticks out of by this share of its size more than out of another is not the hull's.
const OVERHANG: f64 = 0.05;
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

pub fn is_hull(gltf: &Gltf, hierarchy: &Hierarchy, node: usize) -> bool {
    [node_name(gltf, hierarchy, node), mesh_name(gltf, node)].into_iter().any(|name| Hull::of(node, name).is_some())
}

/// A placement that a hull may name.
struct Candidate {
    node: usize,
    placement: usize,
    /// See [`PlacedMesh::pose`].
    pose: Option<u64>,
    /// Whether the stem is that of its mesh's name, and not its node's.
    by_mesh: bool,
    copy: String,
}

/// The placements of one stem, by level of detail.
type Family = BTreeMap<Option<u32>, BoxTree<Candidate>>;

/// A hull's node, and a placement that it stands in for.
struct StandIn {
    hull: usize,
    node: usize,
    placement: usize,
    /// Whether it is only beside the mesh, and not on it.
    is_beside: bool,
}

/// What lies on what, before any filter.
pub struct Pairs {
    hulls: Vec<usize>,
    covers: Vec<StandIn>,
    /// By node that a hull names: how many placements it has.
    named: BTreeMap<usize, usize>,
}

pub struct Replacements {
    /// By node: whether hulls stand in for all its placements.
    pub replaced: Vec<bool>,
    /// See [`Selection::stand_ins`](crate::gltf::select::Selection::stand_ins). In order of hull.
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
                let candidate = |(placement, PlacedMesh { bounds, pose })| {
                    (bounds, Candidate { node: *node, placement, pose, by_mesh, copy: name.copy.clone() })
                };
                levels
                    .entry(own.lod.or(of_mesh.lod))
                    .or_default()
                    .extend(placements.into_iter().enumerate().map(candidate));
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
                covers.extend(covered(hull, placed, &named));
            }
        }
        Self { hulls: hulls.iter().map(|hull| hull.node).collect(), covers, named }
    }

    pub fn has_hulls(&self) -> bool {
        !self.hulls.is_empty()
    }

    /// An excluded hull stands in for nothing. A node with instances is kept or replaced whole, so that they keep
    /// their numbers.
    pub fn settle(mut self, gltf: &Gltf, is_excluded: impl Fn(usize) -> bool) -> Replacements {
        self.covers.retain(|it| !is_excluded(it.hull));
        let mut placements = Vec::from_iter(self.covers.iter().map(|it| (it.node, it.placement)));
        placements.sort_unstable();
        placements.dedup();
        let mut replaced = vec![false; gltf.nodes.len()];
        for alike in placements.chunk_by(|a, b| a.0 == b.0) {
            replaced[alike[0].0] = alike.len() == self.named[&alike[0].0];
        }
        let mut stand_ins = Vec::from_iter(self.covers.iter().map(|it| (it.hull, it.node)));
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
        let lain_on = HashSet::<usize>::from_iter(self.covers.iter().filter(|it| !it.is_beside).map(|it| it.node));
        let is_moved = |node: &usize| replaced[*node] && !lain_on.contains(node) && !is_excluded(*node);
        let moved = some_nodes(gltf, self.named.keys().copied().filter(is_moved)).map(|nodes| {
            format!(
                "--collision unreal replaces {nodes} with a collision mesh that lies beside it: move that onto the \
                 mesh, or rename it if it is for another"
            )
        });
        Replacements { replaced, stand_ins, warnings: bare.into_iter().chain(idle).chain(moved).collect() }
    }
}

/// The placements that one placement of a hull stands in for: at most one in each level of detail of one family.
fn covered(hull: &Hull, placed: PlacedMesh, named: &[&Family]) -> Vec<StandIn> {
    let cover =
        |it: &Candidate, is_beside| StandIn { hull: hull.node, node: it.node, placement: it.placement, is_beside };
    let under = |family: &&Family| {
        Vec::from_iter(family.values().filter_map(|level| best_fit(hull, placed, level)).map(|it| cover(it, false)))
    };
    let found = named.iter().map(under).find(|found| !found.is_empty());
    found.unwrap_or_else(|| match named {
        // With no other to mistake it for, a mesh need only be beside its hull.
        [family] if family.values().all(|level| level.items().len() == 1) => {
            let placed = placed.bounds;
            let is_beside = |own: Box3| placed.gap(own).length() <= placed.size().length().max(own.size().length());
            let beside = family.values().flat_map(BoxTree::items).filter(|&(own, _)| is_beside(own));
            beside.map(|(_, it)| cover(it, true)).collect()
        }
        _ => Vec::new(),
    })
}

/// `None` if the hull lies on no candidate, or on two that nothing tells apart.
fn best_fit<'a>(hull: &Hull, placed: PlacedMesh, candidates: &'a BoxTree<Candidate>) -> Option<&'a Candidate> {
    let (bounds, size) = (placed.bounds, placed.bounds.size().max_element());
    let near = Vec::from_iter(candidates.near(bounds, SLACK * size).take(MOST_RIVALS + 1));
    let lies_on = |own: Box3| {
        let outside = |a: Box3, b: Box3| Box3::of_points([a.middle()]).gap(b).max_element();
        outside(bounds, own).min(outside(own, bounds)) <= SLACK * size.min(own.size().max_element())
    };
    let fits = near.iter().filter(|(own, _)| lies_on(*own)).map(|&(own, it)| Fit::new(hull, placed, own, it));
    let mut fits = Vec::from_iter(fits);
    fits.sort_by_key(|fit| (!fit.shares_pose, fit.misfit, fit.name_misfit));
    let (best, rivals) = fits.split_first()?;
    (near.len() <= MOST_RIVALS && rivals.iter().all(|rival| best.rules_out(rival))).then_some(best.candidate)
}

/// How well a hull fits one copy.
struct Fit<'a> {
    candidate: &'a Candidate,
    bounds: Box3,
    /// Unreal keeps a hull in its mesh's own space, so most exports give the two one transform.
    shares_pose: bool,
    /// Whether the hull is for the whole mesh, and not a piece of it.
    is_whole: bool,
    /// How far the hull sticks out, as a share of its size.
    overhang: f64,
    /// In thousandths of the hull, so that the names, and not rounding, decide between copies in one place.
    misfit: u64,
    name_misfit: [bool; 3],
}

impl<'a> Fit<'a> {
    fn new(hull: &Hull, placed: PlacedMesh, bounds: Box3, candidate: &'a Candidate) -> Self {
        let size = placed.bounds.size().max_element();
        let [low, high] = [placed.bounds.min - bounds.min, placed.bounds.max - bounds.max].map(|it| it.abs() / size);
        let overhang = (bounds.union(placed.bounds).size() - bounds.size()).element_sum() / size;
        Self {
            candidate,
            bounds,
            shares_pose: placed.pose.is_some() && placed.pose == candidate.pose,
            is_whole: low.max(high).max_element() <= SLACK,
            overhang,
            // A hull may be a small piece of its mesh, but seldom sticks far out of it.
            misfit: (1000.0 * ((low + high).element_sum() + 8.0 * overhang)).round() as u64,
            name_misfit: [candidate.by_mesh, candidate.copy != hull.copy, !candidate.copy.is_empty()],
        }
    }

    /// The boxes of copies that are turned or nested overlap, and a piece that is inside both may belong to either.
    fn rules_out(&self, rival: &Self) -> bool {
        let is_in_one_place = self.candidate.pose == rival.candidate.pose && self.bounds == rival.bounds;
        (self.shares_pose && !rival.shares_pose)
            || (self.misfit < rival.misfit && (self.is_whole || rival.overhang > 2.0 * self.overhang + OVERHANG))
            || (is_in_one_place && self.name_misfit < rival.name_misfit)
    }
}
