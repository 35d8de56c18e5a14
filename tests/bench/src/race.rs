//! Checks that two sides agree, and times them in turn.

use std::fmt::Debug;
use std::hint::black_box;
use std::time::Instant;

use anyhow::{Result, ensure};
use cpu_time::{ProcessTime, ThreadTime};

/// How every race of a run is held.
#[derive(Clone, Copy)]
pub struct Rules {
    pub rounds: u32,
    pub cpu_time: bool,
    /// Whether every side is held to AVX2.
    pub avx2: bool,
}

impl Rules {
    /// For work on the calling thread.
    pub fn one_thread(self) -> Race {
        Race { rounds: self.rounds, clock: if self.cpu_time { Clock::Thread } else { Clock::Wall } }
    }

    /// For builds. They are long, and so steady in fewer rounds.
    pub fn all_cores(self) -> Race {
        Race { rounds: self.rounds.div_ceil(2), clock: if self.cpu_time { Clock::Process } else { Clock::Wall } }
    }
}

#[derive(Clone, Copy)]
pub enum Clock {
    Wall,
    Thread,
    Process,
}

impl Clock {
    /// The seconds that `work` takes. Dropping its result is not counted.
    pub fn time<T>(self, work: impl FnOnce() -> T) -> f64 {
        let (process, thread, wall) = (ProcessTime::now(), ThreadTime::now(), Instant::now());
        let _result = black_box(work());
        match self {
            Self::Wall => wall.elapsed(),
            Self::Thread => thread.elapsed(),
            Self::Process => process.elapsed(),
        }
        .as_secs_f64()
    }
}

/// One side of a race, in one configuration.
pub struct Entrant<'a> {
    name: String,
    lap: Box<dyn FnMut(Clock) -> f64 + 'a>,
    best: f64,
}

impl<'a> Entrant<'a> {
    pub fn new<T>(name: impl Into<String>, mut work: impl FnMut() -> T + 'a) -> Self {
        Self { name: name.into(), lap: Box::new(move |clock| clock.time(&mut work)), best: f64::INFINITY }
    }

    /// Runs `prepare`, untimed, before each round.
    pub fn prepared<T>(name: String, mut prepare: impl FnMut() + 'a, mut work: impl FnMut() -> T + 'a) -> Self {
        let lap = move |clock: Clock| {
            prepare();
            clock.time(&mut work)
        };
        Self { name, lap: Box::new(lap), best: f64::INFINITY }
    }

    /// Times each of some bursts of work, and not what comes `between` them.
    pub fn in_bursts(name: String, bursts: usize, between: impl Fn() + 'a, mut burst: impl FnMut(usize) + 'a) -> Self {
        let lap =
            move |clock: Clock| (0..bursts).inspect(|_| between()).map(|number| clock.time(|| burst(number))).sum();
        Self { name, lap: Box::new(lap), best: f64::INFINITY }
    }

    fn run(&mut self, clock: Clock) {
        self.best = self.best.min((self.lap)(clock));
    }
}

#[derive(Clone, Copy)]
pub struct Race {
    pub rounds: u32,
    pub clock: Clock,
}

impl Race {
    /// Alternates the sides, and gives our best time and that of the fastest peer, in seconds.
    pub fn run<T>(self, ours: impl FnMut() -> T, peers: Vec<Entrant>) -> Figures {
        self.between(Entrant::new("bvhcook", ours), peers)
    }

    pub fn between(self, mut ours: Entrant, mut peers: Vec<Entrant>) -> Figures {
        for round in 0..self.rounds {
            ours.run(self.clock);
            peers.iter_mut().for_each(|peer| peer.run(self.clock));
            peers.sort_by(|a, b| a.best.total_cmp(&b.best));
            // A configuration that is well behind after two rounds will not win.
            if let (1.., Some(leader)) = (round, peers.first().map(|peer| peer.best)) {
                peers.retain(|peer| peer.best <= 1.15 * leader);
            }
        }
        let peer = peers.into_iter().next().map(|peer| (peer.name, peer.best));
        Figures { ours: ours.best, peer, unit: "s", more_is_better: false }
    }
}

/// What a workload measured.
pub struct Figures {
    pub ours: f64,
    /// The peer's name and figure.
    pub peer: Option<(String, f64)>,
    pub unit: &'static str,
    pub more_is_better: bool,
}

impl Figures {
    /// From seconds to millions of queries a second.
    pub fn rate(self, queries: usize) -> Self {
        Self { unit: "M/s", more_is_better: true, ..self.map(|seconds| queries as f64 / seconds / 1e6) }
    }

    /// From seconds to milliseconds.
    pub fn milliseconds(self) -> Self {
        Self { unit: "ms", ..self.map(|seconds| seconds * 1e3) }
    }

    /// Above 1 where we are better.
    pub fn ratio(&self) -> Option<f64> {
        self.peer.as_ref().map(|(_, peer)| if self.more_is_better { self.ours / peer } else { peer / self.ours })
    }

    pub fn map(self, convert: impl Fn(f64) -> f64) -> Self {
        Self { ours: convert(self.ours), peer: self.peer.map(|(name, value)| (name, convert(value))), ..self }
    }
}

/// Fails if more than one answer in 2,000 differs. The peers are not watertight, so a few may.
pub fn check_agreement<A: Debug, B: Debug>(
    peer: &str,
    ours: &[A],
    theirs: &[B],
    same: impl Fn(&A, &B) -> bool,
) -> Result<()> {
    check_most_agree(peer, 2000, ours, theirs, same)
}

/// Fails if more than one answer in `one_in` differs.
pub fn check_most_agree<A: Debug, B: Debug>(
    peer: &str,
    one_in: usize,
    ours: &[A],
    theirs: &[B],
    same: impl Fn(&A, &B) -> bool,
) -> Result<()> {
    ensure!(ours.len() == theirs.len(), "{peer} gave {} answers to {} queries", theirs.len(), ours.len());
    let differing: Vec<_> = (0..ours.len()).filter(|&query| !same(&ours[query], &theirs[query])).collect();
    ensure!(
        differing.len() * one_in <= ours.len(),
        "{} of {} answers differ from {peer}; the first is query {}: {:?} against {:?}",
        differing.len(),
        ours.len(),
        differing[0],
        ours[differing[0]],
        theirs[differing[0]],
    );
    Ok(())
}

/// Whether two distances are both misses, or within `tolerance`.
pub fn same_distance(tolerance: f32) -> impl Fn(&Option<f32>, &Option<f32>) -> bool {
    move |a, b| a.zip(*b).map_or(a == b, |(a, b)| (a - b).abs() <= tolerance)
}
