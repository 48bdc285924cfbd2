//! The `asset_*` tools, which import files, set how they are imported, and show and measure art.

mod art;
pub(crate) mod configure;
pub(crate) mod loops;
mod outline;
mod pair;
pub(crate) mod picture;
pub(crate) mod reimport;
mod view;
