//! Finds the view for a target that a description gives.

use alloc::boxed::Box;
use alloc::sync::Arc;

use bvhcook_format::layouts::custom::CustomLayout;

use crate::{Error, View};

/// The compiled layouts that a game has, and room for the interpreter if none fits.
pub(crate) struct Layouts<'k> {
    pub compiled: &'static [&'static dyn CustomLayout],
    pub interpreted: &'k mut Option<Arc<dyn CustomLayout>>,
}

impl Layouts<'_> {
    /// The view of a target, which has this description unless it is built in. `None` leaves it to the loader's own.
    ///
    /// # Safety
    /// The view must not be used once what `interpreted` holds is dropped.
    pub unsafe fn find<'a>(
        self,
        target: &str,
        description: Option<&[u8]>,
    ) -> Result<Option<&'a dyn CustomLayout>, Error> {
        let mut named = self.compiled.iter().copied().filter(|layout| layout.origin().0 == target);
        let Some(description) = description else { return Ok(named.next()) };
        let fault = |cause: &dyn core::fmt::Display| Error::Description {
            target: target.into(),
            cause: alloc::format!("{cause}"),
        };
        let description = core::str::from_utf8(description).map_err(|cause| fault(&cause))?;
        if let Some(compiled) = named.clone().find(|layout| layout.reads(description)) {
            return Ok(Some(compiled));
        }
        let interpreter = match interpret(description) {
            Some(compiled) => compiled.map_err(|cause| fault(&cause))?,
            None if named.next().is_some() => {
                return Err(fault(&"the compiled view was made from another: emit it again"));
            }
            None => return Err(Error::UnknownTarget(target.into())),
        };
        // SAFETY: the interpreter stays where it is, and is not touched, for as long as the caller keeps it.
        Ok(Some(unsafe { &*Arc::as_ptr(self.interpreted.insert(interpreter.into())) }))
    }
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

impl View<'_> {
    /// The text of the target's `.layout` file; `None` for a target that the loader has built in.
    pub fn description(&self) -> Option<&str> {
        core::str::from_utf8(self.tables.description?).ok()
    }

    /// The view that queries call; `None` where they are compiled for the target.
    pub fn custom_layout(&self) -> Option<&dyn CustomLayout> {
        self.tables.arrays.custom
    }

    /// Whether queries run the description, for want of a compiled view. They are then several times slower.
    pub fn is_interpreted(&self) -> bool {
        self.custom_layout().is_some_and(|layout| layout.is_interpreted())
    }
}
