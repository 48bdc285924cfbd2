//! Seeing a scene: captures, their comparison, and aids to both.

mod aids;
mod photograph;

#[cfg(feature = "server")]
mod album;
#[cfg(feature = "server")]
mod capture;
#[cfg(feature = "server")]
mod compare;
#[cfg(feature = "server")]
mod diff;
#[cfg(feature = "server")]
mod lab;
#[cfg(feature = "server")]
mod passes;
#[cfg(feature = "server")]
mod picture;
#[cfg(feature = "server")]
mod source;

#[cfg(feature = "server")]
pub(crate) use self::album::Album;
#[cfg(feature = "bridge")]
pub(crate) use self::picture::attach_photo;
pub use self::{aids::*, photograph::*};
