//! What refers to what in a project, and what is broken or unused.

mod audit;
mod impact;
pub(crate) mod uses;

pub use audit::Audit;
