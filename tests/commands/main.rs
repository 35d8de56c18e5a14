//! Runs the built command as a user's script would.

mod collide;
mod inspect;
mod layout;
mod levels;
mod manual;
mod origin;
mod pipeline;
mod query;
mod statuses;
mod validate;
mod worlds;
