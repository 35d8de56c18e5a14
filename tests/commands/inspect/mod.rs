//! The commands that show what a cooked file holds.

mod contents;
mod diff;
mod export;
mod render;
mod survey;
mod view;
mod worlds;
