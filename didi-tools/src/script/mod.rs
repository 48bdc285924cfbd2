//! Scripts, and the classes that they use.

#[cfg(feature = "server")]
mod bundled;
mod class;
#[cfg(feature = "server")]
mod reflect;

pub use class::*;
#[cfg(feature = "server")]
pub use reflect::{ReflectClass, Reflection, Source};
