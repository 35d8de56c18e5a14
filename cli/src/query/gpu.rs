//! Answers rays on a GPU.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Once;

use bvhcook_loader::Level;
use bvhcook_loader::gpu::{Error, Filter, GpuLevel, Shader, Tracer};

use super::answer::Answers;
use super::request::{Query, Request};
use crate::failure::{Failure, Result};

const CUT_SHORT: &str = "warning: the GPU cut a ray's walk short, so the CPU answers each batch in which it does: the \
                         driver limits a thread's loops, or the level is damaged";

pub struct Gpu {
    tracer: Tracer,
    warned: Once,
}

impl Gpu {
    pub fn new(level: &Level) -> Result<Self> {
        let shader = Shader::of(level)?;
        let adapter = bvhcook::gpu::adapter()?;
        let (device, queue) = bvhcook::gpu::device(&adapter, adapter.limits())?;
        Ok(Self { tracer: Tracer::new(&GpuLevel::upload_with(&device, &queue, level, shader)?), warned: Once::new() })
    }

    /// Answers in order. A trip to the GPU is dear, so all rays that ask alike share one, wherever they stand.
    pub fn answer_all(&self, requests: &[Result<Request, String>], answers: &mut Answers<impl Write>) -> Result<()> {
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
            self.tracer.level().skip(&filter.skip);
            let filter = Filter { layers: filter.layers, cull: filter.cull.into() };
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
