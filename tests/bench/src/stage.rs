//! One scene, set up for every side: our cooked file, and the peers' structures once they are asked for.

use std::cell::OnceCell;

use anyhow::{Context, Result, anyhow};
use bvhcook_loader::{Instructions, Level, View};
use parry3d::shape::TriMesh;

use crate::cooked::CookedFile;
use crate::embree::{self, Embree, Quality};
use crate::forest::Tree;
use crate::geometry::Geometry;
use crate::jolt::{self, Jolt};
use crate::race::Rules;

/// The peers' libraries.
pub struct Peers {
    embree: Embree,
    /// It takes a compiler, so only a workload that needs it builds it.
    jolt: OnceCell<Result<Jolt>>,
}

impl Peers {
    pub fn load(avx2: bool) -> Result<Self> {
        let embree = std::env::var_os("EMBREE_LIBRARY").context("EMBREE_LIBRARY is not set")?;
        Ok(Self { embree: Embree::load(embree.as_ref(), avx2)?, jolt: OnceCell::new() })
    }
}

/// What a workload measures on.
pub struct Stage<'a> {
    pub geometry: &'a Geometry,
    pub rules: Rules,
    /// `None` where no peer runs.
    pub embree: Option<&'a Embree>,
    /// What the level repeats, if it is a forest.
    tree: Option<&'a Tree>,
    peers: Option<&'a Peers>,
    file: &'a CookedFile,
    jolt_meshes: OnceCell<Result<Vec<jolt::Mesh<'a>>>>,
    embree_scenes: OnceCell<Vec<embree::Scene<'a>>>,
    parry_mesh: OnceCell<TriMesh>,
}

impl<'a> Stage<'a> {
    pub fn new(
        geometry: &'a Geometry,
        tree: Option<&'a Tree>,
        file: &'a CookedFile,
        peers: Option<&'a Peers>,
        rules: Rules,
    ) -> Self {
        let embree = peers.map(|peers| &peers.embree);
        let (jolt_meshes, embree_scenes, parry_mesh) = Default::default();
        Self { geometry, rules, embree, tree, peers, file, jolt_meshes, embree_scenes, parry_mesh }
    }

    /// What our queries are asked of.
    pub fn view(&self, target: &str) -> Result<View<'a>> {
        Ok(self.held(self.file.levels.get(target).with_context(|| format!("the file has no target {target}"))?))
    }

    /// A level or a world, with the instructions that the rules allow.
    pub fn held<'v>(&self, view: &'v View) -> View<'v> {
        view.view().instructions(if self.rules.avx2 { Instructions::Avx2 } else { Instructions::Best })
    }

    /// Opens our level afresh.
    pub fn open(&self, target: &str) -> Result<Level<'static>> {
        self.file.open(target)
    }

    /// Embree's scene at each quality, or none where no peer runs.
    pub fn embree_scenes(&self) -> &[embree::Scene<'a>] {
        self.embree_scenes.get_or_init(|| {
            let build = |embree: &'a Embree| {
                [Quality::Medium, Quality::High].map(|quality| match self.tree.zip(self.geometry.instanced.as_ref()) {
                    Some((tree, forest)) => embree.build_forest(forest, tree, quality),
                    None => embree.build(self.geometry, quality),
                })
            };
            self.embree.into_iter().flat_map(build).collect()
        })
    }

    /// The whole level as one mesh of Jolt's for each size of leaf, or none where no peer runs.
    pub fn jolt_meshes(&self) -> Result<&[jolt::Mesh<'a>]> {
        let Some(peers) = self.peers else { return Ok(&[]) };
        let again = |error| anyhow!("{error:#}");
        let jolt = peers.jolt.get_or_init(|| Jolt::build(self.rules.avx2)).as_ref().map_err(again)?;
        let build = || {
            let welded = self.geometry.world.welded();
            [4, 8].into_iter().map(|triangles_a_leaf| jolt.mesh(&welded, triangles_a_leaf)).collect()
        };
        self.jolt_meshes.get_or_init(build).as_deref().map_err(again)
    }

    /// The whole level as one parry mesh, where peers run.
    pub fn parry_mesh(&self) -> Option<&TriMesh> {
        let world = &self.geometry.world;
        let build = || {
            let vertices = world.positions.iter().map(|&position| position.into()).collect();
            TriMesh::new(vertices, world.triangles.clone()).expect("the level has triangles")
        };
        self.embree.map(|_| self.parry_mesh.get_or_init(build))
    }
}
