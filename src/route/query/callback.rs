//! A user's function inside a value that is cloned, compared and hashed.

use core::{fmt, hash};
use std::sync::Arc;

/// Equal only to its own clones. The default holds no function: it is what loading a save gives.
pub(crate) struct Callback<F: ?Sized>(pub Option<Arc<F>>);

impl<F: ?Sized> Callback<F> {
    fn address(&self) -> Option<usize> {
        self.0.as_ref().map(|function| Arc::as_ptr(function).addr())
    }
}

impl<F: ?Sized> Default for Callback<F> {
    fn default() -> Self {
        Self(None)
    }
}

impl<F: ?Sized> Clone for Callback<F> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<F: ?Sized> PartialEq for Callback<F> {
    fn eq(&self, other: &Self) -> bool {
        self.address() == other.address()
    }
}

impl<F: ?Sized> Eq for Callback<F> {}

impl<F: ?Sized> hash::Hash for Callback<F> {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.address().hash(state);
    }
}

impl<F: ?Sized> fmt::Debug for Callback<F> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if self.0.is_some() { "<fn>" } else { "None" })
    }
}
