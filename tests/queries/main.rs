//! Every query but the plain ray, against brute force in `f64` and against figures worked out on paper.

mod all_hits;
mod allocation;
mod body;
mod character;
mod closest;
mod contacts;
mod guarantees;
mod hostile;
mod hulls;
mod inside;
mod manifolds;
mod meshes;
mod mover;
mod oracle;
mod overlap;
mod referee;
mod seams;
mod sweep;
#[path = "../../cli/examples/character/wander.rs"]
mod wander;
mod world;
