//! Finds the view for a target that a description gives.

use alloc::boxed::Box;

use bvhcook_format::layouts::custom::CustomLayout;
use once_cell::race::OnceBox;

use super::error::Error;

/// The view of a target, which has this description unless it is built in. `None` leaves it to the loader's own.
///
/// `interpreted` is room for the interpreter, if none of the game's `compiled` layouts fits.
pub fn find<'a>(
    compiled: &[&'a dyn CustomLayout],
    interpreted: &'a OnceBox<Box<dyn CustomLayout>>,
    target: &str,
    description: Option<&[u8]>,
) -> Result<Option<&'a dyn CustomLayout>, Error> {
    let mut named = compiled.iter().copied().filter(|layout| layout.origin().0 == target);
    let Some(description) = description else { return Ok(named.next()) };
    let fault =
        |cause: &dyn core::fmt::Display| Error::Description { target: target.into(), cause: alloc::format!("{cause}") };
    let description = core::str::from_utf8(description).map_err(|cause| fault(&cause))?;
    if let Some(compiled) = named.clone().find(|layout| layout.reads(description)) {
        return Ok(Some(compiled));
    }
    let interpreter = match interpret(description) {
        Some(compiled) => compiled.map_err(|cause| fault(&cause))?,
        None if named.next().is_some() => return Err(fault(&"the compiled view was made from another: emit it again")),
        None => return Err(Error::UnknownTarget(target.into())),
    };
    Ok(Some(&**interpreted.get_or_init(|| interpreter.into())))
}

type Compiled = Result<Box<dyn CustomLayout>, Box<dyn core::error::Error>>;

#[cfg(feature = "interpreter")]
fn interpret(description: &str) -> Option<Compiled> {
    let interpreter = bvhcook_format::layouts::interpret::Interpreter::new(description);
    Some(interpreter.map(|interpreter| Box::new(interpreter) as _).map_err(Into::into))
}

#[cfg(not(feature = "interpreter"))]
fn interpret(_: &str) -> Option<Compiled> {
    None
}
