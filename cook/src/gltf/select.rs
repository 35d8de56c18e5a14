//! Chooses the nodes to keep and the separate parts, and counts what each rule did.

use super::collision::physics::{self, Colliders};
use super::collision::{godot, unreal};
use super::fault::{Fallible, quote, some_nodes};
use super::hierarchy::Hierarchy;
use super::json::Gltf;
use super::names::Names;
use super::options::{Collision, ImportOptions};
use crate::scene::{Notes, RuleCount};

/// More globs of one flag than this are counted together.
const MOST_GLOBS_SHOWN: usize = 8;

pub struct Selection {
    /// By node: whether its mesh, or its collider, is placed.
    pub kept: Vec<bool>,
    /// By node: the separate part that it belongs to.
    pub part: Vec<Option<usize>>,
    /// Collision meshes, each with a node that it stands in for. A node's finest level of detail comes first.
    pub stand_ins: Vec<(usize, usize)>,
    /// What the nodes place instead of their meshes.
    pub colliders: Option<Colliders>,
    /// The nodes that `--separate` asks to be parts.
    pub separate: Vec<usize>,
    pub notes: Notes,
}

impl Selection {
    /// `pairs` is what `--collision unreal` has found.
    pub fn new(
        gltf: &Gltf,
        hierarchy: &Hierarchy,
        pairs: Option<unreal::Pairs>,
        options: &ImportOptions,
    ) -> Fallible<Self> {
        let count = gltf.nodes.len();
        let names = Names::of_nodes(gltf, hierarchy, options);
        let subtrees = |flag, globs| {
            let first = |above: Option<usize>, own: Option<usize>| above.into_iter().chain(own).min();
            names.first_match(flag, globs).map(|matched| hierarchy.inherit(matched, first))
        };
        let (mut included, mut excluded) =
            (subtrees("--include", &options.include)?, subtrees("--exclude", &options.exclude)?);
        let separate = names.first_match("--separate", &options.separate)?;
        let mut is_part = Vec::from_iter(separate.iter().map(Option::is_some));

        let has_mesh =
            Vec::from_iter((0..count).map(|node| hierarchy.in_scene[node] && gltf.nodes[node].mesh.is_some()));
        let mut chosen = Self {
            kept: has_mesh,
            part: Vec::new(),
            stand_ins: Vec::new(),
            colliders: None,
            separate: Vec::from_iter((0..count).filter(|&node| is_part[node])),
            notes: Notes::default(),
        };
        if options.collision == Some(Collision::Godot) {
            let roles = godot::roles(gltf, hierarchy);
            chosen.apply("--collision godot".into(), |node| roles[node] != godot::Role::None);
            names.require(
                chosen.kept.contains(&true),
                "--collision godot (-col, -colonly, -convcol, -convcolonly, -rigid)",
            )?;
            (0..count).for_each(|node| is_part[node] |= roles[node] == godot::Role::Rigid && chosen.kept[node]);
        }
        if options.collision == Some(Collision::Gltf) {
            let colliders = Colliders::read(gltf, hierarchy);
            (0..count).for_each(|node| chosen.kept[node] |= colliders.of_node[node].is_some());
            chosen.apply("--collision gltf".into(), |node| colliders.of_node[node].is_some());
            names.require(
                chosen.kept.contains(&true),
                "--collision gltf (OMI_physics_body, KHR_physics_rigid_bodies)",
            )?;
            (0..count).for_each(|node| is_part[node] |= physics::moves(&gltf.nodes[node]));
            (chosen.notes.triggers, chosen.colliders) = (colliders.triggers, Some(colliders));
        }
        let parts = (0..count).map(|node| is_part[node].then_some(node));
        chosen.part = hierarchy.inherit(parts.collect(), |above, own| own.or(above));

        if let Some(pairs) = pairs {
            names.require(pairs.has_hulls(), "--collision unreal (UCX_, UBX_, USP_, UCP_, MCDCX_)")?;
            let outcome = pairs.settle(gltf, |node| excluded[node].is_some());
            chosen.apply("--collision unreal".into(), |node| !outcome.replaced[node]);
            chosen.notes.warnings.extend(outcome.warnings);
            chosen.stand_ins = outcome.stand_ins;
            chosen.follow_rules_of_replaced(&mut included, &mut excluded);
        }
        let had_geometry = chosen.kept.contains(&true);
        chosen.apply_globs(options, &included, &excluded);
        if had_geometry && !chosen.kept.contains(&true) && !options.allow_unmatched {
            return Err(format!("the filters together leave no node that has a mesh; {}", names.examples()));
        }
        Ok(chosen)
    }

    /// A hull goes wherever any node that it stands in for would have gone.
    fn follow_rules_of_replaced(&mut self, included: &mut [Option<usize>], excluded: &mut [Option<usize>]) {
        for alike in self.stand_ins.chunk_by(|a, b| a.0 == b.0) {
            let (hull, nodes) = (alike[0].0, || alike.iter().map(|&(_, node)| node));
            included[hull] = included[hull].or(nodes().find_map(|node| included[node]));
            // `None`, for a node that is not excluded, is the least.
            excluded[hull] = excluded[hull].or(nodes().map(|node| excluded[node]).min().flatten());
            self.part[hull] = self.part[hull].or(nodes().find_map(|node| self.part[node]));
        }
    }

    /// `included` and `excluded` have, by node, the first glob that covers it.
    fn apply_globs(&mut self, options: &ImportOptions, included: &[Option<usize>], excluded: &[Option<usize>]) {
        let rule = |flag: &str, globs: &[String]| match globs.len() {
            ..=MOST_GLOBS_SHOWN => format!("{flag} {}", Vec::from_iter(globs.iter().map(|it| quote(it))).join(", ")),
            count => format!("{flag} ({count} globs)"),
        };
        if !options.include.is_empty() {
            self.apply(rule("--include", &options.include), |node| included[node].is_some());
        }
        let together = if options.exclude.len() > MOST_GLOBS_SHOWN { options.exclude.len() } else { 1 };
        for (index, globs) in options.exclude.chunks(together).enumerate() {
            self.apply(rule("--exclude", globs), |node| excluded[node].is_none_or(|glob| glob / together != index));
        }
    }

    fn apply(&mut self, rule: String, keeps: impl Fn(usize) -> bool) {
        let mut count = RuleCount { rule, kept: 0, dropped: 0 };
        for (node, kept) in self.kept.iter_mut().enumerate().filter(|(_, kept)| **kept) {
            *kept = keeps(node);
            *if *kept { &mut count.kept } else { &mut count.dropped } += 1;
        }
        self.notes.rules.push(count);
    }

    /// Names the nodes that `--separate` matched in vain. `has_triangles` says whether a node places any triangles.
    pub fn empty_parts(&self, gltf: &Gltf, has_triangles: impl Fn(usize) -> bool) -> Option<String> {
        let mut is_filled = vec![false; self.part.len()];
        let own = (0..self.part.len()).map(|node| (node, node));
        for (_, node) in own.chain(self.stand_ins.iter().copied()).filter(|&(placed, _)| has_triangles(placed)) {
            self.part[node].into_iter().for_each(|part| is_filled[part] = true);
        }
        let nodes = some_nodes(gltf, self.separate.iter().copied().filter(|&node| !is_filled[node]))?;
        Some(format!(
            "--separate makes no part of {nodes}, for want of triangles: name the node that has the cooked mesh or \
             collider, or one above it"
        ))
    }
}
