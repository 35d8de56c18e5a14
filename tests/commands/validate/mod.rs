//! `validate`, as a library and as a command.

mod codes;
mod command;
mod damage;
mod gaps;
mod mesh_lint;
