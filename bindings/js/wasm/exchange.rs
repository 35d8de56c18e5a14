//! The memory that both languages read and write.

use bvhcook_loader::{Closest, Contact, Hit, Ray, Scratch, SweepHit, TriangleRef};

/// The most queries in one call.
const BATCH: usize = 1024;

pub struct Exchange {
    /// A sweep and a move also have a start, a direction and perhaps a range.
    pub queries: [Ray; BATCH],
    /// Those past the queries' own are for the hits of a move.
    pub answers: [Answer; 2 * BATCH],
    /// A shape's fields and then a mover's; or a matrix; or what a look-up gives.
    pub numbers: [f32; 17],
    pub words: [u32; 8],
    /// Whatever has no fixed size: mostly text.
    pub text: Vec<u8>,
    pub occluded: [bool; BATCH],
    pub scratch: Scratch,
}

impl Exchange {
    pub fn say(&mut self, text: impl ToString) {
        self.text = text.to_string().into_bytes();
    }

    /// For a function that returns null when it fails, and leaves the cause in `text`.
    pub fn boxed<T>(&mut self, result: Result<T, impl ToString>) -> Option<Box<T>> {
        result.map(Box::new).map_err(|error| self.say(error)).ok()
    }

    /// The name that JavaScript has left in `text`, if any.
    pub fn name(&self) -> Option<&str> {
        str::from_utf8(&self.text).ok().filter(|name| !name.is_empty())
    }
}

/// `../src/hit.ts` reads these words.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Answer {
    pub triangle: [u32; 4],
    /// A `t`, a distance or a depth.
    pub measure: f32,
    pub barycentric: [f32; 2],
    pub front_face: u32,
    pub point: [f32; 3],
    /// Zeros stand for the normal of the triangle's front, which is looked up if it is wanted.
    pub normal: [f32; 3],
}

impl Answer {
    pub const MISS: Self = Self {
        triangle: [u32::MAX; 4],
        measure: f32::INFINITY,
        barycentric: [f32::NAN; 2],
        front_face: 0,
        point: [f32::NAN; 3],
        normal: [f32::NAN; 3],
    };

    fn new(triangle: TriangleRef, measure: f32, barycentric: [f32; 2], front_face: bool, point: [f32; 3]) -> Self {
        let (triangle, front_face) = (triangle.to_bits(), front_face.into());
        Self { triangle, measure, barycentric, front_face, point, normal: [0.0; 3] }
    }

    pub fn of_ray(ray: &Ray, hit: Option<Hit>) -> Self {
        hit.map_or(Self::MISS, |hit| Self::new(hit.triangle, hit.t, hit.barycentric, hit.front_face, ray.at(hit.t)))
    }
}

impl From<Closest> for Answer {
    fn from(Closest { distance, point, barycentric, front_face, triangle }: Closest) -> Self {
        Self::new(triangle, distance, barycentric, front_face, point)
    }
}

impl From<SweepHit> for Answer {
    fn from(SweepHit { t, point, normal, barycentric, front_face, triangle }: SweepHit) -> Self {
        Self { normal, ..Self::new(triangle, t, barycentric, front_face, point) }
    }
}

impl From<Contact> for Answer {
    fn from(Contact { depth, point, normal, barycentric, front_face, triangle }: Contact) -> Self {
        Self { normal, ..Self::new(triangle, depth, barycentric, front_face, point) }
    }
}

#[unsafe(no_mangle)]
extern "C" fn bvh_exchange_new() -> Box<Exchange> {
    Box::new(Exchange {
        queries: [Ray::default(); _],
        answers: [Answer::MISS; _],
        numbers: [0.0; _],
        words: [0; _],
        text: Vec::new(),
        occluded: [false; _],
        scratch: Scratch::new(),
    })
}

/// The address of one of the arrays that JavaScript uses.
#[unsafe(no_mangle)]
extern "C" fn bvh_exchange_array(exchange: &mut Exchange, index: usize) -> *mut u8 {
    let Exchange { queries, answers, numbers, words, occluded, text, .. } = exchange;
    match index {
        0 => queries.as_mut_ptr().cast(),
        1 => answers.as_mut_ptr().cast(),
        2 => numbers.as_mut_ptr().cast(),
        3 => words.as_mut_ptr().cast(),
        4 => occluded.as_mut_ptr().cast(),
        _ => text.as_mut_ptr(),
    }
}

#[unsafe(no_mangle)]
extern "C" fn bvh_text_bytes(exchange: &Exchange) -> usize {
    exchange.text.len()
}

#[unsafe(no_mangle)]
extern "C" fn bvh_text_resize(exchange: &mut Exchange, bytes: usize) {
    exchange.text.resize(bytes, 0);
}
