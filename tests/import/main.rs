//! Imports levels that the tests write, and checks the scene against geometry worked out by hand.

mod accessors;
mod bad_input;
mod colliders;
mod command;
mod compression;
mod files;
mod hierarchy;
mod layers;
mod level;
mod limits;
mod posing;
mod selection;
mod surfaces;
mod unreal;
mod warnings;
