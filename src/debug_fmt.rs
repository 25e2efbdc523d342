//! `Debug` for types whose fields are too large or too private to print.

/// Implements `Debug` by the named methods of a type.
macro_rules! debug_by {
    ($name:ident $(<$($generic:tt),+> where [$($bound:tt)*])? { $($method:ident),* }) => {
        impl$(<$($bound)*>)? core::fmt::Debug for $name$(<$($generic),+>)? {
            fn fmt(&self, f: &mut core::fmt::Formatter) -> core::fmt::Result {
                f.debug_struct(stringify!($name))
                    $(.field(stringify!($method), &self.$method()))*
                    .finish_non_exhaustive()
            }
        }
    };
}
