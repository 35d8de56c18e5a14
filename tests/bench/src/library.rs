//! Declares the functions of a peer's shared library.

/// Makes the struct `Api`, with a field for each function.
macro_rules! functions {
    ($($field:ident = $symbol:literal: $type:ty;)*) => {
        /// The library's entry points.
        pub struct Api {
            $(pub $field: $type,)*
        }

        impl Api {
            /// # Safety
            /// The library at `path` is the one that these functions are declared for.
            pub unsafe fn load(path: &std::path::Path) -> Result<Self, libloading::Error> {
                // SAFETY: by the caller's promise, each type is the symbol's own.
                unsafe {
                    // Never unloaded: Embree's threads outlive its device, and would run code that is gone.
                    let library = std::mem::ManuallyDrop::new(libloading::Library::new(path)?);
                    Ok(Self { $($field: *library.get($symbol.as_bytes())?,)* })
                }
            }
        }
    };
}

pub(crate) use functions;
