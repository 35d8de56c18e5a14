//! Runs the built command as a user's script would.

mod collide;
mod inspect;
mod layout;
mod manual;
mod pipeline;
mod query;
mod statuses;
mod support;
mod tools;
