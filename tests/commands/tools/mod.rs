//! `validate`, and the commands that see into a level.

mod artists;
mod codes;
mod damage;
mod diff;
mod export;
mod forge;
mod inspect;
mod levels;
mod origin;
mod render;
mod validate;
