//! `validate`, as a library and as a command.

mod codes;
mod command;
mod damage;
mod mesh_lint;
