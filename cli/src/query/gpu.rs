//! Answers rays on a GPU.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Once;

use bvhcook_loader::gpu::{Error, Filter, GpuLevel, GpuWorld, Tracer};
use bvhcook_loader::{Ignored, World};

use super::answer::Answers;
use super::request::{Query, Request};
use crate::failure::{Failure, Result};
use crate::open::Opened;

const CUT_SHORT: &str = "warning: the GPU cut a ray's traversal short, so the CPU answers each batch in which it does: the \
                         driver limits a thread's loops, or the level is damaged";

/// For the top tree, should hiding parts make it outgrow its place.
const SPARE_BYTES: u64 = 1 << 20;

pub struct Gpu<'a> {
    tracer: Tracer,
    world: Option<(&'a World<'static>, GpuWorld<'static>)>,
    warned: Once,
}

impl<'a> Gpu<'a> {
    pub fn new(opened: &'a Opened) -> Result<Self> {
        // Before the search for a device, which is slow and may fail for its own reasons.
        if let Opened::Level(level) = opened {
            bvhcook_loader::gpu::Shader::of(level)?;
        }
        let adapter = bvhcook::gpu::adapter()?;
        let (device, queue) = bvhcook::gpu::device(&adapter, adapter.limits())?;
        let (tracer, world) = match opened {
            Opened::Level(level) => (Tracer::new(&GpuLevel::upload(&device, &queue, level)?), None),
            Opened::World(world) => {
                let uploaded = GpuWorld::upload(&device, &queue, world, SPARE_BYTES)?;
                (Tracer::new(&uploaded), Some((world, uploaded)))
            }
        };
        Ok(Self { tracer, world, warned: Once::new() })
    }

    /// Lets rays through the parts that a filter leaves out, and no others.
    fn leave_out(&mut self, filter: &super::filter::Filter) -> Result<()> {
        let Some((world, uploaded)) = &mut self.world else {
            self.tracer.level().skip(&filter.skip);
            return Ok(());
        };
        let mut seen = World::clone(world);
        for &Ignored { level, part } in &filter.ignored {
            part.map_or(Ok(()), |part| seen.hide_part(level, part, true))?;
        }
        Ok(uploaded.update(&seen).map(drop)?)
    }

    /// Answers in order. A trip to the GPU is dear, so all rays that ask alike share one, wherever they stand.
    pub fn answer_all(
        &mut self,
        requests: &[Result<Request, String>],
        answers: &mut Answers<impl Write>,
    ) -> Result<()> {
        let mut batches = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
        for (index, request) in requests.iter().enumerate() {
            if let Ok(Request { query: query @ (Query::Ray(ray) | Query::Occluded(ray)), filter }) = request {
                let (indices, rays) = batches.entry((filter, matches!(query, Query::Ray(_)))).or_default();
                indices.push(index);
                rays.push(*ray);
            }
        }
        let (mut hits, mut occluded) = (BTreeMap::new(), BTreeMap::new());
        for ((filter, nearest), (indices, rays)) in batches {
            self.leave_out(filter)?;
            let filter = Filter { layers: filter.layers, cull: filter.cull.into() }.alpha(filter.alpha);
            let indices = indices.into_iter();
            let traced = match nearest {
                true => {
                    self.tracer.raycast(&rays, filter).map(|all| hits.extend(indices.zip(all.into_iter().zip(rays))))
                }
                false => self.tracer.occluded(&rays, filter).map(|all| occluded.extend(indices.zip(all))),
            };
            match traced {
                Err(Error::CutShort(_)) => self.warned.call_once(|| _ = writeln!(io::stderr(), "{CUT_SHORT}")),
                traced => traced?,
            }
        }
        let write = |index| match (hits.get(&index), occluded.get(&index)) {
            (Some((hit, ray)), _) => answers.ray_hit(ray, hit.as_ref()),
            (_, Some(&occluded)) => answers.whether(occluded),
            // Errors, queries that have no shader, and rays that were cut short.
            _ => super::cpu::answer_all(&requests[index..=index], answers),
        };
        (0..requests.len()).try_for_each(write).and_then(|()| answers.flush()).map_err(Failure::output)
    }
}
